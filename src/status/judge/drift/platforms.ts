// What admission, controllers and the cloud providers do to objects that they do not own.
import { equal, getIn, type Json, listAt, parseJson, stringAt } from '../../../core/json.js';
import { isStoredAs } from '../../../core/kube/quantity.js';
import { entryAt, type FieldTable, isUsersKey, type Place } from './place.js';

type Test = (live: Json | undefined, place: Place) => boolean;

const always: Test = () => true;

/** The labels and taints of providers and of the controllers that select their own pods. */
const PLATFORM_KEY = new RegExp(
  `(^|\\.)(${[
    'azure.com',
    'amazonaws.com',
    'cloud.google.com',
    'gke.io',
    'openshift.io',
    'gardener.cloud',
    'knative.dev',
    'cluster.x-k8s.io',
    'batch.kubernetes.io',
  ].join('|')})/|^(controller-uid|job-name|rollouts-pod-template-hash)$`,
);
const SYSTEM_NAMESPACE = /^(kube|gke|gmp|aks|openshift)(-|$)/;
const PLATFORM_TAINT = /^(kubernetes\.io\/arch|node\.kubernetes\.io\/(not-ready|unreachable)|nvidia\.com\/gpu)$/;

/** AKS, GKE and others keep every webhook away from their own namespaces. */
const exemptsPlatform: Test = (item) => {
  const key = stringAt(item, 'key') ?? '';
  if (!['NotIn', 'DoesNotExist'].includes(stringAt(item, 'operator') ?? '')) return false;
  if (key !== 'kubernetes.io/metadata.name') return key === 'control-plane' || PLATFORM_KEY.test(key);
  const names = listAt(item, 'values');
  return names.length > 0 && names.every((name) => SYSTEM_NAMESPACE.test(stringAt(name) ?? ''));
};

/** The items that a platform adds to a list that has no keys. */
const ADDED_ITEMS: FieldTable<Test> = {
  finalizers: always,
  'Service.spec.clusterIPs': always,
  'Service.spec.ipFamilies': always,
  imagePullSecrets: always,
  'Node.spec.taints': (item) => /^node\.(cloudprovider\.)?kubernetes\.io\//.test(stringAt(item, 'key') ?? ''),
  'webhooks.namespaceSelector.matchExpressions': exemptsPlatform,
  'webhooks.objectSelector.matchExpressions': exemptsPlatform,
  // GKE Autopilot adds these two to pod templates.
  tolerations: (item) => [PLATFORM_TAINT, PLATFORM_KEY].some((form) => form.test(stringAt(item, 'key') ?? '')),
  'capabilities.drop': (item) => item === 'NET_RAW',
};

/** Autopilot raises a container's resources to its minimum, and records what it was given and what it made of that. */
const adjustedByAutopilot: Test = (amount, { rendered, live, path }) => {
  const record = parseJson(live.metadata.annotations?.['autopilot.gke.io/resource-adjustment'] ?? '');
  const name = getIn(rendered, [...path.slice(0, -3), 'name']);
  const [before, after] = ['input', 'output'].map((side) => {
    const container = listAt(record, side, path.at(-5) ?? '').find((each) => getIn(each, ['name']) === name);
    return getIn(container, path.slice(-2));
  });
  return isStoredAs(getIn(rendered, path), before) && equal(after, amount);
};

/** The rendered fields that something other than a person overwrites. */
const OVERWRITTEN: FieldTable<Test> = {
  caBundle: (_, place) => !isUsersKey(place),
  // The server copies serviceAccountName to this older name for it.
  serviceAccount: (live, { parents }) => live !== undefined && live === getIn(parents.at(-1), ['serviceAccountName']),
  // It also drops or resets these.
  'ServiceAccount.secrets.*': (live) => live === undefined,
  sessionAffinityConfig: (live, { parents }) => !live && getIn(parents.at(-1), ['sessionAffinity']) === 'None',
  'volumeClaimTemplates.apiVersion': (live) => live === 'v1',
  'volumeClaimTemplates.kind': (live) => live === 'PersistentVolumeClaim',
  // Admission can make every Pod pull its images.
  'Pod.spec.containers.imagePullPolicy': (live) => live === 'Always',
  'Pod.spec.initContainers.imagePullPolicy': (live) => live === 'Always',
  // Controllers keep these.
  'ClusterRole.rules': (_, { rendered }) => (rendered.aggregationRule ?? undefined) !== undefined,
  'Lease.spec': always,
  // These come with manifests that were exported from a cluster.
  'annotations.deployment.kubernetes.io/revision': always,
  'annotations.deprecated.daemonset.template.generation': always,
  'annotations.kubectl.kubernetes.io/last-applied-configuration': always,
  'Namespace.metadata.labels.kubernetes.io/metadata.name': always,
  // Istio turns its webhook to Fail once it can answer.
  'webhooks.failurePolicy': (live, { parents }) =>
    live === 'Fail' && /\.istio\.io$/.test(stringAt(parents.at(-1), 'name') ?? ''),
  // OpenShift follows an image stream.
  'containers.image': (_, { rendered }) => rendered.metadata.annotations?.['image.openshift.io/triggers'] !== undefined,
  'resources.requests.*': adjustedByAutopilot,
  'resources.limits.*': adjustedByAutopilot,
};

/** Admission adds to any part of a Pod, and nobody can edit those parts afterwards. */
function isInPod({ rendered, path }: Place): boolean {
  return rendered.kind === 'Pod' && rendered.apiVersion === 'v1' && !['args', 'command'].includes(String(path.at(-1)));
}

/** Tells the items that a platform has added to the list at this place. Undefined if none adds any. */
export function addedItemsAt(place: Place): ((item: Json) => boolean) | undefined {
  const test = isInPod(place) ? always : entryAt(ADDED_ITEMS, place);
  return test && ((item) => test(item, place));
}

/** Whether a platform adds the last key of this path to a selector, or to another value that is replaced whole. */
export function isAddedKey(place: Place): boolean {
  // Nobody can edit a StatefulSet's claims either.
  const isFixed = isInPod(place) || place.path[1] === 'volumeClaimTemplates';
  return isFixed || PLATFORM_KEY.test(String(place.path.at(-1)));
}

export function isOverwritten(live: Json | undefined, place: Place): boolean {
  return entryAt(OVERWRITTEN, place)?.(live, place) === true;
}
