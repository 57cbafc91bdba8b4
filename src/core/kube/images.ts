import { getOrCreate, unique } from '../collections.js';
import { formatPath, type Path, stringAt } from '../json.js';
import { captionOf, type Text, textSearch } from '../texts.js';
import { groupKindOf, groupOf, type KubeObject, mayBeCustom } from './object.js';
import type { WorkloadKinds } from './workload-kinds.js';

/** `[registry/]repository[:tag][@digest]`. Nothing is filled in, so `nginx` has no registry and no tag. */
export interface ImageReference {
  readonly registry?: string;
  readonly repository: string;
  readonly tag?: string;
  readonly digest?: string;
}

/** Splits any text, valid or not, so that `formatImage` gives it back exactly. */
export function parseImage(text: string): ImageReference {
  const [tagged, digest] = splitAt(text, text.indexOf('@'));
  const colon = tagged.lastIndexOf(':');
  const [name, tag] = splitAt(tagged, colon > tagged.lastIndexOf('/') ? colon : -1);
  const [first, rest] = splitAt(name, name.indexOf('/'));
  if (rest !== undefined && isRegistryHost(first)) return { registry: first, repository: rest, tag, digest };
  return { repository: name, tag, digest };
}

function splitAt(text: string, index: number): [string, string | undefined] {
  return index < 0 ? [text, undefined] : [text.slice(0, index), text.slice(index + 1)];
}

/** Container runtimes read any other first part as a Docker Hub account. */
export function isRegistryHost(part: string): boolean {
  return part === 'localhost' || /[.:A-Z]/.test(part);
}

/** The reference without its tag and digest. */
export function imageName({ registry, repository }: ImageReference): string {
  return registry === undefined ? repository : `${registry}/${repository}`;
}

export function formatImage(image: ImageReference): string {
  const { tag, digest } = image;
  return `${imageName(image)}${tag === undefined ? '' : `:${tag}`}${digest === undefined ? '' : `@${digest}`}`;
}

const HOST = /^(?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(?::\d+)?$/;
const PATH_PART = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;

/** Whether text is a valid name with no tag or digest. */
export function isImageName(text: string): boolean {
  const { registry, repository, tag, digest } = parseImage(text);
  if (tag !== undefined || digest !== undefined || (registry !== undefined && !HOST.test(registry))) return false;
  return repository.split('/').every((part) => PATH_PART.test(part));
}

export function isImageTag(text: string): boolean {
  return /^\w[\w.-]{0,127}$/.test(text);
}

export function isImageDigest(text: string): boolean {
  return /^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$/.test(text);
}

/** The `imagePullPolicy` that the API server fills in. */
export function defaultPullPolicy(image: string): string {
  return /:latest(@|$)|(^|\/)[^/:@]+$/.test(image) ? 'Always' : 'IfNotPresent';
}

/** An image that an object names. */
export interface ImageField {
  readonly path: Path;
  readonly image: string;
  /**
   * How it is known to be one. `declared`: the kind is built in, or a WorkloadDefinition says so. `recognised`: it is in
   * a container, or where a well-known kind has it. `guessed`: it looks like one, and may be only part of its field.
   */
  readonly basis: 'declared' | 'recognised' | 'guessed';
}

const kindsAt = (path: string, ...kinds: string[]): [string, Path][] => kinds.map((kind) => [kind, path.split('.')]);
const inGroup = (group: string, ...kinds: string[]): string[] => kinds.map((kind) => `${kind}.${group}`);

/** Where well-known kinds name their main image. Without it, their operator chooses one. */
const MAIN_IMAGE = new Map<string, Path>([
  ...kindsAt(
    'spec.image',
    ...inGroup('monitoring.coreos.com', 'Alertmanager', 'Prometheus', 'PrometheusAgent', 'ThanosRuler'),
    ...inGroup('kafka.strimzi.io', 'KafkaBridge', 'KafkaConnect', 'KafkaMirrorMaker2'),
    ...['Elasticsearch', 'Kibana', 'Beat', 'Agent', 'Logstash'].map(
      (kind) => `${kind}.${kind.toLowerCase()}.k8s.elastic.co`,
    ),
    'OpenTelemetryCollector.opentelemetry.io',
    'RabbitmqCluster.rabbitmq.com',
    'Keycloak.k8s.keycloak.org',
    'MariaDB.k8s.mariadb.com',
    'SparkApplication.sparkoperator.k8s.io',
    'Tenant.minio.min.io',
  ),
  ...kindsAt('spec.imageName', 'Cluster.postgresql.cnpg.io'),
  ...kindsAt('spec.dockerImage', 'postgresql.acid.zalan.do'),
  ...kindsAt('spec.kafka.image', 'Kafka.kafka.strimzi.io'),
  ...kindsAt('spec.cephVersion.image', 'CephCluster.ceph.rook.io'),
  ...kindsAt('spec.package', ...inGroup('pkg.crossplane.io', 'Configuration', 'Function', 'Provider')),
]);

const IN_CONTAINER =
  /(^|\.)((\w*[cC]ontainers|sidecars|steps)\[\d+\]|container|script|stepTemplate|thanos|containerDisk)\.image$|\.image\.reference$/;
/** Their objects speak of images that they do not run: rules, scanners and schemas. */
const ABOUT_IMAGES =
  /(^|\.)(kyverno\.io|gatekeeper\.sh|sigstore\.dev|image\.toolkit\.fluxcd\.io|(apiextensions|admissionregistration)\.k8s\.io)$/;
/** Their containers run elsewhere, or are only settings for a chart, which may put a registry in front. */
const NOT_PODS = /(^|\.)(upbound\.io|crossplane\.io|cnrm\.cloud\.google\.com|k8s\.aws|fluxcd\.io)$/;
/** With a registry and a version, it can hardly be anything else. */
const UNMISTAKABLE =
  /(?<![\w./:@-])[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?(\/[\w.-]+)+(:\w[\w.-]*(@sha256:\w+)?|@sha256:\w+)/g;

const candidatesIn = textSearch(
  (text, key) => /image|^(reference|repository)$/i.test(key) || text.includes(':') || /^(?!\/).*\//.test(text),
  /^(annotations|labels|matchLabels|apiVersion|openAPIV3Schema|binaryData)$/,
);

const remembered = new WeakMap<WorkloadKinds, WeakMap<KubeObject, readonly ImageField[]>>();

/** Every image that an object names, or seems to. */
export function imagesIn(object: KubeObject, kinds: WorkloadKinds): readonly ImageField[] {
  const known = getOrCreate(remembered, kinds, () => new WeakMap());
  return getOrCreate(known, object, () => findImages(object, kinds));
}

function findImages(object: KubeObject, kinds: WorkloadKinds): ImageField[] {
  const group = groupOf(object.apiVersion);
  const main = MAIN_IMAGE.get(groupKindOf(object));
  const fieldsAt = (paths: readonly Path[], basis: ImageField['basis']): ImageField[] =>
    paths.map((path) => ({ path, image: stringAt(object, ...path) ?? '', basis })).filter(({ image }) => image !== '');
  const known = [...fieldsAt(kinds.imagePaths(object), 'declared'), ...fieldsAt(main ? [main] : [], 'recognised')];
  const others = ABOUT_IMAGES.test(group) || object.kind === 'Secret' ? [] : candidatesIn(object);
  const found = others.flatMap((each): ImageField[] => {
    const { path, text } = each;
    if (known.some((field) => isSamePath(field.path, path))) return [];
    const mayRun = mayBeCustom(object) && !NOT_PODS.test(group);
    if (mayRun && IN_CONTAINER.test(formatPath(path)) && isImage(text)) return fieldsAt([path], 'recognised');
    return guessesIn(object, each).map((image) => ({ path, image, basis: 'guessed' }));
  });
  return [
    ...known.filter((field, index) => known.findIndex(({ path }) => isSamePath(path, field.path)) === index),
    ...found,
  ];
}

/** The keys under which even a single word can be an image, be part of one, or say that another value is one. */
export function keysOfImages(kinds: WorkloadKinds): string[] {
  const paths = [...MAIN_IMAGE.values(), ...[...kinds.table.values()].flatMap(({ images = [] }) => images)];
  return unique(['image', 'reference', 'repository', 'registry', 'name', ...paths.map((path) => String(path.at(-1)))]);
}

/** The field that would name the main image of a well-known kind, if the object leaves that to its operator. */
export function unsetImageOf(object: KubeObject): Path | undefined {
  const path = MAIN_IMAGE.get(groupKindOf(object));
  return path && !stringAt(object, ...path) ? path : undefined;
}

function guessesIn(object: KubeObject, { path, text }: Text): string[] {
  const [, flag, value = text] = /^(--?[\w.-]+)=(.*)$/.exec(text) ?? [];
  const caption = flag ?? captionOf(object, path);
  const isPart = caption === 'repository' && /image/i.test(String(path.at(-2)));
  const host = isPart && stringAt(object, ...path.slice(0, -1), 'registry');
  if (isPart && isImage(value)) return [host ? `${host}/${value}` : value];
  if (/image/i.test(caption) && isImage(value)) {
    const { registry, tag, digest } = parseImage(value);
    if (registry ?? tag ?? digest ?? (mayBeCustom(object) && /image$/i.test(caption) && value.includes('/')))
      return [value];
  }
  return text.includes('/') && text.includes(':') ? (text.match(UNMISTAKABLE) ?? []) : [];
}

function isImage(text: string): boolean {
  const reference = parseImage(text);
  return isImageName(imageName(reference)) && isImageTag(reference.tag ?? 'latest');
}

function isSamePath(a: Path, b: Path): boolean {
  return a.length === b.length && a.every((step, index) => step === b[index]);
}
