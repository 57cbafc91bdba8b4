import { type ObjectState, statesOf } from '../../compile/render/engine/object-state.js';
import type { Registry } from '../../compile/render/registry.js';
import type { Trace } from '../../compile/render/render.js';
import { groupBy } from '../../core/collections.js';
import { canonicalJson, type Json } from '../../core/json.js';
import { describeObject } from '../../core/kube/object.js';
import { type Position, positionOf } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import { columns } from '../formats/columns.js';
import { clip } from '../formats/lines.js';
import { type SecretRedactor, secretsIn } from './secret-redactor.js';
import { fileLine, type Section } from './section.js';

export interface ParameterExplanation {
  readonly name: string;
  /** In order; the last one wins. A value without a policy is the workload's default. */
  readonly values: readonly (Position & { readonly value: Json; readonly policy?: string })[];
}

export interface TraitExplanation extends Position {
  readonly type: string;
  readonly properties: Json;
  readonly policy?: string;
  readonly priority?: number;
  /** The objects that it applied to or emitted, except those removed later. */
  readonly objects: readonly string[];
}

const WIDTH = 100;

export function parametersOf({ job }: Trace, redactor: SecretRedactor): ParameterExplanation[] {
  return [...groupBy(job.parameters, ({ name }) => name)].map(([name, settings]) => {
    const shown = redactor.parameter(settings.map(({ value }) => value));
    const values = settings.map(({ policy, origin }, index) => ({
      value: shown[index] ?? null,
      ...(policy !== undefined && { policy }),
      ...positionOf(origin),
    }));
    return { name, values };
  });
}

export function traitsOf({ steps, objects }: Trace, registry: Registry, redactor: SecretRedactor): TraitExplanation[] {
  return steps.flatMap((step) => {
    const { trait, internal, policy, origin } = step.use;
    const { type } = trait;
    // A nested trait has the origin of the trait that applied it.
    const isOfStep = (state: ObjectState): boolean =>
      state.step === step || (state.step?.use.origin === origin && !steps.includes(state.step));
    const touched = objects.filter((entry) => statesOf(entry).some(isOfStep));
    // Parameters have their own section, and other internal steps are shown only if they applied to an object.
    if (internal?.name === 'parameter' || (touched.length === 0 && !registry.traits.has(type))) return [];
    const isClearOfSecrets =
      touched.length > 0 && secretsIn(touched.flatMap(statesOf).map(({ object }) => object)).length === 0;
    return {
      type,
      properties: isClearOfSecrets ? redactor.scrub(step.properties) : redactor.keepPublic(step.properties),
      ...(policy && { policy: policy.name, priority: policy.priority }),
      ...positionOf(origin),
      objects: touched.map(({ object }) => describeObject(object)),
    };
  });
}

export function parametersSection(parameters: readonly ParameterExplanation[]): Section {
  const rows = parameters.flatMap(({ name, values }) =>
    values.map((each, index) => [
      index === 0 ? name : '',
      brief(each.value),
      `${each.policy === undefined ? 'default' : `policy ${each.policy}`} (${fileLine(each)})${index < values.length - 1 ? ', overridden' : ''}`,
    ]),
  );
  return { heading: 'Parameters', lines: columns(rows) };
}

export function traitsSection(traits: readonly TraitExplanation[]): Section {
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
