import { getIn, listAt, numberAt, objectAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import {
  degraded,
  findCondition,
  type HealthResult,
  healthy,
  isUnobserved,
  progressing,
  statusCount,
  suspended,
  unknown,
  unobserved,
} from './result.js';

function replicasOf(object: KubeObject): number {
  return numberAt(object, 'spec', 'replicas') ?? 0;
}

function tooFew(have: number, want: number, state: string): HealthResult | undefined {
  return have < want ? progressing(`${have} of ${want} pods are ${state}`) : undefined;
}

export function deployment(object: KubeObject): HealthResult {
  if (getIn(object, ['spec', 'paused']) === true) return suspended('it is paused');
  if (isUnobserved(object)) return unobserved;
  const progress = findCondition(object, 'Progressing');
  if (progress?.reason === 'ProgressDeadlineExceeded') return degraded(progress.message);
  const updated = statusCount(object, 'updatedReplicas');
  return (
    tooFew(updated, replicasOf(object), 'updated') ??
    tooFew(updated, statusCount(object, 'replicas'), 'updated') ??
    tooFew(statusCount(object, 'availableReplicas'), updated, 'available') ??
    healthy
  );
}

export function statefulSet(object: KubeObject): HealthResult {
  if (statusCount(object, 'observedGeneration') === 0 || isUnobserved(object)) return unobserved;
  const unready = tooFew(statusCount(object, 'readyReplicas'), replicasOf(object), 'ready');
  if (unready) return unready;
  const strategy = objectAt(object, 'spec', 'updateStrategy');
  if (strategy?.type === 'OnDelete') return healthy;
  if (strategy?.type === 'RollingUpdate' && objectAt(strategy, 'rollingUpdate')) {
    const partition = numberAt(strategy, 'rollingUpdate', 'partition') ?? 0;
    return tooFew(statusCount(object, 'updatedReplicas'), replicasOf(object) - partition, 'updated') ?? healthy;
  }
  const isRolled = stringAt(object, 'status', 'currentRevision') === stringAt(object, 'status', 'updateRevision');
  return isRolled ? healthy : progressing('its rolling update is under way');
}

export function daemonSet(object: KubeObject): HealthResult {
  if (isUnobserved(object)) return unobserved;
  const desired = statusCount(object, 'desiredNumberScheduled');
  const staysOld = stringAt(object, 'spec', 'updateStrategy', 'type') === 'OnDelete';
  return (
    tooFew(statusCount(object, 'updatedNumberScheduled'), staysOld ? 0 : desired, 'updated') ??
    tooFew(statusCount(object, 'numberAvailable'), desired, 'available') ??
    healthy
  );
}

export function replicaSet(object: KubeObject): HealthResult {
  if (isUnobserved(object)) return unobserved;
  const failure = findCondition(object, 'ReplicaFailure', 'True');
  if (failure) return degraded(failure.message);
  return tooFew(statusCount(object, 'availableReplicas'), replicasOf(object), 'available') ?? healthy;
}

/** Unlike in Argo CD, a resumed Job that is still running is Progressing, not Healthy. */
export function job(object: KubeObject): HealthResult {
  const failed = findCondition(object, 'Failed', 'True') ?? findCondition(object, 'FailureTarget', 'True');
  if (failed) return degraded(failed.message);
  if (findCondition(object, 'Complete', 'True')) return healthy;
  return findCondition(object, 'Suspended', 'True') ? suspended('it is suspended') : progressing('it has not finished');
}

export function cronJob(object: KubeObject): HealthResult {
  if (getIn(object, ['spec', 'suspend']) === true) return suspended('it is suspended');
  const [scheduled = 0, succeeded = 0] = ['lastScheduleTime', 'lastSuccessfulTime'].map((field) =>
    getIn(object, ['status', field]) ? Date.parse(stringAt(object, 'status', field) ?? '') : 0,
  );
  if (Number.isNaN(scheduled + succeeded)) return unknown('the times in its status cannot be read');
  if (succeeded >= scheduled) return healthy;
  if (!isRunning(object)) return degraded(succeeded === 0 ? 'no run has succeeded' : 'its last run failed');
  return succeeded === 0 ? progressing('it is running, and no run has succeeded yet') : healthy;
}

export function isRunning(cronJob: KubeObject): boolean {
  return listAt(cronJob, 'status', 'active').length > 0;
}
