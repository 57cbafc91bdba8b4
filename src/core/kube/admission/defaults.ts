// The defaults that the API server's code fills in, which its schemas do not state.
import { withFields } from '../../collections.js';
import {
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapChildren,
  objectAt,
  type Path,
  stringAt,
} from '../../json.js';
import { UNKNOWN } from '../../model/rules/reads.js';
import { defaultPullPolicy } from '../images.js';

/** Gives the fields to add where an object lacks them. It sees the object as written. */
type Defaults = JsonObject | ((object: JsonObject) => JsonObject);

const when = (condition: unknown, fields: JsonObject): JsonObject => (condition ? fields : {});
const rolling = ({ type }: JsonObject): boolean => (type || 'RollingUpdate') === 'RollingUpdate';
const RBAC = 'rbac.authorization.k8s.io';
const MODE = { defaultMode: 0o644 };
const WEBHOOK = {
  matchPolicy: 'Equivalent',
  namespaceSelector: {},
  objectSelector: {},
  failurePolicy: 'Fail',
  timeoutSeconds: 10,
};
const AT_80_PERCENT = {
  type: 'Resource',
  resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } },
};

const container: Defaults = ({ image }) => ({
  imagePullPolicy: image === UNKNOWN ? UNKNOWN : defaultPullPolicy(stringAt(image) ?? ''),
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
});

const serviceSpec: Defaults = ({ type, externalIPs, sessionAffinity }) => ({
  type: 'ClusterIP',
  sessionAffinity: 'None',
  ...when(type !== 'ExternalName', { internalTrafficPolicy: 'Cluster' }),
  ...when(
    type === 'NodePort' || type === 'LoadBalancer' || (type !== 'ExternalName' && listAt(externalIPs).length > 0),
    {
      externalTrafficPolicy: 'Cluster',
    },
  ),
  ...when(type === 'LoadBalancer', { allocateLoadBalancerNodePorts: true }),
  ...when(sessionAffinity === 'ClientIP', { sessionAffinityConfig: { clientIP: { timeoutSeconds: 10_800 } } }),
});

const devices: Defaults = ({ allocationMode }) =>
  when(allocationMode !== 'All', { allocationMode: 'ExactCount', count: 1 });

const labelsOfPods = (object: JsonObject): Json | undefined =>
  objectAt(object, 'spec', 'template', 'metadata', 'labels');

/** By the name of a definition in the schemas. A map among the defaults is filled field by field. */
export const DEFAULTS: Readonly<Record<string, Defaults>> = {
  'core.v1.Pod': { spec: { enableServiceLinks: true } },
  'core.v1.PodSpec': ({ serviceAccount, serviceAccountName }) => ({
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    securityContext: {},
    terminationGracePeriodSeconds: 30,
    serviceAccount: serviceAccountName,
    serviceAccountName: serviceAccount,
  }),
  'core.v1.Container': container,
  'core.v1.EphemeralContainer': container,
  'core.v1.Probe': { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  'core.v1.HTTPGetAction': { path: '/', scheme: 'HTTP' },
  'core.v1.GRPCAction': { service: '' },
  'core.v1.ObjectFieldSelector': { apiVersion: 'v1' },
  'core.v1.ResourceFieldSelector': { divisor: '0' },
  'core.v1.Volume': (volume) =>
    when(
      Object.keys(volume).every((key) => key === 'name' || !volume[key]),
      { emptyDir: {} },
    ),
  'core.v1.ConfigMapVolumeSource': MODE,
  'core.v1.DownwardAPIVolumeSource': MODE,
  'core.v1.ProjectedVolumeSource': MODE,
  'core.v1.SecretVolumeSource': MODE,
  'core.v1.HostPathVolumeSource': { type: '' },
  'core.v1.ImageVolumeSource': ({ reference }) => ({ pullPolicy: defaultPullPolicy(stringAt(reference) ?? '') }),
  'core.v1.AzureDiskVolumeSource': { readOnly: false },
  'core.v1.ServiceAccountTokenProjection': { expirationSeconds: 3600 },

  'apps.v1.DeploymentSpec': { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 },
  'apps.v1.DeploymentStrategy': (strategy) =>
    when(rolling(strategy), { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: '25%', maxSurge: '25%' } }),
  'apps.v1.DaemonSetSpec': { revisionHistoryLimit: 10 },
  'apps.v1.DaemonSetUpdateStrategy': (strategy) =>
    when(rolling(strategy), { type: 'RollingUpdate', rollingUpdate: {} }),
  'apps.v1.RollingUpdateDaemonSet': { maxUnavailable: 1, maxSurge: 0 },
  'apps.v1.ReplicaSetSpec': { replicas: 1 },
  'apps.v1.StatefulSetSpec': {
    replicas: 1,
    revisionHistoryLimit: 10,
    serviceName: '',
    podManagementPolicy: 'OrderedReady',
    persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
  },
  'apps.v1.StatefulSetUpdateStrategy': ({ type }) => when(!type, { type: 'RollingUpdate', rollingUpdate: {} }),
  'apps.v1.RollingUpdateStatefulSetStrategy': { partition: 0 },
  'core.v1.ReplicationController': (object) => ({
    metadata: when(!getIn(object, ['metadata', 'labels']), { labels: labelsOfPods(object) }),
    spec: when(!getIn(object, ['spec', 'selector']), { selector: labelsOfPods(object) }),
  }),
  'batch.v1.PodFailurePolicyOnPodConditionsPattern': { status: 'True' },
  'batch.v1.CronJobSpec': {
    concurrencyPolicy: 'Allow',
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  },
  'autoscaling.v1.HorizontalPodAutoscalerSpec': { minReplicas: 1, targetCPUUtilizationPercentage: 80 },
  'autoscaling.v2.HorizontalPodAutoscalerSpec': { minReplicas: 1, metrics: [AT_80_PERCENT] },
  'autoscaling.v2.HorizontalPodAutoscalerBehavior': {
    scaleUp: {
      stabilizationWindowSeconds: 0,
      selectPolicy: 'Max',
      policies: [
        { type: 'Pods', value: 4, periodSeconds: 15 },
        { type: 'Percent', value: 100, periodSeconds: 15 },
      ],
    },
    scaleDown: { selectPolicy: 'Max', policies: [{ type: 'Percent', value: 100, periodSeconds: 15 }] },
  },
  'scheduling.v1.PriorityClass': { value: 0, preemptionPolicy: 'PreemptLowerPriority' },

  'core.v1.ServiceSpec': serviceSpec,
  'core.v1.ServicePort': ({ port }) => ({ targetPort: port }),
  'core.v1.EndpointPort': { protocol: 'TCP' },
  'discovery.v1.EndpointPort': { protocol: 'TCP', name: '' },
  'networking.v1.NetworkPolicyPort': { protocol: 'TCP' },
  'networking.v1.NetworkPolicySpec': ({ egress }) => ({
    policyTypes: listAt(egress).length > 0 ? ['Ingress', 'Egress'] : ['Ingress'],
  }),
  'networking.v1.IngressClassParametersReference': { scope: 'Cluster' },

  'core.v1.Namespace': ({ metadata }) => ({
    metadata: { labels: { 'kubernetes.io/metadata.name': stringAt(metadata, 'name') } },
    spec: { finalizers: ['kubernetes'] },
  }),
  'core.v1.Secret': { type: 'Opaque' },
  'core.v1.LimitRangeItem': ({ type, max, min, default: limit }) =>
    when(type === 'Container', {
      default: max,
      defaultRequest: { ...objectAt(min), ...objectAt(max), ...objectAt(limit) },
    }),
  'core.v1.PersistentVolumeClaimSpec': { volumeMode: 'Filesystem' },
  'core.v1.PersistentVolumeSpec': { volumeMode: 'Filesystem', persistentVolumeReclaimPolicy: 'Retain' },
  'storage.v1.StorageClass': { reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' },
  'storage.v1.CSIDriverSpec': {
    ...{ attachRequired: true, podInfoOnMount: false, requiresRepublish: false, seLinuxMount: false },
    ...{ storageCapacity: false, fsGroupPolicy: 'ReadWriteOnceWithFSType', volumeLifecycleModes: ['Persistent'] },
  },

  'rbac.v1.RoleRef': { apiGroup: RBAC },
  'rbac.v1.Subject': ({ kind }) => when(kind !== 'ServiceAccount', { apiGroup: RBAC }),
  'admissionregistration.v1.ValidatingWebhook': WEBHOOK,
  'admissionregistration.v1.MutatingWebhook': { ...WEBHOOK, reinvocationPolicy: 'Never' },
  'admissionregistration.v1.RuleWithOperations': { scope: '*' },
  'admissionregistration.v1.ServiceReference': { port: 443 },
  'apiextensions.v1.ServiceReference': { port: 443 },
  'apiregistration.v1.ServiceReference': { port: 443 },
  'apiextensions.v1.CustomResourceDefinitionSpec': { conversion: { strategy: 'None' } },
  'apiextensions.v1.CustomResourceDefinitionNames': ({ kind }) => ({
    singular: stringAt(kind)?.toLowerCase(),
    listKind: `${stringAt(kind)}List`,
  }),
  'flowcontrol.v1.FlowSchemaSpec': { matchingPrecedence: 1000 },
  'flowcontrol.v1.LimitedPriorityLevelConfiguration': { nominalConcurrencyShares: 30, lendablePercent: 0 },
  'flowcontrol.v1.QueuingConfiguration': { handSize: 8, queueLengthLimit: 50, queues: 64 },
  'resource.v1.ExactDeviceRequest': devices,
  'resource.v1.DeviceSubRequest': devices,
};

/** `object`, with each of the defaults that it lacks. An empty text or list counts as lacking. What lacks none stays shared. */
export function filled(object: JsonObject, defaults: JsonObject): JsonObject {
  let result: Record<string, Json | undefined> | undefined;
  for (const key in defaults) {
    const [usual, given] = [defaults[key] ?? undefined, object[key] ?? undefined];
    const isLacking = given === undefined || given === '' || (isList(given) && given.length === 0);
    const value = isObject(usual) && isObject(given) ? filled(given, usual) : isLacking ? usual : given;
    if (value !== given && value !== undefined)
      (result ??= withFields<Record<string, Json | undefined>, object>(object, {}))[key] = value;
  }
  return result ?? object;
}

/** What the server does to a Pod, and not to a template: a limit is also the request, and host ports are spelt out. */
export function asPod(pod: JsonObject): JsonObject {
  const fill = (each: Json): Json => {
    if (!isObject(each)) return each;
    const ports = listAt(each, 'ports').map((port) =>
      isObject(port) && getIn(pod, ['spec', 'hostNetwork'])
        ? { ...port, hostPort: port.hostPort || (port.containerPort ?? 0) }
        : port,
    );
    return filled({ ...each, ports }, { resources: { requests: objectAt(each, 'resources', 'limits') } });
  };
  const spec = mapChildren(objectAt(pod, 'spec') ?? {}, (value, key) =>
    key === 'containers' || key === 'initContainers' ? mapChildren(value, fill) : value,
  );
  return { ...pod, spec };
}

/** What the server does to a Job, and not to a CronJob's template. */
export function asJob(job: JsonObject): JsonObject {
  const { completions, parallelism, backoffLimitPerIndex, podFailurePolicy } = objectAt(job, 'spec') ?? {};
  const spec = {
    ...when((completions ?? parallelism) === undefined, { completions: 1 }),
    ...{ parallelism: 1, completionMode: 'NonIndexed', suspend: false, manualSelector: false },
    backoffLimit: backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
    podReplacementPolicy: podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
  };
  return filled(job, { spec });
}

/** Whether the server keeps this field's value as it is, and takes no default from it. It names the common ones only. */
export function isInert({ kind }: JsonObject, path: Path): boolean {
  const [name, holder] = [path.at(-1), String(path.at(-2))];
  if (kind === 'ReplicationController') return false;
  return (
    name === 'replicas' ||
    (name === 'value' && path.at(-3) === 'env') ||
    /^(labels|annotations|data|args|command)$/.test(holder)
  );
}
