import type { Diagnostics } from '../../../core/diagnostics.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import { compileExpression, type Expression } from '../../../core/model/expressions/expression.js';
import type { Declared } from '../../../core/model/fleet.js';
import type { WorkloadDefinitionSpec } from '../../../core/model/kinds/workload-definition.js';
import { at } from '../../../core/origin.js';
import { type HealthResult, hasOutdatedStatus, progressing, unknown, unobserved } from './result.js';
import type { DefinedRule, DefinedRules } from './rules.js';

type Definition = Declared<WorkloadDefinitionSpec>;

/** In the order that they are evaluated: the first true one decides. */
const HEALTH_FIELDS = [
  ['degraded', 'Degraded'],
  ['suspended', 'Suspended'],
  ['progressing', 'Progressing'],
  ['healthy', 'Healthy'],
] as const;

/** Such as `Rollout.argoproj.io`. */
export function definedKind({ group, kind }: WorkloadDefinitionSpec): string {
  return group === '' ? kind : `${kind}.${group}`;
}

/** The health rules of these WorkloadDefinitions. One that does not compile makes its kind Unknown. */
export function compileHealthRules(definitions: readonly Definition[], diagnostics: Diagnostics): DefinedRules {
  const ruled = definitions.filter(({ spec }) => spec.health !== undefined);
  return new Map(ruled.map((definition) => [definedKind(definition.spec), compileRule(definition, diagnostics)]));
}

/**
 * Makes every custom kind without a rule Unknown. For when a definition failed to load, as it could be for any kind.
 */
export function withUnknownFallback(rules: DefinedRules): DefinedRules {
  const fallback: DefinedRule = ({ apiVersion, kind, status }) =>
    status === undefined || Catalogue.builtIn().kindInfo(apiVersion, kind)
      ? undefined
      : unknown('a file with a WorkloadDefinition has an error');
  return { get: (kind) => rules.get(kind) ?? fallback };
}

function compileRule({ name, spec, origin }: Definition, diagnostics: Diagnostics): DefinedRule {
  const expressions = new Map<string, Expression | undefined>();
  for (const [field, source] of Object.entries(spec.health ?? {})) {
    expressions.set(field, compileExpression(source, ['object'], at(origin, 'spec', 'health', field), diagnostics));
  }
  if ([...expressions.values()].includes(undefined))
    return () => unknown(`the WorkloadDefinition ${name} has an error`);

  const messageOf = (object: KubeObject): string | undefined => {
    const result = expressions.get('message')?.evaluate({ object });
    return result && 'value' in result && typeof result.value === 'string' ? result.value : undefined;
  };

  return (object): HealthResult | undefined => {
    if (hasOutdatedStatus(object)) return unobserved;
    // A new object has no status yet, so an expression that fails counts as false.
    let problem: string | undefined;
    for (const [field, health] of HEALTH_FIELDS) {
      const result = expressions.get(field)?.evaluate({ object }) ?? { value: false };
      if ('problem' in result) problem = `health.${field} of ${name}: ${result.problem}`;
      else if (result.value === true) return { health, message: messageOf(object) };
      else if (result.value !== false) return unknown(`health.${field} of ${name} gives neither true nor false`);
    }
    if (!expressions.has('healthy')) return undefined;
    return progressing(messageOf(object) ?? problem ?? `health.healthy of ${name} does not hold yet`);
  };
}
