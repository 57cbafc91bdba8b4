import { equal, getIn, type Json, own, stringAt } from '../../core/json.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import { parseQuantity } from '../../core/kube/quantity.js';

interface Rule {
  /** The field, with everything below it. */
  readonly field: string;
  /** The API server's default. Setting it explicitly is no change. */
  readonly fallback?: Json;
  /** Limits the rule to some updates. */
  readonly when?: (before: KubeObject, after: KubeObject) => boolean;
}

const fixed = (...fields: string[]): Rule[] => fields.map((field) => ({ field }));
const valueAt = (object: KubeObject, field: string): Json | undefined => getIn(object, field.split('.'));

/** A field that the cluster fills in when it is absent. Only going from one explicit value to another is refused. */
const assigned = (field: string): Rule => ({
  field,
  when: (before, after) => valueAt(before, field) !== undefined && valueAt(after, field) !== undefined,
});

const frozenData = (...fields: string[]): Rule[] =>
  ['immutable', ...fields].map((field) => ({ field, when: (before) => before.immutable === true }));

const isHeadless = (service: KubeObject): boolean => stringAt(service, 'spec', 'clusterIP') === 'None';
const hasAddress = (service: KubeObject): boolean => stringAt(service, 'spec', 'type') !== 'ExternalName';

function shrinks(before: KubeObject, after: KubeObject): boolean {
  const [old = 0, now = 0] = [before, after].map((claim) => {
    const size = parseQuantity(valueAt(claim, 'spec.resources.requests.storage'));
    return size && Number(size.digits) * 10 ** Number(size.exponent);
  });
  return now < old;
}

/** The updates that the API server refuses, by `Kind.group`. */
const RULES: Readonly<Record<string, readonly Rule[]>> = {
  'ClusterRoleBinding.rbac.authorization.k8s.io': fixed('roleRef'),
  ConfigMap: frozenData('data', 'binaryData'),
  'CustomResourceDefinition.apiextensions.k8s.io': fixed('spec.scope', 'spec.names.kind'),
  'DaemonSet.apps': fixed('spec.selector'),
  'Deployment.apps': fixed('spec.selector'),
  'IngressClass.networking.k8s.io': fixed('spec.controller'),
  'Job.batch': [
    ...fixed('spec.selector', 'spec.template', 'spec.podFailurePolicy', 'spec.successPolicy', 'spec.managedBy'),
    { field: 'spec.completionMode', fallback: 'NonIndexed' },
    {
      field: 'spec.completions',
      fallback: 1,
      when: (job) => stringAt(job, 'spec', 'completionMode') !== 'Indexed',
    },
  ],
  PersistentVolume: [
    ...fixed('spec.csi', 'spec.hostPath', 'spec.local', 'spec.nfs', 'spec.iscsi'),
    assigned('spec.nodeAffinity'),
    { field: 'spec.volumeMode', fallback: 'Filesystem' },
  ],
  PersistentVolumeClaim: [
    ...fixed('spec.accessModes', 'spec.selector', 'spec.dataSource', 'spec.dataSourceRef'),
    assigned('spec.storageClassName'),
    assigned('spec.volumeName'),
    { field: 'spec.volumeMode', fallback: 'Filesystem' },
    { field: 'spec.resources.requests.storage', when: shrinks },
  ],
  Pod: [
    ...fixed('spec.volumes', 'spec.serviceAccountName', 'spec.securityContext', 'spec.nodeSelector', 'spec.affinity'),
    ...['command', 'args', 'env', 'envFrom', 'ports', 'resources', 'volumeMounts', 'securityContext'].flatMap((name) =>
      fixed(`spec.containers.${name}`, `spec.initContainers.${name}`),
    ),
  ],
  'PriorityClass.scheduling.k8s.io': [
    { field: 'value' },
    { field: 'preemptionPolicy', fallback: 'PreemptLowerPriority' },
  ],
  'ReplicaSet.apps': fixed('spec.selector'),
  'RoleBinding.rbac.authorization.k8s.io': fixed('roleRef'),
  'RuntimeClass.node.k8s.io': fixed('handler'),
  Secret: [{ field: 'type', fallback: 'Opaque' }, ...frozenData('data', 'stringData')],
  Service: [
    {
      field: 'spec.clusterIP',
      when: (before, after) =>
        hasAddress(before) &&
        hasAddress(after) &&
        (isHeadless(after) || assigned('spec.clusterIP').when?.(before, after) === true),
    },
    assigned('spec.loadBalancerClass'),
  ],
  'StatefulSet.apps': [
    ...fixed('spec.selector', 'spec.serviceName', 'spec.volumeClaimTemplates'),
    { field: 'spec.podManagementPolicy', fallback: 'OrderedReady' },
  ],
  'StorageClass.storage.k8s.io': [
    ...fixed('provisioner', 'parameters'),
    { field: 'reclaimPolicy', fallback: 'Delete' },
    { field: 'volumeBindingMode', fallback: 'Immediate' },
  ],
};

/** Whether Kubernetes refuses the change to the field at `names`. */
export function isImmutable(before: KubeObject, after: KubeObject, names: readonly string[]): boolean {
  const changed = `${names.join('.')}.`;
  return (own(RULES, groupKindOf(before)) ?? []).some(
    ({ field, fallback, when }) =>
      changed.startsWith(`${field}.`) &&
      (fallback === undefined || !equal(valueAt(before, field) ?? fallback, valueAt(after, field) ?? fallback)) &&
      (when?.(before, after) ?? true),
  );
}
