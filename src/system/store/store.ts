import { join } from 'node:path';
import type { Diagnostic } from '../../core/diagnostics.js';
import type { Tree } from '../../core/model/tree.js';
import { diskTree } from './disk.js';
import { writeFiles } from './files.js';

/** The fleet's files at one moment: in its folder, or in a commit. */
export interface Files {
  /** Missing for the folder, and for a branch that does not exist yet. */
  readonly commit?: string;
  /** `folder` is from the fleet's root. One that is missing is empty. */
  read(folder: string): Promise<Tree>;
}

/** Where the fleet's files are changed, all or not at all: in its folder, or on a branch. The caller holds the lock. */
export interface Store {
  /** `edit` is called again, with the new files, if someone else changed them meanwhile. */
  update(edit: (files: Files) => Promise<Update>): Promise<Saved>;
}

export interface Update {
  /** Paths from the fleet's root; `null` deletes. */
  readonly files: ReadonlyMap<string, string | null>;
  /** For the commit, if one is made. */
  readonly message: string;
}

export interface Saved {
  /** Missing when no commit was made. */
  readonly commit?: string | undefined;
  /** Whether the remote's branch was moved. */
  readonly pushed: boolean;
  readonly warnings: readonly Diagnostic[];
}

export function folderStore(root: string): Files & Store {
  return {
    read: (folder) => Promise.resolve(diskTree(join(root, folder))),
    async update(edit) {
      writeFiles(root, (await edit(this)).files);
      return { pushed: false, warnings: [] };
    },
  };
}
