import { getIn, listAt, numberAt, objectAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import {
  conditionOf,
  counter,
  degraded,
  healthy,
  isUnseen,
  progressing,
  suspended,
  unseen,
  type Verdict,
} from './verdict.js';

function replicasOf(object: KubeObject): number {
  return numberAt(object, 'spec', 'replicas') ?? 0;
}

function shortOf(have: number, want: number, state: string): Verdict | undefined {
  return have < want ? progressing(`${have} of ${want} pods are ${state}`) : undefined;
}

export function deployment(object: KubeObject): Verdict {
  if (getIn(object, ['spec', 'paused']) === true) return suspended('it is paused');
  if (isUnseen(object)) return unseen;
  const progress = conditionOf(object, 'Progressing');
  if (progress?.reason === 'ProgressDeadlineExceeded') return degraded(progress.says);
  const updated = counter(object, 'updatedReplicas');
  return (
    shortOf(updated, replicasOf(object), 'updated') ??
    shortOf(updated, counter(object, 'replicas'), 'updated') ??
    shortOf(counter(object, 'availableReplicas'), updated, 'available') ??
    healthy
  );
}

export function statefulSet(object: KubeObject): Verdict {
  if (counter(object, 'observedGeneration') === 0 || isUnseen(object)) return unseen;
  const unready = shortOf(counter(object, 'readyReplicas'), replicasOf(object), 'ready');
  if (unready) return unready;
  const strategy = objectAt(object, 'spec', 'updateStrategy');
  if (strategy?.type === 'OnDelete') return healthy;
  if (strategy?.type === 'RollingUpdate' && objectAt(strategy, 'rollingUpdate')) {
    const partition = numberAt(strategy, 'rollingUpdate', 'partition');
    if (partition === undefined) return healthy;
    return shortOf(counter(object, 'updatedReplicas'), replicasOf(object) - partition, 'updated') ?? healthy;
  }
  const isRolled = stringAt(object, 'status', 'currentRevision') === stringAt(object, 'status', 'updateRevision');
  return isRolled ? healthy : progressing('its rolling update is under way');
}

export function daemonSet(object: KubeObject): Verdict {
  if (isUnseen(object)) return unseen;
  if (stringAt(object, 'spec', 'updateStrategy', 'type') === 'OnDelete') return healthy;
  const desired = counter(object, 'desiredNumberScheduled');
  return (
    shortOf(counter(object, 'updatedNumberScheduled'), desired, 'updated') ??
    shortOf(counter(object, 'numberAvailable'), desired, 'available') ??
    healthy
  );
}

export function replicaSet(object: KubeObject): Verdict {
  if (isUnseen(object)) return unseen;
  const failure = conditionOf(object, 'ReplicaFailure', 'True');
  if (failure) return degraded(failure.says);
  return shortOf(counter(object, 'availableReplicas'), replicasOf(object), 'available') ?? healthy;
}

/** Argo CD calls a Job that was resumed Healthy while it still runs; we do not. */
export function job(object: KubeObject): Verdict {
  const failed = conditionOf(object, 'Failed', 'True');
  if (failed) return degraded(failed.says);
  if (conditionOf(object, 'Complete', 'True')) return healthy;
  return conditionOf(object, 'Suspended', 'True') ? suspended('it is suspended') : progressing('it has not finished');
}

export function cronJob(object: KubeObject): Verdict {
  if (getIn(object, ['spec', 'suspend']) === true) return suspended('it is suspended');
  const time = (field: string): number => Date.parse(stringAt(object, 'status', field) ?? '');
  const isIdle = listAt(object, 'status', 'active').length === 0;
  return isIdle && time('lastSuccessfulTime') < time('lastScheduleTime') ? degraded('its last run failed') : healthy;
}
