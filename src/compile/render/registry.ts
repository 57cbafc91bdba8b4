import { Diagnostics } from '../../core/diagnostics.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import { checkSchema } from '../../core/model/check.js';
import type { Declared, Fleet } from '../../core/model/fleet.js';
import type { TraitDefinitionSpec } from '../../core/model/kinds/trait-definition.js';
import { at, fileOrigin } from '../../core/origin.js';
import { suggest } from '../../core/words.js';
import { dependenciesFirst, type Link } from './definitions/order.js';
import { compileTraitDefinition } from './definitions/trait-definitions.js';
import { compileWorkloadDefinitions, type Expansion } from './definitions/workload-definitions.js';
import type { Use } from './step.js';
import type { Trait } from './trait.js';
import { builtInTraits } from './traits/table.js';

/** Every trait and workload kind that one fleet knows, wherever it came from. */
export interface Registry {
  readonly traits: ReadonlyMap<string, Trait>;
  readonly kinds: WorkloadKinds;
  /** They run on every workload, before its traits. */
  readonly expansions: readonly Expansion[];
  /** The types of the traits that a program gave as code. */
  readonly coded: readonly string[];
}

type Definition = Declared<TraitDefinitionSpec>;

export function createRegistry(
  fleet: Pick<Fleet, 'traitDefinitions' | 'workloadDefinitions'>,
  coded: readonly Trait[],
  diagnostics: Diagnostics,
): Registry {
  const traits = new Map(builtInTraits.map((trait) => [trait.type, trait]));
  for (const trait of coded) addCoded(traits, trait, diagnostics);
  addDefined(traits, fleet.traitDefinitions, diagnostics);
  return {
    traits,
    coded: coded.map(({ type }) => type),
    ...compileWorkloadDefinitions(fleet.workloadDefinitions, diagnostics),
  };
}

/** Whether a use may run a coded trait, as a definition may by applying other traits. */
export function isCoded({ type, internal }: Use, { coded }: Registry): boolean {
  if (coded.length === 0) return false;
  return internal ? internal.name === 'expand' : !builtInTraits.some((trait) => trait.type === type);
}

function addCoded(traits: Map<string, Trait>, trait: Trait, diagnostics: Diagnostics): void {
  if (traits.has(trait.type)) {
    diagnostics.error(undefined, `the program registers a second trait named "${trait.type}"`, 'Give it another type.');
    return;
  }
  const isSound = checkSchema(trait.schema, fileOrigin(`<trait ${trait.type}>`), diagnostics);
  traits.set(trait.type, isSound ? trait : placeholder(trait.type));
}

function addDefined(traits: Map<string, Trait>, all: readonly Definition[], diagnostics: Diagnostics): void {
  const definitions = new Map<string, Definition>();
  for (const definition of all) {
    const { name, origin } = definition;
    if (traits.has(name)) {
      diagnostics.error(
        at(origin, 'metadata', 'name'),
        `there already is a trait named "${name}"`,
        'Choose another name.',
      );
    } else {
      definitions.set(name, definition);
      traits.set(name, placeholder(name));
    }
  }
  for (const definition of definitions.values()) checkMentions(definition, traits, diagnostics);
  const graph = new Map([...definitions].map(([name, definition]) => [name, linksOf(definition)]));
  for (const name of dependenciesFirst(graph, diagnostics)) {
    const definition = definitions.get(name);
    const found = new Diagnostics();
    const trait = definition && compileTraitDefinition(definition, traits, found);
    if (trait !== undefined && !found.hasErrors) traits.set(name, trait);
    diagnostics.include(found);
  }
}

function linksOf({ spec, origin }: Definition): Link[] {
  return (spec.traits ?? []).map(({ type }, index) => ({
    to: type,
    origin: at(origin, 'spec', 'traits', index, 'type'),
  }));
}

function checkMentions(definition: Definition, traits: ReadonlyMap<string, Trait>, diagnostics: Diagnostics): void {
  const conflicts = (definition.spec.conflictsWith ?? []).map((to, index) => ({
    to,
    origin: at(definition.origin, 'spec', 'conflictsWith', index),
  }));
  for (const { to, origin } of [...linksOf(definition), ...conflicts]) {
    if (traits.has(to)) continue;
    const remedy = suggest(to, traits.keys(), '`fanfold describe` lists the traits.');
    diagnostics.error(origin, `there is no trait "${to}"`, remedy, { absentFrom: 'policies' });
  }
}

/** Takes the place of a trait that was reported as broken, so that its uses add no errors of their own. */
function placeholder(type: string): Trait {
  return { type, description: 'Its definition has errors.', schema: {}, apply: (object) => object };
}
