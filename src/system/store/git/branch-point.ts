import { failure } from '../../../core/diagnostics.js';
import { askGit, git, scrub } from '../../programs/git.js';
import { splitAtNul } from './objects.js';
import { findCommit, isShallow, pathIn, type Repository, resolveCommit } from './repository.js';

/**
 * The last commit of `ref` that the work tree includes. On a branch that is where it forked. In the merge commit that
 * CI makes of a pull request, and during a merge, it is the commit that was merged in.
 */
export async function branchPoint(repository: Repository, ref: string): Promise<string> {
  const [commit, merging] = await Promise.all([resolveCommit(repository, ref), findCommit(repository, 'MERGE_HEAD')]);
  const point = await askGit(repository.top, ['merge-base', commit, 'HEAD', ...(merging ? [merging] : [])]);
  if (point !== undefined) return point;
  if (await isShallow(repository)) {
    throw failure(
      `this shallow clone has too little history to tell where the checkout left ${scrub(ref)}`,
      'Run `git fetch --unshallow`. In CI, check out with fetch-depth: 0 or GIT_DEPTH: "0".',
    );
  }
  throw failure(
    `"${scrub(ref)}" has no commit in common with the checkout`,
    "Name the branch that holds the source, such as origin/main, and not the output's.",
  );
}

/** The fleet's files that differ from a commit, from the fleet's root. Edits and new files count before they are committed. */
export async function changedSince(repository: Repository, commit: string): Promise<string[]> {
  const folder = pathIn(repository, '.') || '.';
  const lists = await Promise.all([
    git(repository.top, ['diff', '--name-only', '--no-renames', '--no-relative', '-z', commit, '--', folder]),
    git(repository.top, ['ls-files', '--others', '--exclude-standard', '-z', '--', folder]),
  ]);
  return lists.flatMap(splitAtNul).map((path) => path.slice(repository.prefix.length));
}
