import {
  getIn,
  isObject,
  type Json,
  type JsonObject,
  keysOf,
  listAt,
  objectAt,
  own,
  parseJson,
  stringAt,
} from '../../../json.js';
import { isLabelKey } from '../../labels.js';
import { amountOf } from '../../quantity.js';
import {
  type Check,
  distinct,
  type Form,
  fault,
  flatten,
  forbids,
  formAt,
  inside,
  needs,
  type Table,
  when,
} from './check.js';
import { containerResource } from './containers.js';
import {
  allOf,
  amount,
  choice,
  dataKey,
  dnsLabel,
  labels,
  mapOf,
  notNegative,
  pathSegment,
  positive,
  qualifiedName,
  range,
  subdomain,
  text,
} from './forms.js';

const prefixed = text(
  'a name with a prefix',
  'Write it like example.com/name.',
  /\/|^(kubernetes|orphan|foregroundDeletion)$/,
);

const RBAC = 'rbac.authorization.k8s.io';
const MIB = 2 ** 20;

const bytesIn = (map: Json | undefined, encoding?: 'base64'): number =>
  keysOf(map).reduce<number>((sum, key) => sum + Buffer.byteLength(stringAt(map, key) ?? '', encoding), 0);

/** A key in both of a Secret's maps counts once, so only the larger map is sure to count. */
const fitsInStore: Check = ({ kind, data, binaryData, stringData }) => {
  const size =
    kind === 'Secret'
      ? Math.max(bytesIn(data, 'base64'), bytesIn(stringData))
      : bytesIn(data) + bytesIn(binaryData, 'base64');
  return size > MIB && fault('', 'holds more than 1 MiB', 'Split it into several objects.');
};

const annotationsFit: Check = ({ annotations }) =>
  annotations &&
  bytesIn(annotations) + keysOf(annotations).join('').length > MIB / 4 &&
  fault('annotations', 'hold more than 256 KiB', 'Move the large ones to a ConfigMap.');

const keysApart: Check = ({ data, binaryData }) =>
  keysOf(binaryData).map(
    (key) => getIn(data, [key]) !== undefined && fault(['binaryData', key], 'is in data too', 'Keep one of the two.'),
  );

/** By type: a Secret needs one key from each list. */
const SECRET_KEYS: Readonly<Record<string, readonly (readonly string[])[]>> = {
  'kubernetes.io/basic-auth': [['username', 'password']],
  'kubernetes.io/dockercfg': [['.dockercfg']],
  'kubernetes.io/dockerconfigjson': [['.dockerconfigjson']],
  'kubernetes.io/ssh-auth': [['ssh-privatekey']],
  'kubernetes.io/tls': [['tls.crt'], ['tls.key']],
};

const fitsItsType: Check = (secret) =>
  own(SECRET_KEYS, stringAt(secret, 'type') ?? '')?.map((keys) => {
    const paths = keys.flatMap((key) => ['stringData', 'data'].map((map) => [map, key]));
    const path = paths.find((each) => getIn(secret, each) !== undefined);
    if (path === undefined) return fault('type', `needs the key ${keys.join(' or ')}`, 'Add it to data or stringData.');
    const given = stringAt(secret, ...path) ?? '';
    if (given === '' && path[1] === 'ssh-privatekey') return fault(path, 'must not be empty', 'Give it a value.');
    if (!keys[0]?.startsWith('.docker') || given.includes('${')) return undefined;
    const content = parseJson(path[0] === 'data' ? Buffer.from(given, 'base64').toString() : given);
    return content !== null && !isObject(content) && fault(path, 'is not a JSON object', 'Write it as Docker does.');
  });

const ACCOUNT_NAME = ['metadata', 'annotations', 'kubernetes.io/service-account.name'];
const namesAccount: Check = (secret) =>
  secret.type === 'kubernetes.io/service-account-token' &&
  !getIn(secret, ACCOUNT_NAME) &&
  fault(ACCOUNT_NAME, 'is required in a Secret of this type', 'Add it.');

const quotaResource = text(
  'a resource that a quota can limit',
  'Write it like pods, requests.cpu or count/jobs.batch.',
  (name) =>
    isLabelKey(name) &&
    /\/|^(requests\.)?hugepages-|^((requests|limits)\.)?(cpu|memory|ephemeral-storage)$|^(requests\.)?storage$|^(pods|configmaps|secrets|resourcequotas|replicationcontrollers|persistentvolumeclaims|services(\.nodeports|\.loadbalancers)?)$/.test(
      name,
    ),
);

const wholeCounts: Check = (hard) =>
  Object.keys(hard).map(
    (name) =>
      /^(count\/.*|services.*|\w+s)$/.test(name) &&
      (amountOf(hard[name]) ?? 0) % 1 !== 0 &&
      fault([name], 'is not a whole number', 'Round it.'),
  );

const fitsScopes: Check = ({ scopes, hard }, context) =>
  listAt(scopes).map((scope, index) => {
    if (typeof scope !== 'string' || scope === 'VolumeAttributesClass') return undefined;
    if (listAt(scopes).includes(`Not${scope}`))
      return fault(['scopes', index], 'is listed beside its opposite', 'Keep one of the two.');
    const counted = scope === 'BestEffort' ? /^pods$/ : /^pods$|^(\w+\.)?(cpu|memory)$/;
    const other = keysOf(hard)
      .map(String)
      .find((name) => !name.includes('/') && !counted.test(name) && !quotaResource(name, context));
    return (
      other && fault(['hard', other], `is not counted in the scope ${scope}`, 'Move it to a quota with no scopes.')
    );
  });

const BOUNDS = ['min', 'defaultRequest', 'default', 'max'];
const boundsInOrder: Check = (limit) =>
  BOUNDS.map((lower, index) =>
    keysOf(limit[lower]).map((name) => {
      const of = (bound: string): number => amountOf(getIn(limit, [bound, name])) ?? NaN;
      const upper = BOUNDS.slice(index + 1).find((bound) => of(lower) > of(bound));
      return upper && fault([lower, name], `is more than its ${upper}`, `Lower it, or raise the ${upper}.`);
    }),
  );

const ANY_FINALIZER =
  /Webhook|Admission|Lease|^(APIService|CustomResourceDefinition|PodDisruptionBudget|RuntimeClass)$/;

/** In a custom resource, and in a few built-in kinds, it needs no prefix. */
const finalizer: Form = (name, context) =>
  qualifiedName(name, context) || (context.isBuiltIn && !ANY_FINALIZER.test(context.kind) && prefixed(name, context));

const isAccount = ({ kind }: JsonObject): boolean => kind === 'ServiceAccount';
const FREELY_NAMED =
  /^((Cluster)?Role(Binding)?|APIService|CertificateSigningRequest|ClusterTrustBundle|IPAddress|PodDisruptionBudget|Event)$/;

/** For a whole object of any built-in kind. Every release of Fanfold has refused these characters. */
export const plainName: Check = ({ metadata }, context) => {
  const name = stringAt(metadata, 'name') ?? 'a';
  if (FREELY_NAMED.test(context.kind) || /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(name)) return undefined;
  return flatten(subdomain(name, context)).map((each) => ({ ...each, at: ['metadata', 'name'], isRecent: false }));
};

/** Metadata, settings, quotas and access. */
export const SETTINGS: Table = {
  'core.v1.ConfigMap': [{ 'data binaryData': mapOf(dataKey) }, keysApart, fitsInStore],
  'core.v1.LimitRangeItem': [
    {
      type: allOf(
        qualifiedName,
        (type, context) =>
          !stringAt(type)?.includes('/') && choice('Pod Container PersistentVolumeClaim')(type, context),
      ),
      maxLimitRequestRatio: mapOf(
        qualifiedName,
        (ratio) => (amountOf(ratio) ?? 1) < 1 && fault('', 'is too small', 'Make it at least 1.'),
      ),
    },
    needs('type'),
    boundsInOrder,
    when(({ type }) => type === 'Pod' || type === 'Container', formAt(BOUNDS.join(' '), mapOf(containerResource))),
    ({ type, ...limit }) =>
      type === 'Pod' &&
      ['default', 'defaultRequest'].map(
        (name) => keysOf(limit[name]).length > 0 && fault(name, 'cannot be set when type is Pod', 'Remove it.'),
      ),
    ({ type, min, max }) =>
      type === 'PersistentVolumeClaim' &&
      (objectAt(min)?.storage ?? objectAt(max)?.storage) === undefined &&
      fault('', 'needs min.storage or max.storage', 'Add one.'),
  ],
  'core.v1.LimitRangeSpec': [distinct('limits', 'type')],
  'core.v1.NamespaceSpec': [{ finalizers: finalizer }],
  'core.v1.ResourceQuotaSpec': [{ hard: mapOf(quotaResource, amount) }, inside('hard', wholeCounts), fitsScopes],
  'core.v1.ScopedResourceSelectorRequirement': [
    needs('scopeName operator'),
    when(({ scopeName }) => !stringAt(scopeName)?.endsWith('Class'), formAt('operator', choice('Exists'))),
  ],
  'core.v1.Secret': [{ 'data stringData': mapOf(dataKey) }, fitsItsType, namesAccount, fitsInStore],
  'coordination.v1.LeaseSpec': [{ leaseDurationSeconds: positive, leaseTransitions: notNegative }],
  'meta.v1.ObjectMeta': [
    when(
      (_, { path }) => path.length === 1,
      // Custom resources too. The characters and the length are checked elsewhere.
      when(
        ({ name }, { kind }) => /\.[.-]|-\./.test(stringAt(name) ?? '') && !FREELY_NAMED.test(kind),
        formAt('name', subdomain),
      ),
      formAt('finalizers', finalizer),
      annotationsFit,
      ({ ownerReferences }) =>
        listAt(ownerReferences).filter((owner) => getIn(owner, ['controller'])).length > 1 &&
        fault('ownerReferences', 'has more than one controller', 'Keep "controller: true" on just one.'),
    ),
  ],
  'node.v1.RuntimeClass': [
    { handler: dnsLabel, 'overhead.podFixed': mapOf(containerResource, amount), 'scheduling.nodeSelector': labels },
  ],
  'rbac.v1.AggregationRule': [needs('clusterRoleSelectors')],
  'rbac.v1.ClusterRoleBinding': [
    { 'roleRef.kind': choice('ClusterRole') },
    inside('subjects', when(isAccount, needs('namespace', 'for a ServiceAccount in a ClusterRoleBinding'))),
  ],
  'rbac.v1.PolicyRule': [
    when(({ nonResourceURLs }) => !nonResourceURLs, needs('apiGroups resources')),
    when(
      ({ nonResourceURLs }) => nonResourceURLs,
      forbids('apiGroups resources resourceNames', 'beside nonResourceURLs'),
    ),
    when((_, { kind }) => kind === 'Role', forbids('nonResourceURLs', 'in a Role')),
  ],
  'rbac.v1.RoleRef': [{ apiGroup: choice(RBAC), kind: choice('Role ClusterRole'), name: pathSegment }],
  'rbac.v1.Subject': [
    { kind: choice('ServiceAccount User Group') },
    when(isAccount, formAt('name', subdomain), forbids('apiGroup', 'for a ServiceAccount')),
    when((subject) => !isAccount(subject), formAt('apiGroup', choice(RBAC))),
  ],
  'scheduling.v1.PriorityClass': [
    when(
      ({ metadata }) => !/^system-(node|cluster)-critical$/.test(stringAt(metadata, 'name') ?? ''),
      formAt('metadata.name', text('free to use', 'Names that start with "system-" are reserved.', /^(?!system-)/)),
      formAt('value', range(-(2 ** 31), 1e9)),
    ),
  ],
};
