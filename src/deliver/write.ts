import { join } from 'node:path';
import { Diagnostics } from '../core/diagnostics.js';
import type { Fleet } from '../core/model/fleet.js';
import type { ChangeSet } from '../core/model/tree.js';
import { type PlannedTree, plannedTree } from '../output/files.js';
import { renderedTree } from '../output/find/previous.js';
import { Output } from '../output/output.js';
import { withLock } from '../system/store/lock.js';
import { rememberWritten } from '../system/store/memory.js';
import { resolveRoot } from '../system/store/paths.js';
import { applyManyChanges } from '../system/store/transaction.js';
import { checkOwnership, compare } from './plan/changes.js';
import type { BuildOptions, Plan, Planner, PlanOptions } from './plan/plan.js';
import { type BuildResult, summarise } from './plan/result.js';

/** Plans, and brings the rendered folder up to date, unless it is a dry run or the guard objects. */
export async function planAndWrite(
  options: PlanOptions & Pick<BuildOptions, 'dryRun' | 'afresh'>,
  planner: Planner,
): Promise<{ plan: Plan; result: BuildResult }> {
  const root = resolveRoot(options.root);
  const run = async (): Promise<{ plan: Plan; result: BuildResult }> => {
    const plan = await planner(options);
    if (!options.afresh && plan.rollouts.size > 0) await (await import('./lost-output.js')).checkBuild(plan);
    if (options.dryRun || !plan.guard.approved) return { plan, result: summarise(plan) };
    const { settings } = plan.fleet;
    const next = plannedTree(plan.files);
    const changes = settings.output.branch === undefined ? plan.changes : previewChanges(plan.fleet, next);
    const onProgress = (done: number): void => options.onProgress?.({ stage: 'write', done, total: changes.length });
    const stamps = await applyManyChanges(join(root, settings.paths.rendered), changes, next, {
      jobs: options.jobs,
      onProgress,
    });
    if (settings.output.branch === undefined) rememberWritten(plan.previous.tree, stamps, next);
    return { plan, result: { ...summarise(plan), changes, outcome: changes.length > 0 ? 'written' : 'unchanged' } };
  };
  return options.dryRun ? run() : withLock(root, run);
}

/** With an output branch, the plan's changes are to that branch. The rendered folder is a preview of the result. */
function previewChanges(fleet: Fleet, next: PlannedTree): ChangeSet {
  const diagnostics = new Diagnostics();
  const preview = Output.read(renderedTree(fleet), fleet.settings.paths.rendered, diagnostics);
  checkOwnership(preview, fleet.clusters, diagnostics);
  diagnostics.stopOnErrors();
  return compare(preview, next);
}
