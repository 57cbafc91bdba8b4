import { getOrCreate, unique } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { identityKey } from '../../core/kube/object.js';
import { MULTICLUSTER_GROUP } from '../../core/kube/schemas/multicluster.js';
import { splitDocuments } from '../../core/kube/yaml/read-own.js';
import type { Cluster } from '../../core/model/fleet.js';
import { isIntact } from '../../output/files.js';
import { IMPORTS_UNIT, MANIFESTS } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { exportersOf, type ServiceId, type ServiceState, servicePath } from '../../output/state/services.js';
import type { Exported } from './exports.js';

const MAY_BE_OURS = /^kind: Service(Export|Import)\r?$/m;

export interface Past {
  readonly previous: Output;
  /** By path. */
  readonly states: ReadonlyMap<string, ServiceState>;
}

/**
 * Reports each service whose exports or imports are in the previous output and not in its state: to start afresh
 * could change the winner. Files are read only for what the state does not know.
 */
export function checkNothingLost(
  services: readonly Exported[],
  clusters: readonly Cluster[],
  { previous, states }: Past,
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
    const isThere = states.has(path);
    if (!isThere && previous.tree.read(path) !== undefined) continue;
    // A cluster that has changed its set is known to the state of its former one.
    const namesakes = [...states.values()].filter(
      ({ service }) => service.namespace === id.namespace && service.name === id.name,
    );
    const known = new Set(namesakes.flatMap(exportersOf));
    const workloads = unique([...exports.values()].map(({ workload }) => workload));
    const suspects = isThere
      ? [...exports.keys()]
      : clusters.filter(({ clusterSet }) => clusterSet === id.clusterSet).map(({ name }) => name);
    const witness = suspects.find(
      (cluster) =>
        (namesakes.length === 0 && had(cluster, IMPORTS_UNIT, 'ServiceImport', id)) ||
        (!known.has(cluster) && workloads.some((workload) => had(cluster, workload, 'ServiceExport', id))),
    );
    if (witness === undefined) continue;
    previous.reportDamage(path, isThere ? `lacks the export of cluster ${witness}` : 'is missing', diagnostics);
  }
}

/** A file that was edited by hand proves nothing, and the build will restore it. */
function keysIn(output: Output, cluster: string, unit: string): Set<string> {
  const text = output.tree.read(`${cluster}/${unit}/${MANIFESTS}`) ?? '';
  if (!MAY_BE_OURS.test(text) || !isIntact(text)) return new Set();
  const documents = splitDocuments(text).filter((document) => MAY_BE_OURS.test(document));
  return new Set(documents.flatMap((document) => output.parse(document)?.key ?? []));
}
