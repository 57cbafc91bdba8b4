import { unique } from '../../core/collections.js';
import { own } from '../../core/json.js';
import type { Placement } from './placement.js';
import type { Scheduler } from './scheduler.js';

/** The keys of the labels that a workload's locations hide, on the clusters that no policy brings it to directly. */
export function labelsHiddenFrom(scheduler: Scheduler, { assignments }: Placement, name: string): string[] {
  const workload = scheduler.fleet.workloads.find((each) => each.name === name);
  if (workload === undefined) return [];
  const isSeenWhole = (cluster: string): boolean => {
    const assignment = assignments.get(name)?.get(cluster);
    return assignment !== undefined && assignment.view === undefined;
  };
  const sites = unique(scheduler.policiesOf(workload).map(({ reach }) => reach))
    .flatMap((reach) => (reach.locations ? reach.sites : []))
    .filter((site) => !isSeenWhole(site.name));
  return unique(
    sites.flatMap(({ cluster, labels }) => Object.keys(cluster.labels).filter((key) => own(labels, key) === undefined)),
  );
}
