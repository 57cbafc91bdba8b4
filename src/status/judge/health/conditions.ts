import { isList, isObject, type Json, type JsonObject, listAt, stringAt } from '../../../core/json.js';
import {
  degraded,
  type HealthResult,
  healthy,
  isEarlier,
  isEmpty,
  progressing,
  suspended,
  unknown,
  unobserved,
} from './result.js';
import { isNegated, meaningOf, meaningOfType, wordsOf } from './vocabulary.js';

/** Types that speak for the whole object. */
const SUMMARY = /^(Ready|Available|Healthy|Succeeded|Completed?|Programmed)$/i;
/** Types that are False only once the controller has tried and failed, or has refused. */
const VERDICT = /^(Accepted|Admitted|Compliant|Healthy|ResolvedRefs|Succeeded|Synced|Valid)$/i;
/**
 * What counts even when a summary is True: a part that must work, and most types of one word. Others, such as
 * `CronJobAvailable` or `Active`, may be False by design.
 */
const VITAL = /(Ready|Healthy|Sync(ed)?|UpToDate|Valid(ated)?|Succe\w+)$|^(?!Active|Running|Created)[A-Z][a-z]+$/;
/** True long before the object works. */
const FIRST_STEP = /^(Approved|Created|Initialized)$/;

export interface Condition {
  readonly type: string;
  /** `True`, `False`, or another word. Undefined if it has none. */
  readonly status?: string;
  readonly reason: string;
  readonly message?: string;
  readonly severity?: string;
  /** Whether it is about an earlier generation. Undefined if it names none. */
  readonly isOld?: boolean;
}

/** The latest condition of each type. Undefined if this is not a list of conditions. */
export function readConditions(list: Json | undefined, generation: number): Condition[] | undefined {
  if (!areConditions(list)) return undefined;
  const latest = new Map<string, JsonObject>();
  const timeOf = (each: JsonObject): string => stringAt(each.lastTransitionTime) ?? '';
  for (const each of listAt(list).filter(isObject)) {
    const type = stringAt(each.type) ?? '';
    const other = latest.get(type);
    if (other === undefined || timeOf(each) >= timeOf(other)) latest.set(type, each);
  }
  return [...latest].map(([type, { status, reason, message, severity, observedGeneration }]) => ({
    type,
    status: truthOf(status),
    reason: stringAt(reason) ?? '',
    message: stringAt(message),
    severity: stringAt(severity),
    isOld: observedGeneration ? isEarlier(observedGeneration, generation) : undefined,
  }));
}

export function areConditions(list: Json | undefined): boolean {
  return isList(list) ? list.every((each) => isObject(each) && typeof each.type === 'string') : isEmpty(list);
}

/** `True` or `False`, however it is spelled. Any other text stays as it is. */
export function truthOf(value: Json | undefined): string | undefined {
  if (value === true || value === 'true' || value === 'TRUE') return 'True';
  if (value === false || value === 'false' || value === 'FALSE') return 'False';
  return typeof value === 'string' ? value : undefined;
}

export function hasSummary(conditions: readonly Condition[]): boolean {
  return conditions.some(({ type, status }) => SUMMARY.test(type) && status === 'True');
}

/** Whether all the conditions that name a generation name an earlier one. */
export function areOld(conditions: readonly Condition[]): boolean {
  return conditions.some(({ isOld }) => isOld) && !conditions.some(({ isOld }) => isOld === false);
}

/** What each condition says of this generation. One that says nothing known is left out. */
export function judgeConditions(conditions: readonly Condition[]): HealthResult[] {
  if (areOld(conditions)) return [unobserved];
  // Crossplane's claims and resources, whatever their group, are Synced some time before they say if they are Ready.
  const [first, second] = conditions;
  if (first?.reason === 'ReconcileSuccess' && first.type === 'Synced' && !second)
    return [progressing('it is not ready yet')];
  const isSummed = hasSummary(conditions);
  return conditions.flatMap((each) => {
    if (each.isOld) return /^(Ready|Synced)$/.test(each.type) ? unobserved : [];
    return judgeCondition(each, isSummed) ?? [];
  });
}

function judgeCondition(condition: Condition, isSummed: boolean): HealthResult | undefined {
  const { type, status, reason } = condition;
  const [meaning, cause] = [meaningOfType(type), meaningOf(wordsOf(reason))];
  // Some kinds list only their faults, and give them no status.
  const holds = (status ?? 'True') === 'True';
  const message = describeCondition(condition);
  switch (meaning) {
    case 'Degraded':
      return holds ? degraded(message) : undefined;
    case 'Suspended':
      return holds ? suspended(message) : undefined;
    case 'Progressing':
      // As in a Deployment, `Progressing` stays True once the work is done, and turns False when it has failed.
      // `NotReady` fails the other way round.
      if (type === 'Progressing' && cause === 'Healthy' && !/(Creat|Initializ|Updat)ed$/.test(reason)) return undefined;
      if (cause === 'Degraded' && holds === isNegated(wordsOf(type))) return degraded(message);
      return status === 'True' ? progressing(message) : undefined;
    default:
      // For some kinds this is the goal, and for others the work is still going on.
      if (type === 'Running' && holds) return /^Succe/.test(reason) ? healthy : undefined;
      if (meaning === 'Healthy' || VERDICT.test(type)) return judgeGoal(condition, isSummed);
      return status === 'False' && cause === 'Degraded' ? degraded(message) : undefined;
  }
}

/** A condition that is True when all is well. */
function judgeGoal(condition: Condition, isSummed: boolean): HealthResult | undefined {
  const { type, status, reason, severity } = condition;
  const cause = meaningOf(wordsOf(reason));
  const message = describeCondition(condition);
  if (status === undefined) return unknown(`its condition ${type} has no status`);
  if (status === 'True' && /^Completed?$/.test(type) && cause === 'Degraded') return degraded(message);
  if (status === 'True') return FIRST_STEP.test(type) ? undefined : healthy;
  const isMain = SUMMARY.test(type) || VERDICT.test(type);
  if (isSummed && !isMain) {
    const counts = status === 'False' && severity !== 'Info' && (VITAL.test(type) || cause === 'Degraded');
    if (!counts) return undefined;
  }
  if (cause === 'Suspended') return suspended(message);
  if (cause === 'Degraded' || severity === 'Error') return degraded(message);
  const isOnItsWay = cause === 'Progressing' && !reason.endsWith(`Not${type}`);
  const isRefused = status === 'False' && VERDICT.test(type) && !isOnItsWay;
  return isRefused ? degraded(message) : progressing(message);
}

function describeCondition({ type, status = 'True', reason, message }: Condition): string {
  return message || `${type} is ${status}${reason === '' ? '' : `: ${reason}`}`;
}
