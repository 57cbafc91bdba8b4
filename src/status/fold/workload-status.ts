import { getOrCreate, sortBy, unique } from '../../core/collections.js';
import type { JsonObject } from '../../core/json.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import type { WorkloadStatus } from '../../core/model/reports.js';
import type { Published } from '../../output/published.js';
import type { FleetSummary } from './fleet-summary.js';
import { type Evidence, objectStatusOf } from './object-status.js';

export interface FoldInputs extends Pick<Evidence, 'queries' | 'factsOf'> {
  readonly published: Published;
}

/** One for each workload that is published, or whose status a policy asks for; in name order. */
export function foldStatuses(summary: FleetSummary, { published, queries, factsOf }: FoldInputs): WorkloadStatus[] {
  const summaries = new Map(summary.workloads.map((workload) => [workload.name, workload]));
  return unique([...summaries.keys(), ...published.interests.keys()])
    .sort()
    .map((name) => {
      const { cells = [], sync = {}, health = {} } = summaries.get(name) ?? {};
      const evidence = {
        cells: new Map(cells.map((cell) => [cell.cluster, cell])),
        queries,
        factsOf,
        renderedOn: renderedObjects(published, name),
      };
      const interests = sortBy(Object.entries(published.interests.get(name) ?? {}), ([key]) => key);
      return {
        apiVersion: API_VERSION,
        kind: 'WorkloadStatus',
        metadata: { name },
        clusters: cells.length,
        sync,
        health,
        silent: cells.filter(({ doubt }) => doubt !== undefined && doubt !== 'outdated').map(({ cluster }) => cluster),
        objects: interests.map(([key, interest]) => objectStatusOf(key, interest, evidence)),
      };
    });
}

function renderedObjects(published: Published, workload: string): Evidence['renderedOn'] {
  const byRevision = new Map<string, ReadonlyMap<string, JsonObject>>();
  return (cluster, key) => {
    const read = (): Map<string, JsonObject> =>
      new Map(published.objects(cluster, workload).map((stored) => [stored.key, stored.object]));
    return getOrCreate(byRevision, published.output.revision(cluster, workload), read).get(key) ?? {};
  };
}
