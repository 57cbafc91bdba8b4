import { pathsMatching } from '../field-path.js';
import { getIn, keysOf, listAt, type Path, parseJson, setIn, stringAt } from '../json.js';
import { groupKindOf, type KubeObject } from './object.js';

// What a cluster adds to an object, and `kubectl get -o yaml` therefore prints, but no other cluster can use.

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

type Finder = (object: KubeObject) => Path[];

/** A field that may belong to one cluster, but may as well be meant. */
export interface Leftover {
  readonly path: Path;
  readonly problem: string;
  readonly remedy: string;
}

const ANNOTATIONS = anyOf(
  'deployment.kubernetes.io/(revision|revision-history|desired-replicas|max-replicas)',
  'deprecated.daemonset.template.generation',
  'autoscaling.alpha.kubernetes.io/(conditions|current-metrics)',
  'batch.kubernetes.io/(job-tracking|cronjob-scheduled-timestamp)',
  'pv.kubernetes.io/(bind-completed|bound-by-controller)',
  'volume.(beta.)?kubernetes.io/(storage-provisioner|selected-node|storage-resizer)',
  'kubernetes.io/service-account.uid',
  'endpoints.kubernetes.io/last-change-trigger-time',
  'control-plane.alpha.kubernetes.io/leader',
  'argocd.argoproj.io/tracking-id',
  'cloud.google.com/neg-status',
  'ingress.kubernetes.io/(backends|(https-)?(forwarding-rule|target-proxy)|url-map|ssl-cert)',
  'cni.projectcalico.org/(podIPs?|containerID)',
  'k8s.v1.cni.cncf.io/networks?-status',
  'field.cattle.io/publicEndpoints',
  'openshift.io/sa.scc.(mcs|supplemental-groups|uid-range)',
);
const LABELS = anyOf('(kustomize|helm).toolkit.fluxcd.io/(name|namespace)', 'kubernetes.io/legacy-token-.*');
/** A controller adds these where it runs. Where it does not, nothing would ever take them off. */
const FINALIZERS = anyOf(
  'kubernetes.io/(pvc?-protection|pv-controller)',
  'service.kubernetes.io/load-balancer-cleanup',
  'batch.kubernetes.io/job-tracking',
  'customresourcecleanup.apiextensions.k8s.io',
  'external-(provisioner|attacher)[./].*',
  '(service|ingress|group.ingress).k8s.aws/.*',
  '(networking.)?gke.(networking.)?io/.*',
  'finalizers.fluxcd.io',
  'foregroundDeletion|orphan',
);
const JOB_UID = anyOf('(batch.kubernetes.io/)?controller-uid');
const JOB_LABELS = anyOf('(batch.kubernetes.io/)?(controller-uid|job-name)');
/** Kubernetes ends a name that it generates with five characters, none of them a vowel. */
const GENERATED_TOKEN = /-(token|dockercfg)-[b-df-hj-np-tv-xz24-9]{5}$/;
const CA_BUNDLES: readonly Path[] = [
  ['webhooks', '*', 'clientConfig', 'caBundle'],
  ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'],
];
const NODE_PORTS: Path = ['spec', 'ports', '*', 'nodePort'];

const BY_KIND = new Map<string, Finder>([
  ['Service', allocated],
  ['Pod', injected],
  ['PersistentVolume', (volume) => fields(volume, ['spec', 'claimRef'], /^(uid|resourceVersion)$/)],
  [
    'PersistentVolumeClaim',
    (claim) => (annotationOf(claim, 'pv.kubernetes.io/bound-by-controller') ? [['spec', 'volumeName']] : []),
  ],
  [
    'ServiceAccount',
    (account) => ['secrets', 'imagePullSecrets'].flatMap((list) => items(account, [list], GENERATED_TOKEN, 'name')),
  ],
  ['Secret', (secret) => (secret.type === 'kubernetes.io/service-account-token' ? [['data']] : [])],
  ['ClusterRole.rbac.authorization.k8s.io', (role) => (role.aggregationRule ? [['rules']] : [])],
]);

/** The object without what its first cluster gave it. A field that was last applied was written by hand, and stays. */
export function withoutClusterValues(object: KubeObject): KubeObject {
  const paths = [...generatedSelector(object), ...(isCopied(object) ? addedByCluster(object) : [])];
  // From the end, so that removing an item does not shift the next one.
  return paths.reduceRight((rest, path) => {
    const without = setIn(rest, path, undefined);
    const parent = path.slice(0, -1);
    const isEmptied = without !== rest && parent.length > 1 && keysOf(getIn(without, parent)).length === 0;
    return isEmptied ? setIn(without, parent, undefined) : without;
  }, object);
}

/** What `withoutClusterValues` keeps, but cannot vouch for. */
export function leftoversIn(object: KubeObject): Leftover[] {
  const owner = pathsMatching(object, ['metadata', 'ownerReferences', '*', 'uid'])[0];
  if (!isCopied(object)) {
    const problem = 'names an owner by its uid, and a cluster that has no such owner deletes the object';
    return owner ? [{ path: owner.slice(0, 2), problem, remedy: 'Remove ownerReferences.' }] : [];
  }
  const kind = groupKindOf(object);
  const ifMeant = 'If you mean it, remove metadata.uid and metadata.resourceVersion, which mark the object as a copy.';
  const left = (paths: readonly Path[], problem: string, remedy: string): Leftover[] =>
    paths.slice(0, 1).map((path) => ({ path, problem, remedy: `${remedy} ${ifMeant}` }));
  const isMade =
    listAt(object, 'metadata', 'ownerReferences').some((each) => getIn(each, ['controller']) === true) ||
    annotationOf(object, 'pv.kubernetes.io/provisioned-by') !== undefined ||
    (kind === 'ConfigMap' && object.metadata.name === 'kube-root-ca.crt') ||
    (kind === 'Endpoints' && pathsMatching(object, ['subsets', '*', 'addresses', '*', 'targetRef']).length > 0);
  if (isMade) {
    return left(
      [['metadata', 'name']],
      'is that of an object which a controller made on the cluster that it was copied from',
      'Ship what it was made from instead, with no ownerReferences.',
    );
  }
  const ports = kind === 'Service' && !mayDropNodePorts(object) ? pathsMatching(object, NODE_PORTS) : [];
  return [
    ...left(ports, 'may have been allocated by the cluster that it was copied from', 'Remove it.'),
    ...left(
      isInjected(object) ? [] : caBundles(object).filter((path) => !wasApplied(object, path)),
      'may be valid only on the cluster that it was copied from',
      'Have each cluster inject its own.',
    ),
  ];
}

/** A SOPS file passes through unchanged, so nothing can be dropped from it. */
function isCopied({ metadata, sops }: KubeObject): boolean {
  return !sops && Boolean(metadata.uid || metadata.resourceVersion || metadata.managedFields);
}

function addedByCluster(object: KubeObject): Path[] {
  return [
    ['metadata', 'ownerReferences'],
    ...fields(object, ['metadata', 'annotations'], ANNOTATIONS),
    ...fields(object, ['metadata', 'labels'], LABELS),
    ...items(object, ['metadata', 'finalizers'], FINALIZERS),
    ...(isInjected(object) ? caBundles(object) : []),
    ...(BY_KIND.get(groupKindOf(object))?.(object) ?? []),
  ].filter((path) => !wasApplied(object, path));
}

/** No server accepts these in a new Job, so they go even from a copy that was tidied by hand. */
function generatedSelector(job: KubeObject): Path[] {
  if (groupKindOf(job) !== 'Job.batch' || getIn(job, ['spec', 'manualSelector']) === true) return [];
  const pods = ['spec', 'template', 'metadata', 'labels'];
  const selected = fields(job, ['spec', 'selector', 'matchLabels'], JOB_UID);
  if (selected.length + fields(job, pods, JOB_UID).length === 0) return [];
  return [['spec', 'selector'], ...fields(job, pods, JOB_LABELS), ...fields(job, ['metadata', 'labels'], JOB_LABELS)];
}

function allocated(service: KubeObject): Path[] {
  const address = ['spec', 'clusterIP'];
  const isChosen = getIn(service, address) === 'None' || wasApplied(service, address);
  return [
    ...(isChosen ? [] : fields(service, ['spec'], /^clusterIPs?$/)),
    ['spec', 'healthCheckNodePort'],
    ...(mayDropNodePorts(service) ? pathsMatching(service, NODE_PORTS) : []),
  ];
}

/** Something outside the cluster may count on the port of a NodePort Service, so that goes only with proof. */
function mayDropNodePorts(service: KubeObject): boolean {
  return stringAt(service, 'spec', 'type') !== 'NodePort' || annotationOf(service, LAST_APPLIED) !== undefined;
}

function injected(pod: KubeObject): Path[] {
  const token = /^(kube-api-access|default-token)-\w{5}$/;
  const mounts = ['initContainers', 'containers'].flatMap((list) =>
    pathsMatching(pod, ['spec', list, '*', 'volumeMounts']),
  );
  return [
    ...fields(pod, ['spec'], /^(nodeName|priority|overhead|ephemeralContainers)$/),
    ...[['spec', 'volumes'], ...mounts].flatMap((list) => items(pod, list, token, 'name')),
  ];
}

function caBundles(object: KubeObject): Path[] {
  const patterns = object.kind === 'APIService' ? [['spec', 'caBundle']] : CA_BUNDLES;
  return patterns.flatMap((pattern) => pathsMatching(object, pattern));
}

function isInjected(object: KubeObject): boolean {
  return fields(object, ['metadata', 'annotations'], /\/inject-(ca-from|apiserver-ca|cabundle)/).length > 0;
}

function wasApplied(object: KubeObject, path: Path): boolean {
  const applied = getIn(parseJson(annotationOf(object, LAST_APPLIED) ?? 'null'), path);
  return (typeof applied === 'string' || typeof applied === 'number') && applied === getIn(object, path);
}

function annotationOf(object: KubeObject, key: string): string | undefined {
  return stringAt(object, 'metadata', 'annotations', key);
}

/** The paths of a map's keys that match. */
function fields(object: KubeObject, map: Path, pattern: RegExp): Path[] {
  return keysOf(getIn(object, map)).flatMap((key) => (pattern.test(String(key)) ? [[...map, key]] : []));
}

/** The paths of a list's items that match, or whose field does. */
function items(object: KubeObject, list: Path, pattern: RegExp, ...field: Path): Path[] {
  return listAt(object, ...list).flatMap((item, index) =>
    pattern.test(stringAt(item, ...field) ?? '') ? [[...list, index]] : [],
  );
}

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(`^(${patterns.join('|')})$`);
}
