import type { Prepared } from '../../../compile/compile.js';
import type { Bundles } from '../../../compile/render/bundle.js';
import { mapValues } from '../../../core/collections.js';
import { catchFailure, type Diagnostic, Diagnostics } from '../../../core/diagnostics.js';
import type { Fleet } from '../../../core/model/fleet.js';
import type { Settings } from '../../../core/model/settings.js';
import type { Plan, Planner, PlanOptions } from '../../../deliver/plan/plan.js';
import { keepingUnmarked } from '../../../deliver/plan/unmarked.js';
import { sourcePaths } from '../../../deliver/publish/source.js';
import type { Output } from '../../../output/output.js';
import type { Repository } from '../../../system/store/git/repository.js';
import { withSnapshot } from '../../../system/store/git/snapshot.js';
import { unaffected } from './unaffected.js';

export type Planned = Awaited<ReturnType<Planner>>;

/** The two halves of a plan. */
export interface Stages {
  readonly prepare: (
    options: PlanOptions,
    diagnostics?: Diagnostics,
    adjust?: (fleet: Fleet, previous: Output) => Fleet,
  ) => Promise<Prepared>;
  readonly plan: (prepared: Prepared, options: PlanOptions, keeping?: ReadonlySet<string>) => Promise<Planned>;
}

export interface Commit {
  readonly repository: Repository;
  readonly commit: string;
}

/** The source as a commit has it, rendered as far as its errors allow. */
export interface Earlier extends Partial<Pick<Plan, 'fleet' | 'placement'>> {
  readonly wanted: Bundles;
  readonly errors: readonly Diagnostic[];
}

interface Input extends Commit {
  /** The source as it is now, and what it asks for. */
  readonly now: Prepared;
  readonly wanted: Bundles;
  readonly prepare: (root: string, diagnostics: Diagnostics) => Promise<Prepared>;
}

/** Renders only the workloads that may differ from today's, and takes today's Bundles for the others. */
export async function renderEarlier({ now, wanted, prepare, ...commit }: Input): Promise<Earlier> {
  const diagnostics = new Diagnostics();
  const earlier = await catchFailure(diagnostics, () =>
    inSnapshot(commit, now.fleet.settings, async (root) => {
      const prepared = await prepare(root, diagnostics);
      const same = await unaffected(prepared, now);
      const rendered = await prepared.render(undefined, (workload) => !same.has(workload));
      const bundles = mapValues(
        keepingUnmarked(rendered, now.previous),
        (own, name) => (same.has(name) && wanted.get(name)) || own,
      );
      return { fleet: prepared.fleet, placement: prepared.placement, wanted: bundles };
    }),
  );
  const errors = diagnostics.list().filter(({ severity }) => severity === 'error');
  return { wanted: new Map(), ...earlier, errors };
}

/** Runs `task` on a scratch copy of a commit's source. */
export function inSnapshot<T>(
  { repository, commit }: Commit,
  settings: Settings,
  task: (root: string) => Promise<T>,
): Promise<T> {
  const skip = [settings.paths.rendered, settings.paths.status];
  return withSnapshot(repository, { commit, skip, needed: sourcePaths(settings) }, task);
}
