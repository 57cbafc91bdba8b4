import { createHash } from 'node:crypto';
import { getOrCreate, RecentCache, sortBy, splitBy } from '../../../core/collections.js';
import type { FileContent, Tree } from '../../../core/model/tree.js';
import { gitBytesNow } from '../../programs/git.js';
import { blobsIn, CAT_BLOBS, type GitEntry, listEntries, modes } from './objects.js';
import type { Repository } from './repository.js';

/** A call of git costs as much as reading about this many bytes, so each call reads ahead. */
const BYTES_PER_CALL = 4 * 2 ** 20;
const LARGE_BLOB = 2 ** 18;

/**
 * A folder of a commit, whose files are read when they are asked for. Git knows the hash of each, so most need never be.
 * Without a commit there are none.
 */
export async function lazyTree(repository: Repository, commit: string | undefined, folder: string): Promise<Tree> {
  const listed = commit === undefined ? [] : await listEntries(repository, commit, folder, { withSizes: true });
  const entries = new Map(listed.filter(({ mode }) => mode !== modes.submodule).map((each) => [each.path, each]));
  const small = new Map<string, Buffer>();
  const large = new RecentCache<string, Buffer>(2);
  const ids = new Map<string, string>();
  let order: GitEntry[] | undefined;

  /** Whoever reads a file of one cluster mostly goes on to the same file of the others. */
  const following = ({ id }: GitEntry): string[] => {
    const distinct = (): GitEntry[] => splitBy(entries.values(), (each) => each.id).map(([first]) => first);
    order ??= sortBy(distinct(), ({ path }) => path.slice(path.indexOf('/') + 1));
    let room = BYTES_PER_CALL;
    return order
      .slice(order.findIndex((each) => each.id === id) + 1)
      .filter(({ id, size = 0 }) => size < LARGE_BLOB && !small.has(id) && (room -= size) > 0)
      .map((each) => each.id);
  };
  const read = (entry: GitEntry): Buffer | undefined => {
    const isLarge = (entry.size ?? 0) >= LARGE_BLOB;
    const kept = isLarge ? large : small;
    if (!kept.get(entry.id)) {
      const batch = [entry.id, ...(isLarge ? [] : following(entry))];
      const answer = gitBytesNow(repository.top, CAT_BLOBS, `${batch.join('\n')}\n`);
      for (const [id, blob] of blobsIn(answer, batch)) kept.set(id, blob);
    }
    return kept.get(entry.id);
  };
  return {
    paths: [...entries.keys()].sort(),
    read: (path) => {
      const entry = entries.get(path);
      return entry && read(entry)?.toString();
    },
    holds: (path, content) =>
      entries.has(path) && entries.get(path)?.id === getOrCreate(ids, content.hash, () => idOf(repository, content)),
    stamps: {
      place: 'in git',
      of(path) {
        const { id, size = 0 } = entries.get(path) ?? {};
        return id === undefined ? undefined : { id, size, isFirm: true };
      },
    },
  };
}

/** The id that git gives this content. */
export function idOf({ hash }: Repository, content: Pick<FileContent, 'parts'>): string {
  const parts = content.parts();
  const size = parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
  return parts.reduce((state, part) => state.update(part), createHash(hash).update(`blob ${size}\0`)).digest('hex');
}
