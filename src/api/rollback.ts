import { failure } from '../core/diagnostics.js';
import type { Rollback } from '../deliver/releases/rollback.js';
import type { RollbackChoice } from '../deliver/releases/take-back.js';
import { planAndWrite } from '../deliver/write.js';
import { loadSettings } from '../fleet/settings.js';
import type { BuildOptions, BuildResult } from './build.js';
import { planFleet } from './plan-fleet.js';

export interface RollbackOptions extends Omit<BuildOptions, 'afresh' | 'keepGoing'>, RollbackChoice {}

export interface RollbackResult extends Omit<BuildResult, 'clusters' | 'workloads' | 'objects'> {
  /** What was decided. None of it has happened when the guard stopped it, or in a dry run. */
  readonly rollback: Rollback;
}

/** Rejects a workload's faulty release, and puts every cluster that runs it back on an earlier one. */
export async function rollback(options: RollbackOptions): Promise<RollbackResult> {
  const { root, dryRun, approve, traits, jobs, onProgress, workload, release, to, clusters } = options;
  const { branch } = loadSettings(root).output;
  if (branch !== undefined && !dryRun) {
    const cause = `the clusters sync the branch ${branch}, which this command does not change`;
    throw failure(cause, `Run: fanfold publish --rollback ${workload} --push`);
  }
  const choice = { workload, release, to, clusters };
  const { plan, result } = await planAndWrite(
    { root, dryRun, approve, traits, jobs, onProgress, rollback: choice },
    planFleet,
  );
  if (plan.rollback === undefined) throw new Error('a plan that rolls back has a rollback');
  const { clusters: _clusters, workloads: _workloads, objects: _objects, ...rest } = result;
  return { ...rest, rollback: plan.rollback };
}
