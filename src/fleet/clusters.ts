import { unique } from '../core/collections.js';
import type { Diagnostics } from '../core/diagnostics.js';
import { compact, type JsonObject, mergeDeep } from '../core/json.js';
import type { Cluster, Declared } from '../core/model/fleet.js';
import type { ClusterDefaultsSpec, ClusterSpec } from '../core/model/kinds/cluster.js';
import { compileSelector } from '../core/model/selectors.js';
import { at } from '../core/origin.js';

/** Gives each cluster its defaults. Their selectors see a cluster as it was written, before any default. */
export function resolveClusters(
  declared: readonly Declared<ClusterSpec>[],
  defaults: readonly Declared<ClusterDefaultsSpec>[],
  diagnostics: Diagnostics,
): Cluster[] {
  const written = declared.map((cluster) => toCluster(cluster, []));
  const layers = defaults
    .toSorted((a, b) => (a.spec.priority ?? 0) - (b.spec.priority ?? 0))
    .map(({ spec, origin }) => ({
      spec,
      selector: compileSelector(spec.clusters, 'cluster', written, at(origin, 'spec', 'clusters'), diagnostics),
    }));
  return written.map((cluster, index) => {
    const inherited = layers.filter(({ selector }) => selector.matches(cluster)).map(({ spec }) => spec);
    const own = declared[index];
    return own && inherited.length > 0 ? toCluster(own, inherited) : cluster;
  });
}

function toCluster(
  { name, labels, annotations, spec, origin }: Declared<ClusterSpec>,
  inherited: readonly ClusterDefaultsSpec[],
): Cluster {
  const layers = [...inherited, spec];
  const properties = layers.reduce<JsonObject>((merged, layer) => mergeDeep(merged, layer.properties ?? {}), {});
  const capabilities = unique(layers.flatMap((layer) => layer.capabilities ?? [])).sort();
  const { kubernetesVersion, taints = [], unschedulable = false, clusterSet = 'default', context = name } = spec;
  return {
    name,
    labels,
    annotations,
    properties,
    kubernetesVersion,
    capabilities,
    apis: unique(layers.flatMap((layer) => layer.apis ?? [])).sort(),
    ...(spec.capacity && { capacity: spec.capacity }),
    taints,
    unschedulable,
    clusterSet,
    context,
    origin,
    facts: compact({ name, labels, properties, capabilities, kubernetesVersion }),
  };
}
