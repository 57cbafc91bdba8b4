import { listAt, objectAt, stringAt } from '../../../core/json.js';
import { isHook } from '../../../core/kube/marks.js';
import type { KubeObject } from '../../../core/kube/object.js';
import { degraded, findCondition, type HealthResult, healthy, progressing, unknown } from './result.js';

/** Whether the pod is meant to stay up, rather than to finish. */
function isLongRunning(object: KubeObject): boolean {
  if ((stringAt(object, 'spec', 'restartPolicy') ?? 'Always') === 'Always') return true;
  return object.metadata.annotations?.['argocd.argoproj.io/ignore-restart-policy'] === 'true' && !isHook(object);
}

export function pod(object: KubeObject): HealthResult {
  const containers = listAt(object, 'status', 'containerStatuses');
  const message = stringAt(object, 'status', 'message');
  const stuck = [...listAt(object, 'status', 'initContainerStatuses'), ...containers]
    .map((container) => stringAt(container, 'state', 'waiting', 'reason') ?? '')
    .find((reason) => /^Err|(Error|BackOff)$/.test(reason));
  if (stuck !== undefined && isLongRunning(object)) return degraded(`a container waits with ${stuck}`);

  switch (stringAt(object, 'status', 'phase')) {
    case 'Pending':
      return progressing(message ?? 'it is pending');
    case 'Succeeded':
      return healthy;
    case 'Failed':
      return degraded(message ?? 'it has failed');
    case 'Running':
      if (!isLongRunning(object)) return progressing('it has not finished');
      if (findCondition(object, 'Ready', 'True')) return healthy;
      return containers.some((container) => objectAt(container, 'lastState', 'terminated'))
        ? degraded('a container has ended, and the pod is not ready')
        : progressing('it is not ready');
    default:
      return unknown(message ?? 'its phase is not known');
  }
}
