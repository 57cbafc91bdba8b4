import type { Prepared } from '../../../compile/compile.js';
import { unique } from '../../../core/collections.js';
import { catchFailure, type Diagnostic, Diagnostics, FanfoldError } from '../../../core/diagnostics.js';
import type { Tree } from '../../../core/model/tree.js';
import { listSome } from '../../../core/words.js';
import { changesBetween, endState } from '../../../deliver/plan/end-state.js';
import { guard, removalKey } from '../../../deliver/plan/guard.js';
import { afterAllWaves } from '../../../deliver/plan/make-plan.js';
import type { PlanOptions, Removal } from '../../../deliver/plan/plan.js';
import { type PlannedFiles, plannedTree } from '../../../output/files.js';
import { Output } from '../../../output/output.js';
import { type Commit, type Earlier, type Planned, renderEarlier, type Stages } from './earlier.js';

export interface Sides {
  readonly before: Output;
  /** The files that may differ. */
  readonly paths: readonly string[];
  readonly isOwn: (removal: Removal) => boolean;
}

interface Task extends Commit {
  readonly fallBack?: boolean;
  /** The earlier source, in words. */
  readonly source: string;
  readonly stages: Stages;
}

interface Comparison {
  readonly plan: Planned;
  readonly earlier: Pick<Earlier, 'fleet' | 'placement'>;
  readonly after: Output;
  readonly sides: Sides;
  /** What errors kept it from showing. */
  readonly caveats: readonly string[];
}

/** The outputs that the earlier and the present source lead to, as far as their errors allow. */
export async function compareSources(task: Task, options: PlanOptions): Promise<Comparison> {
  try {
    return await compareStrictly(task, options);
  } catch (error) {
    const comparison = task.fallBack && error instanceof FanfoldError && (await comparePastErrors(task, options));
    if (!comparison) throw error;
    return comparison;
  }
}

/** For a present source that builds. */
async function compareStrictly(
  { source, fallBack, stages, ...commit }: Task,
  options: PlanOptions,
): Promise<Comparison> {
  const planFrom = async (previous?: Tree): Promise<[Prepared, Planned]> => {
    const prepared = await stages.prepare({ ...options, previous });
    return [prepared, await stages.plan(prepared, options)];
  };
  // The change may be one that mends the output that both sides were to start from.
  const fromStart = options.previous && (await catchFailure(new Diagnostics(), () => planFrom(options.previous)));
  const [now, plan] = fromStart ?? (await planFrom());
  const { fleet, wanted, previous } = plan;
  const prepare = (root: string, diagnostics: Diagnostics): Promise<Prepared> =>
    stages.prepare({ ...options, root, cacheRoot: fleet.root, previous: previous.tree }, diagnostics);
  const earlier = await renderEarlier({ ...commit, now, wanted, prepare });
  const { errors } = earlier;
  if (errors.length > 0 && !fallBack) throw doesNotBuild(source, errors);

  const files = plan.bundles === wanted ? plan.files : endState(fleet, wanted, previous);
  const after = outputOf(files, previous);
  if (earlier.fleet && errors.length === 0) {
    const sides = betweenSources(endState(earlier.fleet, earlier.wanted, previous), files, after);
    return { plan, earlier, after, sides, caveats: [] };
  }
  const caveat = `${source} does not build (${filesOf(errors)}), so the workloads that it affects are compared with the published output, and edits to policies in those files are not shown`;
  return { plan, earlier, after, sides: sincePublished(earlier, plan, after), caveats: [caveat] };
}

/** For a present source that does not build, but adds no error to those of the earlier one. */
async function comparePastErrors(
  { source, stages, ...commit }: Task,
  options: PlanOptions,
): Promise<Comparison | undefined> {
  const both = await (await import('./shared-errors.js')).planPastSharedErrors(commit, options, stages);
  if (both === undefined) return undefined;
  const { earlier, plan } = both;
  const { files } = afterAllWaves(plan, plan.previous);
  const after = outputOf(files, plan.previous);
  const sides = betweenSources(afterAllWaves(earlier, plan.previous).files, files, after);
  const kept = plan.kept?.map(({ workload }) => workload) ?? [];
  const paths = sides.paths.filter((path) => !kept.includes(path.split('/')[1] ?? ''));
  const errors = earlier.diagnostics.filter(({ severity }) => severity === 'error');
  const caveat = `${source} has errors (${filesOf(errors)}), and this change leaves some of them. Until they are mended, \`fanfold approve\` needs --keep-going, and no change is published or shown for ${listSome(kept, 40) || 'those files'}`;
  return { plan, earlier, after, sides: { ...sides, paths }, caveats: [caveat] };
}

function filesOf(errors: readonly Diagnostic[]): string {
  return listSome(unique(errors.map(({ file, message }) => file ?? message)));
}

function outputOf(files: PlannedFiles, { folder }: Output): Output {
  return Output.read(plannedTree(files), folder, new Diagnostics());
}

function betweenSources(old: PlannedFiles, files: PlannedFiles, after: Output): Sides {
  const [before, changes] = [outputOf(old, after), changesBetween(old, files)];
  let lost: ReadonlySet<string> | undefined;
  // Whether a workload's removal needs approval depends on what else goes, so the guard's view of these two cannot tell.
  const isOwn = (removal: Removal): boolean =>
    removal.type === 'workload'
      ? before.units(removal.cluster).has(removal.workload ?? '')
      : (lost ??= new Set(guard(before, after, changes, [], []).removals.map(removalKey))).has(removalKey(removal));
  return { before, paths: changes.map(({ path }) => path), isOwn };
}

/** For an earlier source that does not build. The workloads that it renders as the present one does are left out. */
function sincePublished(earlier: Earlier, { wanted, previous }: Planned, after: Output): Sides {
  const same = [...wanted].filter(([name, now]) => {
    const old = earlier.wanted.get(name);
    return (
      now.size > 0 && old?.size === now.size && [...now].every(([on, each]) => old.get(on)?.revision === each.revision)
    );
  });
  const untouched = new Set(same.map(([name]) => name));
  const paths = unique([...previous.tree.paths, ...after.tree.paths]).sort();
  return {
    before: previous,
    paths: paths.filter((path) => !untouched.has(path.split('/')[1] ?? '')),
    isOwn: ({ workload = '' }) => !untouched.has(workload),
  };
}

function doesNotBuild(source: string, errors: readonly Diagnostic[]): FanfoldError {
  return new FanfoldError([
    ...errors.map((each) => ({ ...each, message: `in ${source}: ${each.message}` })),
    {
      severity: 'error',
      message: `${source} does not build, so there is nothing to compare with`,
      remedy:
        'If your change mends it, add --fall-back to compare with the published output. Otherwise name a commit that builds.',
    },
  ]);
}
