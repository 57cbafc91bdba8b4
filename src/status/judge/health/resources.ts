import { listAt, parseJson, stringAt } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import {
  conditionsOf,
  degraded,
  findCondition,
  type HealthResult,
  healthy,
  progressing,
  type StatusCondition,
  type Surroundings,
  toCondition,
  unknown,
} from './result.js';

const SCALING_FAULTS = /^(Failed|Invalid|Ambiguous)/;

export function volumeClaim(object: KubeObject, { storageClasses }: Surroundings): HealthResult {
  const phase = stringAt(object, 'status', 'phase');
  if (phase === 'Pending') return waitsForPod(object, storageClasses()) ? healthy : progressing('it is not bound yet');
  if (phase !== 'Bound') return phase === 'Lost' ? degraded('its volume is lost') : unknown('its phase is not known');
  const holding = conditionsOf(object).filter(({ status }) => status === 'True');
  const fault = holding.find(({ type }) => type?.endsWith('Error'));
  if (fault) return degraded(fault.message ?? fault.type);
  // FileSystemResizePending is left out: it lasts until a pod next mounts the volume.
  const isChanging = holding.some(({ type }) => type === 'Resizing' || type === 'ModifyingVolume');
  return isChanging ? progressing('its volume is being changed') : healthy;
}

/** Whether its class binds on first use, and no pod has asked for it. The scheduler names a node once one has. */
function waitsForPod(claim: KubeObject, classes: readonly KubeObject[]): boolean {
  const { annotations } = claim.metadata;
  if (stringAt(claim, 'spec', 'volumeName') || annotations?.['volume.kubernetes.io/selected-node']) return false;
  const name = annotations?.['volume.beta.kubernetes.io/storage-class'] ?? stringAt(claim, 'spec', 'storageClassName');
  const itsClass = classes.find(({ metadata }) =>
    name === undefined
      ? metadata.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true'
      : metadata.name === name,
  );
  return itsClass?.volumeBindingMode === 'WaitForFirstConsumer';
}

export function loadBalanced(object: KubeObject): HealthResult {
  return listAt(object, 'status', 'loadBalancer', 'ingress').length > 0
    ? healthy
    : progressing('it has no address yet');
}

export function service(object: KubeObject): HealthResult {
  return stringAt(object, 'spec', 'type') === 'LoadBalancer' ? loadBalanced(object) : healthy;
}

/** Any failed condition makes it Degraded. Argo CD differs: it stops at the first condition that it recognises. */
export function autoscaler(object: KubeObject): HealthResult {
  const conditions = object.apiVersion === 'autoscaling/v1' ? annotatedConditions(object) : conditionsOf(object);
  const fault = conditions.find(({ reason }) => SCALING_FAULTS.test(reason ?? ''));
  if (fault) return degraded(fault.message);
  const works = conditions.some(
    ({ type, status }) => (type === 'AbleToScale' || type === 'ScalingLimited') && status === 'True',
  );
  return works ? healthy : progressing('it is not scaling yet');
}

function annotatedConditions({ metadata }: KubeObject): StatusCondition[] {
  const text = metadata.annotations?.['autoscaling.alpha.kubernetes.io/conditions'] ?? '[]';
  return listAt(parseJson(text)).map(toCondition);
}

/** A budget that allows no disruption is still Healthy. */
export function podDisruptionBudget(object: KubeObject): HealthResult {
  const blocked = findCondition(object, 'DisruptionAllowed', 'False');
  return blocked?.reason === 'SyncFailed' ? degraded(blocked.message) : healthy;
}

export function resourceDefinition(object: KubeObject): HealthResult {
  if (conditionsOf(object).length === 0) return progressing('it is not established yet');
  if (findCondition(object, 'Terminating', 'True')) return progressing('it is being deleted');
  const fault = findCondition(object, 'NamesAccepted', 'False') ?? findCondition(object, 'NonStructuralSchema', 'True');
  if (fault) return degraded(fault.message);
  const established = findCondition(object, 'Established');
  if (established?.status === 'True') return healthy;
  return established?.reason === 'Installing' ? progressing(established.message) : degraded('it is not established');
}

export function apiService(object: KubeObject): HealthResult {
  const available = findCondition(object, 'Available');
  return available?.status === 'True' ? healthy : progressing(available?.message ?? 'it is not available yet');
}
