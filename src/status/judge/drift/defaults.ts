// What an API server does with empty fields, beyond what its schemas say.
import { equal, getIn, type Json, stringAt } from '../../../core/json.js';
import { defaultPullPolicy } from '../../../core/kube/images.js';
import type { SchemaNode } from '../../../core/kube/schemas/catalogue.js';
import { entryAt, type FieldTable, isUsersKey, type Place } from './place.js';

type Default = Json | ((live: Json, place: Place) => boolean);

/** The server or a controller allocates the value, or works it out. */
const chosen = (): boolean => true;
const sibling =
  (name: string): Default =>
  (live, { parents }) =>
    live === getIn(parents.at(-1), [name]);

const pullPolicy: Default = (live, { parents }) => {
  const image = stringAt(parents.at(-1), 'image') ?? stringAt(parents.at(-1), 'reference') ?? '';
  return live === defaultPullPolicy(image);
};
/** A LimitRange takes each default that it lacks from another of its lists. */
const copiedFrom =
  (...lists: string[]): Default =>
  (live, { parents, path }) =>
    lists.some((list) => live === getIn(parents.at(-2), [list, ...path.slice(-1)]));

/** What is filled in where a field is empty. For an absent field, that matters only within a value that is replaced whole. */
const DEFAULTS: FieldTable<Default> = {
  // Pods
  'Pod.spec.nodeName': chosen,
  'Pod.spec.priorityClassName': chosen,
  'Pod.spec.schedulerName': chosen,
  'Pod.spec.serviceAccount': chosen,
  'Pod.spec.serviceAccountName': chosen,
  'Pod.spec.containers.ports.hostPort': sibling('containerPort'),
  'Pod.spec.initContainers.ports.hostPort': sibling('containerPort'),
  serviceAccountName: (live, { rendered, path }) => live === getIn(rendered, path.with(-1, 'serviceAccount')),
  schedulerName: 'default-scheduler',
  dnsPolicy: 'ClusterFirst',
  restartPolicy: 'Always',
  imagePullPolicy: pullPolicy,
  'volumes.image.pullPolicy': pullPolicy,
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  'httpGet.path': '/',
  'httpGet.scheme': 'HTTP',
  timeoutSeconds: 1,
  periodSeconds: 10,
  successThreshold: 1,
  failureThreshold: 3,
  'fieldRef.apiVersion': 'v1',
  'serviceAccountToken.expirationSeconds': 3600,
  // What runs them
  'strategy.type': 'RollingUpdate',
  'updateStrategy.type': 'RollingUpdate',
  podManagementPolicy: 'OrderedReady',
  whenDeleted: 'Retain',
  whenScaled: 'Retain',
  concurrencyPolicy: 'Allow',
  'onPodConditions.status': 'True',
  'ReplicationController.spec.selector': (live, { live: object }) =>
    equal(live, getIn(object, ['spec', 'template', 'metadata', 'labels'])),
  'HorizontalPodAutoscaler.spec.metrics': (live) =>
    equal(live, [
      { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } } },
    ]),
  // Networks
  protocol: 'TCP',
  targetPort: sibling('port'),
  nodePort: chosen,
  healthCheckNodePort: chosen,
  clusterIP: (live) => live !== 'None',
  sessionAffinity: 'None',
  externalTrafficPolicy: 'Cluster',
  'Service.spec.type': 'ClusterIP',
  policyTypes: (live, { parents }) =>
    equal(live, getIn(parents.at(-1), ['egress', 0]) ? ['Ingress', 'Egress'] : ['Ingress']),
  'Route.spec.host': chosen,
  // Storage
  volumeName: chosen,
  volumeMode: 'Filesystem',
  persistentVolumeReclaimPolicy: 'Retain',
  volumeLifecycleModes: ['Persistent'],
  'volumeClaimTemplates.status.phase': 'Pending',
  'claimRef.apiVersion': 'v1',
  'claimRef.kind': 'PersistentVolumeClaim',
  'claimRef.resourceVersion': chosen,
  'claimRef.uid': chosen,
  // Access and admission
  'roleRef.apiGroup': 'rbac.authorization.k8s.io',
  'subjects.apiGroup': 'rbac.authorization.k8s.io',
  'rules.scope': '*',
  'resourceRules.scope': '*',
  'excludeResourceRules.scope': '*',
  matchPolicy: 'Equivalent',
  'matchConstraints.namespaceSelector': {},
  'matchConstraints.objectSelector': {},
  'matchResources.namespaceSelector': {},
  'matchResources.objectSelector': {},
  // Others
  'LimitRange.spec.limits.default.*': copiedFrom('max'),
  'LimitRange.spec.limits.defaultRequest.*': copiedFrom('default', 'min'),
  'Node.spec.podCIDR': chosen,
  'names.singular': (live, { parents }) => live === stringAt(parents.at(-1), 'kind')?.toLowerCase(),
  'names.listKind': (live, { parents }) => live === `${stringAt(parents.at(-1), 'kind')}List`,
  matchingPrecedence: 1000,
  'queuing.handSize': 8,
  'queuing.queueLengthLimit': 50,
  'queuing.queues': 64,
  allocationMode: 'ExactCount',
  'exactly.count': 1,
  'firstAvailable.count': 1,
};

const DEFAULTED_NAMES = new Set<unknown>(Object.keys(DEFAULTS).map((key) => key.split('.').at(-1)));

/** Whether the live value is what a server puts in place of an empty or absent one. */
export function isDefault(rendered: Json | undefined, live: Json, node: SchemaNode | undefined, place: Place): boolean {
  const isCustom = node?.dialect.source !== 'builtIn';
  if (isCustom && isUsersKey(place)) return false;
  // An operator that loses a `false` or a 0 to its CRD's default has changed what the object means.
  const isBlank = rendered !== false && rendered !== 0;
  if ((isBlank || !isCustom) && equal(node?.default, live)) return true;
  // A webhook's defaults are unknown, so any value will do in a field of a name that Kubernetes fills in.
  if (isCustom && rendered === '' && DEFAULTED_NAMES.has(place.path.at(-1))) return true;
  const usual = entryAt(DEFAULTS, place);
  return typeof usual === 'function' ? usual(live, place) : equal(usual, live);
}

/** Fields of a pod whose empty value Go keeps, in whichever custom kind holds them. */
const KEPT_IN_PODS = new Set<unknown>([
  'automountServiceAccountToken',
  'enableServiceLinks',
  'hostUsers',
  'terminationGracePeriodSeconds',
]);

/** Whether only a person can have removed this `false`, 0, `""` or `{}`. */
export function keepsEmpty(node: SchemaNode | undefined, parent: SchemaNode | undefined, place: Place): boolean {
  if (parent?.isMap && node?.dialect === parent.dialect) return true;
  if (node?.dialect.source === 'builtIn') return node === parent || node.schema['x-keeps-empty'] === true;
  // The server keeps all of a custom resource. A controller that writes it back drops what Go's `omitempty` drops,
  // which is never a struct.
  const isStruct =
    node?.schema.type === 'object' && !node.isMap && !node.schema['x-kubernetes-preserve-unknown-fields'];
  if (isStruct || node?.default) return true;
  const [holder, name] = [place.path.at(-2), String(place.path.at(-1))];
  const isSecuritySetting =
    holder === 'securityContext' && /^(runAs|fsGroup$|allowPriv|privileged|readOnly)/.test(name);
  return isUsersKey(place) || isSecuritySetting || KEPT_IN_PODS.has(name);
}
