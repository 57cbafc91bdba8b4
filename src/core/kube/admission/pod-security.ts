// The Pod Security Standards, as the API server's admission applies them.
import {
  formatPath,
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  own,
  type Path,
  type StringMap,
  stringAt,
} from '../../json.js';
import { UNKNOWN } from '../../model/rules/reads.js';
import type { SchemaProblem } from '../schemas/problem.js';

const LEVELS = ['privileged', 'baseline', 'restricted'];
export const PREFIX = 'pod-security.kubernetes.io/';

/** `version` is a minor version of Kubernetes, and Infinity for the latest. */
export interface Standard {
  readonly level: string;
  readonly version: number;
}

/** What a Namespace's labels ask for in the mode `enforce` or `warn`. Undefined if they ask for nothing. */
export function standardOf(labels: StringMap | undefined, mode: string): Standard | undefined {
  const level = own(labels, PREFIX + mode);
  const minor = /^v1\.(\d+)$/.exec(own(labels, `${PREFIX}${mode}-version`) ?? '')?.[1];
  return level === 'baseline' || level === 'restricted' ? { level, version: Number(minor ?? Infinity) } : undefined;
}

/** The labels for which the API server refuses a Namespace. */
export function labelProblems(labels: StringMap | undefined): SchemaProblem[] {
  return Object.entries(objectAt(labels) ?? {}).flatMap(([key, value]) => {
    const [, mode, isVersion] = /^pod-security\.kubernetes\.io\/(enforce|audit|warn)(-version)?$/.exec(key) ?? [];
    if (!mode || typeof value !== 'string' || value === UNKNOWN) return [];
    if (isVersion ? /^(latest|v1\.(0|[1-9]\d*))$/.test(value) : LEVELS.includes(value)) return [];
    const path = ['metadata', 'labels', key];
    const remedy = isVersion
      ? 'Write latest, or a version such as v1.34.'
      : 'Write privileged, baseline or restricted.';
    return { path, message: `${formatPath(path)} is not a ${isVersion ? 'version' : 'level'} of Pod Security`, remedy };
  });
}

interface Pod {
  readonly spec: JsonObject;
  readonly version: number;
}

interface Check {
  /** Paths from the pod. `container` stands for each container, `context` for each `securityContext`, `*` for each item. */
  readonly fields: string;
  /** Asked only about a field that is set, unless `isRequired`. `key` is the last step of its path. */
  readonly allows: (value: Json | undefined, pod: Pod, key: string) => unknown;
  /** It follows the field's name. */
  readonly says: string;
  readonly applies?: (pod: Pod) => boolean;
  readonly isRequired?: (pod: Pod) => boolean;
}

const oneOf =
  (...allowed: Json[]): Check['allows'] =>
  (value) =>
    allowed.includes(value ?? null);
const unset = (fields: string, says = 'must not be set'): Check => ({ fields, allows: (value) => !value, says });
const since =
  (minor: number) =>
  ({ version }: Pod): boolean =>
    version >= minor;
const isLinuxOrOld = ({ spec, version }: Pod): boolean => version < 25 || stringAt(spec, 'os', 'name') !== 'windows';
/** Root in a user namespace is not root on the node. */
const hasHostUsers = ({ spec, version }: Pod): boolean => version < 35 || spec.hostUsers !== false;
const hasProfile = { allows: oneOf('RuntimeDefault', 'Localhost'), says: 'must be RuntimeDefault or Localhost' };
const isProfileName = (value: Json | undefined): boolean =>
  /^(runtime\/default$|localhost\/)/.test(stringAt(value) ?? '');
const defaultProc = {
  fields: 'container.securityContext.procMount',
  allows: oneOf('Default'),
  says: 'must be Default',
};

const CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  );
/** Each with the version that first allows it. */
const SYSCTLS = new Map(
  Object.entries({
    0: 'ip_local_port_range tcp_syncookies ping_group_range ip_unprivileged_port_start',
    27: 'ip_local_reserved_ports',
    29: 'tcp_keepalive_time tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes',
    32: 'tcp_rmem tcp_wmem',
    37: 'tcp_slow_start_after_idle tcp_notsent_lowat',
  }).flatMap(([minor, names]) =>
    names.split(' ').map((name): [Json | undefined, number] => [`net.ipv4.${name}`, Number(minor)]),
  ),
).set('kernel.shm_rmid_forced', 0);
const VOLUMES = 'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(
  ' ',
);
const HANDLERS = ['livenessProbe', 'readinessProbe', 'startupProbe', 'lifecycle.postStart', 'lifecycle.preStop'];

const BASELINE: readonly Check[] = [
  unset('spec.hostNetwork spec.hostPID spec.hostIPC container.securityContext.privileged', 'must not be true'),
  unset('context.windowsOptions.hostProcess', 'must not be true'),
  unset('spec.volumes.*.hostPath container.ports.*.hostPort context.seLinuxOptions.user context.seLinuxOptions.role'),
  { ...unset(HANDLERS.map((handler) => `container.${handler}.*.host`).join(' ')), applies: since(34) },
  {
    fields: 'container.securityContext.capabilities.add.*',
    allows: oneOf(...CAPABILITIES),
    says: 'adds a capability beyond the default ones',
  },
  { fields: 'context.appArmorProfile.type', ...hasProfile },
  { fields: 'context.seccompProfile.type', ...hasProfile, applies: since(19) },
  {
    fields: 'metadata.annotations.*',
    allows: (value, { spec, version }, key) => {
      if (key.startsWith('container.apparmor.security.beta.kubernetes.io/'))
        return value === '' || isProfileName(value);
      if (version >= 19) return true;
      const keys = containersOf(spec).map(
        ([, each]) => `container.seccomp.security.alpha.kubernetes.io/${stringAt(each, 'name')}`,
      );
      return (
        ![...keys, 'seccomp.security.alpha.kubernetes.io/pod'].includes(key) ||
        value === 'docker/default' ||
        isProfileName(value)
      );
    },
    says: 'must be runtime/default or localhost/…',
  },
  {
    fields: 'context.seLinuxOptions.type',
    allows: (value, { version }) =>
      /^(container_(init_|kvm_)?t)?$/.test(stringAt(value) ?? '') || (version >= 31 && value === 'container_engine_t'),
    says: 'must be one of the types for containers, such as container_t',
  },
  { ...defaultProc, applies: hasHostUsers },
  {
    fields: 'spec.securityContext.sysctls.*.name',
    allows: (name, { version }) => SYSCTLS.has(name) && version >= (SYSCTLS.get(name) ?? 0),
    says: 'is not one of the safe sysctls',
  },
];

const RESTRICTED: readonly Check[] = [
  {
    fields: 'spec.volumes.*.*',
    allows: (_, __, key) => VOLUMES.includes(key),
    says: 'is not an allowed type of volume',
  },
  defaultProc,
  { fields: 'spec.securityContext.runAsNonRoot', allows: oneOf(true), says: 'must be true', applies: hasHostUsers },
  {
    ...{ fields: 'container.securityContext.runAsNonRoot', allows: oneOf(true), applies: hasHostUsers },
    says: 'must be true, here or for the whole pod',
    isRequired: ({ spec }) => (getIn(spec, ['securityContext', 'runAsNonRoot']) ?? null) === null,
  },
  {
    fields: 'context.runAsUser',
    allows: (user) => user !== 0,
    says: 'must not be 0',
    applies: (pod) => pod.version >= 23 && hasHostUsers(pod),
  },
  {
    ...{ fields: 'container.securityContext.allowPrivilegeEscalation', allows: oneOf(false), says: 'must be false' },
    applies: (pod) => pod.version >= 8 && isLinuxOrOld(pod),
    isRequired: () => true,
  },
  {
    ...{ fields: 'container.securityContext.seccompProfile.type', ...hasProfile },
    says: `${hasProfile.says}, here or for the whole pod`,
    applies: (pod) => pod.version >= 19 && isLinuxOrOld(pod),
    isRequired: ({ spec }) => !getIn(spec, ['securityContext', 'seccompProfile']),
  },
  {
    fields: 'container.securityContext.capabilities.drop',
    allows: (dropped) => listAt(dropped).some((name) => name === 'ALL' || name === UNKNOWN),
    says: 'must include ALL',
    applies: (pod) => pod.version >= 22 && isLinuxOrOld(pod),
    isRequired: () => true,
  },
  {
    ...{ fields: 'container.securityContext.capabilities.add.*', allows: oneOf('NET_BIND_SERVICE') },
    says: 'adds a capability other than NET_BIND_SERVICE',
    applies: (pod) => pod.version >= 22 && isLinuxOrOld(pod),
  },
];

const spelt = (check: Check): (Check & { readonly steps: readonly string[] })[] =>
  check.fields
    .replace(/context(\S+)/g, 'spec.securityContext$1 container.securityContext$1')
    .split(' ')
    .map((field) => ({ ...check, steps: field.split('.') }));
const CHECKS = { baseline: BASELINE.flatMap(spelt), restricted: [...RESTRICTED, ...BASELINE].flatMap(spelt) };

function containersOf(spec: JsonObject): (readonly [Path, Json])[] {
  return ['initContainers', 'containers', 'ephemeralContainers'].flatMap((list) =>
    listAt(spec, list).map((each, index) => [['spec', list, index], each] as const),
  );
}

/** What a pod with this `metadata` and `spec` does that the standard forbids. Each field is named once. */
export function podProblems(template: JsonObject, { level, version }: Standard): { path: Path; says: string }[] {
  const pod = { spec: objectAt(template, 'spec') ?? {}, version };
  const containers = containersOf(pod.spec);
  const found = new Map<string, { path: Path; says: string }>();
  for (const { steps, allows, says, applies, isRequired } of level === 'restricted'
    ? CHECKS.restricted
    : CHECKS.baseline) {
    if (applies?.(pod) === false) continue;
    const mustBeSet = isRequired?.(pod);
    const visit = (value: Json | undefined, depth: number, start: Path, keys: Path): void => {
      if (value === UNKNOWN || ((value ?? null) === null && !mustBeSet)) return;
      const step = steps[depth];
      if (step === '*') {
        const children = isList(value) ? value.entries() : isObject(value) ? Object.entries(value) : [];
        for (const [key, child] of children) visit(child, depth + 1, start, [...keys, key]);
      } else if (step !== undefined) visit(isObject(value) ? value[step] : undefined, depth + 1, start, keys);
      else if (!allows(value, pod, String(keys.at(-1)))) {
        const rest = [...keys];
        const path = [
          ...start,
          ...steps.slice(start.length > 0 ? 1 : 0).map((each) => (each === '*' ? (rest.shift() ?? '') : each)),
        ];
        if (!found.has(path.join())) found.set(path.join(), { path, says });
      }
    };
    if (steps[0] === 'container') for (const [path, each] of containers) visit(each, 1, path, []);
    else visit(template, 0, [], []);
  }
  return [...found.values()];
}
