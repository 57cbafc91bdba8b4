/** An API that Kubernetes once served by default. The shipped schemas no longer mention it. */
interface RemovedApi {
  readonly apiVersion: string;
  readonly kind: string;
  /** The first release without it: 22 for 1.22. */
  readonly release: number;
  /** The apiVersion to use now; none if the kind itself is gone. */
  readonly replacement: string | undefined;
}

type Row = readonly [release: number, apiVersion: string, replacement: string | undefined, ...kinds: string[]];

const FLOW_CONTROL = ['FlowSchema', 'PriorityLevelConfiguration'];
const WEBHOOKS = ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'];
const RBAC = ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'];

const ROWS: readonly Row[] = [
  [16, 'extensions/v1beta1', 'apps/v1', 'DaemonSet', 'Deployment', 'ReplicaSet'],
  [16, 'extensions/v1beta1', 'networking.k8s.io/v1', 'NetworkPolicy'],
  [16, 'extensions/v1beta1', undefined, 'PodSecurityPolicy'],
  [16, 'apps/v1beta1', 'apps/v1', 'ControllerRevision', 'Deployment', 'StatefulSet'],
  [16, 'apps/v1beta2', 'apps/v1', 'ControllerRevision', 'DaemonSet', 'Deployment', 'ReplicaSet', 'StatefulSet'],
  [22, 'admissionregistration.k8s.io/v1beta1', 'admissionregistration.k8s.io/v1', ...WEBHOOKS],
  [22, 'apiextensions.k8s.io/v1beta1', 'apiextensions.k8s.io/v1', 'CustomResourceDefinition'],
  [22, 'apiregistration.k8s.io/v1beta1', 'apiregistration.k8s.io/v1', 'APIService'],
  [22, 'certificates.k8s.io/v1beta1', 'certificates.k8s.io/v1', 'CertificateSigningRequest'],
  [22, 'coordination.k8s.io/v1beta1', 'coordination.k8s.io/v1', 'Lease'],
  [22, 'extensions/v1beta1', 'networking.k8s.io/v1', 'Ingress'],
  [22, 'networking.k8s.io/v1beta1', 'networking.k8s.io/v1', 'Ingress', 'IngressClass'],
  [22, 'rbac.authorization.k8s.io/v1beta1', 'rbac.authorization.k8s.io/v1', ...RBAC],
  [22, 'scheduling.k8s.io/v1beta1', 'scheduling.k8s.io/v1', 'PriorityClass'],
  [22, 'storage.k8s.io/v1beta1', 'storage.k8s.io/v1', 'CSIDriver', 'CSINode', 'StorageClass', 'VolumeAttachment'],
  [25, 'autoscaling/v2beta1', 'autoscaling/v2', 'HorizontalPodAutoscaler'],
  [25, 'batch/v1beta1', 'batch/v1', 'CronJob'],
  [25, 'discovery.k8s.io/v1beta1', 'discovery.k8s.io/v1', 'EndpointSlice'],
  [25, 'events.k8s.io/v1beta1', 'events.k8s.io/v1', 'Event'],
  [25, 'node.k8s.io/v1beta1', 'node.k8s.io/v1', 'RuntimeClass'],
  [25, 'policy/v1beta1', 'policy/v1', 'PodDisruptionBudget'],
  [25, 'policy/v1beta1', undefined, 'PodSecurityPolicy'],
  [26, 'autoscaling/v2beta2', 'autoscaling/v2', 'HorizontalPodAutoscaler'],
  [26, 'flowcontrol.apiserver.k8s.io/v1beta1', 'flowcontrol.apiserver.k8s.io/v1', ...FLOW_CONTROL],
  [27, 'storage.k8s.io/v1beta1', 'storage.k8s.io/v1', 'CSIStorageCapacity'],
  [29, 'flowcontrol.apiserver.k8s.io/v1beta2', 'flowcontrol.apiserver.k8s.io/v1', ...FLOW_CONTROL],
  [32, 'flowcontrol.apiserver.k8s.io/v1beta3', 'flowcontrol.apiserver.k8s.io/v1', ...FLOW_CONTROL],
];

export const REMOVED_APIS: readonly RemovedApi[] = ROWS.flatMap(([release, apiVersion, replacement, ...kinds]) =>
  kinds.map((kind) => ({ apiVersion, kind, release, replacement })),
);

export function findRemoved(apiVersion: string, kind: string): RemovedApi | undefined {
  return REMOVED_APIS.find((each) => each.apiVersion === apiVersion && each.kind === kind);
}
