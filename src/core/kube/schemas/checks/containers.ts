import { getIn, isObject, type Json, keysOf, listAt, objectAt } from '../../../json.js';
import { isLabelKey } from '../../labels.js';
import { amountOf } from '../../quantity.js';
import {
  atMostOne,
  type Check,
  distinct,
  exactlyOne,
  type Form,
  fault,
  faultsOf,
  forbids,
  formAt,
  goesWith,
  inside,
  needs,
  needsAny,
  type Table,
  when,
} from './check.js';
import {
  allOf,
  amount,
  apartFrom,
  before,
  choice,
  dataKey,
  dnsLabel,
  mapOf,
  noBacksteps,
  notNegative,
  port,
  portName,
  portNumber,
  positive,
  qualifiedName,
  range,
  relativePath,
  subdomain,
  text,
} from './forms.js';

export const userId = range(0, 2 ** 31 - 1);

const variableName = allOf(
  text('a valid variable name', 'Use printable ASCII characters other than "=".', /^[ -<>-~]+$/),
  before(
    32,
    text('a valid variable name', 'Use letters, digits, "_", "-" and ".", and no digit first.', /^[-.A-Z_a-z][-.\w]*$/),
  ),
);

/** A field of the pod, or one of its labels or annotations. */
export function podField(fields: string): Form {
  const plain = choice(fields);
  return (value, context) => {
    const [, map, key = ''] =
      (typeof value === 'string' && /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(value)) || [];
    if (map === undefined) return value !== 'spec.host' && plain(value, context);
    return qualifiedName(map === 'labels' ? key : key.toLowerCase(), context);
  };
}

const isExtended = (name: string): boolean => name.includes('/') && !name.includes('kubernetes.io/');
export const containerResource = text(
  'a resource of containers',
  'Use cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a prefix such as example.com/gpu.',
  (name) => isLabelKey(name) && /^(cpu|memory|ephemeral-storage|hugepages-.*|(?!requests\.).*\/.*)$/.test(name),
);

/** The server rounds each up to a thousandth. */
const thousandths = (value: Json | undefined): number =>
  Math.ceil(Number(((value === null ? 0 : (amountOf(value) ?? NaN)) * 1000).toPrecision(15)));

const withinLimits: Check = ({ requests, limits }, { path }) =>
  keysOf(requests).map((name) => {
    const [request, limit] = [getIn(requests, [name]), getIn(limits, [name])];
    const at = ['requests', name];
    if (thousandths(request) > thousandths(limit))
      return fault(at, 'is more than its limit', 'Lower it, or raise the limit.');
    const isExact = isExtended(String(name)) || String(name).startsWith('hugepages-');
    // A pod's own limits are worked out from its containers'.
    if (!isExact || request === null || path.at(-2) === 'spec' || thousandths(request) === thousandths(limit))
      return undefined;
    return fault(at, 'needs a limit of the same amount', 'Set the limit to it: this resource cannot be overcommitted.');
  });

const wholeDevices: Check = (amounts) =>
  Object.keys(amounts).map(
    (name) =>
      isExtended(name) && thousandths(amounts[name]) % 1000 > 0 && fault([name], 'is not a whole number', 'Round it.'),
  );

const hugePagesAlone: Check = ({ requests, limits }) => {
  const names = [...keysOf(requests), ...keysOf(limits)].map(String);
  return (
    names.some((name) => name.startsWith('hugepages-')) &&
    !names.some((name) => name === 'cpu' || name === 'memory') &&
    fault('', 'has huge pages without cpu or memory', 'Add a request or a limit for one of the two.')
  );
};

const DIVISORS = [1, 2, 3, 4, 5, 6].flatMap((power) => [1000 ** power, 1024 ** power]);
const divisorFits: Check = ({ resource, divisor }) => {
  const isCpu = resource === 'limits.cpu' || resource === 'requests.cpu';
  return (
    ![0, 1, ...(isCpu ? [0.001] : DIVISORS)].includes(amountOf(divisor) ?? 0) &&
    fault('divisor', 'is not a unit of this resource', isCpu ? 'Use 1 or 1m.' : 'Use 1, or one unit such as 1M or 1Mi.')
  );
};

const escalates: Check = (security) =>
  security.allowPrivilegeEscalation === false &&
  (security.privileged === true || listAt(security, 'capabilities', 'add').includes('CAP_SYS_ADMIN')) &&
  fault('allowPrivilegeEscalation', 'cannot be false beside privileged or CAP_SYS_ADMIN', 'Remove one of the two.');

const devicesApart: Check = ({ volumeDevices, volumeMounts }) =>
  faultsOf(
    listAt(volumeDevices),
    (device, index) =>
      isObject(device) &&
      listAt(volumeMounts).some(
        (mount) => isObject(mount) && (mount.name === device.name || mount.mountPath === device.devicePath),
      ) &&
      fault(['volumeDevices', index], 'has the name or the path of a mount', 'Use a volume as a device or as a mount.'),
  );

export const CONTAINERS: Table = {
  'core.v1.AppArmorProfile core.v1.SeccompProfile': [
    needs('type'),
    when(({ localhostProfile }) => localhostProfile !== '', goesWith('type', 'Localhost', 'localhostProfile')),
  ],
  // The server lets these two end in "-".
  'core.v1.ConfigMapEnvSource core.v1.SecretEnvSource': [{ name: apartFrom(/.-$/, 'a', subdomain) }, needs('name')],
  'core.v1.ConfigMapKeySelector core.v1.SecretKeySelector': [{ name: subdomain, key: dataKey }],
  'core.v1.Container': [
    { 'livenessProbe.successThreshold startupProbe.successThreshold': range(0, 1) },
    distinct('ports', 'name'),
    inside('readinessProbe', forbids('terminationGracePeriodSeconds', 'in a readiness probe')),
    when(
      (container) => container.volumeMounts && objectAt(container, 'securityContext')?.privileged !== true,
      formAt(
        'volumeMounts.mountPropagation',
        text(
          'allowed in a container that is not privileged',
          'Use HostToContainer, or make the container privileged.',
          (mode) => mode !== 'Bidirectional',
        ),
      ),
    ),
    devicesApart,
    distinct('volumeDevices', 'name'),
    distinct('resizePolicy', 'resourceName'),
  ],
  'core.v1.ContainerPort': [{ name: portName, 'containerPort hostPort': portNumber }, needs('containerPort')],
  'core.v1.ContainerResizePolicy': [
    { resourceName: choice('cpu memory'), restartPolicy: choice('NotRequired RestartContainer') },
    needs('resourceName restartPolicy'),
  ],
  'core.v1.EnvFromSource': [{ prefix: variableName }, exactlyOne('configMapRef secretRef')],
  'core.v1.EnvVar': [{ name: variableName }],
  'core.v1.EnvVarSource': [
    {
      'fieldRef.fieldPath': podField(
        'metadata.name metadata.namespace metadata.uid spec.nodeName spec.serviceAccountName status.hostIP status.hostIPs status.podIP status.podIPs',
      ),
    },
    exactlyOne('configMapKeyRef secretKeyRef fieldRef resourceFieldRef fileKeyRef'),
  ],
  'core.v1.ExecAction': [needs('command')],
  'core.v1.GRPCAction core.v1.HTTPGetAction core.v1.TCPSocketAction': [{ port }, needs('port')],
  'core.v1.HTTPHeader': [{ name: text('a valid header name', 'Use letters, digits and "-".', /^[-A-Za-z0-9]+$/) }],
  'core.v1.LifecycleHandler': [exactlyOne('exec httpGet tcpSocket sleep')],
  'core.v1.ObjectFieldSelector': [{ apiVersion: choice('v1') }],
  'core.v1.Probe': [
    {
      'initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold': notNegative,
      terminationGracePeriodSeconds: positive,
    },
    needsAny('exec httpGet tcpSocket grpc'),
  ],
  'core.v1.ResourceClaim': [{ request: dnsLabel }, needs('name')],
  'core.v1.ResourceFieldSelector': [
    {
      resource: text(
        'a resource of containers',
        'Write it like limits.cpu or requests.memory.',
        /^(limits|requests)\.(cpu$|memory$|ephemeral-storage$|hugepages-)/,
      ),
    },
    divisorFits,
  ],
  'core.v1.ResourceRequirements': [
    { 'limits requests': mapOf(containerResource, amount) },
    withinLimits,
    inside('limits', wholeDevices),
    when((_, { path }) => path.at(-2) !== 'spec', hugePagesAlone),
  ],
  'core.v1.SeccompProfile': [{ localhostProfile: relativePath }],
  'core.v1.SecurityContext': [{ 'runAsUser runAsGroup': userId }, escalates],
  'core.v1.SleepAction': [{ seconds: notNegative }],
  'core.v1.VolumeDevice': [{ devicePath: noBacksteps }, needs('name devicePath')],
  'core.v1.VolumeMount': [
    { 'subPath subPathExpr': relativePath, recursiveReadOnly: choice('Disabled IfPossible Enabled') },
    atMostOne('subPath subPathExpr'),
    when(
      ({ recursiveReadOnly: mode }) => mode === 'Enabled' || mode === 'IfPossible',
      needs('readOnly', 'beside recursiveReadOnly'),
      formAt('mountPropagation', choice('None')),
    ),
  ],
};
