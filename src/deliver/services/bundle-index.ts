import type { Bundle, Bundles, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import { stringAt } from '../../core/json.js';
import { isCrd, type KubeObject, keyOf } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { MULTICLUSTER_GROUP } from '../../core/kube/schemas/multicluster.js';

const EXPORT_KEY = `${MULTICLUSTER_GROUP}/ServiceExport/`;
const WATCHED_KINDS = new Set(['Service', 'ServiceImport', 'EndpointSlice']);

export interface BundleObject extends Pick<RenderedObject, 'key' | 'object' | 'origin'> {
  /** Missing for an object in a SOPS file, of which only the type and metadata can be read. */
  readonly digest?: string;
}

/** The parts of one Bundle that matter to multi-cluster services. */
export interface BundleIndex {
  readonly workload: string;
  readonly exports: readonly BundleObject[];
  /** Its Services, ServiceImports and EndpointSlices, by key. */
  readonly watched: ReadonlyMap<string, BundleObject>;
  /** The namespaces that its objects are in. */
  readonly namespaces: ReadonlySet<string>;
  /** Its CRDs of the Multi-Cluster Services kinds. */
  readonly definitions: readonly KubeObject[];
}

/** By cluster, each in workload order. Empty when nothing is exported, which saves most fleets the work. */
export function indexBundles(bundles: Bundles): Map<string, BundleIndex[]> {
  const byCluster = new Map<string, BundleIndex[]>();
  const distinct = [...bundles.values()].flatMap((each) => [...new Set(each.values())]);
  if (!distinct.some((bundle) => objectsOf(bundle).some(({ key }) => key.startsWith(EXPORT_KEY)))) return byCluster;
  const known = new Map<Bundle, BundleIndex>();
  for (const each of bundles.values()) {
    for (const [cluster, bundle] of each) {
      getOrCreate(byCluster, cluster, () => []).push(getOrCreate(known, bundle, () => indexOf(bundle)));
    }
  }
  return byCluster;
}

export function findObject(indexes: readonly BundleIndex[], key: string): BundleObject | undefined {
  return indexes.find(({ watched }) => watched.has(key))?.watched.get(key);
}

export function isMulticlusterDefinition(object: KubeObject): boolean {
  return isCrd(object) && stringAt(object, 'spec', 'group') === MULTICLUSTER_GROUP;
}

/** A namespace that is not a string counts as missing. It has been reported, and imports must not repeat that. */
export function validNamespaceOf({ metadata }: KubeObject): string {
  return stringAt(metadata, 'namespace') || 'default';
}

function objectsOf({ objects, sealed }: Bundle): readonly BundleObject[] {
  if (sealed.size === 0) return objects;
  const outlines = [...sealed.values()].flatMap((file) => file.objects);
  return [...objects, ...outlines.map(({ object, origin }) => ({ object, origin, key: keyOf(object) }))];
}

function indexOf(bundle: Bundle): BundleIndex {
  const exports: BundleObject[] = [];
  const watched = new Map<string, BundleObject>();
  const namespaces = new Set<string>();
  const definitions: KubeObject[] = [];
  for (const each of objectsOf(bundle)) {
    const { object, key } = each;
    if (key.startsWith(EXPORT_KEY)) exports.push(each);
    else if (WATCHED_KINDS.has(object.kind)) watched.set(key, each);
    else if (isMulticlusterDefinition(object)) definitions.push(object);
    if (isInNamespace(object)) namespaces.add(validNamespaceOf(object));
  }
  return { workload: bundle.workload, exports, watched, namespaces, definitions };
}

function isInNamespace({ apiVersion, kind, metadata }: KubeObject): boolean {
  return Catalogue.builtIn().kindInfo(apiVersion, kind)?.namespaced ?? metadata.namespace !== undefined;
}
