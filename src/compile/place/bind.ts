import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Workload } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';
import { count } from '../../core/words.js';
import type { Binding, Destination } from '../../output/state/bindings.js';
import type { ClusterView } from './cluster-views.js';
import { shareOf, weightingsOf } from './division.js';
import type { Share } from './placement.js';
import type { PlacementPolicy } from './policy.js';
import type { Scheduler } from './scheduler.js';

/** The clusters that one policy places one workload on. */
export interface Allocation {
  readonly policy: PlacementPolicy;
  readonly views: readonly ClusterView[];
  /** For each of the policy's divisions, one share for each of `views`. */
  readonly shares: readonly (readonly Share[])[];
}

export interface PolicyResult {
  readonly binding: Binding;
  readonly allocations: ReadonlyMap<Workload, Allocation>;
}

export function bindPolicy(policy: PlacementPolicy, scheduler: Scheduler, diagnostics: Diagnostics): PolicyResult {
  const selectedViews = policy.workloads.length === 0 ? [] : scheduler.selectedViews(policy);
  const isBound = scheduler.history.bindingOf(policy) !== undefined;
  const withheld = new Map<ClusterView, string[]>();
  const shared = new Map<readonly ClusterView[], Allocation>();
  const allocations = new Map<Workload, Allocation>();
  for (const workload of policy.workloads) {
    const reached = selectedViews.filter((view) => {
      if (scheduler.workloadRejection(policy, workload, view) === undefined) return true;
      getOrCreate(withheld, view, () => []).push(workload.name);
      return false;
    });
    const views = reached.length === selectedViews.length ? selectedViews : reached;
    const allocation = getOrCreate(shared, views, () => ({
      policy,
      views,
      shares: divide(policy, views, isBound, diagnostics),
    }));
    allocations.set(workload, allocation);
  }
  const destinations = selectedViews.flatMap((view): Destination | [] => {
    const without = withheld.get(view);
    if (without === undefined) return view.destination;
    return without.length === policy.workloads.length ? [] : { ...view.destination, without };
  });
  const workloads = policy.workloads.map(({ name }) => name);
  const binding = { policy: policy.name, workloads, destinations, pick: policy.pick?.terms, flags: policy.flags };
  return { binding, allocations };
}

function divide(
  { name, divisions }: PlacementPolicy,
  views: readonly ClusterView[],
  isBound: boolean,
  diagnostics: Diagnostics,
): Share[][] {
  if (views.length === 0) return [];
  return divisions.flatMap(({ division, weightOf }) => {
    const { total, min, origin } = division;
    const weights = views.map(weightOf);
    const cannot = `policy ${name} cannot divide ${count(total, 'replica')} among ${count(views.length, 'cluster')}`;
    if (total < min * views.length) {
      const remedy = `Raise the total to ${min * views.length}, lower "min" (0 lets a cluster run none), or pick fewer clusters.`;
      diagnostics.error(at(origin, 'total'), `${cannot} with a min of ${min} each`, remedy);
      return [];
    }
    // For an existing policy this only warns: an error would block draining the last cluster that has a weight.
    if (weights.every((weight) => weight === 0)) {
      const remedy = `Give one of its clusters a weight.${isBound ? ' Until then they get equal shares.' : ''}`;
      diagnostics[isBound ? 'warning' : 'error'](at(origin, 'weights'), `${cannot}: every weight is 0`, remedy);
    }
    return [
      weightingsOf(weights).map((weighting) => ({
        division,
        weighting,
        replicas: shareOf(total, min, weighting),
      })),
    ];
  });
}
