import { firstResult, mapValues } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { listAt, stringAt } from '../../../core/json.js';
import { groupOf, type KubeObject } from '../../../core/kube/object.js';
import type { Expression, Scope } from '../../../core/model/expressions/expression.js';
import type { Declared } from '../../../core/model/fleet.js';
import { compileHealth, definedKind } from '../../../core/model/health-rule.js';
import type { WorkloadDefinitionSpec } from '../../../core/model/kinds/workload-definition.js';
import { generalRule, hasStatus } from './general.js';
import { remembering } from './remembering.js';
import {
  type HealthResult,
  hasOutdatedStatus,
  isBuiltIn,
  noStatus,
  progressing,
  unknown,
  unobserved,
} from './result.js';

export type Definition = Pick<Declared<WorkloadDefinitionSpec>, 'name' | 'spec' | 'origin'>;

/** A WorkloadDefinition's `health`. Each function gives undefined to leave the answer to the usual rule. */
export interface DefinedRule {
  readonly judge: (object: KubeObject) => HealthResult | undefined;
  /** Gives a verdict if its expression fails. */
  readonly isStatusOptional: (object: KubeObject) => boolean | HealthResult | undefined;
}

/** Finds the rule for an object's kind. */
export type DefinedRules = (object: KubeObject) => DefinedRule | undefined;

/** In the order that they are evaluated: the first true one decides. */
const HEALTH_FIELDS = [
  ['degraded', 'Degraded'],
  ['suspended', 'Suspended'],
  ['progressing', 'Progressing'],
  ['healthy', 'Healthy'],
] as const;

/** `a.example.com`, `example.com`, `com`. */
export function domainsOf(group: string): string[] {
  return group.split('.').map((_label, index, labels) => labels.slice(index).join('.'));
}

/** The names under which a definition may cover this kind, the most exact first. */
export function namesCovering(group: string, kind: string): string[] {
  const groups = [group, ...domainsOf(group).flatMap((domain, index) => (index === 0 ? [] : `*.${domain}`))];
  return groups.flatMap((each) => [definedKind({ group: each, kind }), definedKind({ group: each, kind: '*' })]);
}

/** The health rules of these WorkloadDefinitions. One that does not compile makes its kind Unknown. */
export function compileHealthRules(definitions: readonly Definition[], diagnostics: Diagnostics): DefinedRules {
  const ruled = definitions.filter(({ spec }) => spec.health !== undefined);
  if (ruled.length === 0) return () => undefined;
  const rules = new Map(ruled.map((each) => [definedKind(each.spec), compileRule(each, diagnostics)]));
  return ({ apiVersion, kind }) => firstResult(namesCovering(groupOf(apiVersion), kind), (name) => rules.get(name));
}

/** Makes every custom object with a status Unknown. For when a definition failed to load, as it could be for any kind. */
export const unknownRules: DefinedRules = (object) =>
  object.status === undefined || isBuiltIn(object)
    ? undefined
    : brokenRule('a file with a WorkloadDefinition has an error');

function brokenRule(message: string): DefinedRule {
  return { judge: () => unknown(message), isStatusOptional: () => undefined };
}

export function compileRule(definition: Definition, diagnostics: Diagnostics): DefinedRule {
  const { name, spec } = definition;
  const compiled = compileHealth(definition, diagnostics);
  if (compiled === undefined) return brokenRule(`the WorkloadDefinition ${name} has an error`);
  const expressions = mapValues(compiled, (each, field) => (field === 'message' ? each : remembering(each)));
  const optional = spec.health?.statusOptional;
  return {
    judge: (object) => (expressions.size === 0 ? undefined : judge(object, name, expressions)),
    isStatusOptional: (object) =>
      typeof optional === 'string' ? test('statusOptional', name, expressions, scopeOf(object)) : optional,
  };
}

/** Whether one expression holds, or the Unknown verdict if it fails. Reading a field that is not set is just false. */
function test(
  field: string,
  name: string,
  expressions: ReadonlyMap<string, Expression>,
  scope: Scope,
  needsItsFields = false,
): boolean | HealthResult {
  const result = expressions.get(field)?.evaluate(scope) ?? { value: false };
  if ('problem' in result) {
    const isFalse = result.unsetAttribute !== undefined && !needsItsFields;
    return isFalse ? false : unknown(`health.${field} of ${name}: ${result.problem}`);
  }
  const { value } = result;
  return typeof value === 'boolean' ? value : unknown(`health.${field} of ${name} gives neither true nor false`);
}

function judge(
  object: KubeObject,
  name: string,
  expressions: ReadonlyMap<string, Expression>,
): HealthResult | undefined {
  const scope = scopeOf(object);
  const messageOf = (): string | undefined => {
    const result = expressions.get('message')?.evaluate(scope);
    const own = result && 'value' in result ? stringAt(result.value) : undefined;
    const general = own ? undefined : (generalRule(object) ?? noStatus);
    return own || (general?.gap || general?.health === 'Healthy' ? undefined : general?.message);
  };
  // A status of an earlier generation is not believed. But a suspended controller will never write a newer one.
  const isOutdated = hasOutdatedStatus(object);
  for (const [field, health] of HEALTH_FIELDS) {
    if (isOutdated && field !== 'suspended') continue;
    // A fault's field is absent while all is well, and every field is absent from a new object.
    const holds = test(field, name, expressions, scope, field === 'healthy' && hasStatus(object));
    if (holds === true) return health === 'Healthy' ? { health } : { health, message: messageOf() };
    if (holds !== false) return holds;
  }
  if (!expressions.has('healthy')) return undefined;
  if (isOutdated) return unobserved;
  if (!hasStatus(object)) return noStatus;
  return progressing(messageOf() ?? `health.healthy of ${name} does not hold yet`);
}

function scopeOf(object: KubeObject): Scope {
  const conditions = listAt(object, 'status', 'conditions').map(
    (each) => [stringAt(each, 'type') ?? '', each] as const,
  );
  return { object, conditions: Object.fromEntries(conditions) };
}
