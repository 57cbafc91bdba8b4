import { getOrCreate, sortBy, splitBy, unique } from '../../core/collections.js';
import type { JsonObject } from '../../core/json.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import type { WorkloadStatus } from '../../core/model/reports.js';
import type { Published } from '../../output/published.js';
import type { FleetSummary } from './fleet-summary.js';
import { type ObjectStatusInputs, objectStatusOf } from './object-status.js';

export interface FoldInputs extends Pick<ObjectStatusInputs, 'queries' | 'factsOf'> {
  readonly published: Published;
}

/** A status for each workload that is published or whose status a policy asks for, in name order. */
export function foldStatuses(summary: FleetSummary, { published, queries, factsOf }: FoldInputs): WorkloadStatus[] {
  const byWorkload = new Map(summary.workloads.map(({ name, instances }) => [name, instances]));
  return unique([...byWorkload.keys(), ...published.interests.keys()])
    .sort()
    .map((name) => {
      const instances = byWorkload.get(name) ?? [];
      const inputs = {
        instances: new Map(instances.map((instance) => [instance.cluster, instance])),
        queries,
        factsOf,
        renderedOn: renderedObjects(published, name),
      };
      const interests = sortBy(Object.entries(published.interests.get(name) ?? {}), ([key]) => key);
      return {
        apiVersion: API_VERSION,
        kind: 'WorkloadStatus',
        metadata: { name },
        clusters: instances.length,
        sync: countEach(instances.map(({ sync }) => sync)),
        health: countEach(instances.map(({ health }) => health)),
        silent: instances
          .filter(({ doubt }) => doubt !== undefined && doubt !== 'outdated')
          .map(({ cluster }) => cluster),
        objects: interests.map(([key, interest]) => objectStatusOf(key, interest, inputs)),
      };
    });
}

function renderedObjects(published: Published, workload: string): ObjectStatusInputs['renderedOn'] {
  const byRevision = new Map<string, ReadonlyMap<string, JsonObject>>();
  return (cluster, key) => {
    const read = (): Map<string, JsonObject> =>
      new Map(published.objects(cluster, workload).map((stored) => [stored.key, stored.object]));
    return getOrCreate(byRevision, published.output.revision(cluster, workload), read).get(key) ?? {};
  };
}

function countEach(states: readonly string[]): Record<string, number> {
  return Object.fromEntries(splitBy(states, (state) => state).map((alike) => [alike[0], alike.length]));
}
