import { getIn, isObject, type JsonObject, listAt, numberAt, objectAt, stringAt } from '../../../json.js';
import { suggest } from '../../../words.js';
import {
  atMost,
  below,
  type Check,
  type Context,
  distinct,
  exactlyOne,
  fault,
  faultsOf,
  forbids,
  formAt,
  inside,
  needs,
  objectsAt,
  onlyWith,
  type Table,
  when,
} from './check.js';
import { containerResource, userId } from './containers.js';
import {
  address,
  allOf,
  amount,
  apartFrom,
  before,
  choice,
  dnsLabel,
  labels,
  labelValue,
  longest,
  mapOf,
  positive,
  qualifiedName,
  range,
  subdomain,
  text,
} from './forms.js';

const CONTAINERS = 'containers initContainers';
const inContainers = (field: string): string => `containers.${field} initContainers.${field}`;

const MOUNTS = inContainers('volumeMounts');
const DEVICES = inContainers('volumeDevices');
const CLAIMS = inContainers('resources.claims');
const SLEEPS = `${inContainers('lifecycle.preStop.sleep')} ${inContainers('lifecycle.postStart.sleep')}`;

/** Each object at `fields` has the name of one of `known`. */
function refersTo(pod: JsonObject, fields: string, known: readonly JsonObject[], what: string): ReturnType<Check> {
  const names = known.map((each) => stringAt(each, 'name') ?? '');
  return faultsOf(
    objectsAt(pod, fields),
    ([{ name }, path]) =>
      typeof name === 'string' &&
      !names.includes(name) &&
      fault(
        [...path, 'name'],
        `names no ${what} of the pod`,
        suggest(name, names, `Add the ${what}, or remove this item.`),
      ),
  );
}

/** A StatefulSet's pods also get a volume for each of its claims. */
export function usesOwnVolumes(pod: JsonObject, claims: readonly JsonObject[] = []): ReturnType<Check> {
  const volumes = listAt(pod, 'volumes').filter(isObject);
  const claimed = volumes.filter((volume) => volume.persistentVolumeClaim ?? volume.ephemeral);
  const mounts = refersTo(pod, MOUNTS, [...volumes, ...claims], 'volume');
  const devices = refersTo(pod, DEVICES, [...claimed, ...claims], 'claimed volume');
  return (mounts || devices) && [mounts, devices];
}

const sleepsInTime: Check = (pod) =>
  faultsOf(
    objectsAt(pod, SLEEPS),
    ([{ seconds }, path]) =>
      Number(seconds) > Math.max(numberAt(pod, 'terminationGracePeriodSeconds') ?? 30, 0) &&
      fault(
        [...path, 'seconds'],
        "is longer than the pod's grace period",
        'Lower it, or raise terminationGracePeriodSeconds.',
      ),
  );

const samePortOnHost: Check = ({ hostPort, containerPort }) =>
  hostPort &&
  hostPort !== containerPort &&
  fault('hostPort', 'must equal containerPort on the host network', 'Make them equal.');

const switchedOff =
  (field: string, reason: string): Check =>
  (object) =>
    object[field] === true && fault(field, `cannot be true ${reason}`, 'Remove one of the two.');

const LINUX_ONLY = 'appArmorProfile seLinuxOptions seccompProfile runAsUser runAsGroup';
const osOf = (pod: JsonObject): string | undefined => stringAt(pod, 'os', 'name');

const takesValues = when(
  ({ operator }) => operator === 'In' || operator === 'NotIn',
  needs('values', 'with the operators In and NotIn'),
);
const takesNoValues = when(
  ({ operator }) => operator === 'Exists' || operator === 'DoesNotExist',
  forbids('values', 'with the operators Exists and DoesNotExist'),
);

/** The server does not look into the selector of an autoscaler's metric. */
const isRead = (_: JsonObject, { kind }: Context): boolean => kind !== 'HorizontalPodAutoscaler';

const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/';
const SECCOMP = 'seccomp.security.alpha.kubernetes.io/';
const appArmorProfile = text(
  'an AppArmor profile',
  'Use runtime/default, unconfined or localhost/NAME.',
  /^(runtime\/default$|unconfined$|localhost\/|$)/,
);
const seccompProfile = text(
  'a seccomp profile',
  'Use runtime/default, unconfined or localhost/PATH.',
  /^((runtime|docker)\/default$|unconfined$|localhost\/)/,
);

const securityAnnotations: Check = ({ metadata, spec }, context) =>
  faultsOf(Object.entries(objectAt(metadata, 'annotations') ?? {}), ([key, value]) => {
    const at = ['metadata', 'annotations', key];
    if (key === `${SECCOMP}pod` || key.startsWith(`container.${SECCOMP}`))
      return below(at, seccompProfile(value ?? '', context));
    if (!key.startsWith(APP_ARMOR)) return undefined;
    const isKnown = objectsAt(objectAt(spec) ?? {}, CONTAINERS).some(
      ([{ name }]) => name === key.slice(APP_ARMOR.length),
    );
    return isKnown
      ? below(at, appArmorProfile(value ?? '', context))
      : fault(at, 'names no container of the pod', 'Correct the name, or remove it.');
  });

const keysApart: Check = ({ matchLabelKeys, mismatchLabelKeys }) =>
  listAt(matchLabelKeys).map(
    (key, index) =>
      listAt(mismatchLabelKeys).includes(key) &&
      fault(['matchLabelKeys', index], 'is in mismatchLabelKeys too', 'Remove it from one of the two.'),
  );

/** Pods, and how they are scheduled. */
export const PODS: Table = {
  'core.v1.HostAlias': [{ ip: address, hostnames: subdomain }],
  'core.v1.NodeSelectorRequirement': [
    { key: qualifiedName },
    when(({ operator }) => operator === 'Gt' || operator === 'Lt', needs('values'), atMost('values', 1)),
  ],
  'core.v1.NodeSelectorTerm': [
    {
      'matchFields.key': choice('metadata.name'),
      'matchFields.operator': choice('In NotIn'),
      'matchFields.values': subdomain,
    },
    inside('matchFields', atMost('values', 1)),
    when(
      (_, { release, path }) => release >= 33 && path.at(-1) !== 'preference',
      formAt('matchExpressions.values', labelValue),
    ),
  ],
  'core.v1.Pod': [
    {
      'spec.containers.image spec.initContainers.image': text(
        'a valid image',
        'Remove the spaces around it.',
        (image) => image === image.trim(),
      ),
    },
    needs('spec'),
  ],
  'core.v1.Pod core.v1.PodTemplateSpec': [securityAnnotations],
  'core.v1.PodAffinityTerm': [
    { namespaces: dnsLabel, 'topologyKey matchLabelKeys mismatchLabelKeys': qualifiedName },
    keysApart,
  ],
  'core.v1.PodAffinityTerm core.v1.TopologySpreadConstraint': [
    when(({ labelSelector }) => !labelSelector, forbids('matchLabelKeys mismatchLabelKeys', 'without a labelSelector')),
  ],
  'core.v1.PodDNSConfig': [
    { nameservers: address, searches: apartFrom(/_|^\.$|(?<=.)\.$/g, 'a', subdomain) },
    atMost('nameservers', 3),
    atMost('searches', 32),
  ],
  'core.v1.PodDNSConfigOption core.v1.PodOS core.v1.PodResourceClaim core.v1.PodSchedulingGate core.v1.Sysctl': [
    needs('name'),
  ],
  'core.v1.PodOS': [{ name: choice('linux windows') }],
  'core.v1.PodReadinessGate': [{ conditionType: qualifiedName }, needs('conditionType')],
  'core.v1.PodResourceClaim': [
    { name: dnsLabel, 'resourceClaimName resourceClaimTemplateName': subdomain },
    exactlyOne('resourceClaimName resourceClaimTemplateName'),
  ],
  'core.v1.PodSchedulingGate': [{ name: qualifiedName }],
  'core.v1.PodSecurityContext': [
    { 'runAsUser runAsGroup fsGroup supplementalGroups': userId, seLinuxChangePolicy: choice('Recursive MountOption') },
    distinct('sysctls', 'name'),
  ],
  'core.v1.PodSpec': [
    {
      activeDeadlineSeconds: range(1, 2 ** 31 - 1),
      // A StatefulSet gives each pod its own.
      'hostname subdomain': (name, context) => context.kind !== 'StatefulSet' && dnsLabel(name, context),
      'nodeName priorityClassName runtimeClassName serviceAccountName': subdomain,
      nodeSelector: labels,
      'resources.limits resources.requests': mapOf(
        text('a resource of a whole pod', 'Use cpu, memory or huge pages.', /^(cpu$|memory$|hugepages-)/),
      ),
      overhead: mapOf(containerResource, amount),
      'initContainers.restartPolicy': allOf(choice('Always Never OnFailure'), before(34, choice('Always'))),
    },
    when(({ serviceAccountName }) => !serviceAccountName, formAt('serviceAccount', subdomain)),
    when((_, { release }) => release >= 35, formAt('containers.restartPolicy', choice('Always Never OnFailure'))),
    when(({ initContainers }) => initContainers, distinct(CONTAINERS, 'name')),
    distinct('containers.ports', 'hostPort', { protocol: 'TCP', hostIP: '' }),
    inside(
      'initContainers',
      when(
        ({ restartPolicy }) => restartPolicy !== 'Always',
        forbids(
          'lifecycle livenessProbe readinessProbe startupProbe',
          'in an init container whose restartPolicy is not Always',
        ),
      ),
    ),
    forbids('ephemeralContainers', 'in a manifest'),
    (pod, { kind }) => kind !== 'StatefulSet' && usesOwnVolumes(pod),
    (pod, { release }) =>
      release >= 34 && refersTo(pod, CLAIMS, listAt(pod, 'resourceClaims').filter(isObject), 'resource claim'),
    sleepsInTime,
    ({ dnsPolicy, dnsConfig }, context) =>
      dnsPolicy === 'None' &&
      below(['dnsConfig'], needs('nameservers', 'when dnsPolicy is None')(objectAt(dnsConfig) ?? {}, context)),
    when(
      ({ hostNetwork }) => hostNetwork,
      inside('containers.ports', samePortOnHost),
      formAt(
        'securityContext.sysctls.name',
        text('allowed on the host network', 'Remove it, or hostNetwork.', /^(?!net[./])/),
      ),
    ),
    when(
      ({ hostIPC }) => hostIPC,
      formAt(
        'securityContext.sysctls.name',
        text('allowed beside hostIPC', 'Remove one of the two.', /^(?!kernel[./](shm|msg|sem$)|fs[./]mqueue[./])/),
      ),
    ),
    (pod) =>
      getIn(pod, ['securityContext', 'windowsOptions', 'hostProcess']) === true &&
      !pod.hostNetwork &&
      fault('hostNetwork', 'must be true in a pod of host processes', 'Set it.'),
    when(({ hostPID }) => hostPID, switchedOff('shareProcessNamespace', 'beside hostPID')),
    when(
      ({ hostUsers }, { release }) => hostUsers === false && release >= 33,
      ...['hostPID', 'hostIPC'].map((field) => switchedOff(field, 'when hostUsers is false')),
      when((_, { release }) => release < 35, switchedOff('hostNetwork', 'when hostUsers is false')),
    ),
    when(
      ({ hostUsers }, { release }) => hostUsers !== false && release >= 33,
      formAt(
        inContainers('securityContext.procMount'),
        text('allowed unless hostUsers is false', 'Set hostUsers: false, or remove it.', (type) => type !== 'Unmasked'),
      ),
    ),
    when(
      (pod) => osOf(pod) === 'linux',
      inside(`securityContext ${inContainers('securityContext')}`, forbids('windowsOptions', 'on Linux')),
    ),
    when(
      (pod) => osOf(pod) === 'windows',
      inside(
        'securityContext',
        forbids(`${LINUX_ONLY} fsGroup fsGroupChangePolicy supplementalGroups sysctls`, 'on Windows'),
      ),
      inside(
        inContainers('securityContext'),
        forbids(`${LINUX_ONLY} capabilities readOnlyRootFilesystem privileged allowPrivilegeEscalation`, 'on Windows'),
      ),
    ),
    distinct('topologySpreadConstraints', 'topologyKey', { whenUnsatisfiable: '' }),
  ],
  'core.v1.PreferredSchedulingTerm core.v1.WeightedPodAffinityTerm': [{ weight: range(1, 100) }, needs('weight')],
  'core.v1.Sysctl': [
    {
      name: allOf(
        longest(253),
        text(
          'a valid name',
          'Write it like net.core.somaxconn.',
          /^[a-z0-9]([-_a-z0-9]*[a-z0-9])?([./][a-z0-9]([-_a-z0-9]*[a-z0-9])?)*$/,
        ),
      ),
    },
  ],
  'core.v1.Taint': [{ key: qualifiedName, value: labelValue }, needs('key effect')],
  'core.v1.Toleration': [
    { key: qualifiedName },
    when(({ operator }) => operator !== 'Exists', needs('key', 'unless operator is Exists')),
    when(({ operator = 'Equal' }) => operator === 'Equal', formAt('value', labelValue)),
    when(({ operator }) => operator === 'Exists', forbids('value', 'when operator is Exists')),
    onlyWith('effect', 'NoExecute', 'tolerationSeconds'),
  ],
  'core.v1.TopologySpreadConstraint': [
    { 'maxSkew minDomains': positive, matchLabelKeys: qualifiedName },
    needs('maxSkew'),
    onlyWith('whenUnsatisfiable', 'DoNotSchedule', 'minDomains'),
  ],
  'resource.v1.DeviceRequest': [{ name: dnsLabel }, needs('name'), exactlyOne('exactly firstAvailable')],
  'resource.v1.DeviceSelector': [needs('cel'), inside('cel', needs('expression'))],
  'resource.v1.DeviceSubRequest resource.v1.ExactDeviceRequest': [
    { name: dnsLabel, deviceClassName: subdomain, allocationMode: choice('ExactCount All'), count: positive },
    needs('deviceClassName'),
  ],
  'meta.v1.LabelSelector': [when(isRead, formAt('matchLabels', labels))],
  'meta.v1.LabelSelectorRequirement': [
    when(
      isRead,
      formAt('key', qualifiedName),
      formAt('operator', choice('In NotIn Exists DoesNotExist')),
      takesValues,
      takesNoValues,
    ),
    // Older servers let a spread constraint have values that no label can have.
    when(
      (_, context) =>
        isRead(_, context) && (context.release >= 33 || !context.path.includes('topologySpreadConstraints')),
      formAt('values', labelValue),
    ),
  ],
  'core.v1.NodeSelectorRequirement core.v1.ScopedResourceSelectorRequirement': [takesValues, takesNoValues],
};
