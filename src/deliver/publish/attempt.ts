import { posix } from 'node:path';
import { catchFailure, Diagnostics, failure } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import type { ChangeSet, Tree } from '../../core/model/tree.js';
import { plannedTree } from '../../output/files.js';
import type { CommitDraft } from '../../system/store/git/make-commit.js';
import { listEntries } from '../../system/store/git/objects.js';
import { deepenUntil } from '../../system/store/git/remote.js';
import { findCommit } from '../../system/store/git/repository.js';
import { withSnapshot } from '../../system/store/git/snapshot.js';
import { rememberWritten } from '../../system/store/memory.js';
import { checkPublish } from '../lost-output.js';
import type { Plan, Planner, PlanOptions } from '../plan/plan.js';
import { type BuildResult, summarise } from '../plan/result.js';
import type { Rollback } from '../releases/rollback.js';
import type { Promotion } from '../rollouts/promotion.js';
import { publishMessage } from './message.js';
import { checkOutputPath } from './output-path.js';
import { olderSource } from './own-branch.js';
import { lastSourceChange, sameSource, sourcePaths } from './source.js';
import type { PublishRequest, PublishTarget, StartingPoint } from './target.js';

/** What publishing needs from the stages that it may not import. */
export interface PublishInputs {
  readonly planner: Planner;
  readonly loadSettings: (root: string) => Settings;
  /** The newest status folder. `snapshot` is a scratch folder with the commit that is being published. */
  readonly readStatus: (request: PublishRequest, root: string, snapshot: string) => Promise<Tree>;
}

interface Task {
  readonly request: PublishRequest;
  readonly target: PublishTarget;
  readonly inputs: PublishInputs;
  readonly options: Omit<PlanOptions, 'previous'>;
}

export interface Attempt {
  readonly result: BuildResult;
  readonly promotion: Promotion | undefined;
  readonly rollback: Rollback | undefined;
  /** The commit that made the source what it is. */
  readonly named: string;
  /** Missing when the guard stopped it. */
  readonly draft?: CommitDraft;
  /** Tells the cache what the commit's new files hold. */
  readonly remember?: (commit: string) => Promise<void>;
}

/** Plans one commit. After a push has lost a race, there is another attempt from the new tip. */
export async function attemptPublish(task: Task, start: StartingPoint): Promise<Attempt> {
  const { request, target, options } = task;
  const objection = options.rollback ? undefined : start.objection;
  const plan = await planFrom(start, task).catch((error: unknown) => {
    throw objection ?? error;
  });
  checkSameTarget(request, plan);
  checkOutputPath(plan.fleet.settings, target.folder);
  if (plan.changes.length > 0 && !options.rollback) {
    if (objection) throw objection;
    await refuseOvertaken(task, start);
  }
  if (!request.afresh)
    await checkPublish(plan, { ...request, source: start.source, fetches: true }, start.isCarriedOver);
  const { promotion, rollback } = plan;
  const named = await nameSource(plan, task, start);
  if (!plan.guard.approved) return { result: summarise(plan), promotion, rollback, named };
  const next = plannedTree(plan.files);
  const changes = start.inParent ? plan.changes : next.paths.map((path) => ({ action: 'create', path }) as const);
  const message = publishMessage({ ...plan, changes }, named, options.rebalance);
  const draft = { files: filesOf(changes, next, task), message };
  const remember = async (commit: string): Promise<void> => {
    const written = new Set(changes.map(({ path }) => path));
    const entries = (await listEntries(request.repository, commit, target.folder)).filter(({ path }) =>
      written.has(path),
    );
    rememberWritten(
      plan.previous.tree,
      entries.map(({ path, id }) => [path, id]),
      next,
    );
  };
  return { result: { ...summarise(plan), changes }, promotion, rollback, named, draft, remember };
}

/** Later commits may hold only reports and output. A shallow clone is deepened only for a change that the source made. */
async function nameSource(
  { changes, promotion, rollback }: Plan,
  { request: { repository, settings }, target }: Task,
  { named, published }: StartingPoint,
): Promise<string> {
  // A rollback publishes no source.
  if (rollback && published !== undefined) return published;
  const isRoutine = changes.length === 0 || rollback !== undefined || promotion !== undefined;
  const remote = isRoutine ? undefined : target.upstream?.remote;
  const found = await deepenUntil(repository, { remote, commits: [named] }, () =>
    lastSourceChange(repository, settings, named),
  );
  if (found !== undefined || published === undefined || !(await findCommit(repository, published)))
    return found ?? named;
  return (await sameSource(repository, settings, [published, named])) ? published : named;
}

function planFrom(
  { source, previous, unseen, objection, successor }: StartingPoint,
  { request, inputs, options }: Task,
): ReturnType<Planner> {
  // `all`, --wave and --force speak for the source that the user saw. A token names exactly what it approves.
  const approve = options.approve?.filter((token) => !(unseen && token === 'all'));
  return inSnapshot(request, source, async (root) => {
    const { wave, force, release } = options.promote ?? {};
    if (unseen && release === undefined && (wave !== undefined || force)) {
      throw failure(
        'the branch has newer source than this checkout, and --wave or --force would release it unseen',
        'Pull, look at what has changed, and ask again.',
      );
    }
    const promote = options.promote && {
      ...options.promote,
      status: await inputs.readStatus(request, options.root, root),
    };
    const rollback = options.rollback && { ...options.rollback, isSourceOld: (objection ?? successor) !== undefined };
    return inputs.planner({ ...options, root, previous, approve, promote, rollback });
  });
}

function inSnapshot<T>(
  { repository, settings }: PublishRequest,
  commit: string,
  task: (root: string) => Promise<T>,
): Promise<T> {
  return withSnapshot(repository, { commit, skip: [settings.paths.rendered], needed: sourcePaths(settings) }, task);
}

/** One at a time, so that the whole output is never in memory. */
function* filesOf(changes: ChangeSet, next: Tree, { target, options }: Task): Generator<[string, string | null]> {
  for (const [index, { path }] of changes.entries()) {
    yield [posix.join(target.folder, path), next.read(path) ?? null];
    options.onProgress?.({ stage: 'write', done: index + 1, total: changes.length });
  }
}

function checkSameTarget({ settings }: PublishRequest, { fleet }: Plan): void {
  const { output, paths } = fleet.settings;
  if (output.branch === settings.output.branch && paths.rendered === settings.paths.rendered) return;
  throw failure(
    'the newest commit keeps the output somewhere else than this checkout does',
    'Pull, then publish again.',
  );
}

/**
 * Refuses old source when newer source, such as a revert, already matches the output. Publishing that newer source made
 * no commit, so no trailer shows it.
 */
async function refuseOvertaken(
  { request, inputs, options }: Task,
  { source, successor, previous }: StartingPoint,
): Promise<void> {
  if (successor === undefined) return;
  const { cacheRoot, traits, jobs, keepGoing } = options;
  const newer = await catchFailure(new Diagnostics(), () =>
    inSnapshot(request, successor, (root) => inputs.planner({ root, cacheRoot, previous, traits, jobs, keepGoing })),
  );
  if (newer?.changes.length === 0) throw olderSource(source, successor);
}
