import { posix } from 'node:path';
import { type BuildResult, summarise } from '../../api/build.js';
import { type PlanOptions, planFleet } from '../../api/plan-fleet.js';
import { FanfoldError, failure } from '../../core/diagnostics.js';
import type { Draft } from '../../system/store/git/make-commit.js';
import { withSnapshot } from '../../system/store/git/snapshot.js';
import type { Plan } from '../plan/plan.js';
import { checkFluxPath } from './flux-path.js';
import type { Layout, Request, Start } from './layout.js';
import { publishMessage } from './message.js';
import { olderSource } from './own-branch.js';
import { sourcePaths } from './source.js';

/**
 * Makes one attempt's plan, and gives lines for the commit message. `options.root` is a scratch folder with the
 * source and status of the newest commit. `unseen` says that this has source which the user's checkout lacks.
 */
export type Planner = (
  options: PlanOptions,
  context: { readonly unseen: boolean },
) => Promise<{ readonly plan: Plan; readonly notes: readonly string[] }>;

export interface Job {
  readonly request: Request;
  readonly layout: Layout;
  readonly planner: Planner;
  readonly options: Omit<PlanOptions, 'root' | 'previous'>;
}

/** Plans from one starting point. There is no draft when the guard stops it. */
export async function attempt(job: Job, start: Start): Promise<{ result: BuildResult; draft: Draft | undefined }> {
  const { request, layout, planner, options } = job;
  const { previous, unseen, objection } = start;
  // `all` was said of the source that the user had before them. A token names exactly what it approves.
  const approve = options.approve?.filter((token) => !(unseen && token === 'all'));
  const { plan, notes } = await inSnapshot(request, start.source, (root) =>
    planner({ ...options, root, previous, approve }, { unseen }),
  ).catch((error: unknown) => {
    throw objection ?? error;
  });
  checkSameLayout(request, plan);
  checkFluxPath(plan.fleet.settings, layout.folder);
  if (plan.changes.length > 0) {
    if (objection) throw objection;
    await refuseOvertaken(job, start);
  }
  if (!plan.guard.approved) return { result: summarise(plan), draft: undefined };
  const changes = start.inParent ? plan.changes : plan.next.paths.map((path) => ({ action: 'create', path }) as const);
  const message = publishMessage({ ...plan, changes }, start.named, notes);
  const draft = { files: filesOf({ changes, next: plan.next }, job), message };
  return { result: { ...summarise(plan), changes }, draft };
}

function inSnapshot<T>(
  { repository, settings }: Request,
  commit: string,
  task: (root: string) => Promise<T>,
): Promise<T> {
  return withSnapshot(repository, { commit, skip: [settings.paths.rendered], needed: sourcePaths(settings) }, task);
}

/** One at a time, so that the whole output is never in memory. */
function* filesOf(
  { changes, next }: Pick<Plan, 'changes' | 'next'>,
  { layout, options }: Job,
): Generator<[string, string | null]> {
  for (const [index, { path }] of changes.entries()) {
    yield [posix.join(layout.folder, path), next.read(path) ?? null];
    options.onProgress?.({ stage: 'write', done: index + 1, total: changes.length });
  }
}

function checkSameLayout({ settings }: Request, { fleet }: Plan): void {
  const { output, paths } = fleet.settings;
  if (output.branch === settings.output.branch && paths.rendered === settings.paths.rendered) return;
  throw failure(
    'the newest commit keeps the output somewhere else than this checkout does',
    'Pull, then publish again.',
  );
}

/** Newer source that changed nothing, such as a revert, left no commit to say that the output is already its own. */
async function refuseOvertaken({ request, options }: Job, { source, successor, previous }: Start): Promise<void> {
  if (successor === undefined) return;
  const { traits } = options;
  const newer = await inSnapshot(request, successor, (root) => planFleet({ root, previous, traits })).catch(
    (error: unknown) => {
      if (error instanceof FanfoldError) return undefined;
      throw error;
    },
  );
  if (newer?.changes.length === 0) throw olderSource(source, successor);
}
