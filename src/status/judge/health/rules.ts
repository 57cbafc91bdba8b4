import { groupKindOf, type KubeObject } from '../../../core/kube/object.js';
import { asksToStandStill } from '../../../output/suspension.js';
import { cronJob, daemonSet, deployment, job, replicaSet, statefulSet } from './controllers.js';
import { pod } from './pod.js';
import {
  apiService,
  autoscaler,
  disruptionBudget,
  loadBalanced,
  resourceDefinition,
  service,
  volumeClaim,
} from './resources.js';
import {
  admitsToBeingOld,
  conditionOf,
  degraded,
  healthy,
  progressing,
  type Rule,
  unseen,
  type Verdict,
} from './verdict.js';

/** Argo CD's rules for Kubernetes' own kinds. */
const BUILT_IN = new Map<string, Rule>([
  ['APIService.apiregistration.k8s.io', apiService],
  ['CronJob.batch', cronJob],
  ['CustomResourceDefinition.apiextensions.k8s.io', resourceDefinition],
  ['DaemonSet.apps', daemonSet],
  ['Deployment.apps', deployment],
  ['HorizontalPodAutoscaler.autoscaling', autoscaler],
  ['Ingress.extensions', loadBalanced],
  ['Ingress.networking.k8s.io', loadBalanced],
  ['Job.batch', job],
  ['PersistentVolumeClaim', volumeClaim],
  ['Pod', pod],
  ['PodDisruptionBudget.policy', disruptionBudget],
  ['ReplicaSet.apps', replicaSet],
  ['Service', service],
  ['StatefulSet.apps', statefulSet],
]);

/** A WorkloadDefinition's rule. It gives nothing where it leaves the verdict to the usual one. */
export type DefinedRule = (object: KubeObject) => Verdict | undefined;
/** By kind, such as `Rollout.argoproj.io`. */
export type DefinedRules = Pick<ReadonlyMap<string, DefinedRule>, 'get'>;

export function healthOf(object: KubeObject, defined: DefinedRules = new Map()): Verdict {
  if (object.metadata.deletionTimestamp) return progressing('it is being deleted');
  if (object.metadata.annotations?.['argocd.argoproj.io/ignore-healthcheck'] === 'true') return healthy;
  const kind = groupKindOf(object);
  return defined.get(kind)?.(object) ?? (BUILT_IN.get(kind) ?? byConvention)(object);
}

/** Whether a manifest itself asks for its object to stand still. */
export function asksForSuspension(rendered: KubeObject, defined: DefinedRules): boolean {
  return asksToStandStill(rendered) || defined.get(groupKindOf(rendered))?.(rendered)?.health === 'Suspended';
}

/** kstatus's rule. An object that says nothing of itself is assumed to be well. */
function byConvention(object: KubeObject): Verdict {
  if (object.status === undefined) return healthy;
  if (admitsToBeingOld(object)) return unseen;
  const reconciling = conditionOf(object, 'Reconciling', 'True');
  if (reconciling) return progressing(reconciling.says);
  const stalled = conditionOf(object, 'Stalled', 'True');
  if (stalled) return degraded(stalled.says);
  const ready = conditionOf(object, 'Ready');
  return ready && ready.status !== 'True' ? progressing(ready.says ?? 'it is not ready') : healthy;
}
