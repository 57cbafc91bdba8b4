import { getOrCreate } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { parseFieldPath } from '../../../core/field-path.js';
import { equal, formatPath, type JsonObject } from '../../../core/json.js';
import { groupKindOf, groupOf, type KubeObject } from '../../../core/kube/object.js';
import { type Catalogue, resourceOf } from '../../../core/kube/schemas/catalogue.js';
import { builtInKinds } from '../../../core/kube/workload-kinds.js';
import type { Declared, SourceObject } from '../../../core/model/fleet.js';
import { fileAndLine, type Origin } from '../../../core/origin.js';
import { type Shape, shape, type TypeOf } from '../../../core/shape.js';
import { anything, type Checked, checked, flag, isOam, text, texts } from './shapes.js';

export const DEFINITION_KINDS = ['TraitDefinition', 'WorkloadDefinition', 'ScopeDefinition'];

const common = { definitionRef: shape.object('', { name: text, version: text }, ['name']), extension: anything };
const traitShape = shape.object('', {
  ...common,
  workloadRefPath: text,
  appliesToWorkloads: texts,
  conflictsWith: texts,
  revisionEnabled: flag,
});
const workloadShape = shape.object('', {
  ...common,
  childResourceKinds: anything,
  podSpecPath: text,
  revisionLabel: text,
});
const scopeShape = shape.object('', { ...common, workloadRefsPath: text, allowComponentOverlap: flag });

export type OamTrait = Checked<TypeOf<typeof traitShape>>;
type Definition = Checked<{ readonly definitionRef?: { readonly name: string } }>;

/** OAM's definitions, which hold for the whole fleet. Each is found by its CRD's name, `<plural>.<group>`. */
export class OamDefinitions {
  private readonly traits: readonly OamTrait[];
  private readonly workloads: readonly Checked<TypeOf<typeof workloadShape>>[];
  private readonly scopes: readonly Checked<TypeOf<typeof scopeShape>>[];
  private readonly made = new Map<string, Declared>();

  constructor(
    sources: readonly SourceObject[],
    readonly catalogue: Catalogue,
    /** The fleet's own WorkloadDefinitions, which win over OAM's. */
    private readonly ours: readonly Declared[],
    diagnostics: Diagnostics,
  ) {
    const read = <Spec>(kind: string, spec: Shape<Spec>): Checked<Spec>[] =>
      uniqueByName(sources, kind, diagnostics).flatMap((source) => checked(source, spec, diagnostics) ?? []);
    this.traits = read('TraitDefinition', traitShape);
    this.workloads = read('WorkloadDefinition', workloadShape);
    this.scopes = read('ScopeDefinition', scopeShape);
  }

  /** The Fanfold definitions that were created while translating. */
  get declared(): Declared[] {
    return [...this.made.values()];
  }

  trait(object: KubeObject): OamTrait | undefined {
    return this.find(this.traits, object);
  }

  scope(object: KubeObject): TypeOf<typeof scopeShape> | undefined {
    return this.find(this.scopes, object)?.spec;
  }

  /** Whether an entry of `appliesToWorkloads` or `conflictsWith` names this object's kind. */
  isNamedBy(entry: string, object: KubeObject): boolean {
    const definition = this.find<Definition>([...this.workloads, ...this.traits], object);
    return ['*', `*.${groupOf(object.apiVersion)}`, this.crdName(object), definition?.object.metadata.name].includes(
      entry,
    );
  }

  /**
   * Declares a TraitDefinition that emits an OAM trait's object with a reference to its workload, and returns its name.
   */
  emitterFor({ object, origin, spec }: OamTrait): string {
    const { name } = object.metadata;
    this.declare('TraitDefinition', name, origin, {
      description: `Emits the OAM trait ${name}, for a controller in the cluster.`,
      schema: { properties: { object: { type: 'object' } }, required: ['object'] },
      emit: ['${{ properties.object }}'],
      workloadRefPath: spec.workloadRefPath ?? '',
    });
    return name;
  }

  /**
   * Declares a WorkloadDefinition for a custom kind whose OAM definition has `podSpecPath`, so that traits find its
   * pods.
   */
  declarePodSpec(object: KubeObject): void {
    const definition = this.find(this.workloads, object);
    const podSpecPath = definition?.spec.podSpecPath;
    if (!definition || !podSpecPath || builtInKinds.of(object) || this.oursFor(object)) return;
    const path = parseFieldPath(podSpecPath) ?? [];
    const template = path.length > 1 && path.at(-1) === 'spec' && { podTemplatePath: formatPath(path.slice(0, -1)) };
    const spec = { group: groupOf(object.apiVersion), kind: object.kind, podSpecPath, ...template };
    this.declare('WorkloadDefinition', groupKindOf(object), definition.origin, spec);
  }

  /** Whether our `replicas` trait knows this kind. */
  canScale(object: KubeObject): boolean {
    return builtInKinds.of(object)?.replicas !== undefined || this.oursFor(object)?.spec.replicasPath !== undefined;
  }

  private oursFor({ apiVersion, kind }: KubeObject): Declared | undefined {
    return this.ours.find(({ spec }) => spec.kind === kind && spec.group === groupOf(apiVersion));
  }

  private declare(kind: string, name: string, origin: Origin, spec: JsonObject): void {
    getOrCreate(this.made, `${kind} ${name}`, () => ({ kind, name, labels: {}, annotations: {}, spec, origin }));
  }

  private find<T extends Definition>(definitions: readonly T[], object: KubeObject): T | undefined {
    const name = this.crdName(object);
    return definitions.find(({ spec, object }) => (spec.definitionRef?.name ?? object.metadata.name) === name);
  }

  private crdName(object: KubeObject): string {
    return [resourceOf(object, this.catalogue), groupOf(object.apiVersion)].filter(Boolean).join('.');
  }
}

/** The OAM objects of one kind. Equal copies of one are allowed; different objects with one name are an error. */
export function uniqueByName(sources: readonly SourceObject[], kind: string, diagnostics: Diagnostics): SourceObject[] {
  const byName = new Map<string, SourceObject>();
  for (const source of sources.filter(({ object }) => isOam(object, kind))) {
    const { metadata, spec } = source.object;
    const first = getOrCreate(byName, metadata.name, () => source);
    if (equal(first.object.spec, spec)) continue;
    diagnostics.error(
      source.origin,
      `${kind} "${metadata.name}" is already defined at ${fileAndLine(first.origin)}`,
      'Rename or remove one of them.',
    );
  }
  return [...byName.values()];
}
