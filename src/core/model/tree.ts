/** A folder's files, wherever they are: on disk, in a commit, or planned and not yet written. */
export interface Tree {
  /** Sorted, relative to the folder, with `/`. */
  readonly paths: readonly string[];
  read(path: string): string | undefined;
  /** Whether a file is exactly this text, for a tree that can tell faster than by reading it into a string. */
  holds?(path: string, text: string): boolean;
  /** The paths below one top-level folder, for a tree that can list those without listing all. */
  pathsIn?(top: string): readonly string[];
}

export type ChangeSet = readonly Change[];

export interface Change {
  /** `restore` undoes a hand edit. */
  readonly action: 'create' | 'update' | 'restore' | 'delete';
  readonly path: string;
}

/** New files are written to this subfolder first, until all are ready. No Tree lists it. */
export const STAGING_FOLDER = '.fanfold-staging';
