// An object as admission sees it: read into the API server's own types, with its defaults, and written out again.
import { getOrCreate, RecentCache, withFields } from '../../collections.js';
import {
  compact,
  getIn,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  own,
  type Path,
  setIn,
  stringAt,
  updateIn,
} from '../../json.js';
import { UNKNOWN } from '../../model/rules/reads.js';
import { groupKindOf, type KubeObject } from '../object.js';
import { canonicalQuantity } from '../quantity.js';
import type { SchemaNode } from '../schemas/node.js';
import { withCrdDefaults } from '../schemas/validator.js';
import { asJob, asPod, DEFAULTS, filled } from './defaults.js';

/** Clusters share most of an object's parts, so each is worked out once. */
const parts = new RecentCache<object, readonly [SchemaNode, Json]>();

/** Without a schema, the object stays as it is. Its `status` is never applied, so it is left out. */
export function asStored(given: KubeObject, schema: SchemaNode | undefined): KubeObject {
  if (schema === undefined) return given;
  const kind = groupKindOf(given);
  const object = kind === 'Pod' ? asPod(given) : kind === 'Secret' ? withEncodedData(given) : given;
  const { status: _status, ...rest } = (
    schema.dialect.source === 'builtIn' ? convert(object, schema) : withCrdDefaults(object, schema)
  ) as JsonObject;
  return (kind === 'Job.batch' ? asJob(rest) : rest) as KubeObject;
}

function withEncodedData({ stringData, ...secret }: JsonObject): JsonObject {
  if (stringData === UNKNOWN || secret.data === UNKNOWN) return { ...secret, data: UNKNOWN };
  const encode = (text: Json | undefined): string =>
    text === UNKNOWN ? UNKNOWN : Buffer.from(stringAt(text) ?? '').toString('base64');
  const encoded = Object.entries(objectAt(stringData) ?? {}).map(([key, text]) => [key, encode(text)] as const);
  return { ...secret, data: { ...objectAt(secret.data), ...Object.fromEntries(encoded) } };
}

function stored(value: Json, node: SchemaNode | undefined, isResource = false): Json {
  if (node === undefined || value === null) return value;
  if (typeof value !== 'object')
    return node.schema.format === 'quantity' ? (canonicalQuantity(value, isResource) ?? value) : value;
  const known = parts.get(value);
  if (known?.[0] === node) return known[1];
  const result = isList(value) ? value.map((item) => stored(item, node.items)) : convert(value, node);
  parts.set(value, [node, result]);
  return result;
}

function convert(given: JsonObject, node: SchemaNode): JsonObject {
  const result: Record<string, Json> = {};
  if (node.schema.properties === undefined) {
    if (!node.isMap) return given;
    for (const key of Object.keys(given)) result[key] = stored(given[key] ?? '', node.field(key), true);
    return result;
  }
  const defaults = own(DEFAULTS, node.schema.$ref ?? '');
  let object = given;
  for (const key of Object.keys(given))
    if (isOmitted(given[key], node.field(key))) object = { ...object, [key]: undefined };
  const whole = filled(
    defaults ? filled(object, typeof defaults === 'function' ? defaults(object) : defaults) : object,
    impliedBy(node),
  );
  for (const key of Object.keys(whole)) {
    const [value, field] = [whole[key], node.field(key)];
    if (value !== undefined && (typeof value !== 'object' || !isOmitted(value, field)))
      result[key] = stored(value, field);
  }
  for (const key of own(ALWAYS_WRITTEN, node.schema.$ref ?? '') ?? []) result[key] ??= given[key] ?? null;
  return result;
}

/** By definition, the optional fields that Go never leaves out. One that is not set is null. */
const ALWAYS_WRITTEN: Readonly<Record<string, readonly string[]>> = {
  'rbac.v1.Role': ['rules'],
  'rbac.v1.ClusterRole': ['rules'],
  'discovery.v1.EndpointSlice': ['endpoints', 'ports'],
  'core.v1.ProjectedVolumeSource': ['sources'],
  'core.v1.TypedLocalObjectReference': ['apiGroup'],
  'core.v1.TypedObjectReference': ['apiGroup'],
  'storage.v1.CSINodeDriver': ['topologyKeys'],
};

/** Go cannot tell most empty values from none, and leaves them out. */
function isOmitted(value: Json | undefined, node: SchemaNode | undefined): boolean {
  if (value === undefined || value === null) return true;
  if (node === undefined || node.schema['x-keeps-empty']) return false;
  if (isList(value)) return value.length === 0;
  return isObject(value) ? node.isMap && Object.keys(value).length === 0 : !value;
}

const implied = new WeakMap<SchemaNode, JsonObject>();

/** The schema's own defaults, and the parts that Go always writes, such as a container's `resources`. */
function impliedBy(node: SchemaNode): JsonObject {
  return getOrCreate(implied, node, () => {
    const usual = (field: SchemaNode | undefined): Json | undefined =>
      field?.default ?? (field?.schema.properties && !field.schema['x-keeps-empty'] ? {} : undefined);
    const entries = node.fieldNames.map((name) => [name, usual(node.field(name))] as const);
    return compact(Object.fromEntries(entries));
  });
}

const SET_BY_SERVER = {
  uid: UNKNOWN,
  creationTimestamp: UNKNOWN,
  generation: UNKNOWN,
  resourceVersion: UNKNOWN,
  managedFields: UNKNOWN,
};

/** By kind, the fields that the server or its built-in admission chooses when they are not set. */
const CHOSEN: Readonly<Record<string, (object: JsonObject) => readonly Path[]>> = {
  Service: (service) => {
    const type = stringAt(service, 'spec', 'type');
    if (type === 'ExternalName') return [];
    const ports =
      type === 'ClusterIP'
        ? []
        : listAt(service, 'spec', 'ports').map((_, index) => ['spec', 'ports', index, 'nodePort']);
    return [
      ...['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy', 'healthCheckNodePort'].map((name) => [
        'spec',
        name,
      ]),
      ...ports,
    ];
  },
  'Job.batch': (job) => {
    const labels = ['job-name', 'controller-uid'].flatMap((name) => [name, `batch.kubernetes.io/${name}`]);
    const paths = [['spec', 'selector'], ...labels.map((label) => ['spec', 'template', 'metadata', 'labels', label])];
    return getIn(job, ['spec', 'manualSelector']) ? [] : paths;
  },
  PersistentVolumeClaim: () => [
    ['spec', 'storageClassName'],
    ['metadata', 'finalizers'],
  ],
  Pod: () => ['priority', 'preemptionPolicy', 'imagePullSecrets'].map((name) => ['spec', name]),
};

/** A stored object, with a mark in each field that it gets only on a cluster. */
export function withChosenFields(object: KubeObject): KubeObject {
  const kind = groupKindOf(object);
  const live = { status: UNKNOWN, ...object, metadata: withFields(SET_BY_SERVER, object.metadata) } as KubeObject;
  const hasNoAccount = kind === 'Pod' && isObject(object.spec) && !getIn(object, ['spec', 'serviceAccountName']);
  return (isObject(object.spec) ? (own(CHOSEN, kind)?.(object) ?? []) : []).reduce(
    (marked, path) => updateIn(marked, path, (value) => value ?? UNKNOWN),
    hasNoAccount ? setIn(live, ['spec', 'serviceAccountName'], 'default') : live,
  );
}
