import { type Json, listAt, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import {
  type Condition,
  conditionOf,
  conditionsOf,
  degraded,
  healthy,
  progressing,
  toCondition,
  unknown,
  type Verdict,
} from './verdict.js';

const SCALING_FAULTS = /^(Failed(Get|Update)Scale|FailedGet\w+Metric|FailedComputeMetricsReplicas|InvalidSelector)$/;

export function volumeClaim(object: KubeObject): Verdict {
  const phase = stringAt(object, 'status', 'phase');
  if (phase === 'Bound') return healthy;
  if (phase === 'Pending') return progressing('it is not bound yet');
  return phase === 'Lost' ? degraded('its volume is lost') : unknown('its phase is not known');
}

export function loadBalanced(object: KubeObject): Verdict {
  return listAt(object, 'status', 'loadBalancer', 'ingress').length > 0
    ? healthy
    : progressing('it has no address yet');
}

export function service(object: KubeObject): Verdict {
  return stringAt(object, 'spec', 'type') === 'LoadBalancer' ? loadBalanced(object) : healthy;
}

/** Unlike Argo CD, which takes the first condition that decides, a fault counts wherever it stands in the list. */
export function autoscaler(object: KubeObject): Verdict {
  const conditions = object.apiVersion === 'autoscaling/v1' ? annotatedConditions(object) : conditionsOf(object);
  const fault = conditions.find(({ reason }) => SCALING_FAULTS.test(reason ?? ''));
  if (fault) return degraded(fault.says);
  const works = conditions.some(
    ({ type, status }) => (type === 'AbleToScale' || type === 'ScalingLimited') && status === 'True',
  );
  return works ? healthy : progressing('it is not scaling yet');
}

function annotatedConditions({ metadata }: KubeObject): Condition[] {
  try {
    const text = metadata.annotations?.['autoscaling.alpha.kubernetes.io/conditions'] ?? '[]';
    return listAt(JSON.parse(text) as Json).map(toCondition);
  } catch {
    return [];
  }
}

/** A budget that allows no disruption is doing its job. */
export function disruptionBudget(object: KubeObject): Verdict {
  const blocked = conditionOf(object, 'DisruptionAllowed', 'False');
  return blocked?.reason === 'SyncFailed' ? degraded(blocked.says) : healthy;
}

export function resourceDefinition(object: KubeObject): Verdict {
  if (conditionsOf(object).length === 0) return progressing('it is not established yet');
  if (conditionOf(object, 'Terminating', 'True')) return progressing('it is being deleted');
  const fault = conditionOf(object, 'NamesAccepted', 'False') ?? conditionOf(object, 'NonStructuralSchema', 'True');
  if (fault) return degraded(fault.says);
  const established = conditionOf(object, 'Established');
  if (established?.status === 'True') return healthy;
  return established?.reason === 'Installing' ? progressing(established.says) : degraded('it is not established');
}

export function apiService(object: KubeObject): Verdict {
  const available = conditionOf(object, 'Available');
  return available?.status === 'True' ? healthy : progressing(available?.says ?? 'it is not available yet');
}
