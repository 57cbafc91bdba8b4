import { getOrCreate, unique } from '../../core/collections.js';
import type { KnownKinds } from '../../core/kube/workload-kinds.js';
import type { Removal } from '../../deliver/plan/plan.js';
import { isWorkloadUnit } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { type Finding, Findings } from './findings.js';
import { summariseUnit, UnitComparer } from './units.js';

/** What a comparison needs, whether it is with another output or with live objects. */
export interface DiffContext {
  readonly after: Output;
  readonly includes: (cluster: string) => boolean;
  /** The guard's list: these count as removals even when the workload arrives elsewhere. */
  readonly guarded: readonly Removal[];
  /** Why a workload is, or is not, on a cluster. */
  readonly reasonFor: (workload: string, cluster: string) => string;
  readonly known: KnownKinds;
}

interface Comparison extends DiffContext {
  readonly before: Output;
  /** The files that may differ; no other is read. Default: all. */
  readonly paths?: readonly string[];
}

export function compareOutputs(comparison: Comparison): Findings {
  const findings = new Findings();
  const { before, after, includes } = comparison;
  const [old, now] = [new Set(before.clusters), new Set(after.clusters)];
  for (const cluster of unique([...old, ...now]).filter(includes)) {
    const finding = { scope: 'cluster', workload: '', subject: '' } as const;
    if (!now.has(cluster)) findings.add({ ...finding, risk: 'removal', action: 'remove' }, cluster);
    if (!old.has(cluster)) findings.add({ ...finding, risk: 'placement', action: 'add' }, cluster);
  }
  for (const [unit, clusters] of touchedUnits(comparison)) {
    // For a cluster that is added or removed, Fanfold's own units are left out: the cluster's finding covers them.
    const compared = isWorkloadUnit(unit)
      ? [...clusters]
      : [...clusters].filter((name) => old.has(name) && now.has(name));
    compareUnit(unit, compared, comparison, findings);
  }
  return findings;
}

/**
 * The clusters on which each unit may differ. Going unit by unit keeps similar files together, which suits the caches.
 */
function touchedUnits({ before, after, paths, includes }: Comparison): Map<string, Set<string>> {
  const touched = new Map<string, Set<string>>();
  for (const path of paths ?? unique([...before.tree.paths, ...after.tree.paths]).sort()) {
    const [cluster = '', unit = ''] = path.split('/');
    if (!before.units(cluster).has(unit) && !after.units(cluster).has(unit)) continue;
    if (includes(cluster)) getOrCreate(touched, unit, () => new Set()).add(cluster);
  }
  return touched;
}

function compareUnit(unit: string, clusters: readonly string[], comparison: Comparison, findings: Findings): void {
  const { before, after } = comparison;
  const comparer = new UnitComparer(unit, findings, comparison.known, after);
  const moves = clusters.some((cluster) => !before.units(cluster).has(unit));
  const guarded = new Set(
    comparison.guarded.filter(({ workload = unit }) => workload === unit).map(({ cluster }) => cluster),
  );
  for (const cluster of clusters) {
    const [was, is] = [before.units(cluster).has(unit), after.units(cluster).has(unit)];
    if (!isWorkloadUnit(unit) || (was && is)) {
      comparer.compare(cluster, before.files(cluster, unit), after.files(cluster, unit));
      continue;
    }
    const risk = is || (moves && !guarded.has(cluster)) ? 'placement' : 'removal';
    const change = { workload: unit, cluster, action: is ? 'add' : 'remove', risk } as const;
    findings.add(presenceFinding(change, is ? after : before, comparison), cluster);
  }
}

/**
 * For a workload that arrives or leaves: the reason and a summary of its objects in `output`, not the objects
 * themselves.
 */
export function presenceFinding(
  { workload, cluster, action, risk }: Pick<Finding, 'workload' | 'action' | 'risk'> & { readonly cluster: string },
  output: Output,
  { reasonFor }: DiffContext,
): Finding {
  const notes = [reasonFor(workload, cluster), summariseUnit(output, cluster, workload)];
  return { risk, scope: 'workload', action, workload, subject: workload, notes };
}
