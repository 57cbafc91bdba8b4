import { formsOf, type Item } from '../../compile/render/item.js';
import type { Registry } from '../../compile/render/registry.js';
import type { Trace } from '../../compile/render/render.js';
import { groupBy } from '../../core/collections.js';
import { canonicalJson, type Json } from '../../core/json.js';
import { describeObject } from '../../core/kube/object.js';
import { type Position, positionOf } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import { columns } from '../formats/columns.js';
import { clip } from '../formats/lines.js';
import { type Discretion, secretsIn } from './discretion.js';
import { fileLine, type Passage } from './explanation.js';

export interface ParameterStory {
  readonly name: string;
  /** In order; the last one stands. One without a policy is the workload's default. */
  readonly values: readonly (Position & { readonly value: Json; readonly policy?: string })[];
}

export interface TraitStory extends Position {
  readonly type: string;
  readonly properties: Json;
  readonly policy?: string;
  readonly priority?: number;
  /** Those that it applied to or made, less any that were removed. */
  readonly objects: readonly string[];
}

const WIDTH = 100;

export function parametersOf({ job }: Trace, discretion: Discretion): ParameterStory[] {
  return [...groupBy(job.parameters, ({ name }) => name)].map(([name, settings]) => {
    const shown = discretion.parameter(settings.map(({ value }) => value));
    const values = settings.map(({ policy, origin }, index) => ({
      value: shown[index] ?? null,
      ...(policy !== undefined && { policy }),
      ...positionOf(origin),
    }));
    return { name, values };
  });
}

export function traitsOf({ steps, objects }: Trace, registry: Registry, discretion: Discretion): TraitStory[] {
  return steps.flatMap((step) => {
    const { trait, internal, policy, origin } = step.use;
    const { type } = trait;
    // A trait that another asks for carries the origin of that other.
    const isOfStep = (form: Item): boolean =>
      form.step === step || (form.step?.use.origin === origin && !steps.includes(form.step));
    const touched = objects.filter((item) => formsOf(item).some(isOfStep));
    // Parameters have their own section, and Fanfold's own steps are of interest only where they do something.
    if (internal?.name === 'parameter' || (touched.length === 0 && !registry.traits.has(type))) return [];
    const isClearOfSecrets =
      touched.length > 0 && secretsIn(touched.flatMap(formsOf).map(({ object }) => object)).length === 0;
    return {
      type,
      properties: isClearOfSecrets ? discretion.scrub(step.properties) : discretion.keepPublic(step.properties),
      ...(policy && { policy: policy.name, priority: policy.priority }),
      ...positionOf(origin),
      objects: touched.map(({ object }) => describeObject(object)),
    };
  });
}

export function tellParameters(parameters: readonly ParameterStory[]): Passage {
  const rows = parameters.flatMap(({ name, values }) =>
    values.map((each, index) => [
      index === 0 ? name : '',
      brief(each.value),
      `${each.policy === undefined ? 'default' : `policy ${each.policy}`} (${fileLine(each)})${index < values.length - 1 ? ', overridden' : ''}`,
    ]),
  );
  return { heading: 'Parameters', lines: columns(rows) };
}

export function tellTraits(traits: readonly TraitStory[]): Passage {
  const lines = traits.flatMap((trait, index) => {
    const { type, properties, policy, priority, objects } = trait;
    const number = `${index + 1}. `;
    const source =
      policy === undefined ? fileLine(trait) : `policy ${policy}, priority ${priority}, ${fileLine(trait)}`;
    const on = objects.length > 0 ? `on ${listSome(objects)}` : 'on none of the objects that remain';
    const given = brief(properties);
    return [`${number}${type}${given === '{}' ? '' : ` ${given}`}`, `${' '.repeat(number.length)}${on} (${source})`];
  });
  return { heading: 'Traits, in order', lines };
}

export function brief(value: Json): string {
  return clip(canonicalJson(value), WIDTH);
}
