import { groupBy, sortBy } from '../../core/collections.js';
import {
  type ClusterReport,
  type EffectiveState,
  effectiveState,
  type Freshness,
  type Silence,
  silenceOf,
} from '../../core/model/reports.js';
import type { Output } from '../../output/output.js';
import { isSuspendedAsRendered } from '../../output/suspension.js';

/** The state of the whole fleet at one time. Each list is in name order. */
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
  readonly instances: readonly Instance[];
}

/** One workload on one cluster. */
export interface Instance extends EffectiveState {
  readonly cluster: string;
  /** The published revision. */
  readonly revision: string;
  readonly observedAt?: string;
}

export type Reports = ReadonlyMap<string, ClusterReport>;

/** Covers the clusters in the output: one without a report is included, and one that has left the fleet is not. */
export function summariseFleet(output: Output, reports: Reports, freshness: Freshness): FleetSummary {
  const clusters = output.clusters.map((name) => {
    const report = reports.get(name);
    return { name, report, silence: silenceOf(report, freshness) };
  });
  const places = groupBy(output.places(), ({ workload }) => workload);
  const workloads = sortBy(places, ([name]) => name).map(([workload, on]) => {
    const instances = on.map(({ cluster }): Instance => {
      const report = reports.get(cluster);
      const revision = output.revision(cluster, workload);
      const state = effectiveState(report, { workload, revision }, freshness);
      const well = state.well || isSuspendedAsRendered(state.entry, () => output.objects(cluster, workload));
      return { cluster, revision, observedAt: report?.observedAt, ...state, well };
    });
    return { name: workload, instances };
  });
  return { clusters, workloads };
}
