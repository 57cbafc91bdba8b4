import { getOrCreate } from '../../../core/collections.js';
import { canSetIn, formatPath, getIn, type Path, setIn } from '../../../core/json.js';
import { groupOf, type KubeObject } from '../../../core/kube/object.js';
import { type Catalogue, resourceOf } from '../../../core/kube/schemas/catalogue.js';
import type { FieldRemoval } from '../../../core/model/fleet.js';
import { matchesTarget } from '../../../core/model/targets.js';
import { at, type Origin } from '../../../core/origin.js';
import { divideBounds, divideReplicas } from '../division.js';
import type { Registry } from '../registry.js';
import type { CompiledStep, CompiledUse, Step, Use } from '../step.js';
import type { Refusal, Trait } from '../trait.js';

/** Gives a function that joins a step to its trait's code. Steps with equal keys give the same object. */
export function stepCompiler(registry: Registry): (step: Step) => CompiledStep {
  const uses = new Map<string, CompiledUse>();
  const steps = new Map<string, CompiledStep>();
  const compileUse = (use: Use): CompiledUse => {
    const trait = traitOf(use, registry);
    if (trait === undefined) throw new Error(`A job uses the trait "${use.type}", which the registry lacks.`);
    return { ...use, trait, target: use.target && ((object) => matchesTarget(use.target, object)) };
  };
  return (step) =>
    getOrCreate(steps, step.key, () => ({ ...step, use: getOrCreate(uses, step.use.key, () => compileUse(step.use)) }));
}

function traitOf({ key, type, internal, target }: Use, registry: Registry): Trait | undefined {
  if (internal === undefined) return registry.traits.get(type);
  if (internal.name === 'expand') return registry.expansions.find(({ use }) => use.key === key)?.trait;
  if (internal.name === 'parameter')
    return fieldSetter(type, internal.paths, target !== undefined, internal.declaredAt);
  if (internal.name === 'removeFields') return removeFields(internal.removal);
  return internal.name === 'divide' ? divideReplicas : divideBounds(internal.division);
}

function fieldSetter(type: string, paths: readonly Path[], isTargeted: boolean, origin: Origin): Trait {
  return {
    type,
    description: 'Writes a parameter to its field paths.',
    schema: {},
    suits: (object, _properties, { catalogue }) =>
      isTargeted || paths.every((path) => hasField(object, path, catalogue)),
    apply(object, { value = null }): KubeObject | Refusal {
      const blocked = paths.findIndex((path) => !canSetIn(object, path));
      if (blocked < 0) return paths.reduce((changed, path) => setIn(changed, path, value), object);
      const refused = `it has no place for ${formatPath(paths[blocked] ?? [])}`;
      return { refused, remedy: 'Correct the path, or narrow the target.', origin: at(origin, 'fieldPaths', blocked) };
    },
  };
}

function hasField(object: KubeObject, path: Path, catalogue: Catalogue): boolean {
  let node = catalogue.schemaOf(object.apiVersion, object.kind);
  for (const step of path) node = typeof step === 'number' ? node?.items : node?.field(step);
  return node === undefined ? getIn(object, path) !== undefined : canSetIn(object, path);
}

function removeFields({ group, resource, paths }: FieldRemoval): Trait {
  return {
    type: 'removeFields',
    description: 'Drops fields from every object of one resource.',
    schema: {},
    suits: (object, _properties, { catalogue }) =>
      groupOf(object.apiVersion) === group && resourceOf(object, catalogue) === resource,
    apply: (object) => paths.reduce((rest, path) => setIn(rest, path, undefined), object),
  };
}
