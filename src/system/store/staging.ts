import { chmodSync, lstatSync, mkdirSync, type Stats, writeFileSync } from 'node:fs';
import { isLarge, joined, type Part } from '../../core/bytes.js';
import { batchesOf, splitBy } from '../../core/collections.js';
import type { FileContent } from '../../core/model/tree.js';
import { runningThreads, type Sharing, shareOut } from '../pool.js';
import { threadsFor } from '../resources.js';
import { stampOf } from './disk.js';
import { lstatOf } from './entries.js';

export interface Contents {
  content(path: string): Pick<FileContent, 'parts'> | undefined;
}

/** A file that is written to the staging folder, and later moved into place by itself or inside a new folder. */
export interface StagedFile {
  /** Where it will be. */
  readonly path: string;
  /** The file or folder that is moved, and the file itself, where they are staged. */
  readonly top: string;
  readonly staged: string;
  /** The folders to make before it. */
  readonly folders: readonly string[];
  /** That of the file which it replaces. */
  readonly mode: number | undefined;
}

export interface Written {
  readonly path: string;
  readonly stats: Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'>;
  /** It is moved by itself, which changes its `ctime`. */
  readonly isAlone: boolean;
}

type Filled = readonly [StagedFile, readonly Part[]];

export const FILES_PER_TASK = 400;
/** A thread pays for its start when it gets this many files. */
const FILES_PER_THREAD = 2000;

export function writeStaged(files: readonly StagedFile[], next: Contents): Written[] {
  return files.flatMap((file) => writeFilled([filled(file, next)]));
}

/** The same, on several threads if there are many files. */
export async function writeStagedOnThreads(
  files: readonly StagedFile[],
  next: Contents,
  {
    jobs,
    onProgress,
    ready,
  }: Pick<Sharing<never, never>, 'ready'> & { readonly jobs?: number; readonly onProgress?: (done: number) => void },
): Promise<Written[]> {
  const results: Written[][] = [];
  let done = 0;
  const receive = (task: readonly StagedFile[], written: Written[]): void => {
    results.push(written);
    onProgress?.((done += task.length));
  };
  const tops = splitBy(files, ({ top }) => top);
  const tasks = batchesOf(tops, Math.ceil((FILES_PER_TASK * tops.length) / files.length) || 1).map((some) =>
    some.flat(),
  );
  await shareOut(tasks, {
    ...{ routine: 'write', shared: undefined, receive, ready },
    helpers: helpersFor(files.length, jobs),
    // Sending a large file to a thread takes as long as writing it.
    suits: (task) => !task.some((file) => filled(file, next)[1].some(isLarge)),
    here: (task) => receive(task, writeStaged(task, next)),
    send: (task) => task.map((file) => filled(file, next)),
  });
  return results.flat();
}

/** How many more threads it pays to use for so many files. If `jobs` asks for them, or they run already, fewer files will do. */
export function helpersFor(files: number, jobs: number | undefined): number {
  const worthwhile = Math.floor(
    files / (jobs || runningThreads() >= threadsFor() - 1 ? FILES_PER_TASK : FILES_PER_THREAD),
  );
  return Math.max(Math.min(threadsFor(jobs), worthwhile) - 1, 0);
}

function filled(file: StagedFile, next: Contents): Filled {
  const parts = next.content(file.path)?.parts();
  if (parts === undefined) throw new Error(`there is no content for ${file.path}`);
  return [file, parts];
}

export function writeFilled(files: readonly Filled[]): Written[] {
  return files.map(([{ path, top, staged, folders, mode }, parts]) => {
    for (const folder of folders) mkdirSync(folder);
    writeFileSync(staged, joined(parts));
    const { ino, size, mtimeMs, ctimeMs, mode: usual } = lstatSync(staged);
    if (mode !== undefined && mode !== usual) chmodSync(staged, mode);
    return { path, stats: { ino, size, mtimeMs, ctimeMs }, isAlone: staged === top };
  });
}

/**
 * The stamps of the files, now that they are in `folder`. Nobody could edit one before the journal was written, so an edit
 * leaves another time than that of a file which is older than the journal. Newer files get no stamp.
 */
export function stampsOf(written: readonly Written[], folder: string, journalTime: number): [string, string][] {
  return written.flatMap(({ path, stats, isAlone }): [string, string][] => {
    const now = isAlone ? lstatOf(`${folder}/${path}`) : stats;
    const isAsWritten = now?.ino === stats.ino && now.size === stats.size && now.mtimeMs === stats.mtimeMs;
    return isAsWritten && stats.ctimeMs < journalTime - 1 ? [[path, stampOf(path, now)]] : [];
  });
}
