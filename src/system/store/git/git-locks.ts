import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../../../core/system-errors.js';
import type { Repository } from './repository.js';

// Git never removes a lock that a killed process left, as it cannot know whose it is. We note which locks a call of
// ours may take, so that the next run can remove those, and no others.

const NOTE = /^fanfold-locks-(\d+)-\d+$/;
/** The index is locked as a call starts, and a person's git may hold that lock for as long as their editor is open. */
const INDEX_LOCKED_WITHIN_MS = 5000;
/** A process on another machine, or in an earlier container, cannot be asked whether it lives. */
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
    // The last line of a note that was cut short names some other file.
    for (const lock of locks.filter((line) => line.endsWith('.lock'))) {
      const takenLater = lock.endsWith('index.lock') && (modifiedAt(lock) ?? 0) > written + INDEX_LOCKED_WITHIN_MS;
      if (!takenLater) rmSync(lock, { force: true });
    }
    rmSync(note, { force: true });
  }
}

/** A living owner may remove its note at any moment. */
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

/** A restarted container gives its process the same id as before. */
function isAnotherProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
