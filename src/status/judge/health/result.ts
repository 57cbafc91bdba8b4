import { getIn, isList, type Json, keysOf, listAt, numberAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import type { Health } from '../../../core/model/reports.js';

export interface HealthResult {
  readonly health: Health;
  readonly message?: string;
  /** Set when the verdict rests on a status that is absent or not understood, which a definition could mend. */
  readonly gap?: 'silent' | 'unreadable';
}

/** What a rule may ask about the rest of the cluster. */
export interface Surroundings {
  /** Whether the object's CRD declares a status. Undefined if the CRD is not known. */
  readonly declaresStatus: (object: KubeObject) => boolean | undefined;
  readonly storageClasses: () => readonly KubeObject[];
}

export type HealthRule = (object: KubeObject, around: Surroundings) => HealthResult;

export const healthy: HealthResult = { health: 'Healthy' };
export const progressing = (message?: string): HealthResult => ({ health: 'Progressing', message });
export const suspended = (message?: string): HealthResult => ({ health: 'Suspended', message });
export const degraded = (message?: string): HealthResult => ({ health: 'Degraded', message });
export const unknown = (message: string): HealthResult => ({ health: 'Unknown', message });
export const unreadable = (message: string): HealthResult => ({ ...unknown(message), gap: 'unreadable' });
export const noStatus = progressing('it has no status yet; is its controller running?');
export const unobserved = progressing('its controller has not yet seen this generation');

export interface StatusCondition {
  readonly type?: string;
  readonly status?: string;
  readonly reason?: string;
  /** Its message, or else its reason. */
  readonly message?: string;
}

export function toCondition(value: Json): StatusCondition {
  const reason = stringAt(value, 'reason');
  const message = stringAt(value, 'message') || reason;
  return { type: stringAt(value, 'type'), status: stringAt(value, 'status'), reason, message };
}

export function conditionsOf(object: KubeObject): StatusCondition[] {
  return listAt(object, 'status', 'conditions').map(toCondition);
}

export function findCondition(object: KubeObject, type: string, status?: string): StatusCondition | undefined {
  return conditionsOf(object).find((each) => each.type === type && (status === undefined || each.status === status));
}

/** Kubernetes leaves out a count that is zero. */
export function statusCount(object: KubeObject, name: string): number {
  return numberAt(object, 'status', name) ?? 0;
}

/** For kinds whose controllers always set `status.observedGeneration`. */
export function isUnobserved(object: KubeObject): boolean {
  return (numberAt(object, 'metadata', 'generation') ?? 0) > statusCount(object, 'observedGeneration');
}

/** For any kind: whether its status or its Ready condition names an earlier generation. */
export function hasOutdatedStatus(object: KubeObject): boolean {
  const generation = numberAt(object, 'metadata', 'generation') ?? 0;
  const conditions = listAt(object, 'status', 'conditions');
  // Some controllers, such as Flux's, record a generation only once it works. A failure names it in a condition.
  const hasFailed = conditions.some(
    (each) =>
      /^(Ready|Synced)$/.test(stringAt(each, 'type') ?? '') &&
      stringAt(each, 'status') === 'False' &&
      (numberAt(each, 'observedGeneration') ?? -1) >= generation,
  );
  const ready = conditions.find((each) => stringAt(each, 'type') === 'Ready');
  const observed = [getIn(object, ['status', 'observedGeneration']), getIn(ready, ['observedGeneration']) || undefined];
  return !hasFailed && observed.some((each) => isEarlier(each, generation));
}

/** Some controllers write the generation that they observed as a string, and a few write a hash there. */
export function isEarlier(observed: Json | undefined, generation: number): boolean {
  const isNumber = typeof observed === 'number' || (typeof observed === 'string' && /^-?\d+$/.test(observed));
  return isNumber && Number(observed) < generation;
}

export function isEmpty(value: Json | undefined): boolean {
  if (isList(value)) return value.length === 0;
  return value === undefined || value === '' || (typeof value === 'object' && keysOf(value).length === 0);
}

export function isBuiltIn({ apiVersion, kind }: KubeObject): boolean {
  return Catalogue.builtIn().kindInfo(apiVersion, kind) !== undefined;
}
