import { getOrCreate } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { canonicalJson, type JsonObject, objectAt } from '../../../core/json.js';
import { describeObject, isKubeObject, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import type { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import { project, type Scope } from '../../../core/model/expressions/expression.js';
import { compileTemplate, type Template } from '../../../core/model/expressions/template.js';
import { type Flags, noFlags } from '../../../core/model/flags.js';
import type { Cluster, Content, SealedFile, SourceObject, Workload } from '../../../core/model/fleet.js';
import { at, fileOrigin } from '../../../core/origin.js';
import { createdNamespace, withNamespace } from '../../namespaces.js';
import { flagsFor } from '../../place/object-selection.js';
import type { Job } from '../jobs/jobs.js';
import { VARIABLES } from '../scopes.js';
import { initialState, type ObjectState } from './object-state.js';

/** Makes the objects that a workload's traits start from: evaluated, given a namespace, and selected by placement. */
export class InitialObjects {
  private readonly templates = new Map<SourceObject, Template>();
  private readonly templated = new Map<Content, readonly SourceObject[]>();
  private readonly expansions = new Map<SourceObject, Map<string, KubeObject>>();
  private readonly placed = new Map<KubeObject, Map<string | undefined, KubeObject>>();
  private readonly states = new Map<KubeObject, Map<string, ObjectState>>();
  private readonly namespaces = new Map<string, ObjectState>();

  /** `diagnostics` takes the errors that depend on no cluster. */
  constructor(
    private readonly workload: Workload,
    private readonly catalogue: Catalogue,
    private readonly diagnostics: Diagnostics,
  ) {}

  /** Jobs with equal keys start from the same objects. */
  keyOf(job: Job, contents: readonly Content[]): string {
    const expanded = contents
      .flatMap((content) =>
        getOrCreate(this.templated, content, () => content.objects.filter(({ template }) => template)),
      )
      .map((source) => canonicalJson(this.scopeOf(source, job)));
    const selections = job.assignment.selections.map(({ policy }) => policy);
    return JSON.stringify([job.namespace, job.isBroken, job.requests.map(({ key }) => key), selections, expanded]);
  }

  /** The result is partial when some object's expressions failed. */
  start(job: Job, contents: readonly Content[], problems: Diagnostics): { states: ObjectState[]; isPartial: boolean } {
    const sources = contents.flatMap(({ objects }) => objects);
    const plain = sources.flatMap((source) => {
      const object = this.expand(source, job, problems);
      return object ? { source, object: this.inNamespace(object, job.namespace) } : [];
    });
    const sealed = contents.flatMap((content) => content.sealed);
    const objects = [...plain, ...sealed.flatMap((file) => file.objects)].map(({ object }) => object);
    const flagsOf = (object: KubeObject): Flags | undefined =>
      flagsFor(job.assignment.selections, object, { objects, catalogue: this.catalogue });

    const states = [
      ...plain.flatMap(({ source, object }) => this.stateOf(object, source, flagsOf(object))),
      ...sealed.flatMap((file) => this.sealedStates(file, flagsOf, problems)),
    ];
    if (states.length > 0) states.push(...this.namespaceFor(job, states));
    return { states, isPartial: plain.length < sources.length };
  }

  private stateOf(
    object: KubeObject,
    source: SourceObject,
    flags: Flags | undefined,
    sealed?: SealedFile,
  ): ObjectState[] {
    if (!flags) return [];
    const byFlags = getOrCreate(this.states, object, () => new Map());
    return [
      getOrCreate(byFlags, JSON.stringify(flags), () =>
        initialState(object, { origin: source.origin, source, flags, sealed }, true),
      ),
    ];
  }

  private sealedStates(
    file: SealedFile,
    flagsOf: (object: KubeObject) => Flags | undefined,
    problems: Diagnostics,
  ): ObjectState[] {
    const states = file.objects.flatMap((source) => this.stateOf(source.object, source, flagsOf(source.object), file));
    if (states.length > 0 && states.length < file.objects.length) {
      const remedy = 'Select all of its objects or none, or encrypt them as separate files.';
      problems.error(
        fileOrigin(file.file),
        'placement selects only part of this SOPS file, which cannot be split',
        remedy,
      );
    }
    for (const { object, lineage } of states) {
      const what = `${describeObject(object)} is in a SOPS file, which cannot be changed,`;
      if (withNamespace(object, 'any', this.catalogue) !== object) {
        problems.error(
          at(lineage.origin, 'metadata'),
          `${what} and it names no namespace`,
          'Add metadata.namespace with `sops edit`.',
        );
      }
      if (lineage.flags.createOnly) {
        problems.error(
          lineage.origin,
          `${what} but createOnly would annotate it`,
          "Leave it out of that policy's objects.",
        );
      }
    }
    return states;
  }

  private namespaceFor({ namespace }: Job, states: readonly ObjectState[]): ObjectState[] {
    const { workload } = this;
    if (namespace === undefined || workload.spec.createNamespace === false) return [];
    if (states.some(({ object }) => isNamespace(object) && object.metadata.name === namespace)) return [];
    const lineage = { origin: at(workload.origin, 'spec', 'namespace'), flags: noFlags, created: true };
    return [getOrCreate(this.namespaces, namespace, () => initialState(createdNamespace(namespace), lineage, true))];
  }

  private inNamespace(object: KubeObject, namespace: string | undefined): KubeObject {
    return getOrCreate(
      getOrCreate(this.placed, object, () => new Map()),
      namespace,
      () => withNamespace(object, namespace, this.catalogue),
    );
  }

  private expand(source: SourceObject, job: Job, problems: Diagnostics): KubeObject | undefined {
    if (!source.template) return source.object;
    const scope = this.scopeOf(source, job);
    const known = getOrCreate(this.expansions, source, () => new Map());
    const key = canonicalJson(scope);
    const object = known.get(key) ?? this.templateOf(source).evaluate(fullScope(source, job), problems);
    if (object === undefined) return undefined;
    if (!isKubeObject(object)) {
      const message = `an expression leaves this ${source.object.kind} without a type or a name`;
      problems.error(source.origin, message, 'Make it give a string, with string(…) if need be.');
      return undefined;
    }
    known.set(key, object);
    return object;
  }

  private scopeOf(source: SourceObject, job: Job): Scope {
    return project(fullScope(source, job), this.templateOf(source).reads);
  }

  private templateOf(source: SourceObject): Template {
    return getOrCreate(this.templates, source, () => {
      const variables = source.template?.usesLookup ? [...VARIABLES, 'lookup'] : VARIABLES;
      return compileTemplate(source.template?.value ?? null, variables, source.origin, this.diagnostics);
    });
  }
}

function fullScope(source: SourceObject, { scopes, cluster, assignment }: Job): Scope {
  return source.template?.usesLookup
    ? { ...scopes.own, lookup: lookupOf(cluster, assignment.visibleFacts) }
    : scopes.own;
}

/** One flat map of a cluster's attributes. Properties win over annotations, and those over labels. */
function lookupOf(cluster: Cluster, visibleFacts: JsonObject | undefined): JsonObject {
  const layers = visibleFacts
    ? [objectAt(visibleFacts, 'labels')]
    : [cluster.labels, cluster.annotations, cluster.properties];
  return layers.reduce<JsonObject>((merged, layer) => ({ ...merged, ...layer }), { clusterName: cluster.name });
}
