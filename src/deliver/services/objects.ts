import { groupBy } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { compact } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import { asNamePart } from '../../core/model/names.js';
import type { ImportType, ServiceId } from '../../output/state/services.js';
import type { Service, ValidExport } from './decide.js';
import type { Merged } from './merge.js';
import type { Port } from './offer.js';

const DERIVED_SUFFIX = '-clusterset';
const MAX_SERVICE_NAME = 63;

/** What the objects on the importing clusters are made from. */
export interface Imported {
  readonly id: ServiceId;
  readonly type: ImportType;
  readonly merged: Merged;
  readonly exports: readonly ValidExport[];
}

/** Nothing when no export is valid. */
export function importedOf({ state, merged, valid }: Service): Imported | undefined {
  return merged && state.import && { id: state.service, type: state.import.type, merged, exports: valid };
}

/** It has no `ips`, which each cluster allocates for itself, and no status, which no sync would apply. */
export function serviceImport({ id: { name, namespace }, type, merged }: Imported, apiVersion: string): KubeObject {
  const { labels, annotations, ...properties } = merged.properties;
  return {
    apiVersion,
    kind: 'ServiceImport',
    metadata: {
      name,
      namespace,
      ...(Object.keys(labels).length > 0 && { labels }),
      ...(Object.keys(annotations).length > 0 && { annotations }),
    },
    spec: compact({ ...properties, type, ports: portsOf(merged) }),
  };
}

/** Whether importers get a Service that routes to the exporters. Only a headless Service may have no ports. */
export function carriesTraffic({ type, merged, exports }: Imported): boolean {
  return exports.some(({ offer }) => offer.addresses) && (type === 'Headless' || merged.ports.length > 0);
}

/** The name that clients use. */
export function derivedName(name: string): string {
  if (name.length + DERIVED_SUFFIX.length <= MAX_SERVICE_NAME) return name + DERIVED_SUFFIX;
  const tail = `-${shortHash(name)}${DERIVED_SUFFIX}`;
  return name.slice(0, MAX_SERVICE_NAME - tail.length) + tail;
}

/** It leaves out the traffic policies: `Local` would drop every packet, as no endpoint is on a node of this cluster. */
export function derivedService({ id, type, merged, exports }: Imported): KubeObject {
  const { sessionAffinity, sessionAffinityConfig } = merged.properties;
  const hasIPv6 = exports.some(({ offer }) => offer.addresses?.some(({ family }) => family === 'IPv6'));
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: {
      name: derivedName(id.name),
      namespace: id.namespace,
      labels: { 'multicluster.kubernetes.io/service-name': id.name },
    },
    spec: compact({
      type: 'ClusterIP',
      ...(type === 'Headless' ? { clusterIP: 'None' } : { sessionAffinity, sessionAffinityConfig }),
      ipFamilyPolicy: hasIPv6 ? 'PreferDualStack' : undefined,
      ports: merged.ports.length > 0 ? portsOf(merged) : undefined,
    }),
  };
}

/** One for each address family. A cluster that serves none of the import's ports gets no traffic, and so no slice. */
export function endpointSlices({ id, merged }: Imported, { cluster, offer }: ValidExport): KubeObject[] {
  const ports = portsOf(merged).filter((port) => offer.ports.some((served) => isSamePort(served, port)));
  if (ports.length === 0 && merged.ports.length > 0) return [];
  const service = derivedName(id.name);
  return [...groupBy(offer.addresses ?? [], ({ family }) => family)].map(([family, addresses]) => ({
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: {
      name: `${service}.${asNamePart(cluster)}.${family.toLowerCase()}`,
      namespace: id.namespace,
      labels: {
        'endpointslice.kubernetes.io/managed-by': 'fanfold.dev',
        'kubernetes.io/service-name': service,
        'multicluster.kubernetes.io/service-name': id.name,
        'multicluster.kubernetes.io/source-cluster': cluster,
      },
    },
    addressType: family,
    // kube-proxy uses only the first address of an endpoint.
    endpoints: addresses.map(({ ip }) => ({ addresses: [ip], conditions: { ready: true } })),
    // The API server fills in a missing name, and a sync would then see the whole list as changed.
    ...(ports.length > 0 && { ports: ports.map((port) => ({ name: '', ...port })) }),
  }));
}

function portsOf({ ports }: Merged): Port[] {
  return ports.map(({ port }) => port);
}

function isSamePort(a: Port, b: Port): boolean {
  return a.name === b.name && a.protocol === b.protocol && a.port === b.port;
}
