import { posix, resolve } from 'node:path';
import { failure } from '../../../core/diagnostics.js';
import { askGit, git, gitFailure, scrub, tryGit } from '../../programs/git.js';

/** The git work tree that holds a fleet. */
export interface Repository {
  /** The top of the work tree, as an absolute path. */
  readonly top: string;
  /** The fleet's root from `top`: empty, or ending in `/`. */
  readonly prefix: string;
  /** Holds this work tree's index and HEAD. */
  readonly gitFolder: string;
  /** Holds the refs, which all work trees share. */
  readonly commonFolder: string;
  /** The hash that names objects: `sha1` or `sha256`. */
  readonly hash: string;
}

export async function openRepository(root: string): Promise<Repository> {
  const found = await locate(root);
  if ('top' in found) return found;
  throw gitFailure(
    'the fleet is not in a git work tree that git will use',
    'Run the command in a clone of the fleet, or start a repository with `git init` and commit the fleet.',
    found,
  );
}

/**
 * For commands that can do without a repository, and without git. `mustBeUsable` is for those that would give a wrong
 * result in a repository that git refuses because another user owns it.
 */
export async function findRepository(root: string, { mustBeUsable = false } = {}): Promise<Repository | undefined> {
  const found = await locate(root).catch(() => undefined);
  if (found === undefined || 'top' in found) return found;
  if (!mustBeUsable || !found.stderr.includes('safe.directory')) return undefined;
  throw gitFailure('git refuses this repository', 'If you trust its owner, run the command that git gives.', found);
}

async function locate(root: string): Promise<Repository | { stderr: string }> {
  const questions = ['--show-toplevel', '--show-prefix', '--absolute-git-dir', '--git-common-dir'];
  const result = await tryGit(root, ['rev-parse', '--path-format=absolute', ...questions, '--show-object-format']);
  if (result.exitCode !== 0) return result;
  const [top = '', prefix = '', gitFolder = '', common = '', hash = ''] = result.stdout.toString().split('\n');
  return { top, prefix, gitFolder, commonFolder: resolve(root, common), hash };
}

/** A path from the fleet's root, as git names it: from the top of the work tree, which is itself ''. */
export function pathIn({ prefix }: Repository, path: string): string {
  const joined = posix.join(prefix, path).replace(/\/$/, '');
  return joined === '.' ? '' : joined;
}

/** Whether `path` is `folder` or lies below it. Every path is below ''. */
export function isWithin(folder: string, path: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

export function findCommit({ top }: Repository, ref: string): Promise<string | undefined> {
  return askGit(top, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`]);
}

export async function resolveCommit(repository: Repository, ref: string): Promise<string> {
  const commit = await findCommit(repository, ref);
  if (commit !== undefined) return commit;
  throw failure(
    `"${scrub(ref)}" is not a commit, branch or tag of this repository`,
    'Check the name. A shallow or single-branch clone may have to fetch it first, and a fetched branch is named like origin/main.',
  );
}

/** The branch that is checked out; nothing when HEAD is detached. */
export async function currentBranch({ top }: Repository): Promise<string | undefined> {
  return (await askGit(top, ['symbolic-ref', 'HEAD']))?.replace(/^refs\/heads\//, '');
}

export async function checkBranchName({ top }: Pick<Repository, 'top'>, branch: string): Promise<void> {
  if ((await askGit(top, ['check-ref-format', '--branch', branch])) === branch) return;
  throw failure(`"${branch}" is not a valid name for a branch`, 'Use a name such as main or deploy/rendered.');
}

export async function isShallow({ top }: Repository): Promise<boolean> {
  return (await git(top, ['rev-parse', '--is-shallow-repository'])) === 'true';
}

/** A commit counts as its own ancestor. A shallow clone may lack the history to see that it is one. */
export async function isAncestor({ top }: Repository, older: string, newer: string): Promise<boolean> {
  return older === newer || (await askGit(top, ['rev-list', '--count', older, `^${newer}`])) === '0';
}

export function abbreviate(commit: string): string {
  return commit.slice(0, 12);
}
