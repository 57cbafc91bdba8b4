import { getOrCreate } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import { canonicalJson, equal } from '../../../core/json.js';
import { describeObject, isKubeObject, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import type { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import { substitute } from '../../../core/kube/substitute.js';
import { noFlags } from '../../../core/model/flags.js';
import type { SealedFile, SourceObject, Workload } from '../../../core/model/fleet.js';
import { at, fileOrigin, type Origin } from '../../../core/origin.js';
import { createdNamespace, isNamespaced, withNamespace } from '../../namespaces.js';
import { flagsFor } from '../../place/object-selection.js';
import type { Start } from '../variants.js';
import { initialState, type ObjectState } from './object-state.js';
import { ObjectTemplates } from './object-templates.js';
import { Substitution } from './substitution.js';

/** Makes the objects that a workload's traits start from: evaluated, given a namespace, and selected by placement. */
export class InitialObjects {
  /** Finding the variants has reported the errors that depend on no cluster. */
  private readonly templates = new ObjectTemplates(new Diagnostics());
  private readonly expansions = new Map<SourceObject, Map<string, KubeObject>>();

  private readonly substitution = new Substitution();
  private readonly sealedFiles = new Map<SealedFile, Map<string, SealedFile>>();
  private readonly states = new Map<KubeObject, Map<string, ObjectState>>();
  private readonly namespaces = new Map<string, ObjectState>();

  constructor(
    private readonly workload: Workload,
    private readonly catalogue: Catalogue,
  ) {}

  /** The result is partial when some object's expressions failed. */
  start(start: Start, problems: Diagnostics): { states: ObjectState[]; isPartial: boolean } {
    const { contents } = start;
    const sources = contents.flatMap(({ objects }) => objects);
    const plain = sources.flatMap((source) => {
      const expanded = this.fill(this.expand(source, start, problems), source, start, problems);
      return expanded ? { source, expanded, object: withNamespace(expanded, start.namespace, this.catalogue) } : [];
    });
    const sealed = contents.flatMap((content) => content.sealed).map((file) => this.placeSealed(file, start));
    const objects = [...plain, ...sealed.flatMap((file) => file.objects)].map(({ object }) => object);
    const context = { objects, catalogue: this.catalogue };
    const select = ({ source, expanded, object }: (typeof plain)[number], sealed?: SealedFile): ObjectState | [] => {
      const flags = flagsFor(start.selections, object, context);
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
    if (states.length > 0) states.push(...this.namespaceFor(start, states));
    return { states, isPartial: plain.length < sources.length };
  }

  private fill(
    object: KubeObject | undefined,
    { origin }: SourceObject,
    start: Start,
    problems: Diagnostics,
  ): KubeObject | undefined {
    // If the variables could not be worked out, each use of one would only repeat that error.
    if (!object || !start.variables) return start.isBroken && this.workload.spec.substitute ? undefined : object;
    return this.substitution.fill(object, origin, { variables: start.variables, again: start.isFilledAgain }, problems);
  }

  /** The file keeps its bytes. Its objects get their namespace, and the variables in their metadata, on the way. */
  private placeSealed(file: SealedFile, { namespace, variables = {} }: Start): SealedFile {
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

  private namespaceFor({ namespace }: Start, states: readonly ObjectState[]): ObjectState[] {
    const { workload } = this;
    if (namespace === undefined || workload.spec.createNamespace === false) return [];
    if (states.some(({ object }) => isNamespace(object) && object.metadata.name === namespace)) return [];
    const lineage = { origin: at(workload.origin, 'spec', 'namespace'), flags: noFlags, created: true };
    return [getOrCreate(this.namespaces, namespace, () => initialState(createdNamespace(namespace), lineage, true))];
  }

  private expand(source: SourceObject, { scope = {} }: Start, problems: Diagnostics): KubeObject | undefined {
    if (!source.template) return source.object;
    const known = getOrCreate(this.expansions, source, () => new Map());
    const key = canonicalJson(this.templates.partRead(source, scope));
    const object = known.get(key) ?? this.templates.of(source).evaluate(scope, problems);
    if (object === undefined) return undefined;
    if (!isKubeObject(object)) {
      const message = `an expression leaves this ${source.object.kind} without a type or a name`;
      problems.error(source.origin, message, 'Make it give a string, with string(…) if need be.');
      return undefined;
    }
    known.set(key, object);
    return object;
  }
}
