import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import { stringAt } from '../../core/json.js';
import { isCrd, type KubeObject, keyOf } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { MULTICLUSTER_GROUP } from '../../core/kube/schemas/multicluster.js';
import type { Origin } from '../../core/origin.js';

const EXPORT_KEY = `${MULTICLUSTER_GROUP}/ServiceExport/`;
const WATCHED_KINDS = new Set(['Service', 'ServiceImport', 'EndpointSlice']);

export interface Holding {
  readonly object: KubeObject;
  readonly key: string;
  readonly origin: Origin;
  /** Missing for an object in a SOPS file, of which only the type and metadata can be read. */
  readonly digest?: string;
}

/** What one Bundle holds that matters to multi-cluster services. */
export interface Holdings {
  readonly workload: string;
  readonly exports: readonly Holding[];
  /** Its Services, ServiceImports and EndpointSlices, by key. */
  readonly watched: ReadonlyMap<string, Holding>;
  /** The namespaces that its objects are in. */
  readonly namespaces: ReadonlySet<string>;
  /** Its CRDs of the Multi-Cluster Services kinds. */
  readonly definitions: readonly KubeObject[];
}

/** By cluster, each in workload order. Empty when nothing is exported, so that such a fleet pays next to nothing. */
export function holdingsByCluster(bundles: Bundles): Map<string, Holdings[]> {
  const byCluster = new Map<string, Holdings[]>();
  const distinct = [...bundles.values()].flatMap((each) => [...new Set(each.values())]);
  if (!distinct.some((bundle) => allIn(bundle).some(({ key }) => key.startsWith(EXPORT_KEY)))) return byCluster;
  const known = new Map<Bundle, Holdings>();
  for (const each of bundles.values()) {
    for (const [cluster, bundle] of each) {
      getOrCreate(byCluster, cluster, () => []).push(getOrCreate(known, bundle, () => holdingsOf(bundle)));
    }
  }
  return byCluster;
}

export function findHolding(holdings: readonly Holdings[], key: string): Holding | undefined {
  return holdings.find(({ watched }) => watched.has(key))?.watched.get(key);
}

export function isMulticlusterDefinition(object: KubeObject): boolean {
  return isCrd(object) && stringAt(object, 'spec', 'group') === MULTICLUSTER_GROUP;
}

export function namespaceOf({ metadata: { namespace } }: KubeObject): string {
  return typeof namespace === 'string' && namespace !== '' ? namespace : 'default';
}

function allIn({ objects, sealed }: Bundle): readonly Holding[] {
  if (sealed.size === 0) return objects;
  const outlines = [...sealed.values()].flatMap((file) => file.objects);
  return [...objects, ...outlines.map(({ object, origin }) => ({ object, origin, key: keyOf(object) }))];
}

function holdingsOf(bundle: Bundle): Holdings {
  const exports: Holding[] = [];
  const watched = new Map<string, Holding>();
  const namespaces = new Set<string>();
  const definitions: KubeObject[] = [];
  for (const holding of allIn(bundle)) {
    const { object, key } = holding;
    if (key.startsWith(EXPORT_KEY)) exports.push(holding);
    else if (WATCHED_KINDS.has(object.kind)) watched.set(key, holding);
    else if (isMulticlusterDefinition(object)) definitions.push(object);
    if (isInNamespace(object)) namespaces.add(namespaceOf(object));
  }
  return { workload: bundle.workload, exports, watched, namespaces, definitions };
}

function isInNamespace({ apiVersion, kind, metadata }: KubeObject): boolean {
  return Catalogue.builtIn().kindInfo(apiVersion, kind)?.namespaced ?? metadata.namespace !== undefined;
}
