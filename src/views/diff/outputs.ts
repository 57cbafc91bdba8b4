import { getOrCreate, unique } from '../../core/collections.js';
import type { KnownKinds } from '../../core/kube/known-kinds.js';
import type { Tree } from '../../core/model/tree.js';
import type { Removal } from '../../deliver/plan/plan.js';
import { isWorkloadUnit } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { type Finding, Findings } from './findings.js';
import { readUnit, summariseUnit, UnitComparer, type UnitText } from './units.js';

/** What a comparison needs, whatever the planned output is compared with. */
export interface Setting {
  readonly after: Output;
  readonly includes: (cluster: string) => boolean;
  /** The guard's list: these count as removals even when the workload arrives elsewhere. */
  readonly guarded: readonly Removal[];
  /** Why a workload is, or is not, on a cluster. */
  readonly reasonFor: (workload: string, cluster: string) => string;
  readonly known: KnownKinds;
}

interface Comparison extends Setting {
  readonly before: Output;
  /** The files that may differ. No other is read. */
  readonly paths: readonly string[];
}

/** Every path that either tree has: for a comparison that no plan has narrowed down. */
export function allPaths(a: Tree, b: Tree): string[] {
  return unique([...a.paths, ...b.paths]).sort();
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
    // Our own units on a cluster that comes or goes say nothing that the cluster's line does not.
    const told = isWorkloadUnit(unit) ? [...clusters] : [...clusters].filter((name) => old.has(name) && now.has(name));
    compareUnit(unit, told, comparison, findings);
  }
  return findings;
}

/** By unit, so that like files are compared one after another. */
function touchedUnits({ before, after, paths, includes }: Comparison): Map<string, Set<string>> {
  const touched = new Map<string, Set<string>>();
  for (const path of paths) {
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
    const [old, now] = [readUnit(before, cluster, unit), readUnit(after, cluster, unit)];
    const [was, is] = [before.units(cluster).has(unit), after.units(cluster).has(unit)];
    if (!isWorkloadUnit(unit) || (was && is)) {
      comparer.compare(cluster, old, now);
      continue;
    }
    const risk = is || (moves && !guarded.has(cluster)) ? 'placement' : 'removal';
    const change = { workload: unit, cluster, action: is ? 'add' : 'remove', risk } as const;
    findings.add(presenceFinding(change, is ? now : old, comparison), cluster);
  }
}

/** A workload that arrives or leaves is summarised, with the reason, instead of listing its objects. */
export function presenceFinding(
  { workload, cluster, action, risk }: Pick<Finding, 'workload' | 'action' | 'risk'> & { readonly cluster: string },
  files: UnitText,
  { reasonFor, after }: Setting,
): Finding {
  const notes = [reasonFor(workload, cluster), summariseUnit(files, after)];
  return { risk, scope: 'workload', action, workload, subject: workload, notes };
}
