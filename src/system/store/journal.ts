import { cpSync, existsSync, readFileSync, renameSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { unique } from '../../core/collections.js';
import { parseJson } from '../../core/json.js';
import { fits } from '../../core/model/check.js';
import { STAGING_FOLDER } from '../../core/model/tree.js';
import { shape, type TypeOf } from '../../core/shape.js';
import { codeOf } from '../../core/system-errors.js';
import { ancestorsOf, leavesOf, lstatOf, removeIfEmpty } from './entries.js';

const journalShape = shape.stored(
  {
    deletions: shape.strings('The files to delete.'),
    moves: shape.strings('What is staged under each index moves to this path: a file, or a whole new folder.'),
  },
  ['deletions', 'moves'],
);

/** What remains to be done to a folder once all new content is staged. */
export type Journal = TypeOf<typeof journalShape>;

export function journalFile(folder: string): string {
  return `${folder}/${STAGING_FOLDER}/journal.json`;
}

/** Once the journal is in place, the change will be completed, by this command or the next. */
export function writeJournal(folder: string, journal: Journal): void {
  const part = `${folder}/${STAGING_FOLDER}/journal.part`;
  writeFileSync(part, JSON.stringify(journal));
  renameSync(part, journalFile(folder));
}

/**
 * Nothing if the journal is unsafe to follow: it may have come with a git checkout, or its files may have changed
 * since.
 */
export function readJournal(folder: string): Journal | undefined {
  const written = lstatOf(journalFile(folder));
  if (!written?.isFile()) return undefined;
  const isLink = (path: string): boolean => lstatOf(`${folder}/${path}`)?.isSymbolicLink() ?? false;
  const journal = parseJson(readFileSync(journalFile(folder), 'utf8'));
  if (!fits(journalShape, journal) || leavesOf(folder, STAGING_FOLDER).some(isLink)) return undefined;
  const deletions = new Set(journal.deletions);
  const isUntouched = (path: string): boolean => {
    if (!isSafePath(path) || ancestorsOf(path).some(isLink)) return false;
    const entry = lstatOf(`${folder}/${path}`);
    // A time in the future comes from another machine's clock, and not from an edit since.
    if (!entry || entry.mtimeMs <= written.mtimeMs || entry.mtimeMs > Date.now() + 1000) return true;
    // The journal's own deletions change a folder's time, so a folder is judged by the files in it.
    return entry.isDirectory() && leavesOf(folder, path).every((leaf) => deletions.has(leaf));
  };
  return [...journal.deletions, ...journal.moves].every(isUntouched) ? journal : undefined;
}

/** Does what the journal says. It is safe to run again after being stopped at any point. */
export function carryOut(folder: string, journal: Journal): void {
  moveAll(clearWay(folder, journal));
  tidyUp(folder, journal);
}

type Move = readonly [from: string, to: string];

/** The first step: deletes, and gives the moves, which may be made in any order. */
export function clearWay(folder: string, { deletions, moves }: Journal): Move[] {
  for (const path of deletions) {
    if (lstatOf(`${folder}/${path}`)?.isDirectory() === false) unlinkSync(`${folder}/${path}`);
  }
  return moves.map((path, index) => [`${folder}/${STAGING_FOLDER}/${index}`, `${folder}/${path}`]);
}

export function moveAll(moves: readonly Move[]): void {
  for (const [from, to] of moves) move(from, to);
}

/** The last step. */
export function tidyUp(folder: string, { deletions }: Journal): void {
  for (const parent of unique(deletions.flatMap(ancestorsOf)).sort().reverse()) removeIfEmpty(`${folder}/${parent}`);
  unlinkSync(journalFile(folder));
  rmSync(`${folder}/${STAGING_FOLDER}`, { recursive: true });
}

/** Replaces `to` in one step. */
export function move(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (!existsSync(from)) return;
    if (codeOf(error) === 'EXDEV') return moveAcrossVolumes(from, to);
    if (!lstatOf(to)?.isDirectory()) throw error;
    // A folder stands in the way, and its files were among the deletions.
    rmSync(to, { recursive: true });
    renameSync(from, to);
  }
}

/** A rename is atomic only within one volume, so the content is first copied next to its destination. */
function moveAcrossVolumes(from: string, to: string): void {
  const part = `${dirname(to)}/.fanfold-part`;
  try {
    rmSync(part, { recursive: true, force: true });
    cpSync(from, part, { recursive: true, preserveTimestamps: true });
    move(part, to);
  } finally {
    rmSync(part, { recursive: true, force: true });
  }
}

/** Whether a path stays inside its folder, and out of `.git`. */
export function isSafePath(path: string): boolean {
  return !/(?:^|[/\\])(?:|\.|\.\.|\.git)(?:[/\\]|$)|\0/i.test(path);
}
