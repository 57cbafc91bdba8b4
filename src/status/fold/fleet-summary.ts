import { groupBy, sortBy } from '../../core/collections.js';
import {
  type ClusterReport,
  type EffectiveState,
  effectiveState,
  type Freshness,
  type Health,
  type Silence,
  type Sync,
  silenceOf,
} from '../../core/model/reports.js';
import type { Output } from '../../output/output.js';
import { isSuspendedAsRendered } from '../../output/suspension.js';

/** What may be believed of the whole fleet at one time. Each list is in name order. */
export interface FleetSummary {
  readonly clusters: readonly ClusterSummary[];
  readonly workloads: readonly WorkloadSummary[];
}

export interface ClusterSummary {
  readonly name: string;
  readonly report?: ClusterReport;
  readonly silence?: Silence;
}

export interface WorkloadSummary {
  readonly name: string;
  /** One for each cluster that the workload is published for. */
  readonly cells: readonly Cell[];
  readonly sync: Readonly<Partial<Record<Sync, number>>>;
  readonly health: Readonly<Partial<Record<Health, number>>>;
}

export interface Cell extends EffectiveState {
  readonly cluster: string;
  /** The published one. */
  readonly revision: string;
  readonly observedAt?: string;
}

export type Reports = ReadonlyMap<string, ClusterReport>;

/** The output says which clusters count, so a silent one is counted and one that left is not. */
export function summariseFleet(output: Output, reports: Reports, freshness: Freshness): FleetSummary {
  const clusters = output.clusters.map((name) => {
    const report = reports.get(name);
    return { name, report, silence: silenceOf(report, freshness) };
  });
  const places = groupBy(output.places(), ({ workload }) => workload);
  const workloads = sortBy(places, ([name]) => name).map(([workload, on]) => {
    const cells = on.map(({ cluster }): Cell => {
      const report = reports.get(cluster);
      const revision = output.revision(cluster, workload);
      const state = effectiveState(report, { workload, revision }, freshness);
      const well = state.well || isSuspendedAsRendered(state.entry, () => output.objects(cluster, workload));
      return { cluster, revision, observedAt: report?.observedAt, ...state, well };
    });
    const [sync, health] = [tally(cells.map((cell) => cell.sync)), tally(cells.map((cell) => cell.health))];
    return { name: workload, cells, sync, health };
  });
  return { clusters, workloads };
}

function tally<S extends string>(states: readonly S[]): Partial<Record<S, number>> {
  const counts: Partial<Record<S, number>> = {};
  for (const state of states) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}
