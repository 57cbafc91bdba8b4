import { join } from 'node:path';
import { type Diagnostic, failure } from '../../core/diagnostics.js';
import { commitToBranch } from '../../system/store/git/commit-to-branch.js';
import { checkBranchName, findCommit, openRepository } from '../../system/store/git/repository.js';
import { uncommitted } from '../../system/store/git/work-tree.js';
import { withLock } from '../../system/store/lock.js';
import { resolveRoot } from '../../system/store/paths.js';
import { recover } from '../../system/store/transaction.js';
import type { PlanOptions } from '../plan/plan.js';
import type { BuildResult } from '../plan/result.js';
import type { Rollback } from '../releases/rollback.js';
import type { RollbackChoice } from '../releases/take-back.js';
import type { Promotion, PromotionOptions } from '../rollouts/promotion.js';
import { type Attempt, attemptPublish, type PublishInputs } from './attempt.js';
import { besideSource } from './beside-source.js';
import { onOwnBranch } from './own-branch.js';
import { checkCache, checkCommitted } from './source.js';
import type { PublishRequest, PublishTarget, StartingPoint } from './target.js';

export interface PublishOptions extends Omit<PlanOptions, 'previous' | 'cacheRoot' | 'promote' | 'rollback'> {
  readonly push?: boolean;
  /** Lets the output branch be started. */
  readonly init?: boolean;
  /** Also opens the waves, and completes the handovers, that the committed reports show to be due. */
  readonly promote?: PromotionOptions;
  /** Publishes only this rollback, for which the source need not build or be the newest. */
  readonly rollback?: RollbackChoice;
  /** The remote's branch that holds the source. Default: the one that is checked out, or the CI job's. */
  readonly branch?: string;
  /** The commit that the output branch was last published from, when it is no longer in the source's history. */
  readonly supersede?: string;
}

export interface PublishResult extends Omit<BuildResult, 'outcome'> {
  /** `needsApproval` means that the guard stopped it. */
  readonly outcome: 'committed' | 'unchanged' | 'needsApproval';
  /** The last commit that changed the source that the output was built from. */
  readonly source: string;
  readonly commit?: string;
  /** The branch that holds the output. Missing for a detached HEAD that is not pushed. */
  readonly branch?: string;
  /** Whether the remote's branch was moved. */
  readonly pushed: boolean;
  /** More than one when a push lost a race. */
  readonly attempts: number;
  /** With `promote`: what was decided. None of it has happened when the guard stopped it. */
  readonly promotion?: Promotion;
  /** With `rollback`: likewise. */
  readonly rollback?: Rollback;
}

export function publishFleet(options: PublishOptions, inputs: PublishInputs): Promise<PublishResult> {
  const root = resolveRoot(options.root);
  return withLock(root, async () => {
    const request = await readRequest(root, options, inputs);
    const { repository, settings, push } = request;
    const [ignored, distrust] = await Promise.all([
      options.rollback ? [] : checkCommitted(repository, settings),
      checkCache(repository),
    ]);
    const { branch } = settings.output;
    const target = branch === undefined ? await besideSource(request) : await onOwnBranch(request, branch);
    if (branch === undefined) recover(join(root, settings.paths.rendered));

    const { approve, keepGoing, traits, jobs, rebalance, promote, rollback, onProgress } = options;
    const task = {
      request,
      target,
      inputs,
      options: {
        root,
        cacheRoot: distrust.length > 0 ? null : root,
        approve,
        keepGoing,
        traits,
        jobs,
        rebalance,
        promote,
        rollback,
        onProgress,
      },
    };
    let last: (StartingPoint & Attempt) | undefined;
    const { commit, pushed, attempts, warnings } = await commitToBranch(repository, {
      ...target,
      push,
      carryUnpushed: true,
      async draft(parent, remoteTip) {
        const start = await target.start(parent, remoteTip);
        last = { ...start, ...(await attemptPublish(task, start)) };
        return last.draft ?? 'stop';
      },
    });
    if (last === undefined) throw new Error('no attempt was made');

    const { result, named, promotion } = last;
    if (commit !== undefined) await last.remember?.(commit);
    const stopped = result.outcome === 'needsApproval';
    const leftovers = stopped || branch !== undefined ? [] : await uncommittedOutput(request, target);
    return {
      ...result,
      outcome: stopped ? 'needsApproval' : commit === undefined ? 'unchanged' : 'committed',
      folder: branch === undefined ? result.folder : '.',
      source: named,
      commit,
      branch: target.upstream?.branch ?? /^refs\/heads\/(.+)/.exec(target.ref)?.[1],
      pushed,
      attempts,
      diagnostics: [...result.diagnostics, ...ignored, ...distrust, ...last.warnings, ...warnings, ...leftovers],
      ...(promotion && { promotion }),
      ...(last.rollback && { rollback: last.rollback }),
    };
  });
}

async function readRequest(root: string, options: PublishOptions, inputs: PublishInputs): Promise<PublishRequest> {
  const { push = false, init = false, afresh = false, branch, supersede } = options;
  const repository = await openRepository(root);
  const head = await findCommit(repository, 'HEAD');
  if (head === undefined) {
    throw failure('the repository has no commit yet', 'Commit the fleet first: `git add . && git commit`.');
  }
  if (branch !== undefined) await checkBranchName(repository, branch);
  const settings = inputs.loadSettings(root);
  return { repository, settings, head, push, init, afresh, branch, supersede };
}

/** A local `rebalance` or `promote` leaves its decision in the rendered folder, which a publish does not read. */
async function uncommittedOutput(
  { repository, settings }: PublishRequest,
  { folder }: PublishTarget,
): Promise<Diagnostic[]> {
  if ((await uncommitted(repository, [folder])).length === 0) return [];
  const message = `${settings.paths.rendered}/ has changes that are not committed, and so not published`;
  return [
    { severity: 'warning', message, remedy: 'Commit them if they are meant, or discard them with `git restore`.' },
  ];
}
