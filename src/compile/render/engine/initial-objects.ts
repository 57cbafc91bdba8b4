import { getOrCreate } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { canonicalJson, equal, objectAt } from '../../../core/json.js';
import { describeObject, isKubeObject, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import type { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import { substitute } from '../../../core/kube/substitute.js';
import { project, type Scope } from '../../../core/model/expressions/expression.js';
import { compileTemplate, type Template } from '../../../core/model/expressions/template.js';
import { noFlags } from '../../../core/model/flags.js';
import type { Content, SealedFile, SourceObject, Workload } from '../../../core/model/fleet.js';
import { at, fileOrigin, type Origin } from '../../../core/origin.js';
import { createdNamespace, isNamespaced, withNamespace } from '../../namespaces.js';
import { flagsFor } from '../../place/object-selection.js';
import type { Job } from '../jobs/jobs.js';
import { VARIABLES } from '../scopes.js';
import { initialState, type ObjectState } from './object-state.js';
import { Substitution } from './substitution.js';

/** Makes the objects that a workload's traits start from: evaluated, given a namespace, and selected by placement. */
export class InitialObjects {
  private readonly templates = new Map<SourceObject, Template>();
  private readonly templated = new Map<Content, readonly SourceObject[]>();
  private readonly expansions = new Map<SourceObject, Map<string, KubeObject>>();

  private readonly substitution = new Substitution();
  private readonly sealedFiles = new Map<SealedFile, Map<string, SealedFile>>();
  private readonly states = new Map<KubeObject, Map<string, ObjectState>>();
  private readonly namespaces = new Map<string, ObjectState>();

  /** `diagnostics` takes the errors that depend on no cluster. */
  constructor(
    private readonly workload: Workload,
    private readonly catalogue: Catalogue,
    private readonly diagnostics: Diagnostics,
    /** Whether Flux fills variables once more, in the job's cluster. */
    private readonly isFilledAgain: (job: Job) => boolean,
  ) {}

  /** Jobs with equal keys start from the same objects. */
  keyOf(job: Job, contents: readonly Content[]): string {
    const expanded = contents
      .flatMap((content) =>
        getOrCreate(this.templated, content, () => content.objects.filter(({ template }) => template)),
      )
      .map((source) => canonicalJson(this.scopeOf(source, job)));
    const selections = job.assignment.selections.map(({ policy }) => policy);
    const variables = job.variables && [canonicalJson(job.variables), this.isFilledAgain(job)];
    const requests = job.requests.map(({ key }) => key);
    return JSON.stringify([job.namespace, job.isBroken, requests, selections, expanded, variables]);
  }

  /** The result is partial when some object's expressions failed. */
  start(job: Job, contents: readonly Content[], problems: Diagnostics): { states: ObjectState[]; isPartial: boolean } {
    const sources = contents.flatMap(({ objects }) => objects);
    const plain = sources.flatMap((source) => {
      const expanded = this.fill(this.expand(source, job, problems), source, job, problems);
      return expanded ? { source, expanded, object: withNamespace(expanded, job.namespace, this.catalogue) } : [];
    });
    const sealed = contents.flatMap((content) => content.sealed).map((file) => this.placeSealed(file, job));
    const objects = [...plain, ...sealed.flatMap((file) => file.objects)].map(({ object }) => object);
    const context = { objects, catalogue: this.catalogue };
    const select = ({ source, expanded, object }: (typeof plain)[number], sealed?: SealedFile): ObjectState | [] => {
      const flags = flagsFor(job.assignment.selections, object, context);
      if (!flags) return [];
      const known = getOrCreate(this.states, expanded, () => new Map());
      const create = (): ObjectState => initialState(object, { origin: source.origin, source, flags, sealed }, true);
      return getOrCreate(known, canonicalJson([object.metadata.namespace ?? null, { ...flags }]), create);
    };

    const states = plain.flatMap((each) => select(each));
    for (const file of sealed) {
      const own = file.objects.flatMap((source) =>
        select({ source, expanded: source.object, object: source.object }, file),
      );
      this.checkSealed(file, own, problems);
      states.push(...own);
    }
    if (states.length > 0) states.push(...this.namespaceFor(job, states));
    return { states, isPartial: plain.length < sources.length };
  }

  private fill(
    object: KubeObject | undefined,
    { origin }: SourceObject,
    job: Job,
    problems: Diagnostics,
  ): KubeObject | undefined {
    // If the variables could not be worked out, each use of one would only repeat that error.
    if (!object || !job.variables) return job.isBroken && this.workload.spec.substitute ? undefined : object;
    return this.substitution.fill(
      object,
      origin,
      { variables: job.variables, again: this.isFilledAgain(job) },
      problems,
    );
  }

  /** The file keeps its bytes. Its objects get their namespace, and the variables in their metadata, on the way. */
  private placeSealed(file: SealedFile, { namespace, variables = {} }: Job): SealedFile {
    const objects = file.objects.map((source) => {
      const { metadata } = substitute(source.object, variables, { again: true }).object;
      const filled = { ...source.object, metadata };
      return {
        ...source,
        object: withNamespace(isKubeObject(filled) ? filled : source.object, namespace, this.catalogue),
      };
    });
    if (objects.every(({ object }, index) => equal(object.metadata, file.objects[index]?.object.metadata))) return file;
    const written = file.written ?? file.objects.map(({ object }) => object);
    const known = getOrCreate(this.sealedFiles, file, () => new Map());
    return getOrCreate(known, canonicalJson(objects.map(({ object }) => object.metadata)), () => ({
      ...file,
      objects,
      written,
    }));
  }

  private checkSealed(file: SealedFile, states: readonly ObjectState[], problems: Diagnostics): void {
    if (states.length > 0 && states.length < file.objects.length) {
      const message = 'placement selects only part of this SOPS file, which cannot be split';
      problems.error(
        fileOrigin(file.file),
        message,
        'Select all of its objects or none, or encrypt them as separate files.',
      );
    }
    for (const { object, lineage } of states) {
      const report = (origin: Origin, cause: string, remedy: string): void =>
        problems.error(
          origin,
          `${describeObject(object)} is in a SOPS file, which cannot be changed, ${cause}`,
          remedy,
        );
      if (!object.metadata.namespace && isNamespaced(object, { catalogue: this.catalogue }))
        report(
          at(lineage.origin, 'metadata'),
          'and it names no namespace',
          "Set spec.namespace in the workload's workload.yaml.",
        );
      if (lineage.flags.createOnly)
        report(lineage.origin, 'but createOnly would annotate it', "Leave it out of that policy's objects.");
    }
  }

  private namespaceFor({ namespace }: Job, states: readonly ObjectState[]): ObjectState[] {
    const { workload } = this;
    if (namespace === undefined || workload.spec.createNamespace === false) return [];
    if (states.some(({ object }) => isNamespace(object) && object.metadata.name === namespace)) return [];
    const lineage = { origin: at(workload.origin, 'spec', 'namespace'), flags: noFlags, created: true };
    return [getOrCreate(this.namespaces, namespace, () => initialState(createdNamespace(namespace), lineage, true))];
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
  if (!source.template?.usesLookup) return scopes.own;
  const { visibleFacts } = assignment;
  // Properties win over annotations, and those over labels.
  const attributes = visibleFacts
    ? objectAt(visibleFacts, 'labels')
    : { ...cluster.labels, ...cluster.annotations, ...cluster.properties };
  return { ...scopes.own, lookup: { clusterName: cluster.name, ...attributes } };
}
