import { firstResult } from '../../../core/collections.js';
import { getIn, type Json, type JsonObject, numberAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { truthOf } from './conditions.js';
import { degraded, type HealthResult, healthy, isEmpty, progressing, unreadable } from './result.js';
import { meaningOfState } from './vocabulary.js';

const STATE = /^(phase|state|status|health|result)$/;
/** Such as `printableStatus`. One of these may describe only a part, or something optional. */
const LESSER_STATE = /^(?!desired|target|previous).+(Phase|State|Status|Health)$|^compliant$/;
const FLAG = /^(ready|isReady|readyToUse|healthy|available|synced|applied|valid|pass|passed|success)$/;
const FAULT = /^(errors?|errorMessage|errMsg|failureMessage|failureReason)$/;
const FAULT_FLAG = /^(failed|degraded)$/;
/** Kinds that are meant to finish, so that `Running` is not the goal. */
const RUNS_ONCE = /^(?!.*(Cron|Schedule)).*(Job|Run|Backup|Restore|Snapshot|Workflow|Experiment|Migration)$/;

export interface Part {
  /** Such as `status`, or `status.health`. */
  readonly path: string;
  readonly fields: JsonObject;
}

/** What a part of a status says through its phase, its flags and its errors. */
export function judgeFields({ path, fields }: Part, kind: string, isSummed: boolean): HealthResult[] {
  const detail = (): string | undefined =>
    firstResult(['message', 'reason', 'description'], (key) => stringAt(fields, key) || undefined);
  return Object.entries(fields).flatMap(([key, value]) => {
    if (isEmpty(value)) return [];
    const name = `${path}.${key}`;
    if (FAULT.test(key)) return value ? degraded(textOf(value) ?? `${name} is set`) : [];
    if (typeof value === 'object') return [];
    const truth = truthOf(value);
    if (truth === 'True' && FAULT_FLAG.test(key)) return degraded(detail() ?? `${name} is true`);
    if (truth === 'True' && FLAG.test(key)) return healthy;
    if (truth === 'False' && FLAG.test(key))
      return (/^(healthy|pass)/.test(key) ? degraded : progressing)(detail() ?? `${name} is false`);
    if (typeof value !== 'string') return [];
    if (/ready/i.test(key) && isShortOfAll(value)) return progressing(`${name} is ${value}`);
    const isMain = STATE.test(key);
    if (!isMain && !LESSER_STATE.test(key)) return [];
    const health =
      /^(running|created|initialized)$/i.test(value) && RUNS_ONCE.test(kind) ? 'Progressing' : meaningOfState(value);
    if (health === undefined)
      return isMain && !isSummed ? unreadable(`Fanfold does not know what its ${name} means`) : [];
    // Beside a condition such as Ready, a lesser state counts only if it is a present fault.
    const counts = isMain || (isSummed ? health === 'Degraded' && !key.startsWith('last') : health !== 'Unknown');
    return counts ? { health, message: [`${name} is ${value}`, detail()].filter(Boolean).join(': ') } : [];
  });
}

/** Such as `2/3`. */
function isShortOfAll(text: string): boolean {
  const [, have, wanted] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  return Number(have) < Number(wanted);
}

function textOf(fault: Json | undefined): string | undefined {
  return firstResult([[], ['message'], [0], [0, 'message']], (path) => stringAt(fault, ...path));
}

/** What the counts of replicas say, for a kind that names them as a Deployment does. */
export function judgeReplicas(object: KubeObject): HealthResult[] {
  const wanted = numberAt(object, 'spec', 'replicas') ?? numberAt(object, 'status', 'replicas');
  if (wanted === undefined) return [];
  const strategy = getIn(object, ['spec', 'updateStrategy']);
  const staysOld =
    stringAt(strategy, 'type') === 'OnDelete' ||
    getIn(strategy, ['partition']) ||
    getIn(strategy, ['rollingUpdate', 'partition']);
  const unavailable = numberAt(object, 'status', 'unavailableReplicas');
  if (unavailable) return [progressing(`${unavailable} of its replicas are not available`)];
  return ['ready', 'available', ...(staysOld ? [] : ['updated'])].flatMap((state) => {
    const have = numberAt(object, 'status', `${state}Replicas`);
    if (have === undefined) return [];
    if (have < wanted) return progressing(`${have} of ${wanted} replicas are ${state}`);
    return state === 'updated' ? [] : healthy;
  });
}
