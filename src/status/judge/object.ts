import { formatPath, getIn, objectAt } from '../../core/json.js';
import { DIGEST_ANNOTATION, FLUX_SSA, OBSERVE_ANNOTATION, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { groupKindOf, identityOf, isSecret, type KubeObject } from '../../core/kube/object.js';
import { nameOf } from '../../core/model/object-names.js';
import { findLive, type Snapshot } from '../../core/model/observation.js';
import type { ObjectName, ObjectReport, Sync } from '../../core/model/reports.js';
import type { StoredObject } from '../../output/output.js';
import { boundedLine, boundedStatus } from './bounds.js';
import { type DriftRules, driftOf } from './drift.js';
import { isHook } from './health/pod.js';
import { type DefinedRules, healthOf } from './health/rules.js';

const MOST_FIELDS = 10;

type Finding = Omit<ObjectReport, keyof ObjectName>;

/** All that is needed to judge the objects of one cluster. */
export interface Court extends DriftRules {
  readonly snapshot: Snapshot;
  readonly health: DefinedRules;
}

export function isObserved(rendered: KubeObject): boolean {
  return !isSecret(rendered) && rendered.metadata.annotations?.[OBSERVE_ANNOTATION] !== 'false';
}

/** Nothing for an object that is not judged, nor for one that is well and whose status nobody asks for. */
export function judgeObject(stored: StoredObject, court: Court, wantsStatus: boolean): ObjectReport | undefined {
  const finding = isObserved(stored.object) ? examine(stored, court, wantsStatus) : undefined;
  return finding && { ...nameOf(identityOf(stored.object)), ...finding };
}

function examine(stored: StoredObject, court: Court, wantsStatus: boolean): Finding | undefined {
  const { object: rendered, key } = stored;
  const live = findLive(court.snapshot.objects, rendered, key);
  if (live === undefined) {
    const message = court.snapshot.unread.get(groupKindOf(rendered));
    if (message !== undefined) return { sync: 'Unknown', health: 'Unknown', message };
    return mayBeGone(rendered) ? undefined : { sync: 'Missing', health: 'Unknown' };
  }

  const { sync, fields } = syncOf(stored, live, court);
  if (sync === 'Foreign') return { sync, health: 'Unknown' };
  const verdict = healthOf(live, court.health);
  if (sync === 'Current' && verdict.health === 'Healthy' && !wantsStatus) return undefined;
  const whole = wantsStatus ? objectAt(live, 'status') : undefined;
  const status = whole && boundedStatus(whole);
  const complaint = verdict.health === 'Healthy' ? undefined : verdict.message;
  const message = complaint ?? (whole && !status ? 'its status is too large or too odd to keep' : undefined);
  return {
    sync,
    health: verdict.health,
    ...(message && { message: boundedLine(message) }),
    ...(fields && { fields }),
    ...(status && { status }),
  };
}

/** Hooks, and Jobs with a time to live, are deleted once they have run. */
function mayBeGone(rendered: KubeObject): boolean {
  const expires = groupKindOf(rendered) === 'Job.batch' && getIn(rendered, ['spec', 'ttlSecondsAfterFinished']) != null;
  return expires || isHook(rendered);
}

function syncOf({ object, digest }: StoredObject, live: KubeObject, court: Court): { sync: Sync; fields?: string[] } {
  // A SOPS object carries no digest, and a create-only one is meant to go its own way.
  if (digest === '' || object.metadata.annotations?.[FLUX_SSA] === 'IfNotPresent') return { sync: 'Current' };
  const liveDigest = live.metadata.annotations?.[DIGEST_ANNOTATION];
  const owner = live.metadata.labels?.[WORKLOAD_LABEL];
  if (liveDigest === undefined && owner === undefined) return { sync: 'Foreign' };
  const hasMoved = owner !== undefined && owner !== object.metadata.labels?.[WORKLOAD_LABEL];
  if (liveDigest !== digest || hasMoved) return { sync: 'Behind' };
  const fields = driftOf(object, live, court).map(({ path }) => formatPath(path));
  return fields.length === 0 ? { sync: 'Current' } : { sync: 'Drifted', fields: fields.slice(0, MOST_FIELDS) };
}
