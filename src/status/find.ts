import { join } from 'node:path';
import { type Diagnostic, Diagnostics } from '../core/diagnostics.js';
import type { Fleet } from '../core/model/fleet.js';
import type { ClusterReport } from '../core/model/reports.js';
import { DEFAULT_BRANCH, type Settings } from '../core/model/settings.js';
import type { Tree } from '../core/model/tree.js';
import { at } from '../core/origin.js';
import { diskTree } from '../system/store/disk.js';
import { loadReports } from './stored.js';

/** The status folder: the one on disk, unless status has a branch of its own. Nothing is fetched. */
export async function readStatusTree(root: string, settings: Settings): Promise<Tree> {
  if (settings.collect.branch !== DEFAULT_BRANCH) {
    const { statusOnBranch } = await import('./find-in-git.js');
    const tree = await statusOnBranch(root, settings);
    if (tree) return tree;
  }
  return diskTree(join(root, settings.paths.status));
}

/** A shallow or single-branch clone lacks the reports' own branch, which looks as if no cluster had ever reported. */
export function warnOfNoReports({ collect: { branch }, origin }: Settings, diagnostics: Diagnostics): void {
  diagnostics.warning(
    at(origin, 'collect', 'branch'),
    `this clone has no reports from the branch ${branch}`,
    `If a collector has reported, run \`git fetch origin +refs/heads/${branch}:refs/remotes/origin/${branch}\`.`,
  );
}

/** The reports by cluster, from `status` if it is given. A damaged one is left out, and reported with `severity`. */
export async function readReports(
  { root, settings }: Pick<Fleet, 'root' | 'settings'>,
  { status, severity }: { readonly status?: Tree; readonly severity: Diagnostic['severity'] },
  diagnostics: Diagnostics,
): Promise<Map<string, ClusterReport>> {
  const found = new Diagnostics();
  const reports = loadReports(status ?? (await readStatusTree(root, settings)), settings.paths.status, found);
  for (const each of found.list()) diagnostics.add({ ...each, severity });
  return reports;
}
