import { join } from 'node:path';
import { type Diagnostic, Diagnostics, failure } from '../core/diagnostics.js';
import { attempt, type Planner } from '../deliver/publish/attempt.js';
import { besideSource } from '../deliver/publish/beside-source.js';
import type { Layout, Request, Start } from '../deliver/publish/layout.js';
import { onOwnBranch } from '../deliver/publish/own-branch.js';
import { checkCommitted } from '../deliver/publish/source.js';
import type { Promotion } from '../deliver/rollouts/promotion.js';
import { releaseLines } from '../deliver/rollouts/wording.js';
import { loadSettings } from '../fleet/settings.js';
import { commitToBranch } from '../system/store/git/commit-to-branch.js';
import { checkBranchName, findCommit, openRepository } from '../system/store/git/repository.js';
import { uncommitted } from '../system/store/git/work-tree.js';
import { withLock } from '../system/store/lock.js';
import { resolveRoot } from '../system/store/paths.js';
import { recover } from '../system/store/transaction.js';
import type { BuildOptions, BuildResult } from './build.js';
import { planFleet } from './plan-fleet.js';
import type { PromotionOptions } from './promote/request.js';
import { statusToPublish } from './promote/status-branch.js';

export interface PublishOptions extends Omit<BuildOptions, 'dryRun'> {
  readonly push?: boolean;
  /** Lets the output branch be started. */
  readonly init?: boolean;
  /** Picks afresh for one policy, or for all. */
  readonly rebalance?: true | string;
  /** Also opens the waves, and completes the handovers, that the committed reports show to be due. */
  readonly promote?: PromotionOptions;
  /** The remote's branch that holds the source. Default: the one that is checked out, or the CI job's. */
  readonly branch?: string;
  /** The commit that the output branch was last published from, when it is no longer in the source's history. */
  readonly supersede?: string;
}

export interface PublishResult extends Omit<BuildResult, 'outcome'> {
  /** `needsApproval` means that the guard stopped it. */
  readonly outcome: 'committed' | 'unchanged' | 'needsApproval';
  /** The commit that the output was built from. */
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
}

/** Builds the committed source, and commits the output. When it fails, branches, index and files are as they were. */
export async function publish(options: PublishOptions): Promise<PublishResult> {
  const { promote } = options;
  let promotion: Promotion | undefined;
  const result = await publishWith(options, (request) => async (planning, { unseen }) => {
    // A person opens a wave for the source that they had before them.
    if (unseen && (promote?.wave !== undefined || promote?.force)) {
      throw failure(
        'the branch has newer source than this checkout, and --wave or --force would release it unseen',
        'Pull, look at what has changed, and ask again.',
      );
    }
    const status = promote && (await statusToPublish(request, options.root, planning.root));
    const plan = await planFleet({ ...planning, promote: promote && { ...promote, status } });
    promotion = plan.promotion;
    return { plan, notes: [...notesOn(options), ...(promotion ? releaseLines(promotion) : [])] };
  });
  return { ...result, ...(promotion && { promotion }) };
}

function publishWith(options: PublishOptions, plannerFor: (request: Request) => Planner): Promise<PublishResult> {
  const root = resolveRoot(options.root);
  return withLock(root, async () => {
    const request = await readRequest(root, options);
    const { repository, settings, push } = request;
    const ignored = await checkCommitted(repository, settings);
    const { branch } = settings.output;
    const layout = branch === undefined ? await besideSource(request) : await onOwnBranch(request, branch);
    if (branch === undefined) recover(join(root, settings.paths.rendered));

    const { approve, traits, rebalance, onProgress } = options;
    const job = { request, layout, planner: plannerFor(request), options: { approve, traits, rebalance, onProgress } };
    let last: (Pick<Start, 'named' | 'warnings'> & { result: BuildResult }) | undefined;
    const { commit, pushed, attempts, warnings } = await commitToBranch(repository, {
      ...layout,
      push,
      carryUnpushed: true,
      async draft(parent, remoteTip) {
        const start = await layout.start(parent, remoteTip);
        const { result, draft } = await attempt(job, start);
        last = { result, named: start.named, warnings: start.warnings };
        return draft ?? 'stop';
      },
    });
    if (last === undefined) throw new Error('no attempt was made');

    const { result, named } = last;
    const stopped = result.outcome === 'needsApproval';
    const leftovers = stopped || branch !== undefined ? [] : await uncommittedOutput(request, layout);
    return {
      ...result,
      outcome: stopped ? 'needsApproval' : commit === undefined ? 'unchanged' : 'committed',
      folder: branch === undefined ? result.folder : '.',
      source: named,
      commit,
      branch: layout.upstream?.branch ?? /^refs\/heads\/(.+)/.exec(layout.ref)?.[1],
      pushed,
      attempts,
      diagnostics: [...result.diagnostics, ...ignored, ...last.warnings, ...warnings, ...leftovers],
    };
  });
}

function notesOn({ rebalance }: PublishOptions): string[] {
  return rebalance === undefined ? [] : [`Rebalanced ${rebalance === true ? 'every policy' : rebalance}.`];
}

async function readRequest(root: string, options: PublishOptions): Promise<Request> {
  const { push = false, init = false, branch, supersede } = options;
  const repository = await openRepository(root);
  const head = await findCommit(repository, 'HEAD');
  if (head === undefined) {
    throw failure('the repository has no commit yet', 'Commit the fleet first: `git add . && git commit`.');
  }
  if (branch !== undefined) await checkBranchName(repository, branch);
  const diagnostics = new Diagnostics();
  const settings = loadSettings(root, diagnostics);
  diagnostics.stopOnErrors();
  return { repository, settings, head, push, init, branch, supersede };
}

/** A local `rebalance` or `promote` leaves its decision in the rendered folder, which a publish does not read. */
async function uncommittedOutput({ repository, settings }: Request, { folder }: Layout): Promise<Diagnostic[]> {
  if ((await uncommitted(repository, [folder])).length === 0) return [];
  const message = `${settings.paths.rendered}/ has changes that are not committed, and so not published`;
  return [
    { severity: 'warning', message, remedy: 'Commit them if they are meant, or discard them with `git restore`.' },
  ];
}
