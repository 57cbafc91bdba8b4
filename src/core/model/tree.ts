import type { Part } from '../bytes.js';

/** A folder's files, wherever they are: on disk, in a commit, or planned and not yet written. */
export interface Tree {
  /** Sorted, relative to the folder, with `/`. */
  readonly paths: readonly string[];
  readonly read: (path: string) => string | undefined;
  /** A quick test that a file has exactly this content. If it says no, only reading the file can tell. */
  holds?(path: string, content: FileContent): boolean;
  /** `place` says what kind of stamps they are. A file's is taken once, before the file is read. */
  readonly stamps?: { readonly place: string; of(path: string): Stamp | undefined };
  readonly memory?: Memory;
  /** Finds every path and stamp on another thread, for a caller that will need them all. It does so once. */
  readonly lookAhead?: () => Promise<void>;
  /** The paths below one top-level folder, for a tree that can list those without listing all. */
  readonly pathsIn?: (top: string) => readonly string[];
}

/** What a file is to hold. */
export interface FileContent {
  /** Stands for the text, and may be known without it. */
  readonly hash: string;
  /** How it starts, if that is known without the text and is enough to tell most other files from it. */
  readonly header?: string;
  /** The text, in pieces that other files may share. */
  parts(): readonly Part[];
}

/** What a file system or git says of a file. It changes whenever the file does. */
export interface Stamp {
  readonly id: string;
  /** In bytes. */
  readonly size: number;
  /** False while the file is so new that a further change might get the same time. */
  readonly isFirm: boolean;
}

/** What earlier commands have found out of a tree's files. */
export interface Memory {
  hashOf(path: string): string | undefined;
  /** Says what reading a file has shown. */
  note(path: string, hash: string): void;
  learn(stamp: string, hash: string): void;
  save(): void;
}

export type ChangeSet = readonly Change[];

export interface Change {
  /** `restore` undoes a hand edit. */
  readonly action: 'create' | 'update' | 'restore' | 'delete';
  readonly path: string;
}

/** New files are written to this subfolder first, until all are ready. No Tree lists it. */
export const STAGING_FOLDER = '.fanfold-staging';
