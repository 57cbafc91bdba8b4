import { join } from 'node:path';
import { failure } from '../../../core/diagnostics.js';
import { listSome } from '../../../core/words.js';
import { askGit, type GitResult, git, gitFailure, scrub, tryGit } from '../../programs/git.js';
import { lockingFiles } from './git-locks.js';
import { findCommit, isAncestor, isShallow, type Repository, resolveCommit } from './repository.js';

export interface RemoteBranch {
  readonly remote: string;
  readonly branch: string;
}

const FETCH = ['fetch', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
/** `holdsWithdrawn` needs the log of a tracking ref, even where the user has turned such logs off. */
const LOGGING = { config: ['core.logAllRefUpdates=true'] };
/** How a shallow clone's history is extended, step by step. */
const DEEPENING = ['--deepen=64', '--deepen=1024', '--deepen=16384', '--unshallow'];

export function trackingRef({ remote, branch }: RemoteBranch): string {
  return `refs/remotes/${remote}/${branch}`;
}

export function remoteBranchName({ remote, branch }: RemoteBranch): string {
  return `${remote}/${branch}`;
}

/** The remote that `branch` follows, else origin, else the only one. */
export async function findRemote({ top }: Repository, branch?: string): Promise<string | undefined> {
  const remotes = (await git(top, ['remote'])).split('\n').filter((name) => name !== '');
  if (remotes.length <= 1) return remotes[0];
  const followed = branch === undefined ? '' : await askGit(top, ['config', `branch.${branch}.remote`]);
  const chosen = [followed, 'origin'].find((name) => name !== undefined && remotes.includes(name));
  if (chosen !== undefined) return chosen;
  throw failure(
    `it is not clear which of the remotes ${listSome(remotes)} holds the fleet`,
    'Name that one origin: `git remote rename NAME origin`.',
  );
}

/** A branch's tip as far as this clone knows it: the remote's, unless the local branch is ahead of that. */
export async function knownTip(repository: Repository, branch: string): Promise<string | undefined> {
  const remote = await findRemote(repository, branch);
  const local = await findCommit(repository, `refs/heads/${branch}`);
  const fetched = remote === undefined ? undefined : await findCommit(repository, trackingRef({ remote, branch }));
  if (remote === undefined || fetched === undefined || fetched === local) return local;
  const isAhead = local !== undefined && (await isAncestor(repository, fetched, local));
  return isAhead && !(await holdsWithdrawn(repository, { remote, branch }, local)) ? local : fetched;
}

/**
 * Whether `commit` leads to commits that the remote's branch once had, and no longer had at the last fetch. By ancestry
 * they look like commits that were never pushed. The log of the tracking ref tells them apart, whoever fetched.
 */
export async function holdsWithdrawn(repository: Repository, from: RemoteBranch, commit: string): Promise<boolean> {
  const ref = trackingRef(from);
  const log = await askGit(repository.top, ['rev-list', '--walk-reflogs', ref, '--']);
  if (log === undefined) return false;
  const logged = log.split('\n').filter((line) => line !== '');
  // A clone logs nothing, so the tip that it saw is only what the oldest entry moved away from.
  const cloned = await findCommit(repository, `${ref}@{${logged.length}}`);
  // A job that is run again may be given its old commit without any ref having held it.
  const job = ciJob();
  const tips = [...logged, cloned, job.branch === from.branch ? job.commit : undefined].filter((tip) => tip);
  const countWithout = (others: readonly (string | undefined)[]): Promise<string> =>
    git(repository.top, ['rev-list', '--count', '--ignore-missing', '--stdin'], {
      input: `${[commit, ref, ...others].join('\n^')}\n`,
    });
  return (await countWithout([])) !== (await countWithout(tips));
}

/** The branch and the commit that GitHub or GitLab started this job for. */
export function ciJob(): { branch: string | undefined; commit: string | undefined } {
  const { GITHUB_REF = '', GITHUB_SHA, CI_COMMIT_BRANCH, CI_COMMIT_SHA } = process.env;
  return {
    branch: CI_COMMIT_BRANCH || /^refs\/heads\/(.+)/.exec(GITHUB_REF)?.[1],
    commit: CI_COMMIT_SHA || GITHUB_SHA,
  };
}

export async function requireRemote(repository: Repository, branch?: string): Promise<string> {
  const remote = await findRemote(repository, branch);
  if (remote !== undefined) return remote;
  throw failure(
    'this repository has no remote to push to',
    'Add one with `git remote add origin URL`, or leave out --push.',
  );
}

/** The branch's tip on the remote, fetched now; nothing when the remote has no such branch. */
export async function fetchBranch(
  repository: Repository,
  from: RemoteBranch,
  { tipOnly = false } = {},
): Promise<string | undefined> {
  const ref = `refs/heads/${from.branch}`;
  const args = [...(tipOnly ? ['--depth=1'] : []), from.remote, `+${ref}:${trackingRef(from)}`];
  let result = await runFetch(repository, args, trackingRef(from));
  if (result.exitCode !== 0) {
    if (!(await listBranches(repository, from.remote)).tips.has(from.branch)) return undefined;
    // The branch may have been created between the two calls.
    result = await runFetch(repository, args, trackingRef(from));
  }
  if (result.exitCode === 0) return resolveCommit(repository, trackingRef(from));
  throw gitFailure(
    `cannot fetch ${remoteBranchName(from)}`,
    'Put right what git reports, then run the command again.',
    result,
  );
}

/** The same, but a shallow clone with no `local` or fetched copy of the branch takes only its tip, not its history. */
export async function fetchShallowIfNew(
  repository: Repository,
  from: RemoteBranch,
  local?: string,
): Promise<string | undefined> {
  const known = local ?? (await findCommit(repository, trackingRef(from)));
  return fetchBranch(repository, from, { tipOnly: known === undefined && (await isShallow(repository)) });
}

export interface Branches {
  readonly tips: ReadonlyMap<string, string>;
  readonly defaultBranch: string | undefined;
}

export async function listBranches({ top }: Repository, remote: string): Promise<Branches> {
  const result = await tryGit(top, ['ls-remote', '--symref', remote, 'HEAD', 'refs/heads/*']);
  if (result.exitCode !== 0) {
    const remedy = `Check the network, the address (\`git remote get-url ${remote}\`) and your credentials.`;
    throw gitFailure(`cannot read from the remote ${remote}`, remedy, result);
  }
  const listing = result.stdout.toString();
  const lines = [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)];
  return {
    tips: new Map(lines.map(([, tip = '', branch = '']) => [branch, tip])),
    defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1],
  };
}

/** Pushes without force. Gives git's message when the push fails, and nothing when it succeeds. */
export async function pushCommit(
  repository: Repository,
  to: RemoteBranch,
  commit: string,
): Promise<string | undefined> {
  const { top, commonFolder } = repository;
  const refspec = `${commit}:refs/heads/${to.branch}`;
  return lockingFiles(repository, [join(commonFolder, trackingRef(to))], async () => {
    const result = await tryGit(
      top,
      ['push', '--no-follow-tags', '--recurse-submodules=no', to.remote, refspec],
      LOGGING,
    );
    if (result.exitCode !== 0) return scrub(result.stderr);
    // A single-branch clone does not update this ref for other branches, and commands that do not fetch rely on it.
    if ((await findCommit(repository, trackingRef(to))) !== commit) {
      await tryGit(top, ['update-ref', trackingRef(to), commit], LOGGING);
    }
    return undefined;
  });
}

/** Fetches commits that no local ref leads to, all or none. A remote may refuse, or no longer have one. */
export async function fetchCommit(repository: Repository, remote: string, ...commits: string[]): Promise<void> {
  await runFetch(repository, [...((await isShallow(repository)) ? ['--depth=1'] : []), remote, ...commits]);
}

/** Calls `answer`, and fetches more of the history of `commits` until it returns something or all is fetched. */
export async function deepenUntil<T>(
  repository: Repository,
  { remote, commits }: { readonly remote: string | undefined; readonly commits: readonly string[] },
  answer: () => Promise<T | undefined>,
): Promise<T | undefined> {
  let found = await answer();
  for (const step of DEEPENING) {
    if (found !== undefined || remote === undefined || !(await isShallow(repository))) break;
    // One at a time: a commit that was never pushed would fail the call for all.
    let served = false;
    for (const commit of commits)
      served = (await runFetch(repository, [step, remote, commit])).exitCode === 0 || served;
    // Some servers give out commits only by the name of a branch.
    if (!served) await runFetch(repository, [step, remote]);
    found = await answer();
  }
  return found;
}

export type Relation = 'same' | 'behind' | 'ahead' | 'diverged';

/** Whether `commit` is behind or ahead of `other`. A shallow clone fetches as much history as it needs to tell. */
export async function relate(
  repository: Repository,
  remote: string | undefined,
  [commit, other]: readonly [string, string],
): Promise<Relation> {
  if (commit === other) return 'same';
  const relation = await deepenUntil(repository, { remote, commits: [commit, other] }, async () => {
    if (await isAncestor(repository, commit, other)) return 'behind';
    return (await isAncestor(repository, other, commit)) ? 'ahead' : undefined;
  });
  return relation ?? 'diverged';
}

function runFetch(repository: Repository, args: readonly string[], ref?: string): Promise<GitResult> {
  const locked = ['shallow', ...(ref === undefined ? [] : [ref])].map((file) => join(repository.commonFolder, file));
  return lockingFiles(repository, locked, () => tryGit(repository.top, [...FETCH, ...args], LOGGING));
}
