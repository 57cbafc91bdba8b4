import { groupKindOf, type KubeObject } from '../../../core/kube/object.js';
import { asksToStandStill } from '../../../output/suspension.js';
import * as controllers from './controllers.js';
import { pod } from './pod.js';
import * as resources from './resources.js';
import {
  degraded,
  findCondition,
  type HealthResult,
  type HealthRule,
  hasOutdatedStatus,
  healthy,
  progressing,
  unobserved,
} from './result.js';

/** The rule for each of Kubernetes' own kinds, after Argo CD's. To add one, write a HealthRule and list it here. */
const BUILT_IN = new Map<string, HealthRule>([
  ['APIService.apiregistration.k8s.io', resources.apiService],
  ['CronJob.batch', controllers.cronJob],
  ['CustomResourceDefinition.apiextensions.k8s.io', resources.resourceDefinition],
  ['DaemonSet.apps', controllers.daemonSet],
  ['Deployment.apps', controllers.deployment],
  ['HorizontalPodAutoscaler.autoscaling', resources.autoscaler],
  ['Ingress.extensions', resources.loadBalanced],
  ['Ingress.networking.k8s.io', resources.loadBalanced],
  ['Job.batch', controllers.job],
  ['PersistentVolumeClaim', resources.volumeClaim],
  ['Pod', pod],
  ['PodDisruptionBudget.policy', resources.podDisruptionBudget],
  ['ReplicaSet.apps', controllers.replicaSet],
  ['Service', resources.service],
  ['StatefulSet.apps', controllers.statefulSet],
]);

/** A WorkloadDefinition's rule. It returns undefined to fall back on the usual rule for the kind. */
export type DefinedRule = (object: KubeObject) => HealthResult | undefined;
/** By kind, such as `Rollout.argoproj.io`. */
export type DefinedRules = Pick<ReadonlyMap<string, DefinedRule>, 'get'>;

export function healthOf(object: KubeObject, defined: DefinedRules = new Map()): HealthResult {
  if (object.metadata.deletionTimestamp) return progressing('it is being deleted');
  if (object.metadata.annotations?.['argocd.argoproj.io/ignore-healthcheck'] === 'true') return healthy;
  const kind = groupKindOf(object);
  return defined.get(kind)?.(object) ?? (BUILT_IN.get(kind) ?? byConvention)(object);
}

/** Whether the manifest itself pauses or suspends the object. */
export function asksForSuspension(rendered: KubeObject, defined: DefinedRules): boolean {
  return asksToStandStill(rendered) || defined.get(groupKindOf(rendered))?.(rendered)?.health === 'Suspended';
}

/** kstatus's rule, for every other kind. An object without a status or conditions is assumed to be Healthy. */
function byConvention(object: KubeObject): HealthResult {
  if (object.status === undefined) return healthy;
  if (hasOutdatedStatus(object)) return unobserved;
  const reconciling = findCondition(object, 'Reconciling', 'True');
  if (reconciling) return progressing(reconciling.message);
  const stalled = findCondition(object, 'Stalled', 'True');
  if (stalled) return degraded(stalled.message);
  const ready = findCondition(object, 'Ready');
  return ready && ready.status !== 'True' ? progressing(ready.message ?? 'it is not ready') : healthy;
}
