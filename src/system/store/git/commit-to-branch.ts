import { setTimeout as sleep } from 'node:timers/promises';
import { type Diagnostic, FanfoldError, failure } from '../../../core/diagnostics.js';
import { explainSystemError } from '../../../core/system-errors.js';
import { count } from '../../../core/words.js';
import { askGit, git, gitFailure } from '../../programs/git.js';
import type { Files, Saved, Store } from '../store.js';
import { type CommitDraft, makeCommit } from './make-commit.js';
import { type BranchMove, moveBranch } from './move-branch.js';
import { differences, readTree } from './objects.js';
import {
  fetchBranch,
  fetchShallowIfNew,
  holdsWithdrawn,
  pushCommit,
  type RemoteBranch,
  relate,
  remoteBranchName,
} from './remote.js';
import { abbreviate, currentBranch, findCommit, isAncestor, pathIn, type Repository } from './repository.js';

export interface CommitOptions {
  /** The local branch, as `refs/heads/NAME`, or `HEAD` when it is detached. It need not be checked out, or exist. */
  readonly ref: string;
  /** Fetched before each attempt, so that the work starts from its tip. */
  readonly upstream?: RemoteBranch;
  /** Pushes to `upstream`. */
  readonly push: boolean;
  /** Whether the user's unpushed commits on `ref` are pushed too. If not, the commit is made on the remote's tip. */
  readonly carryUnpushed: boolean;
  /** Whether a path, from the top, is wholly generated, so that a local edit to it may be overwritten. */
  readonly owns: (path: string) => boolean;
  /**
   * Says what to commit on top of `parent`, if anything; `stop` also leaves every branch where it is. After a lost
   * race it is called again, with the new tip.
   */
  readonly draft: (
    parent: string | undefined,
    remoteTip: string | undefined,
  ) => Promise<CommitDraft | 'stop' | undefined>;
  readonly maxAttempts?: number;
  /** Stops the wait between attempts. */
  readonly signal?: AbortSignal;
}

export type Committed = Saved & { readonly attempts: number };

/** An attempt fails only when someone else's succeeds, so this many commands can push at the same time. */
const MAX_ATTEMPTS = 32;
const MAX_PAUSE_MS = 2000;
/** Errors that mean that the server was busy with another push, which a fetch may not show yet. */
const CONTENTION = /cannot lock ref|failed to (update|lock)|incorrect old value|reference already exists/i;
const MAX_CONTENDED = 4;

/** Commits on a branch's newest tip, and pushes without force. Nothing local changes until the push has succeeded. */
export async function commitToBranch(repository: Repository, options: CommitOptions): Promise<Committed> {
  const { ref, upstream, push, maxAttempts = MAX_ATTEMPTS } = options;
  const local = await findCommit(repository, ref);
  let remote = upstream && (await fetchShallowIfNew(repository, upstream, local));
  for (let attempts = 1, contended = 0; ; attempts++) {
    const { parent, movesLocal, warnings } = await chooseParent(repository, options, local, remote);
    const draft = await options.draft(parent, remote);
    if (draft === 'stop') return { commit: undefined, pushed: false, attempts, warnings: [] };
    const commit = draft && (await makeCommit(repository, parent, draft));
    const tip = commit ?? parent;
    if (tip === undefined) return { commit, pushed: false, attempts, warnings };

    const pushed = push && upstream !== undefined && tip !== remote;
    const refusal = pushed ? await pushCommit(repository, upstream, tip) : undefined;
    if (upstream !== undefined && refusal !== undefined) {
      await sleep(Math.random() * Math.min(100 * 2 ** attempts, MAX_PAUSE_MS), undefined, { signal: options.signal });
      const before = remote;
      remote = await fetchBranch(repository, upstream);
      // A connection may break after the server has taken the push.
      if (remote === undefined || !(await isAncestor(repository, tip, remote))) {
        const raced = remote !== before || (CONTENTION.test(refusal) && ++contended <= MAX_CONTENDED);
        if (!raced) throw refused(upstream, refusal);
        if (attempts >= maxAttempts) throw tooManyRaces(upstream, attempts);
        continue;
      }
    }
    const move = { ref, from: local, to: tip, parent, owns: options.owns };
    if (movesLocal && !push) await moveBranch(repository, move);
    else if (movesLocal) warnings.push(...(await catchUp(repository, move)));
    return { commit, pushed, attempts, warnings };
  }
}

interface ParentChoice {
  readonly parent: string | undefined;
  readonly movesLocal: boolean;
  readonly warnings: Diagnostic[];
}

async function chooseParent(
  repository: Repository,
  options: CommitOptions,
  local: string | undefined,
  remote: string | undefined,
): Promise<ParentChoice> {
  const { upstream, carryUnpushed, push } = options;
  const start = (parent: string | undefined): ParentChoice => ({ parent, movesLocal: true, warnings: [] });
  if (upstream === undefined || local === undefined) return start(remote ?? local);
  const relation = remote && (await relate(repository, upstream.remote, [local, remote]));
  if (relation === 'same' || relation === 'behind') return start(remote);

  const name = remoteBranchName(upstream);
  const generated = remote !== undefined && (await holdsOnlyOurCommits(repository, options, [local, remote]));
  if (await holdsWithdrawn(repository, upstream, local)) {
    const message = `${name} was rewound or rewritten, and this clone still has commits that were taken off it`;
    const isCheckedOut = options.ref === 'HEAD' || (await currentBranch(repository)) === upstream.branch;
    const follow = isCheckedOut ? `git reset --keep ${name}` : `git branch --force ${upstream.branch} ${name}`;
    const remedy = `To follow the remote, run \`${follow}\`, and cherry-pick any work of your own from ${abbreviate(local)}. If they were taken off by mistake, push them with git.`;
    if (carryUnpushed || remote === undefined) throw failure(message, remedy);
    if (generated) return start(remote);
    return { parent: remote, movesLocal: false, warnings: [{ severity: 'warning', message, remedy }] };
  }
  if (remote === undefined || (relation === 'ahead' && (generated || carryUnpushed || !push))) return start(local);
  if (generated) {
    const message = `${name} has moved on, so Fanfold's earlier commits, which were never pushed, were made again`;
    const remedy = `Repeat any promotion or rebalance that they held. They remain as commit ${local}.`;
    return { ...start(remote), warnings: [{ severity: 'warning', message, remedy }] };
  }
  const remedy = `Run \`git pull --rebase ${upstream.remote} ${upstream.branch}\``;
  if (carryUnpushed || !push) {
    throw failure(`the local branch and ${name} each have commits that the other lacks`, `${remedy}, then try again.`);
  }
  const message = 'the local branch has commits that are not pushed, so it was left as it is';
  return { parent: remote, movesLocal: false, warnings: [{ severity: 'warning', message, remedy: `${remedy}.` }] };
}

/** Whether Fanfold made all the unpushed commits. Their files are checked too, as someone may have amended one. */
async function holdsOnlyOurCommits(
  repository: Repository,
  { owns }: CommitOptions,
  [local, remote]: readonly [string, string],
): Promise<boolean> {
  const { top } = repository;
  const others = await git(top, ['rev-list', '--count', '--invert-grep', '--grep=^Fanfold-', local, `^${remote}`]);
  if (others !== '0') return false;
  const fork = await askGit(top, ['merge-base', local, remote]);
  return (await differences(repository, fork, local)).every(({ path }) => owns(path));
}

/** Moves the local branch after a push. The remote already has the result, so a problem here is only a warning. */
async function catchUp(repository: Repository, move: BranchMove): Promise<Diagnostic[]> {
  try {
    await moveBranch(repository, move);
    return [];
  } catch (error) {
    const known = error instanceof FanfoldError ? error : explainSystemError(error);
    if (known === undefined) throw error;
    const message = `the remote is up to date, but the local branch was left behind: ${known.message}`;
    return [{ severity: 'warning', message, remedy: 'Run `git pull` when you are ready.' }];
  }
}

function refused(upstream: RemoteBranch, stderr: string): FanfoldError {
  const remedy = /protected|GH006|GH013|hook declined|not allowed to push/i.test(stderr)
    ? `The branch is protected. Allow this account to push to ${upstream.branch}, or use a branch that it may push to (output.branch or collect.branch in fanfold.yaml).`
    : 'Check that these credentials may write to the repository, then run the command again.';
  return gitFailure(`the push to ${remoteBranchName(upstream)} was refused`, remedy, { stderr });
}

function tooManyRaces(upstream: RemoteBranch, attempts: number): FanfoldError {
  return failure(
    `${remoteBranchName(upstream)} moved during each of ${count(attempts, 'attempt')} to push`,
    'Nothing was pushed. Run the command again; if this recurs, let collectors push less often.',
  );
}

export function filesAt(repository: Repository, commit: string | undefined): Files {
  return { commit, read: (folder) => readTree(repository, commit, pathIn(repository, folder)) };
}

/** Each update is a commit on the branch's tip. It is not made from the work tree, so nobody's edits go into it. */
export function branchStore(repository: Repository, branch: Omit<CommitOptions, 'draft'>): Store {
  return {
    update: (edit) =>
      commitToBranch(repository, {
        ...branch,
        async draft(parent) {
          const { files, message } = await edit(filesAt(repository, parent));
          const fromTop = [...files].map(([path, text]) => [pathIn(repository, path), text] as const);
          return files.size === 0 ? undefined : { files: fromTop, message };
        },
      }),
  };
}
