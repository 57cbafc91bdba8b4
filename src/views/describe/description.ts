import type { Registry } from '../../compile/render/registry.js';
import type { Trait } from '../../compile/render/trait.js';
import { sortBy } from '../../core/collections.js';
import { formatPath, type JsonObject, type Path, stringAt } from '../../core/json.js';
import type { WorkloadKind } from '../../core/kube/workload-kinds.js';
import type { Declared, Fleet } from '../../core/model/fleet.js';
import { definedKind } from '../../core/model/health-rule.js';
import { documentShape } from '../../core/model/kinds/kind.js';
import { kinds } from '../../core/model/kinds/table.js';
import type { WorkloadDefinitionSpec } from '../../core/model/kinds/workload-definition.js';
import { SETTINGS_FILE, settingsShape } from '../../core/model/settings.js';
import { fileAndLine, type Origin } from '../../core/origin.js';
import { namesCovering } from '../../status/judge/health/defined.js';
import { allShipped } from '../../status/shipped.js';
import { exampleOf } from './examples.js';
import { sharedShapes } from './fields.js';

/** Every kind and trait that a fleet can use. */
export interface Description {
  readonly kinds: readonly KindDescription[];
  readonly traits: readonly TraitDescription[];
  readonly workloadKinds: readonly WorkloadKindDescription[];
  /** The WorkloadDefinitions that come with Fanfold. They only judge health. */
  readonly healthRules: readonly HealthRuleDescription[];
  /** The settings file, and the shapes that many kinds share. */
  readonly shapes: readonly ShapeDescription[];
}

export interface ShapeDescription {
  readonly name: string;
  readonly description: string;
  readonly schema: JsonObject;
}

export interface KindDescription extends ShapeDescription {
  readonly folder: string;
  readonly example: string;
}

export interface TraitDescription extends ShapeDescription {
  readonly appliesTo: string;
  readonly conflictsWith: readonly string[];
  /** It needs a target when it could apply to several objects of a workload. */
  readonly single: boolean;
  readonly example: string;
  /** The `file:line` of its TraitDefinition. */
  readonly definedAt?: string;
}

export interface WorkloadKindDescription {
  /** `Kind.group`, or just the kind in the core group. */
  readonly name: string;
  readonly description?: string;
  readonly runsPods: boolean;
  readonly scalable: boolean;
  /** It is replaced by other objects before any trait applies. */
  readonly expands: boolean;
  /** Where it keeps its parts, under the names of a WorkloadDefinition's fields. */
  readonly paths: Readonly<Record<string, string>>;
  /** The `file:line` of its WorkloadDefinition. */
  readonly definedAt?: string;
}

export interface HealthRuleDescription {
  /** `Kind.group`, in which a `*` stands for several. */
  readonly name: string;
  readonly description: string;
  /** The whole WorkloadDefinition, as YAML. */
  readonly definition: string;
  /** The `file:line` of the fleet's own definition, if that is used in its place. */
  readonly replacedAt?: string;
}

export type FleetDefinitions = Pick<Fleet, 'traitDefinitions' | 'workloadDefinitions'>;

export function descriptionOf(registry: Registry, definitions: FleetDefinitions): Description {
  const traits = [...registry.traits.values()];
  return {
    kinds: kinds.map((each) => {
      const { kind: name, description, folder, example } = each;
      return { name, description, folder, schema: documentShape(each), example };
    }),
    traits: traits.map((trait) => describeTrait(trait, traits, definitions)),
    workloadKinds: sortBy(registry.kinds.table, ([name]) => name).map(([name, kind]) =>
      describeWorkloadKind(name, kind, definitions),
    ),
    healthRules: allShipped().map(({ spec, text }) => ({
      name: definedKind(spec),
      description: spec.description ?? '',
      definition: text,
      replacedAt: definedAt(replacementOf(spec, definitions)),
    })),
    shapes: Object.entries({ [SETTINGS_FILE]: settingsShape, ...sharedShapes }).map(([name, schema]) => ({
      name,
      description: stringAt(schema, 'description') ?? '',
      schema,
    })),
  };
}

function describeTrait(trait: Trait, all: readonly Trait[], { traitDefinitions }: FleetDefinitions): TraitDescription {
  const { type: name, description, schema, appliesTo = 'Every object.', single = false } = trait;
  const conflicting = all.filter(
    (other) => trait.conflictsWith?.includes(other.type) || other.conflictsWith?.includes(name),
  );
  return {
    name,
    description,
    appliesTo,
    conflictsWith: conflicting.map(({ type }) => type),
    single,
    schema: { ...schema, description },
    example: exampleOf(trait),
    definedAt: definedAt(traitDefinitions.find((each) => each.name === name)),
  };
}

function describeWorkloadKind(
  name: string,
  kind: WorkloadKind,
  { workloadDefinitions }: FleetDefinitions,
): WorkloadKindDescription {
  const definition = workloadDefinitions.find(({ spec }) => definedKind(spec) === name);
  const { podTemplate, podSpec, replicas, selector, images = [] } = kind;
  const written = (...paths: (Path | undefined)[]): string => paths.map((path) => formatPath(path ?? [])).join(', ');
  const paths = {
    podTemplatePath: written(podTemplate),
    podSpecPath: written(podSpec),
    replicasPath: written(replicas),
    selectorPath: written(selector),
    imagePaths: written(...images).replaceAll("['*']", '[*]'),
  };
  return {
    name,
    description: definition?.spec.description,
    runsPods: podSpec !== undefined,
    scalable: replicas !== undefined,
    expands: definition?.spec.emit !== undefined,
    paths: Object.fromEntries(Object.entries(paths).filter(([, path]) => path !== '')),
    definedAt: definedAt(definition),
  };
}

function replacementOf(
  { group, kind }: WorkloadDefinitionSpec,
  { workloadDefinitions }: FleetDefinitions,
): Declared<WorkloadDefinitionSpec> | undefined {
  const names = namesCovering(group, kind);
  return workloadDefinitions.find(({ spec }) => spec.health !== undefined && names.includes(definedKind(spec)));
}

function definedAt(definition: { readonly origin: Origin } | undefined): string | undefined {
  return definition && fileAndLine(definition.origin);
}
