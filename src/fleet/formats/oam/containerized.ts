import { posix } from 'node:path';
import { unique } from '../../../core/collections.js';
import { compact, filterFields, type JsonObject } from '../../../core/json.js';
import { EXPAND_ANNOTATION } from '../../../core/kube/marks.js';
import type { KubeObject, Metadata } from '../../../core/kube/object.js';
import { shape, type TypeOf } from '../../../core/shape.js';
import { anything, flag, text, texts, whole } from './shapes.js';

const amount = shape.object('', { required: anything }, ['required']);
const secretKey = shape.object('', { name: text, key: text }, ['name', 'key']);
const probe = shape.open('');
const volume = shape.object(
  '',
  {
    name: text,
    mountPath: text,
    accessMode: shape.enum('', ['RO', 'RW']),
    sharingPolicy: shape.enum('', ['Exclusive', 'Shared']),
    disk: shape.object('', { required: anything, ephemeral: flag }, ['required']),
  },
  ['name', 'mountPath'],
);
const container = shape.object(
  '',
  {
    name: text,
    image: text,
    command: texts,
    args: texts,
    env: shape.list('', shape.object('', { name: text, value: text, fromSecret: secretKey }, ['name'])),
    config: shape.list('', shape.object('', { path: text, value: text, fromSecret: secretKey }, ['path'])),
    ports: shape.list(
      '',
      shape.object('', { name: text, containerPort: whole, protocol: shape.enum('', ['TCP', 'UDP']) }, [
        'containerPort',
      ]),
    ),
    resources: shape.object('', {
      cpu: amount,
      memory: amount,
      gpu: amount,
      extended: shape.list('', shape.object('', { name: text, required: anything }, ['name', 'required'])),
      volumes: shape.list('', volume),
    }),
    livenessProbe: probe,
    readinessProbe: probe,
    imagePullSecret: text,
  },
  ['name', 'image'],
);
export const containerizedShape = shape.object(
  '',
  {
    osType: shape.enum('', ['linux', 'windows']),
    arch: shape.enum('', ['i386', 'amd64', 'arm', 'arm64']),
    containers: shape.list('', container, { minItems: 1 }),
  },
  ['containers'],
);

type Container = TypeOf<typeof container>;

/** Something that a container mounts, with the object that backs it. */
interface Mount {
  readonly mount: JsonObject;
  readonly volume: JsonObject & { readonly name: string };
  readonly backing?: KubeObject;
}

const SELECTOR_LABEL = 'containerizedworkload.oam.crossplane.io';

/** A ContainerizedWorkload as its Deployment, first, then its Service and what its containers mount. */
export function expandContainerized(metadata: Metadata, spec: TypeOf<typeof containerizedShape>): KubeObject[] {
  const selector = { [SELECTOR_LABEL]: metadata.name };
  const expand = metadata.annotations?.[EXPAND_ANNOTATION];
  const { name, namespace, labels } = metadata;
  const annotations = expand && { [EXPAND_ANNOTATION]: expand };
  const shared = compact({ name, namespace, labels, annotations }) as Metadata;

  const mounts = spec.containers.map((each) => [...configMounts(each, shared), ...volumeMounts(each, shared)]);
  // One mount for each volume: the first, in the position of the last.
  const reversed = mounts.flat().toReversed();
  const distinct = [...new Map(reversed.map((each) => [each.volume.name, each])).values()].reverse();
  const nodeSelector = compact({
    'kubernetes.io/os': spec.osType,
    'kubernetes.io/arch': spec.arch === 'i386' ? '386' : spec.arch,
  });
  const pod = withoutEmpty({
    containers: spec.containers.map((each, index) => toContainer(each, mounts[index] ?? [])),
    volumes: distinct.map((each) => each.volume),
    nodeSelector,
    imagePullSecrets: unique(spec.containers.flatMap((each) => each.imagePullSecret ?? [])).map((secret) => ({
      name: secret,
    })),
  });
  const template = { metadata: { labels: { ...labels, ...selector } }, spec: pod };
  const ports = spec.containers
    .flatMap((each) => each.ports ?? [])
    .map(({ name, containerPort: port, protocol = 'TCP' }) => ({
      name: name ?? `${protocol.toLowerCase()}-${port}`,
      port,
      targetPort: port,
      protocol,
    }));
  return [
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { selector: { matchLabels: selector }, template } },
    ...(ports.length > 0 ? [{ apiVersion: 'v1', kind: 'Service', metadata: shared, spec: { selector, ports } }] : []),
    ...distinct.flatMap(({ backing }) => backing ?? []),
  ];
}

function toContainer(written: Container, mounts: readonly Mount[]): JsonObject {
  const { name, image, command, args, ports, livenessProbe, readinessProbe, env = [], resources = {} } = written;
  const { cpu, memory, gpu, extended = [] } = resources;
  // Kubernetes takes devices only as limits.
  const limits = compact({
    'nvidia.com/gpu': gpu?.required,
    ...Object.fromEntries(extended.map((each) => [each.name, each.required])),
  });
  return withoutEmpty({
    name,
    image,
    command,
    args,
    ports,
    livenessProbe,
    readinessProbe,
    env: env.flatMap(({ name, value, fromSecret }): JsonObject[] => {
      if (value !== undefined) return [{ name, value }];
      return fromSecret ? [{ name, valueFrom: { secretKeyRef: fromSecret } }] : [];
    }),
    resources: withoutEmpty({ requests: compact({ cpu: cpu?.required, memory: memory?.required }), limits }),
    volumeMounts: mounts.map(({ mount }) => mount),
  });
}

function configMounts({ name: container, config = [] }: Container, metadata: Metadata): Mount[] {
  return config.map(({ path, value = '', fromSecret }) => {
    const hash = fnv1a(path);
    const name = `${container.slice(0, 52)}-${hash}`;
    if (fromSecret) {
      const secret = { secretName: fromSecret.name, items: [{ key: fromSecret.key, path: fromSecret.key }] };
      return { mount: { name, mountPath: path }, volume: { name, secret } };
    }
    const { dir, base } = posix.parse(path);
    // Two volumes cannot share a folder, and none can be mounted at the root. In those cases only the file is mounted.
    const isAlone =
      dir !== '/' &&
      config.every(
        (other) => other.path === path || (other.fromSecret ? other.path : posix.dirname(other.path)) !== dir,
      );
    const configMap = { name: `${metadata.name}-${container}-${hash}` };
    return {
      mount: isAlone ? { name, mountPath: dir } : { name, mountPath: path, subPath: base },
      volume: { name, configMap },
      backing: {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { ...metadata, ...configMap },
        data: { [base]: value },
      },
    };
  });
}

function volumeMounts({ resources }: Container, metadata: Metadata): Mount[] {
  return (resources?.volumes ?? []).map(({ name, mountPath, accessMode, sharingPolicy, disk }) => {
    const mount = { name, mountPath, ...(accessMode === 'RO' && { readOnly: true }) };
    if (!disk || disk.ephemeral) return { mount, volume: { name, emptyDir: compact({ sizeLimit: disk?.required }) } };
    const claimName = `${metadata.name}-${name}`;
    const spec = {
      accessModes: [sharingPolicy === 'Shared' ? 'ReadWriteMany' : 'ReadWriteOnce'],
      resources: { requests: { storage: disk.required } },
    };
    return {
      mount,
      volume: { name, persistentVolumeClaim: { claimName } },
      backing: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { ...metadata, name: claimName }, spec },
    };
  });
}

/** The map without its missing values and its empty maps and lists. */
function withoutEmpty(map: JsonObject): JsonObject {
  return filterFields(compact(map), (_key, value) => typeof value !== 'object' || Object.keys(value ?? {}).length > 0);
}

/** The hash that OAM's runtime names its ConfigMaps by, so that those already on a cluster are taken over. */
function fnv1a(text: string): number {
  return Buffer.from(text).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193) >>> 0, 0x811c9dc5);
}
