// The fields of Kubernetes' own kinds that the API server does not let change.
import { equal, getIn, type Json, listAt, objectAt, setIn, stringAt } from '../../json.js';
import type { KubeObject } from '../object.js';
import { amountOf } from '../quantity.js';

type Test = (before: KubeObject, after: KubeObject) => boolean;

export interface Rule {
  /** The field, with everything below it. */
  readonly field: string;
  /** Limits the rule to some updates. */
  readonly when?: Test;
  /** The parts that may change after all, matched against the path from the field, without its list indexes. */
  readonly except?: RegExp;
  readonly says?: string;
  readonly remedy?: string;
}

const valueAt = (object: KubeObject, field: string): Json | undefined => getIn(object, field.split('.')) ?? undefined;
const fixed = (...fields: string[]): Rule[] => fields.map((field) => ({ field }));
const inBoth =
  (test: (object: KubeObject) => unknown): Test =>
  (before, after) =>
    Boolean(test(before) && test(after));

/** A field that can be set once. */
const once = (field: string, except?: RegExp): Rule => ({
  field,
  except,
  when: (before) => Boolean(valueAt(before, field)),
});
const neverUnset = (field: string): Rule => ({
  field,
  when: (_, after) => !valueAt(after, field),
  says: 'cannot be removed once it is set',
});

/** A Secret's data as the server stores it. */
function dataOf({ data, stringData, binaryData }: KubeObject): Json {
  const plain = Object.entries(objectAt(stringData) ?? {});
  const encoded = plain.map(([key, text]) => [key, Buffer.from(stringAt(text) ?? '').toString('base64')] as const);
  return [{ ...objectAt(data), ...Object.fromEntries(encoded) }, binaryData ?? {}];
}
const frozen = (...fields: string[]): Rule[] => [
  { field: 'immutable', when: (before) => before.immutable === true },
  ...fields.map(
    (field): Rule => ({
      field,
      when: (before, after) => before.immutable === true && !equal(dataOf(before), dataOf(after)),
      says: 'cannot be changed, since the object is marked as immutable',
    }),
  ),
];

const isType = (type: string) => (service: KubeObject) => valueAt(service, 'spec.type') === type;
export const hasAddress = inBoth((service) => !isType('ExternalName')(service));
export const addressOf = (service: KubeObject): Json | undefined =>
  valueAt(service, 'spec.clusterIP') || getIn(service, ['spec', 'clusterIPs', 0]);
const movesAddress: Test = (before, after) =>
  hasAddress(before, after) && Boolean(addressOf(after)) && addressOf(before) !== addressOf(after);
const familyOf = (service: KubeObject): Json | undefined => getIn(service, ['spec', 'ipFamilies', 0]);

const storageOf = (claim: KubeObject): number => amountOf(valueAt(claim, 'spec.resources.requests.storage')) ?? 0;

const sourceOf = (claim: KubeObject): Json | undefined =>
  valueAt(claim, 'spec.dataSourceRef') ?? valueAt(claim, 'spec.dataSource');

const isSuspended: Test = (job) => valueAt(job, 'spec.suspend') === true;
const isGated: Test = (pod) => listAt(pod, 'spec', 'schedulingGates').length > 0;
const not =
  (test: Test): Test =>
  (before, after) =>
    !test(before, after);

/** Whether a list in the first object has an item that the second's lacks. */
const hasOther = (list: string, first: KubeObject, second: KubeObject): boolean => {
  const [items = [], others = []] = [first, second].map((pod) =>
    listAt(pod, 'spec', list).map((item) => setIn(item, ['tolerationSeconds'], undefined)),
  );
  return items.some((item) => !others.some((other) => equal(item, other)));
};

/** The version that a CRD's objects were stored in must stay listed. */
const dropsStoredVersion: Test = (before, after) => {
  const stored = listAt(before, 'spec', 'versions').find((version) => getIn(version, ['storage']) === true);
  const names = listAt(after, 'spec', 'versions').map((version) => stringAt(version, 'name'));
  return stored !== undefined && !names.includes(stringAt(stored, 'name'));
};

/** The server filled in `rollingUpdate`, and a server-side apply leaves alone what it did not set. */
const leavesRollingUpdate = (strategy: string, type: string, isFilledIn: (old: unknown) => boolean): Rule => ({
  field: `spec.${strategy}.type`,
  when: (before, after) =>
    valueAt(after, `spec.${strategy}.type`) === type &&
    isFilledIn(valueAt(before, `spec.${strategy}.type`)) &&
    !valueAt(before, `spec.${strategy}.rollingUpdate`),
  says: `cannot become ${type} by server-side apply, since the cluster keeps the rollingUpdate that it filled in`,
  remedy: 'First publish the old type with every field of rollingUpdate written out, and then make this change.',
});

/** By `Kind.group`. */
export const IMMUTABLE: Readonly<Record<string, readonly Rule[]>> = {
  'ClusterRoleBinding.rbac.authorization.k8s.io': fixed('roleRef'),
  ConfigMap: frozen('data', 'binaryData'),
  'ControllerRevision.apps': fixed('data'),
  'CSIDriver.storage.k8s.io': fixed('spec.attachRequired', 'spec.volumeLifecycleModes'),
  'CSIStorageCapacity.storage.k8s.io': fixed('nodeTopology', 'storageClassName'),
  'CustomResourceDefinition.apiextensions.k8s.io': [
    ...fixed('spec.scope', 'spec.names.kind'),
    {
      field: 'spec.versions',
      when: dropsStoredVersion,
      says: 'no longer lists the version that objects are stored in',
      remedy: 'Keep that version, with "served: false", until it has left the status.storedVersions of every cluster.',
    },
  ],
  'DaemonSet.apps': fixed('spec.selector'),
  'Deployment.apps': [
    ...fixed('spec.selector'),
    leavesRollingUpdate('strategy', 'Recreate', (old) => old !== 'Recreate'),
  ],
  'EndpointSlice.discovery.k8s.io': fixed('addressType'),
  'IngressClass.networking.k8s.io': fixed('spec.controller'),
  'IPAddress.networking.k8s.io': fixed('spec.parentRef'),
  'Job.batch': [
    ...fixed('spec.selector', 'spec.completionMode', 'spec.backoffLimitPerIndex', 'spec.managedBy'),
    ...fixed('spec.podFailurePolicy', 'spec.successPolicy'),
    { field: 'spec.template', when: not(isSuspended) },
    {
      field: 'spec.template',
      when: isSuspended,
      except:
        /^(metadata\.(labels|annotations)|spec\.(nodeSelector|tolerations|schedulingGates|affinity($|\.nodeAffinity)|\w*ontainers\.resources))/,
    },
    {
      field: 'spec.completions',
      when: (before, after) => {
        const [old, now] = [before, after].map(
          (job) => valueAt(job, 'spec.completions') ?? (valueAt(job, 'spec.parallelism') === undefined ? 1 : undefined),
        );
        const isElastic = valueAt(after, 'spec.completionMode') === 'Indexed';
        return old !== now && !(isElastic && now === (valueAt(after, 'spec.parallelism') ?? 1));
      },
    },
  ],
  Node: [once('spec.podCIDR'), once('spec.podCIDRs'), once('spec.providerID')],
  PersistentVolume: [
    {
      field: 'spec',
      except:
        /^(accessModes|capacity|claimRef|mountOptions|nodeAffinity|persistentVolumeReclaimPolicy|\w+ClassName|csi\.controllerExpandSecretRef)/,
    },
    once('spec.nodeAffinity'),
    once('spec.csi.controllerExpandSecretRef'),
    neverUnset('spec.volumeAttributesClassName'),
  ],
  PersistentVolumeClaim: [
    { field: 'spec', except: /^(resources\.requests\.storage|volumeName|dataSource|\w+ClassName)/ },
    // The server copies each of these into the other, so the removal of one changes nothing.
    ...['spec.dataSource', 'spec.dataSourceRef'].map(
      (field): Rule => ({
        field,
        when: (before, after) => sourceOf(after) !== undefined && !equal(sourceOf(before), sourceOf(after)),
      }),
    ),
    { field: 'spec.storageClassName', when: (before) => valueAt(before, 'spec.storageClassName') !== undefined },
    once('spec.volumeName'),
    {
      field: 'spec.resources.requests.storage',
      when: (before, after) => storageOf(after) < storageOf(before),
      says: 'cannot be made smaller',
    },
  ],
  Pod: [
    {
      field: 'spec',
      except:
        /^(\w*ontainers\.image$|activeDeadlineSeconds|tolerations|schedulingGates|nodeSelector|affinity|preemptionPolicy)/,
    },
    { field: 'spec.nodeSelector', when: not(isGated) },
    { field: 'spec.affinity', when: not(isGated) },
    {
      field: 'spec.activeDeadlineSeconds',
      when: (before, after) => {
        const [old = 0, now = 0] = [before, after].map((pod) =>
          Number(valueAt(pod, 'spec.activeDeadlineSeconds') ?? Infinity),
        );
        return now > old;
      },
      says: 'can only be made shorter',
    },
    { field: 'spec.tolerations', when: (old, now) => hasOther('tolerations', old, now), says: 'can only be added to' },
    {
      field: 'spec.schedulingGates',
      when: (old, now) => hasOther('schedulingGates', now, old),
      says: 'can only be taken from',
    },
  ],
  'PriorityClass.scheduling.k8s.io': fixed('value', 'preemptionPolicy'),
  'ReplicaSet.apps': fixed('spec.selector'),
  'ResourceClaim.resource.k8s.io': fixed('spec'),
  'ResourceClaimTemplate.resource.k8s.io': fixed('spec'),
  ResourceQuota: [
    {
      field: 'spec.scopes',
      when: (before, after) => hasOther('scopes', before, after) || hasOther('scopes', after, before),
    },
  ],
  'ResourceSlice.resource.k8s.io': fixed('spec.driver', 'spec.nodeName', 'spec.pool.name'),
  'RoleBinding.rbac.authorization.k8s.io': fixed('roleRef'),
  'RuntimeClass.node.k8s.io': fixed('handler'),
  Secret: [
    { field: 'type', when: (before, after) => (before.type || 'Opaque') !== (after.type || 'Opaque') },
    ...frozen('data', 'stringData'),
  ],
  Service: [
    { field: 'spec.clusterIP', when: movesAddress },
    { field: 'spec.clusterIPs', when: movesAddress },
    {
      field: 'spec.ipFamilies',
      when: (before, after) =>
        inBoth((service) => familyOf(service) && addressOf(service) !== 'None')(before, after) &&
        familyOf(before) !== familyOf(after),
    },
    { field: 'spec.loadBalancerClass', when: inBoth(isType('LoadBalancer')) },
    {
      field: 'spec.healthCheckNodePort',
      when: (before, after) =>
        inBoth((each) => isType('LoadBalancer')(each) && valueAt(each, 'spec.externalTrafficPolicy') === 'Local')(
          before,
          after,
        ) && Boolean(valueAt(after, 'spec.healthCheckNodePort')),
    },
  ],
  'ServiceCIDR.networking.k8s.io': [{ field: 'spec.cidrs', when: (before, after) => hasOther('cidrs', before, after) }],
  'StatefulSet.apps': [
    ...fixed('spec.selector', 'spec.serviceName', 'spec.podManagementPolicy'),
    { field: 'spec.volumeClaimTemplates', except: /^(apiVersion|kind)$/ },
    leavesRollingUpdate('updateStrategy', 'OnDelete', (old) => !old),
  ],
  'StorageClass.storage.k8s.io': fixed('provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'),
  'VolumeAttachment.storage.k8s.io': fixed('spec'),
  'VolumeAttributesClass.storage.k8s.io': fixed('driverName', 'parameters'),
};
