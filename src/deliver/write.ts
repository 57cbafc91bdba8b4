import { join } from 'node:path';
import { Diagnostics } from '../core/diagnostics.js';
import type { Fleet } from '../core/model/fleet.js';
import type { ChangeSet } from '../core/model/tree.js';
import { type PlannedFiles, type PlannedTree, plannedTree } from '../output/files.js';
import { renderedTree } from '../output/find/previous.js';
import { Output } from '../output/output.js';
import { withLock } from '../system/store/lock.js';
import { rememberWritten } from '../system/store/memory.js';
import { resolveRoot } from '../system/store/paths.js';
import { helpersFor } from '../system/store/staging.js';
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
  const write = (files: PlannedFiles, changes: ChangeSet, folder: string, ready?: Promise<unknown>): Writing => {
    const onProgress = (done: number): void => options.onProgress?.({ stage: 'write', done, total: changes.length });
    const next = plannedTree(files);
    return {
      next,
      stamps: applyManyChanges(join(root, folder), changes, next, { jobs: options.jobs, onProgress, ready }),
    };
  };
  const run = async (): Promise<{ plan: Plan; result: BuildResult }> => {
    let early: Writing | undefined;
    // Other threads can stage the files while this one checks them. They are moved into place only once `planning` has
    // succeeded, and removed if it fails. The planner never waits for them.
    const onFiles: PlanOptions['onFiles'] = ({ fleet: { settings }, files, changes, guard }) => {
      if (options.dryRun || !guard.approved || settings.output.branch !== undefined) return;
      if (helpersFor(changes.length, options.jobs) === 0) return;
      early = write(files, changes, settings.paths.rendered, planning);
      early.stamps.catch(() => undefined);
    };
    const planning = planner({ ...options, onFiles }).then(async (plan) => {
      if (!options.afresh && plan.rollouts.size > 0) await (await import('./lost-output.js')).checkBuild(plan);
      return plan;
    });
    const plan = await planning.finally(() => Promise.allSettled([early?.stamps]));
    if (options.dryRun || !plan.guard.approved) return { plan, result: summarise(plan) };
    const { output, paths } = plan.fleet.settings;
    const changes = output.branch === undefined ? plan.changes : previewChanges(plan.fleet, plannedTree(plan.files));
    const { next, stamps } = early ?? write(plan.files, changes, paths.rendered);
    const written = await stamps;
    if (output.branch === undefined) rememberWritten(plan.previous.tree, written, next);
    return { plan, result: { ...summarise(plan), changes, outcome: changes.length > 0 ? 'written' : 'unchanged' } };
  };
  return options.dryRun ? run() : withLock(root, run);
}

interface Writing {
  readonly next: PlannedTree;
  readonly stamps: ReturnType<typeof applyManyChanges>;
}

/** With an output branch, the plan's changes are to that branch. The rendered folder is a preview of the result. */
function previewChanges(fleet: Fleet, next: PlannedTree): ChangeSet {
  const diagnostics = new Diagnostics();
  const preview = Output.read(renderedTree(fleet), fleet.settings.paths.rendered, diagnostics);
  checkOwnership(preview, fleet.clusters, diagnostics);
  diagnostics.stopOnErrors();
  return compare(preview, next);
}
