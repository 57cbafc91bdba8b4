import { type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import { suggest } from '../../core/words.js';
import { progressOf } from '../../deliver/rollouts/progress.js';
import { progressRows } from '../../deliver/rollouts/rows.js';
import { loadFleet } from '../../fleet/load.js';
import { readPublished } from '../../output/find/published.js';
import { readRollouts } from '../../output/state/rollouts.js';
import { readStatusTree } from '../../status/find.js';
import { summariseFleet } from '../../status/fold/fleet-summary.js';
import { loadReports } from '../../status/stored.js';
import { boardOf } from './board.js';
import type { FleetStatus } from './fleet-status.js';
import { makeStatus } from './make-status.js';

export interface StatusOptions {
  readonly root: string;
  readonly workload?: string;
  /** The time at which the reports' age is judged. Default: the clock's. */
  readonly now?: Date;
}

export interface StatusResult {
  readonly status: FleetStatus;
  readonly diagnostics: readonly Diagnostic[];
}

/** Summarises the stored reports. It contacts no cluster, and the source need not build. */
export async function status({ root: folder, workload, now: time }: StatusOptions): Promise<StatusResult> {
  const now = time?.getTime() ?? Date.now();
  // These become warnings: a broken Cluster file only loses its labels, and a damaged report counts as no report.
  const tolerated = new Diagnostics();
  const { root, settings, clusters } = loadFleet(folder, tolerated, { only: ['clusters'] });
  const reports = loadReports(await readStatusTree(root, settings), settings.paths.status, tolerated);

  const diagnostics = new Diagnostics();
  const { output } = await readPublished(root, settings, diagnostics);
  const freshness = { now, heartbeat: settings.collect.heartbeat };
  const summary = summariseFleet(output, reports, freshness);
  const names = summary.workloads.map(({ name }) => name);
  if (workload !== undefined && !names.includes(workload)) {
    const remedy = suggest(workload, names, 'Run fanfold status to see the workloads.');
    throw failure(`the output has no workload named "${workload}"`, remedy);
  }
  for (const each of tolerated.list()) diagnostics.add({ ...each, severity: 'warning' });

  const rollouts = readRollouts(output, diagnostics);
  const progress = progressOf(rollouts, { output, reports, freshness });
  diagnostics.stopOnErrors();
  const labels = new Map(clusters.map((cluster) => [cluster.name, cluster.labels]));
  return {
    status: makeStatus({
      now,
      only: workload,
      clusters: summary.clusters.map((cluster) => ({ ...cluster, labels: labels.get(cluster.name) ?? {} })),
      workloads: summary.workloads,
      rollouts: progressRows(progress, now),
      board: boardOf(rollouts, progress, now),
      rolledBack: progress.flatMap(({ workload, rejection }) => (rejection ? { workload, ...rejection } : [])),
    }),
    diagnostics: diagnostics.list(),
  };
}
