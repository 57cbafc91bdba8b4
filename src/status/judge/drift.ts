import { isList, isObject, type Json, type JsonList, type JsonObject, own, type Path } from '../../core/json.js';
import { scaledBy, scaleKeyOf } from '../../core/kube/autoscalers.js';
import { ignoredFields } from '../../core/kube/marks.js';
import { groupKindOf, type KubeObject } from '../../core/kube/object.js';
import { sameQuantity } from '../../core/kube/quantity.js';
import type { Catalogue, ListKey, SchemaNode } from '../../core/kube/schemas/catalogue.js';
import { itemKey } from '../../core/kube/schemas/list-keys.js';

/** A rendered field that the live object does not match. `path` leads into the rendered object. */
export interface DriftedField {
  readonly path: Path;
  readonly rendered: Json;
  readonly live: Json | undefined;
}

export interface DriftRules {
  readonly catalogue: Catalogue;
  /** The keys of the objects whose replicas an autoscaler owns; see `autoscaledIn`. */
  readonly autoscaled: ReadonlySet<string>;
  /** Where a custom kind keeps its replicas. Default: `spec.replicas`. */
  readonly replicasPathOf?: (object: KubeObject) => Path | undefined;
}

/** Fields in which an empty value asks the server for its default. Elsewhere it is a value like any other. */
const FILLED_WHEN_EMPTY = new Set([
  ...['clusterIP', 'clusterIPs', 'nodePort', 'healthCheckNodePort', 'targetPort', 'protocol', 'sessionAffinity'],
  ...['externalTrafficPolicy', 'ipFamilies', 'type', 'apiVersion', 'apiGroup', 'volumeName', 'nodeName', 'secrets'],
  ...['imagePullPolicy', 'restartPolicy', 'dnsPolicy', 'schedulerName', 'serviceAccount', 'serviceAccountName'],
  ...['terminationMessagePath', 'terminationMessagePolicy', 'scheme', 'path', 'podManagementPolicy'],
  ...['timeoutSeconds', 'periodSeconds', 'successThreshold', 'failureThreshold', 'concurrencyPolicy', 'policyTypes'],
]);
const NOT_CONTENT = new Set(['apiVersion', 'kind', 'metadata', 'status']);
const BY_NAME: readonly ListKey[] = [{ name: 'name' }];

/** The rendered fields that the live object does not match. Fields that only the live object has are ignored. */
export function driftOf(rendered: KubeObject, live: KubeObject, rules: DriftRules): DriftedField[] {
  const comparison = new Comparison(groupKindOf(rendered));
  const schema = rules.catalogue.schemaOf(rendered.apiVersion, rendered.kind);
  const { apiVersion, metadata } = rendered;
  comparison.value(
    { labels: metadata.labels, annotations: metadata.annotations },
    live.metadata,
    undefined,
    'metadata',
  );
  // Another version of a kind may spell the same thing differently.
  const fields = apiVersion === live.apiVersion ? Object.keys(rendered) : [];
  for (const field of fields) {
    if (!NOT_CONTENT.has(field)) comparison.value(rendered[field], own(live, field), schema?.field(field), field);
  }
  return comparison.differences.filter(({ path }) => !isSetByOthers(path, rendered, rules));
}

/** The keys of the objects that these autoscalers scale. */
export function autoscaledIn(objects: Iterable<KubeObject>): Set<string> {
  return new Set([...objects].flatMap((object) => scaledBy(object) ?? []));
}

function isSetByOthers(path: Path, rendered: KubeObject, { autoscaled, replicasPathOf }: DriftRules): boolean {
  // A CA injector fills in caBundle, and the API server fills in the rules of an aggregated ClusterRole.
  if (path.at(-1) === 'caBundle') return true;
  if (ignoredFields(rendered).some((field) => field.every((step, depth) => step === path[depth]))) return true;
  if (rendered.kind === 'ClusterRole' && rendered.aggregationRule !== undefined && path[0] === 'rules') return true;
  const replicas = replicasPathOf?.(rendered) ?? ['spec', 'replicas'];
  return autoscaled.has(scaleKeyOf(rendered)) && path.join('.') === replicas.join('.');
}

/** The API server omits empty values from the objects that it returns. */
function isEmpty(value: Json | undefined): boolean {
  if (isList(value)) return value.length === 0;
  return isObject(value) ? Object.values(value).every(isEmpty) : !value;
}

class Comparison {
  readonly differences: DriftedField[] = [];
  private readonly path: (string | number)[] = [];

  constructor(private readonly kind: string) {}

  map(rendered: JsonObject, live: JsonObject, node: SchemaNode | undefined): void {
    for (const key in rendered) {
      const [value, other] = [rendered[key], own(live, key)];
      if (value !== other) this.value(value, other, node?.field(key), key);
    }
  }

  value(rendered: Json | undefined, live: Json | undefined, node: SchemaNode | undefined, step: string | number): void {
    if (rendered === live || rendered === undefined || rendered === null) return;
    this.path.push(step);
    if (isObject(rendered) && isObject(live)) this.map(rendered, live, node);
    else if (!this.matches(rendered, live, node)) this.differences.push({ path: [...this.path], rendered, live });
    this.path.pop();
  }

  /** True for a list whose items can be paired with the live ones. Their differences are recorded one by one. */
  private matches(rendered: Json, live: Json | undefined, node: SchemaNode | undefined): boolean {
    if (isEmpty(rendered) && (live === undefined || live === null || this.isFilledIn())) return true;
    if (isList(rendered)) return isList(live) && this.list(rendered, live, node);
    if (typeof rendered === 'bigint') return Number(rendered) === Number(live);
    const isQuantity = node ? node.isQuantity : ['limits', 'requests'].includes(String(this.path.at(-2)));
    return isQuantity && sameQuantity(rendered, live);
  }

  private isFilledIn(): boolean {
    const isUsersKey = ['data', 'labels', 'annotations'].includes(String(this.path.at(-2)));
    return !isUsersKey && FILLED_WHEN_EMPTY.has(String(this.path.at(-1)));
  }

  private list(rendered: JsonList, live: JsonList, node: SchemaNode | undefined): boolean {
    const keys = node === undefined ? BY_NAME : node.listKeys;
    const isKeyed = keys.length > 0 && (node !== undefined || rendered.length > 0);
    if (isKeyed && rendered.every((item) => itemKey(item, keys) !== undefined)) {
      this.keyedList(rendered, live, keys, node?.items);
      return true;
    }
    // Admission adds tolerations to every pod.
    if (node?.isSet || (this.kind === 'Pod' && this.path.at(-1) === 'tolerations')) {
      return rendered.every((item) => live.some((other) => this.fits(item, other, node?.items)));
    }
    if (rendered.length !== live.length) return false;
    rendered.forEach((item, index) => this.value(item, live[index], node?.items, index));
    return true;
  }

  private keyedList(rendered: JsonList, live: JsonList, keys: readonly ListKey[], node: SchemaNode | undefined): void {
    const liveKeys = live.map((item) => itemKey(item, keys));
    rendered.forEach((item, index) => {
      // Kubernetes lets some keys repeat, such as a variable's name.
      const key = itemKey(item, keys);
      const sameKey = live.filter((_, place) => liveKeys[place] === key);
      if (sameKey.length > 1 && sameKey.some((other) => this.fits(item, other, node))) return;
      this.value(item, sameKey[0], node, index);
    });
  }

  private fits(rendered: Json, live: Json, node: SchemaNode | undefined): boolean {
    const trial = new Comparison(this.kind);
    trial.value(rendered, live, node, 0);
    return trial.differences.length === 0;
  }
}
