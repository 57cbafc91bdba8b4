import { groupKindOf, type KubeObject } from '../../../core/kube/object.js';
import { asksToStandStill } from '../../../output/suspension.js';
import * as controllers from './controllers.js';
import type { DefinedRules } from './defined.js';
import { generalRule, malformation } from './general.js';
import { pod } from './pod.js';
import * as resources from './resources.js';
import {
  type HealthResult,
  type HealthRule,
  healthy,
  isBuiltIn,
  noStatus,
  progressing,
  type Surroundings,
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
  ['ReplicationController', controllers.replicaSet],
  ['Service', resources.service],
  ['StatefulSet.apps', controllers.statefulSet],
]);

const NO_RULES: DefinedRules = () => undefined;
const NOTHING_KNOWN: Surroundings = { declaresStatus: () => undefined, storageClasses: () => [] };

/** A definition's rule decides first, then the rule for a built-in kind, then the general rule. */
export function healthOf(object: KubeObject, defined = NO_RULES, around = NOTHING_KNOWN): HealthResult {
  if (object.metadata.deletionTimestamp) return progressing('it is being deleted');
  if (ignoresHealth(object)) return healthy;
  const rule = defined(object);
  const verdict = rule?.judge(object);
  if (verdict !== undefined) return verdict;
  const builtIn = BUILT_IN.get(groupKindOf(object));
  if (builtIn) return malformation(object) ?? builtIn(object, around);
  if (object.status === undefined && isBuiltIn(object)) return healthy;

  const result = generalRule(object);
  if (result !== undefined && result.gap === undefined) return result;
  const isOptional = rule?.isStatusOptional(object) ?? (isBuiltIn(object) || undefined);
  if (isOptional) return isOptional === true ? healthy : isOptional;
  if (result !== undefined) return result;
  // With no CRD at hand, a rule for the kind or an empty status shows that one is to come.
  const isExpected = around.declaresStatus(object) ?? (isOptional === false || (object.status ?? null) !== null);
  return isExpected ? { ...noStatus, gap: 'silent' } : healthy;
}

export function ignoresHealth({ metadata }: KubeObject): boolean {
  return metadata.annotations?.['argocd.argoproj.io/ignore-healthcheck'] === 'true';
}

/** Whether the manifest itself pauses or suspends the object. */
export function asksForSuspension(rendered: KubeObject, defined: DefinedRules): boolean {
  return asksToStandStill(rendered) || healthOf(rendered, defined).health === 'Suspended';
}
