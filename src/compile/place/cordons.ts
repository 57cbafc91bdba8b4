import type { Diagnostics } from '../../core/diagnostics.js';
import type { Workload } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';
import type { Placement } from './placement.js';
import type { Scheduler } from './scheduler.js';

/**
 * A cordon lets no workload leave or arrive. So if a workload on a cordoned cluster gains a new dependency, the
 * dependency cannot arrive. That is reported as an error, instead of silently dropping the workload.
 */
export function checkCordons(
  scheduler: Scheduler,
  assignments: Placement['assignments'],
  diagnostics: Diagnostics,
): void {
  const { fleet, history } = scheduler;
  const byName = new Map(fleet.workloads.map((workload) => [workload.name, workload]));
  for (const { name: cluster } of fleet.clusters.filter(({ unschedulable }) => unschedulable)) {
    const isAbsent = ({ name }: Workload): boolean => !assignments.get(name)?.has(cluster);
    const isDropped = (workload: Workload): boolean =>
      isAbsent(workload) &&
      scheduler
        .policiesOf(workload)
        .some(
          (policy) =>
            history.runs(policy, workload, cluster) &&
            scheduler.rejection(policy, workload, cluster)?.rule === 'dependsOn',
        );
    const isKeptOut = (workload: Workload): boolean =>
      isAbsent(workload) &&
      scheduler.policiesOf(workload).some((policy) => {
        const view = policy.visible.byName.get(cluster);
        return (
          view &&
          policy.selector.matches(view) &&
          scheduler.workloadRejection(policy, workload, view)?.rule === 'cordon'
        );
      });

    for (const workload of fleet.workloads.filter((each) => each.spec.dependsOn && isDropped(each))) {
      for (const [index, name] of (workload.spec.dependsOn ?? []).entries()) {
        const dependency = byName.get(name);
        if (dependency === undefined || !isKeptOut(dependency)) continue;
        diagnostics.error(
          at(workload.origin, 'spec', 'dependsOn', index),
          `${workload.name} would have to leave a cordoned cluster, because the cordon keeps ${name} from joining it`,
          'Lift the cordon, drain the cluster with a NoExecute taint, or add the dependency later.',
          { cluster },
        );
      }
    }
  }
}
