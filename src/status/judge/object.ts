import { formatPath, objectAt } from '../../core/json.js';
import {
  DIGEST_ANNOTATION,
  isCreateOnly,
  isLastingPostHook,
  isObserved,
  mayBeGone,
  WORKLOAD_LABEL,
} from '../../core/kube/marks.js';
import { groupKindOf, identityOf, type KubeObject, nameOf, type ObjectName } from '../../core/kube/object.js';
import { findLive, type Snapshot } from '../../core/model/observation.js';
import type { ObjectReport, Sync } from '../../core/model/reports.js';
import type { StoredObject } from '../../output/output.js';
import { boundedLine, boundedStatus } from './bounds.js';
import { type DriftRules, driftOf } from './drift.js';
import type { DefinedRules } from './health/defined.js';
import type { Surroundings } from './health/result.js';
import { healthOf } from './health/rules.js';
import { suggestedHealth } from './health/starter.js';

const MOST_FIELDS = 10;
const HOOK_NOT_RUN = 'this hook has not run yet; if it was deleted by hand, sync the workload again';

type ObjectState = Omit<ObjectReport, keyof ObjectName>;

export interface JudgeContext extends DriftRules {
  readonly snapshot: Snapshot;
  readonly health: DefinedRules;
  readonly around: Surroundings;
}

/** Undefined for an object that is not observed, and for a well one whose status no policy asks for. */
export function judgeObject(
  stored: StoredObject,
  context: JudgeContext,
  wantsStatus: boolean,
): ObjectReport | undefined {
  const state = isObserved(stored.object) ? stateOf(stored, context, wantsStatus) : undefined;
  return state && { ...nameOf(identityOf(stored.object)), ...state };
}

function stateOf(stored: StoredObject, context: JudgeContext, wantsStatus: boolean): ObjectState | undefined {
  const { object: rendered, key } = stored;
  const live = findLive(context.snapshot.objects, rendered, key);
  if (live === undefined) {
    const message = context.snapshot.unread.get(groupKindOf(rendered));
    if (message !== undefined) return { sync: 'Unknown', health: 'Unknown', message };
    if (isLastingPostHook(rendered)) return { sync: 'Behind', health: 'Unknown', message: HOOK_NOT_RUN };
    return mayBeGone(rendered) ? undefined : { sync: 'Missing', health: 'Unknown' };
  }

  const { sync, fields } = syncOf(stored, live, context);
  if (sync === 'Foreign') return { sync, health: 'Unknown' };
  const result = healthOf(live, context.health, context.around);
  if (sync === 'Current' && result.health === 'Healthy' && !wantsStatus) return undefined;
  const liveStatus = wantsStatus ? objectAt(live, 'status') : undefined;
  const status = liveStatus && boundedStatus(liveStatus);
  const problem = result.health === 'Healthy' ? undefined : result.message;
  const message = problem ?? (liveStatus && !status ? 'its status is too large or too odd to keep' : undefined);
  // A kind that has a rule is known to get a status, so nothing is suggested while that is only late.
  const wantsRule = sync === 'Current' && (result.gap === 'silent' ? !context.health(live) : result.gap !== undefined);
  return {
    sync,
    health: result.health,
    ...(message && { message: boundedLine(message) }),
    ...(fields && { fields }),
    ...(status && { status }),
    ...(wantsRule && { suggestedHealth: suggestedHealth(live, result) }),
  };
}

function syncOf(
  { object, digest }: StoredObject,
  live: KubeObject,
  context: JudgeContext,
): { sync: Sync; fields?: string[] } {
  // A SOPS object has no digest to compare, and a create-only object may change on the cluster.
  if (digest === '' || isCreateOnly(object)) return { sync: 'Current' };
  const liveDigest = live.metadata.annotations?.[DIGEST_ANNOTATION];
  const owner = live.metadata.labels?.[WORKLOAD_LABEL];
  if (liveDigest === undefined && owner === undefined) return { sync: 'Foreign' };
  const hasMoved = owner !== undefined && owner !== object.metadata.labels?.[WORKLOAD_LABEL];
  if (liveDigest !== digest || hasMoved) return { sync: 'Behind' };
  const fields = driftOf(object, live, context).map(({ path }) => boundedLine(formatPath(path)));
  return fields.length === 0 ? { sync: 'Current' } : { sync: 'Drifted', fields: fields.slice(0, MOST_FIELDS) };
}
