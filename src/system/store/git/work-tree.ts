import { accessSync, constants, existsSync, mkdirSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unique } from '../../../core/collections.js';
import { codeOf } from '../../../core/system-errors.js';
import { askGit, git, tryGit } from '../../programs/git.js';
import { ancestorsOf, lstatOf } from '../entries.js';
import { move } from '../journal.js';
import { lockingFiles } from './git-locks.js';
import { type GitChange, modes, splitAtNul } from './objects.js';
import { openRepository, type Repository } from './repository.js';

const SCRATCH_FOLDER = '.fanfold-checkout';

/** A path, from the top, at which the index or the work tree differs from HEAD. */
export interface LocalEdit {
  readonly path: string;
  readonly staged: boolean;
  /** Differs between the work tree and the index. */
  readonly unstaged: boolean;
}

/** What is not committed below `paths`, or anywhere. */
export async function uncommitted({ top }: Repository, paths: readonly string[] = []): Promise<LocalEdit[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--', ...paths];
  return splitAtNul(await git(top, args)).map((line) => ({
    path: line.slice(3),
    staged: !' ?'.includes(line.charAt(0)),
    unstaged: line.charAt(1) !== ' ',
  }));
}

/** The work tree that has `ref` checked out, which need not be ours. */
export async function workTreeOf(repository: Repository, ref: string): Promise<Repository | undefined> {
  if (ref === 'HEAD') return repository;
  const listing = await git(repository.top, ['worktree', 'list', '--porcelain']);
  const lines = listing
    .split('\n\n')
    .map((record) => record.split('\n'))
    .find((record) => record.includes(`branch ${ref}`));
  const top = lines?.[0]?.slice('worktree '.length);
  if (top === undefined || !existsSync(top)) return undefined;
  // For a submodule, git lists the folder that holds its objects.
  return top === repository.top || top === repository.gitFolder ? repository : openRepository(top);
}

/** Sets the index at these paths alone. */
export async function stage(repository: Repository, changes: readonly GitChange[]): Promise<void> {
  const lines = changes.map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
  await onIndex(repository, ['update-index', '-z', '--index-info'], lines);
}

/**
 * Writes the index's version of these files. Git itself deletes a file before it writes it, which a kill or a full disk
 * would leave half done. So git writes to a scratch folder, and we move the files into place.
 */
export async function checkOut(repository: Repository, changes: readonly GitChange[]): Promise<void> {
  const { top } = repository;
  const paths = changes.filter(({ deleted, mode }) => !deleted && mode !== modes.submodule).map(({ path }) => path);
  const scratch = join(top, SCRATCH_FOLDER);
  try {
    rmSync(scratch, { recursive: true, force: true });
    mkdirSync(scratch);
    writeFileSync(join(scratch, '.gitignore'), '*\n');
    await onIndex(repository, ['checkout-index', `--prefix=${SCRATCH_FOLDER}/files/`, '-z', '--stdin'], paths);
    for (const folder of unique(changes.map(({ path }) => dirname(join(top, path))))) {
      if (existsSync(folder)) accessSync(folder, constants.W_OK);
    }
    for (const { path, deleted } of changes) if (deleted) removeFile(top, path);
    for (const folder of unique(paths.flatMap(ancestorsOf))) makeFolder(join(top, folder));
    for (const path of paths) move(join(scratch, 'files', path), join(top, path));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  // This only saves later git commands from reading the files again, so it may fail.
  await lockingIndex(repository, () => tryGit(top, ['update-index', '-q', '--refresh']));
}

/** Like git, it replaces a file or a link that stands in the way. */
function makeFolder(path: string): void {
  if (lstatOf(path)?.isDirectory()) return;
  rmSync(path, { force: true });
  mkdirSync(path);
}

/** The edits that are not the user's: a killed command left them while it was checking out `changes`. */
export async function leftByKilledMove(
  { top }: Repository,
  edits: readonly LocalEdit[],
  changes: readonly GitChange[],
): Promise<LocalEdit[]> {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const found: LocalEdit[] = [];
  for (const edit of edits) {
    const { path, id, formerId } = byPath.get(edit.path) ?? {};
    if (path === undefined || !edit.staged || (await askGit(top, ['rev-parse', `:0:${path}`])) !== id) continue;
    const held = edit.unstaged ? await askGit(top, ['hash-object', '--', path]) : id;
    if (held === id || held === formerId) found.push(edit);
  }
  return found;
}

function lockingIndex<T>(repository: Repository, call: () => Promise<T>): Promise<T> {
  return lockingFiles(repository, [join(repository.gitFolder, 'index')], call);
}

async function onIndex(repository: Repository, args: readonly string[], lines: readonly string[]): Promise<void> {
  if (lines.length === 0) return;
  const input = `${lines.join('\0')}\0`;
  await lockingIndex(repository, () => git(repository.top, args, { input }));
}

/** Like git, it also removes the folders that become empty, and leaves a submodule's folder alone. */
function removeFile(top: string, path: string): void {
  if (ancestorsOf(path).some((folder) => lstatOf(join(top, folder))?.isSymbolicLink())) return;
  try {
    rmSync(join(top, path), { force: true });
    for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) rmdirSync(join(top, folder));
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'ENOENT', 'ENOTDIR', 'ERR_FS_EISDIR'].includes(codeOf(error) ?? '')) throw error;
  }
}
