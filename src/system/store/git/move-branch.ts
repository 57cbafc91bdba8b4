import { join } from 'node:path';
import { failure } from '../../../core/diagnostics.js';
import { listSome } from '../../../core/words.js';
import { git } from '../../programs/git.js';
import { lockingFiles } from './git-locks.js';
import { differences, type GitChange } from './objects.js';
import { findCommit, type Repository } from './repository.js';
import { checkOut, type LocalEdit, leftByKilledMove, stage, uncommitted, workTreeOf } from './work-tree.js';

export interface BranchMove {
  /** `refs/heads/NAME`, or `HEAD` when it is detached. */
  readonly ref: string;
  readonly from: string | undefined;
  readonly to: string;
  /** What `to` was made on. Whatever changed between `from` and this is someone else's work. */
  readonly parent: string | undefined;
  /** Whether a path is wholly generated, so that an edit to it may be overwritten. */
  readonly owns: (path: string) => boolean;
}

/** Moves a local branch, and brings the index and the work tree along at the paths that changed. No edit is lost. */
export async function moveBranch(repository: Repository, move: BranchMove): Promise<void> {
  const { ref, from, to, owns } = move;
  if (from === to) return;
  const workTree = await workTreeOf(repository, ref);
  if (workTree === undefined) return updateRef(repository, ref, from, to);
  if ((await findCommit(workTree, 'HEAD')) !== from) {
    throw failure('the branch was moved by something else meanwhile', 'Run the command again.');
  }

  const [changes, found] = await Promise.all([differences(repository, from, to), uncommitted(workTree)]);
  const foreign = found.filter(({ path }) => !owns(path));
  const ours = new Set(await leftByKilledMove(workTree, foreign, changes));
  const edits = foreign.filter((edit) => !ours.has(edit));
  await refuseOverlap(repository, move, edits);
  const staged = new Set(edits.filter((edit) => edit.staged).map(({ path }) => path));
  const edited = new Set(edits.map(({ path }) => path));
  const except = (paths: ReadonlySet<string>, all: readonly GitChange[]): GitChange[] =>
    all.filter(({ path }) => !paths.has(path));

  // The index goes first, because that step is the most likely to fail. The branch moves last, so that running the
  // command again after a kill repeats every step.
  await stage(workTree, except(staged, changes));
  try {
    await checkOut(workTree, except(edited, changes));
    await updateRef(workTree, ref, from, to);
  } catch (error) {
    if (from === undefined) throw error;
    const undoing = await differences(repository, to, from);
    await stage(workTree, except(staged, undoing));
    await checkOut(workTree, except(edited, undoing)).catch(() => undefined);
    throw error;
  }
}

/** If the user has edited a file that the new commits change, their next commit would silently undo that change. */
async function refuseOverlap(
  repository: Repository,
  { from, parent }: BranchMove,
  edits: readonly LocalEdit[],
): Promise<void> {
  if (parent === undefined || edits.length === 0) return;
  const theirs = (await differences(repository, from, parent)).map(({ path }) => path);
  const overlap = edits
    .map(({ path }) => path)
    .filter((path) => theirs.some((other) => `${other}/`.startsWith(`${path}/`) || path.startsWith(`${other}/`)));
  if (overlap.length === 0) return;
  throw failure(
    `new commits touch what you have edited: ${listSome(overlap)}`,
    'Commit or stash your edits, then pull.',
  );
}

async function updateRef(repository: Repository, ref: string, from: string | undefined, to: string): Promise<void> {
  const locked = [join(repository.gitFolder, 'HEAD'), join(repository.commonFolder, ref)];
  await lockingFiles(repository, locked, () =>
    git(repository.top, ['update-ref', '-m', 'fanfold', ref, to, from ?? '']),
  );
}
