import { RecentCache, unique } from '../../core/collections.js';
import { git } from '../../system/programs/git.js';
import { readBlobs } from '../../system/store/git/objects.js';
import { fetchCommit, findRemote } from '../../system/store/git/remote.js';
import type { Repository } from '../../system/store/git/repository.js';

export interface FolderAt {
  /** A full commit id. */
  readonly commit: string;
  /** From the top of the repository. */
  readonly path: string;
}

/** Commits are asked for together. If that fails, because the remote lacks one, so many are asked for one by one. */
const MOST_SINGLE_FETCHES = 20;

/** Reads what folders held at commits that a sync tool names, and fetches the commits that the clone lacks. */
export class FolderHistory<T> {
  private readonly hasCommit = new Map<string, boolean>();
  /** By the id of a git tree, which stays the same through every commit that leaves the folder alone. */
  private readonly byTree = new RecentCache<string, T>();
  private fetches = MOST_SINGLE_FETCHES;
  private turn: Promise<unknown> = Promise.resolve();

  /** `reduce` is given a folder's files by name: none, if the commit has no such folder. */
  constructor(
    private readonly repository: Repository,
    private readonly reduce: (files: ReadonlyMap<string, string>) => T,
  ) {}

  /** By `<commit>:<path>`. A commit that cannot be had is left out. */
  async read(folders: readonly FolderAt[]): Promise<Map<string, T>> {
    // Clusters are read side by side, and two fetches into a shallow clone would fight over its lock.
    await (this.turn = this.turn.then(() => this.obtain(folders.map(({ commit }) => commit))));
    const names = unique(
      folders.flatMap(({ commit, path }) => (this.hasCommit.get(commit) ? `${commit}:${path}` : [])),
    );
    const ids = await this.idsOf(names, 'tree');
    const known = new Map(ids.map((id) => [id, this.byTree.get(id)]));
    const unread = [...known].flatMap(([id, value]) => (value === undefined ? id : []));
    for (const [id, files] of await this.readTrees(unread)) {
      const value = this.reduce(files);
      known.set(id, value);
      this.byTree.set(id, value);
    }
    return new Map(names.map((name, index) => [name, known.get(ids[index] ?? '') as T]));
  }

  private async obtain(commits: readonly string[]): Promise<void> {
    const lacking = async (wanted: readonly string[]): Promise<string[]> => {
      const ids = await this.idsOf(wanted, 'commit');
      for (const [index, commit] of wanted.entries()) this.hasCommit.set(commit, ids[index] !== '');
      return wanted.filter((commit) => !this.hasCommit.get(commit));
    };
    const absent = await lacking(unique(commits).filter((commit) => !this.hasCommit.has(commit)));
    const remote = absent.length > 0 ? await findRemote(this.repository).catch(() => undefined) : undefined;
    if (remote === undefined) return;
    await fetchCommit(this.repository, remote, ...absent);
    const left = await lacking(absent);
    if (absent.length === 1) return;
    for (const commit of left) if (this.fetches-- > 0) await fetchCommit(this.repository, remote, commit);
    await lacking(left);
  }

  /** The id of what each name stands for, or '' if that is not of this type. */
  private async idsOf(names: readonly string[], type: string): Promise<string[]> {
    if (names.length === 0) return [];
    const args = ['cat-file', '--batch-check=%(objecttype) %(objectname)', '--buffer'];
    const lines = (await git(this.repository.top, args, { input: `${names.join('\n')}\n` })).split('\n');
    return lines.map((line) => (line.startsWith(`${type} `) ? line.slice(type.length + 1) : ''));
  }

  private async readTrees(ids: readonly string[]): Promise<[string, Map<string, string>][]> {
    const trees = await readBlobs(this.repository, ids.filter(Boolean));
    const listings = ids.map((id) => [id, filesIn(trees.get(id), id.length / 2)] as const);
    const blobs = await readBlobs(
      this.repository,
      listings.flatMap(([, files]) => files.map(([, blob]) => blob)),
    );
    const withText = ([name, blob]: [string, string]): [string, string] => [name, blobs.get(blob)?.toString() ?? ''];
    return listings.map(([id, files]) => [id, new Map(files.map(withText))]);
  }
}

/** The name and id of each file in a git tree, whose entries are `<mode> <name>\0<id in binary>`. */
function filesIn(tree: Buffer | undefined, idLength: number): [name: string, id: string][] {
  const files: [string, string][] = [];
  for (let start = 0; tree !== undefined && start < tree.length; ) {
    const [space, end] = [tree.indexOf(' ', start), tree.indexOf(0, start) + 1];
    const isFile = tree.toString('latin1', start, space).startsWith('100');
    if (isFile) files.push([tree.toString('utf8', space + 1, end - 1), tree.toString('hex', end, end + idLength)]);
    start = end + idLength;
  }
  return files;
}
