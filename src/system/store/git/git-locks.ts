import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../../../core/system-errors.js';
import type { Repository } from './repository.js';

// Git never removes a lock file that a killed process left. Before each call we write a note of the locks that it may
// take, so that the next run can remove those, and no others.

const NOTE = /^fanfold-locks-(\d+)-\d+$/;
/**
 * Our call locks the index as it starts. A later lock is someone else's, such as a `git commit` with its editor open.
 */
const INDEX_LOCKED_WITHIN_MS = 5000;
/** We cannot check whether a process on another machine or in another container is running, so its note expires. */
const FOREIGN_NOTE_LASTS_MS = 15 * 60_000;

const ourNotes = new Set<string>();
let calls = 0;

/** Runs a call that may lock `files`, which are absolute paths without `.lock`. */
export async function lockingFiles<T>(
  repository: Repository,
  files: readonly string[],
  call: () => Promise<T>,
): Promise<T> {
  removeAbandonedLocks(repository);
  const note = join(repository.commonFolder, `fanfold-locks-${process.pid}-${calls++}`);
  const free = files.map((file) => `${file}.lock`).filter((lock) => modifiedAt(lock) === undefined);
  writeFileSync(note, [hostname(), ...free].join('\n'));
  ourNotes.add(note);
  try {
    return await call();
  } finally {
    rmSync(note, { force: true });
    ourNotes.delete(note);
  }
}

function removeAbandonedLocks({ commonFolder }: Repository): void {
  for (const name of readdirSync(commonFolder)) {
    const note = join(commonFolder, name);
    const pid = NOTE.exec(name)?.[1];
    const written = pid === undefined || ourNotes.has(note) ? undefined : modifiedAt(note);
    if (written === undefined) continue;
    const [host, ...locks] = readNote(note);
    if (host === hostname() ? isAnotherProcess(Number(pid)) : Date.now() - written < FOREIGN_NOTE_LASTS_MS) continue;
    // A note that was cut short may end in part of a path, which could name some other file.
    for (const lock of locks.filter((line) => line.endsWith('.lock'))) {
      const takenLater = lock.endsWith('index.lock') && (modifiedAt(lock) ?? 0) > written + INDEX_LOCKED_WITHIN_MS;
      if (!takenLater) rmSync(lock, { force: true });
    }
    rmSync(note, { force: true });
  }
}

/** The process that wrote the note may remove it at any moment. */
function readNote(note: string): string[] {
  try {
    return readFileSync(note, 'utf8').split('\n');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  }
}

function modifiedAt(file: string): number | undefined {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs;
}

/** A note with our own id is from an earlier run: a restarted container reuses process ids. */
function isAnotherProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
