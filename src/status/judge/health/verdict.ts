import { getIn, type Json, listAt, numberAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { Health } from '../../../core/model/reports.js';

export interface Verdict {
  readonly health: Health;
  readonly message?: string;
}

export type Rule = (object: KubeObject) => Verdict;

export const healthy: Verdict = { health: 'Healthy' };
export const progressing = (message?: string): Verdict => ({ health: 'Progressing', message });
export const suspended = (message?: string): Verdict => ({ health: 'Suspended', message });
export const degraded = (message?: string): Verdict => ({ health: 'Degraded', message });
export const unknown = (message: string): Verdict => ({ health: 'Unknown', message });
export const unseen = progressing('its controller has not yet seen this generation');

export interface Condition {
  readonly type?: string;
  readonly status?: string;
  readonly reason?: string;
  /** Its message, or else its reason. */
  readonly says?: string;
}

export function toCondition(value: Json): Condition {
  const reason = stringAt(value, 'reason');
  const says = stringAt(value, 'message') || reason;
  return { type: stringAt(value, 'type'), status: stringAt(value, 'status'), reason, says };
}

export function conditionsOf(object: KubeObject): Condition[] {
  return listAt(object, 'status', 'conditions').map(toCondition);
}

export function conditionOf(object: KubeObject, type: string, status?: string): Condition | undefined {
  return conditionsOf(object).find((each) => each.type === type && (status === undefined || each.status === status));
}

/** Kubernetes leaves out a counter that is zero. */
export function counter(object: KubeObject, name: string): number {
  return numberAt(object, 'status', name) ?? 0;
}

/** For the kinds whose controllers always say which generation a status is about. */
export function isUnseen(object: KubeObject): boolean {
  return (numberAt(object, 'metadata', 'generation') ?? 0) > counter(object, 'observedGeneration');
}

/** For any kind: whether its status, or its Ready condition, admits to being about an earlier generation. */
export function admitsToBeingOld(object: KubeObject): boolean {
  const generation = numberAt(object, 'metadata', 'generation') ?? 0;
  const ready = listAt(object, 'status', 'conditions').find((each) => stringAt(each, 'type') === 'Ready');
  return [object.status, ready].some((part) => {
    const observed = getIn(part, ['observedGeneration']);
    // Some controllers write it as a string.
    return (typeof observed === 'number' || typeof observed === 'string') && Number(observed) < generation;
  });
}
