import { groupKindOf, type KubeObject } from './object.js';

/** Kinds that others depend on come first. Any kind not listed goes at the `*`. */
const APPLY_ORDER = [
  'Namespace',
  'CustomResourceDefinition.apiextensions.k8s.io',
  'NetworkPolicy.networking.k8s.io',
  'ResourceQuota',
  'LimitRange',
  'PriorityClass.scheduling.k8s.io',
  'RuntimeClass.node.k8s.io',
  'StorageClass.storage.k8s.io',
  'IngressClass.networking.k8s.io',
  'PodDisruptionBudget.policy',
  'ServiceAccount',
  'Secret',
  'ConfigMap',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'ClusterRole.rbac.authorization.k8s.io',
  'ClusterRoleBinding.rbac.authorization.k8s.io',
  'Role.rbac.authorization.k8s.io',
  'RoleBinding.rbac.authorization.k8s.io',
  'Service',
  'DaemonSet.apps',
  'Pod',
  'ReplicationController',
  'ReplicaSet.apps',
  'Deployment.apps',
  'StatefulSet.apps',
  'HorizontalPodAutoscaler.autoscaling',
  'Job.batch',
  'CronJob.batch',
  'Ingress.networking.k8s.io',
  '*',
  // These call pods or can reject other objects, so they come last.
  'APIService.apiregistration.k8s.io',
  'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io',
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
];

const ranks = new Map(APPLY_ORDER.map((groupKind, rank) => [groupKind, rank]));
const OTHERS = APPLY_ORDER.indexOf('*');

export function applyRank(object: KubeObject): number {
  return ranks.get(groupKindOf(object)) ?? OTHERS;
}
