import { accessSync, constants, existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { batchesOf, getOrCreate, unique } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { type ChangeSet, STAGING_FOLDER } from '../../core/model/tree.js';
import { shareOut } from '../pool.js';
import { confirmClaims } from './claims.js';
import { ancestorsOf, leavesOf, lstatOf } from './entries.js';
import {
  carryOut,
  clearWay,
  type Journal,
  journalFile,
  moveAll,
  readJournal,
  tidyUp,
  writeJournal,
} from './journal.js';
import {
  type Contents,
  FILES_PER_TASK,
  helpersFor,
  type StagedFile,
  stampsOf,
  type Written,
  writeStaged,
  writeStagedOnThreads,
} from './staging.js';

// Changes many files, all or none. New content is first written to a staging folder, where a full disk or a kill does
// no harm. Then a journal is written. After that only renames and deletions remain, and the next command finishes them
// if this one is killed.

/** Applies the changes to `folder`, taking new content from `next`. The caller holds the lock. */
export function applyChanges(folder: string, changes: ChangeSet, next: Contents): void {
  const transaction = begin(folder, changes);
  if (transaction === undefined) return;
  try {
    writeStaged(transaction.prepare(), next);
    transaction.commit();
  } catch (error) {
    transaction.abandon();
    throw error;
  }
  carryOut(folder, transaction.journal);
}

/** The same, for many files. It gives, by path, the stamps of those new files that have a firm one. */
export async function applyManyChanges(
  folder: string,
  changes: ChangeSet,
  next: Contents,
  options: Parameters<typeof writeStagedOnThreads>[2],
): Promise<[string, string][]> {
  const transaction = begin(folder, changes);
  if (transaction === undefined) return [];
  let written: Written[];
  try {
    written = await writeStagedOnThreads(transaction.prepare(), next, options);
    // Lets the file system's clock move on, so that the last files get a firm stamp too.
    const latest = written.reduce((time, { stats }) => Math.max(time, stats.ctimeMs), 0);
    if (written.length >= 100 && Date.now() < latest + 12) await sleep(12);
    transaction.commit();
  } catch (error) {
    transaction.abandon();
    throw error;
  }
  const { ctimeMs } = lstatSync(journalFile(folder));
  const moves = clearWay(folder, transaction.journal);
  await shareOut(batchesOf(moves, FILES_PER_TASK), {
    ...{ routine: 'move', shared: undefined, helpers: helpersFor(moves.length, options.jobs) },
    ...{ here: moveAll, send: (some) => some, receive: () => undefined },
  });
  tidyUp(folder, transaction.journal);
  return stampsOf(written, folder, ctimeMs);
}

interface Transaction {
  readonly journal: Journal;
  /** Gives the files to write. */
  prepare(): readonly StagedFile[];
  /** After this, the change will be completed, by this command or the next. */
  commit(): void;
  abandon(): void;
}

function begin(folder: string, changes: ChangeSet): Transaction | undefined {
  confirmClaims();
  recover(folder);
  if (changes.length === 0) return undefined;
  const staging = `${folder}/${STAGING_FOLDER}`;
  const { journal, files } = layOut(folder, changes);
  const created = mkdirSync(folder, { recursive: true });
  return {
    journal,
    prepare() {
      mkdirSync(staging);
      writeFileSync(`${staging}/.gitignore`, '*\n');
      return files;
    },
    commit() {
      checkWritable(folder, journal);
      confirmClaims();
      writeJournal(folder, journal);
    },
    abandon: () => rmSync(created ?? staging, { recursive: true, force: true }),
  };
}

/** Whether a killed command left the folder partly changed. */
export function isInterrupted(folder: string): boolean {
  return (lstatOf(`${folder}/${STAGING_FOLDER}`)?.isDirectory() ?? false) && existsSync(journalFile(folder));
}

/** Completes what a killed command had begun, unless someone has changed those files since. */
export function recover(folder: string): void {
  const staging = `${folder}/${STAGING_FOLDER}`;
  if (lstatOf(staging) === undefined) return;
  const journal = isInterrupted(folder) ? readJournal(folder) : undefined;
  if (journal) return carryOut(folder, journal);
  // The journal is removed first. Without its staged files, it would look as if it had been carried out.
  if (isInterrupted(folder)) rmSync(journalFile(folder), { recursive: true });
  rmSync(staging, { recursive: true });
}

function layOut(folder: string, changes: ChangeSet): { journal: Journal; files: StagedFile[] } {
  const deletions = new Set(changes.filter(({ action }) => action === 'delete').map(({ path }) => path));
  const moves = new Map<string, number>();
  const folders = new Map<string, boolean>();
  const isFolder = (path: string): boolean =>
    getOrCreate(folders, path, () => lstatOf(`${folder}/${path}`)?.isDirectory() ?? false);
  const made = new Set<string>();
  const foldersFor = (path: string, top: string): string[] => {
    if (path === top) return [];
    const parent = path.slice(0, path.lastIndexOf('/'));
    if (made.has(parent)) return [];
    made.add(parent);
    return [...foldersFor(parent, top), parent];
  };

  const files: StagedFile[] = [];
  for (const { action, path } of changes) {
    if (action === 'delete') continue;
    const moved = ancestorsOf(path).find((ancestor) => !isFolder(ancestor)) ?? path;
    const isNewFolder = moved !== path;
    const old = moves.has(moved) ? undefined : lstatOf(`${folder}/${moved}`);
    if (old && old.isDirectory() !== isNewFolder) checkReplaceable(folder, moved, deletions);

    const top = `${folder}/${STAGING_FOLDER}/${getOrCreate(moves, moved, () => moves.size)}`;
    const staged = top + path.slice(moved.length);
    const mode = !isNewFolder && old?.isFile() ? old.mode : undefined;
    files.push({ path, top, staged, folders: foldersFor(staged, top), mode });
  }
  return { journal: { deletions: [...deletions], moves: [...moves.keys()] }, files };
}

/** A folder may replace a file, or a file a folder, only if everything that is replaced is to be deleted anyway. */
function checkReplaceable(folder: string, path: string, deletions: ReadonlySet<string>): void {
  if (leavesOf(folder, path).every((leaf) => deletions.has(leaf))) return;
  const wanted = lstatOf(`${folder}/${path}`)?.isDirectory() ? 'file' : 'folder';
  throw failure(`${folder}/${path} stands where a ${wanted} belongs`, 'Move it away, then run the command again.');
}

/** Finds a folder that cannot be written before the journal is written, while nothing has changed yet. */
function checkWritable(folder: string, { deletions, moves }: Journal): void {
  for (const parent of unique([...deletions, ...moves].map((path) => dirname(`${folder}/${path}`)))) {
    if (existsSync(parent)) accessSync(parent, constants.W_OK);
  }
}
