import { getOrCreate, unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { identityKey } from '../../core/kube/object.js';
import { MULTICLUSTER_GROUP } from '../../core/kube/schemas/multicluster.js';
import type { Cluster } from '../../core/model/fleet.js';
import { IMPORTS_UNIT } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { exportersOf, type ServiceId, type ServiceState, servicePath } from '../../output/state/services.js';
import type { Exported } from './exports.js';

/**
 * Reports each service that has exports or imports in the previous output, but not in `states`. Without its state the
 * exports' ages are lost, which could change the winner. Manifests are read only for what `states` lacks.
 */
export function checkNothingLost(
  services: readonly Exported[],
  clusters: readonly Cluster[],
  previous: Output,
  states: ReadonlyMap<string, ServiceState>,
  diagnostics: Diagnostics,
): void {
  const keys = new Map<string, ReadonlySet<string>>();
  const had = (cluster: string, unit: string, kind: string, { namespace, name }: ServiceId): boolean =>
    previous.units(cluster).has(unit) &&
    getOrCreate(keys, `${cluster}/${unit}`, () => keysIn(previous, cluster, unit)).has(
      identityKey({ group: MULTICLUSTER_GROUP, kind, namespace, name }),
    );

  for (const { id, exports } of services) {
    const path = servicePath(id);
    const hasState = states.has(path);
    if (!hasState && previous.tree.read(path) !== undefined) continue;
    // A cluster that has changed its cluster set is still in the state of its former set.
    const sameName = [...states.values()].filter(
      ({ service }) => service.namespace === id.namespace && service.name === id.name,
    );
    const known = new Set(sameName.flatMap(exportersOf));
    const workloads = unique([...exports.values()].map(({ workload }) => workload));
    const candidates = hasState
      ? [...exports.keys()]
      : clusters.filter(({ clusterSet }) => clusterSet === id.clusterSet).map(({ name }) => name);
    const lost = candidates.find(
      (cluster) =>
        (sameName.length === 0 && had(cluster, IMPORTS_UNIT, 'ServiceImport', id)) ||
        (!known.has(cluster) && workloads.some((workload) => had(cluster, workload, 'ServiceExport', id))),
    );
    if (lost === undefined) continue;
    previous.reportDamage(path, hasState ? `lacks the export of cluster ${lost}` : 'is missing', diagnostics);
  }
}

/** The keys of a unit that has exports or imports. A file that was edited by hand is no evidence, and gives none. */
function keysIn(output: Output, cluster: string, unit: string): Set<string> {
  const isRelevant = output.kinds(cluster, unit).some((kind) => kind === 'ServiceExport' || kind === 'ServiceImport');
  return new Set(
    isRelevant
      ? output
          .intactFile(cluster, unit)
          ?.objects()
          .map(({ key }) => key)
      : [],
  );
}
