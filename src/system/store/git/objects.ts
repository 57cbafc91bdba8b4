import { batchesOf, unique } from '../../../core/collections.js';
import { failure } from '../../../core/diagnostics.js';
import type { Tree } from '../../../core/model/tree.js';
import { askGit, git, gitBytes } from '../../programs/git.js';
import type { Repository } from './repository.js';

export const modes = { file: '100644', executable: '100755', link: '120000', submodule: '160000' } as const;

/** A file as a commit holds it. */
export interface GitEntry {
  readonly path: string;
  readonly mode: string;
  readonly id: string;
  /** In bytes, if that was asked for. */
  readonly size?: number;
}

/** A path that differs between two commits, as the later one holds it. */
export interface GitChange extends GitEntry {
  readonly deleted: boolean;
  readonly formerId: string;
}

const BLOBS_PER_CALL = 2000;

/** The files below `folder` ('' is the top), with paths relative to it. A missing folder has none. */
export async function listEntries(
  { top }: Repository,
  commit: string,
  folder: string,
  { withSizes = false } = {},
): Promise<GitEntry[]> {
  const prefix = folder === '' ? '' : `${folder}/`;
  const listing = await git(top, [
    'ls-tree',
    '-r',
    '-z',
    ...(withSizes ? ['-l'] : []),
    commit,
    ...(prefix === '' ? [] : ['--', prefix]),
  ]);
  return splitAtNul(listing).map((line) => {
    const tab = line.indexOf('\t');
    const [mode = '', , id = '', size] = line.slice(0, tab).split(/ +/);
    return { path: line.slice(tab + 1 + prefix.length), mode, id, ...(withSizes && { size: Number(size) || 0 }) };
  });
}

/** The same files with their text, or only those that are wanted. Without a commit there are none. */
export async function readTree(
  repository: Repository,
  commit: string | undefined,
  folder: string,
  isWanted: (path: string) => boolean = () => true,
): Promise<Tree> {
  const entries = commit === undefined ? [] : await listEntries(repository, commit, folder);
  const ids = new Map(
    entries.filter(({ mode, path }) => mode !== modes.submodule && isWanted(path)).map(({ path, id }) => [path, id]),
  );
  const blobs = await readBlobs(repository, ids.values());
  return { paths: [...ids.keys()].sort(), read: (path) => blobs.get(ids.get(path) ?? '')?.toString() };
}

/** Reads each distinct blob once. */
export async function readBlobs({ top }: Repository, ids: Iterable<string>): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  for (const batch of batchesOf(unique(ids), BLOBS_PER_CALL)) {
    const answer = await gitBytes(top, CAT_BLOBS, { input: `${batch.join('\n')}\n` });
    for (const [id, blob] of blobsIn(answer, batch)) blobs.set(id, blob);
  }
  return blobs;
}

export const CAT_BLOBS = ['cat-file', '--batch', '--buffer'];

/** Takes apart what `CAT_BLOBS` printed for these ids. */
export function* blobsIn(answer: Buffer, ids: readonly string[]): Generator<[string, Buffer]> {
  let offset = 0;
  for (const id of ids) {
    const start = answer.indexOf('\n', offset) + 1;
    const end = start + Number(answer.toString('latin1', offset, start).split(' ')[2]);
    if (!(start > 0 && end < answer.length)) {
      throw failure(`git cannot read the object ${id}`, 'The clone is damaged or incomplete. Clone it again.');
    }
    yield [id, answer.subarray(start, end)];
    offset = end + 1;
  }
}

export async function hasFile({ top }: Repository, commit: string, path: string): Promise<boolean> {
  return (await askGit(top, ['cat-file', '-t', `${commit}:${path}`])) === 'blob';
}

/** With no `from`, every file of `to` is new. Paths are from the top. */
export async function differences(repository: Repository, from: string | undefined, to: string): Promise<GitChange[]> {
  if (from === to) return [];
  if (from === undefined) {
    return (await listEntries(repository, to, '')).map((entry) => ({ ...entry, deleted: false, formerId: '' }));
  }
  const fields = splitAtNul(await git(repository.top, ['diff-tree', '-r', '-z', '--no-renames', from, to]));
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [, mode = '', formerId = '', id = '', status] = (fields[2 * index] ?? '').split(' ');
    return { path: fields[2 * index + 1] ?? '', mode, id, formerId, deleted: status === 'D' };
  });
}

/** The fields that git prints with `-z`. */
export function splitAtNul(answer: string): string[] {
  return answer.split('\0').slice(0, -1);
}
