import { getOrCreate, sortBy } from '../../core/collections.js';
import { own } from '../../core/json.js';
import type { ClusterReport } from '../../core/model/reports.js';
import type { Output } from '../../output/output.js';
import { EMPTY_REVISION } from '../../output/revision.js';

export interface Unconfirmed {
  readonly workload: string;
  /** It includes those that the workload has left, and that still report it. */
  readonly clusters: readonly string[];
  /** The same in few words. */
  readonly where: string;
}

/** The revision that a report shows the cluster to run, if it shows one. */
export function confirmedIn(report: ClusterReport | undefined, workload: string): string | undefined {
  const entry = own(report?.workloads, workload);
  return entry?.sync === 'Current' ? entry.revision : undefined;
}

/** Until new pods are well, the old ones stay. */
export function isUnsettled(report: ClusterReport | undefined, workload: string): boolean {
  const health = own(report?.workloads, workload)?.health;
  return health === 'Progressing' || health === 'Degraded';
}

export function unconfirmedIn(
  output: Output,
  clusters: readonly string[],
  reports: ReadonlyMap<string, ClusterReport>,
): Omit<Unconfirmed, 'where'>[] {
  const found = new Map<string, string[]>();
  for (const cluster of clusters) {
    const report = reports.get(cluster);
    const reported = Object.entries(report?.workloads ?? {}).filter(([, { revision }]) => revision !== EMPTY_REVISION);
    const leftOver = (report?.leftOver ?? []).map(({ workload }) => workload);
    for (const workload of new Set([...output.workloadsOn(cluster), ...reported.map(([name]) => name), ...leftOver])) {
      const confirmed = confirmedIn(report, workload);
      if (confirmed === undefined || confirmed !== output.revision(cluster, workload))
        getOrCreate(found, workload, () => []).push(cluster);
    }
  }
  return sortBy(found, ([workload]) => workload).map(([workload, names]) => ({ workload, clusters: names }));
}
