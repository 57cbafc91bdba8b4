import {
  accessSync,
  appendFileSync,
  chmodSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { getOrCreate, unique } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { type ChangeSet, type FileContent, STAGING_FOLDER } from '../../core/model/tree.js';
import { confirmClaims } from './claims.js';
import { stampOf } from './disk.js';
import { ancestorsOf, leavesOf, lstatOf } from './entries.js';
import { carryOut, type Journal, journalFile, readJournal, writeJournal } from './journal.js';

// Changes many files, all or none. New content is first written to a staging folder, where a full disk or a kill does
// no harm. Then a journal is written. After that only renames and deletions remain, and the next command finishes them
// if this one is killed.

interface Contents {
  content(path: string): Pick<FileContent, 'parts'> | undefined;
}

/** Applies the changes to `folder`, and gives the stamps of those new files that have a firm one. The caller holds the lock. */
export function applyChanges(
  folder: string,
  changes: ChangeSet,
  next: Contents,
  onProgress?: (done: number) => void,
): Map<string, string> {
  confirmClaims();
  recover(folder);
  if (changes.length === 0) return new Map();
  const staging = `${folder}/${STAGING_FOLDER}`;
  const created = mkdirSync(folder, { recursive: true });
  const staged = new Map<string, Stats>();
  let journal: Journal;
  try {
    mkdirSync(staging);
    writeFileSync(`${staging}/.gitignore`, '*\n');
    journal = stage(folder, changes, next, staged, onProgress);
    checkWritable(folder, journal);
    confirmClaims();
    writeJournal(folder, journal);
  } catch (error) {
    rmSync(created ?? staging, { recursive: true, force: true });
    throw error;
  }
  // Nobody can edit a file before it is moved into place. So an edit gets another time than a file older than the journal.
  const { ctimeMs } = lstatSync(journalFile(folder));
  carryOut(folder, journal);
  return new Map([...staged].flatMap(([path, stats]) => (stats.ctimeMs < ctimeMs - 1 ? [[path, stampOf(stats)]] : [])));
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

function stage(
  folder: string,
  changes: ChangeSet,
  next: Contents,
  stats: Map<string, Stats>,
  onProgress?: (done: number) => void,
): Journal {
  const deletions = new Set(changes.filter(({ action }) => action === 'delete').map(({ path }) => path));
  const moves = new Map<string, number>();
  const folders = new Map<string, boolean>();
  const isFolder = (path: string): boolean =>
    getOrCreate(folders, path, () => lstatOf(`${folder}/${path}`)?.isDirectory() ?? false);
  const made = new Set<string>();
  const makeFolder = (path: string, top: string): void => {
    if (made.has(path)) return;
    if (path !== top) makeFolder(dirname(path), top);
    mkdirSync(path);
    made.add(path);
  };

  for (const [done, { action, path }] of changes.entries()) {
    onProgress?.(done);
    if (action === 'delete') continue;
    const [first, ...rest] = next.content(path)?.parts() ?? [];
    if (first === undefined) throw new Error(`there is no content for ${path}`);
    const moved = ancestorsOf(path).find((ancestor) => !isFolder(ancestor)) ?? path;
    const isNewFolder = moved !== path;
    const old = moves.has(moved) ? undefined : lstatOf(`${folder}/${moved}`);
    if (old && old.isDirectory() !== isNewFolder) checkReplaceable(folder, moved, deletions);

    const top = `${folder}/${STAGING_FOLDER}/${getOrCreate(moves, moved, () => moves.size)}`;
    const staged = top + path.slice(moved.length);
    if (isNewFolder) makeFolder(dirname(staged), top);
    writeFileSync(staged, first);
    for (const part of rest) appendFileSync(staged, part);
    // A file that is moved by itself gets a new stamp.
    if (isNewFolder) stats.set(path, lstatSync(staged));
    if (!isNewFolder && old?.isFile()) chmodSync(staged, old.mode);
  }
  return { deletions: [...deletions], moves: [...moves.keys()] };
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
