import type { Files, Store } from '../store.js';
import { type CommitOptions, commitToBranch } from './commit-to-branch.js';
import { readTree } from './objects.js';
import { pathIn, type Repository } from './repository.js';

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
