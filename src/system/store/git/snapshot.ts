import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { failure } from '../../../core/diagnostics.js';
import { CACHE_FOLDER } from '../../cache.js';
import { askGit, gitBytes } from '../../programs/git.js';
import { isSafePath } from '../journal.js';
import { withScratch } from '../scratch.js';
import { type GitEntry, listEntries, modes, readBlobs } from './objects.js';
import { isWithin, pathIn, type Repository } from './repository.js';

export interface SnapshotOptions {
  readonly commit: string;
  /** Folders to leave out, from the fleet's root. */
  readonly skip: readonly string[];
  /** Folders in which a submodule must be checked out. Elsewhere, one that is not is left out. */
  readonly needed: readonly string[];
}

const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

/** Runs `task` on a scratch folder that holds the fleet as it is in a commit. */
export function withSnapshot<T>(
  repository: Repository,
  options: SnapshotOptions,
  task: (root: string) => Promise<T>,
): Promise<T> {
  return withScratch(async (scratch) => {
    const root = scratch.make();
    await fill(repository, options, root);
    return task(root);
  });
}

async function fill(repository: Repository, options: SnapshotOptions, root: string): Promise<void> {
  const { commit, skip, needed } = options;
  const all = await listEntries(repository, commit, pathIn(repository, '.'));
  // Git can store a path that it would refuse to check out.
  const left = [...skip, CACHE_FOLDER];
  const entries = all.filter(({ path }) => !left.some((folder) => isWithin(folder, path)) && isSafePath(path));
  const ids = entries.filter(({ mode }) => mode !== modes.submodule).map(({ id }) => id);
  const blobs = await readBlobs(repository, ids);
  for (const folder of new Set(entries.map(({ path }) => dirname(path)))) {
    mkdirSync(join(root, folder), { recursive: true });
  }
  for (const entry of entries) {
    const file = join(root, entry.path);
    const blob = blobs.get(entry.id);
    if (blob === undefined) await copySubmodule(repository, entry, file, needed);
    else if (entry.mode === modes.link) symlinkSync(blob.toString(), file);
    else if (blob.toString('latin1', 0, LFS_POINTER.length) !== LFS_POINTER) writeFileSync(file, blob, { flag: 'wx' });
    else {
      const object = `${commit}:${pathIn(repository, entry.path)}`;
      writeFileSync(file, await gitBytes(repository.top, ['cat-file', '--filters', object]), { flag: 'wx' });
    }
  }
}

/** Copies a submodule from the checkout. Left empty, its folder would look like a workload with no objects. */
async function copySubmodule(
  repository: Repository,
  { path, id }: GitEntry,
  target: string,
  needed: readonly string[],
): Promise<void> {
  const folder = join(repository.top, pathIn(repository, path));
  const checkedOut = existsSync(join(folder, '.git')) ? await askGit(folder, ['rev-parse', 'HEAD']) : undefined;
  if (checkedOut !== id) {
    if (!needed.some((each) => isWithin(each, path) || isWithin(path, each))) return;
    throw failure(
      `the submodule ${path} is not checked out at the commit that the fleet names`,
      'Pull, run `git submodule update --init --recursive`, then run the command again.',
    );
  }
  cpSync(folder, target, { recursive: true, verbatimSymlinks: true, filter: (file) => basename(file) !== '.git' });
}
