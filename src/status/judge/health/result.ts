import { getIn, type Json, listAt, numberAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { Health } from '../../../core/model/reports.js';

export interface HealthResult {
  readonly health: Health;
  readonly message?: string;
}

export type HealthRule = (object: KubeObject) => HealthResult;

export const healthy: HealthResult = { health: 'Healthy' };
export const progressing = (message?: string): HealthResult => ({ health: 'Progressing', message });
export const suspended = (message?: string): HealthResult => ({ health: 'Suspended', message });
export const degraded = (message?: string): HealthResult => ({ health: 'Degraded', message });
export const unknown = (message: string): HealthResult => ({ health: 'Unknown', message });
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
  const ready = listAt(object, 'status', 'conditions').find((each) => stringAt(each, 'type') === 'Ready');
  return [object.status, ready].some((part) => {
    const observed = getIn(part, ['observedGeneration']);
    // Some controllers write it as a string.
    return (typeof observed === 'number' || typeof observed === 'string') && Number(observed) < generation;
  });
}
