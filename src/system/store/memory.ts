import type { FileContent, Tree } from '../../core/model/tree.js';
import type { Cache } from '../cache.js';

/** Fewer files are as quickly read again. */
const WORTH_KEEPING = 100;

/** The same tree, which does not read a file again while it has the stamp that an earlier command saw. */
export function withMemory(tree: Tree, cache: Cache): Tree {
  const { stamps } = tree;
  if (stamps === undefined || tree.memory) return tree;
  const key = `the files ${stamps.place}`;
  let earlier: ReadonlyMap<string, string> | undefined;
  /** By stamp, the hash of each file that was asked about. Only these are kept. */
  const current = new Map<string, string>();
  let hasLearnt = false;

  const hashOf = (path: string): string | undefined => {
    const id = stamps.of(path)?.id ?? '';
    const hash = (earlier ??= cache.get<Map<string, string>>(key) ?? new Map<string, string>()).get(id);
    if (hash !== undefined) current.set(id, hash);
    return hash ?? current.get(id);
  };
  const learn = (stamp: string, hash: string): void => {
    current.set(stamp, hash);
    hasLearnt = true;
  };
  const note = (path: string, hash: string): void => {
    const stamp = stamps.of(path);
    if (stamp?.isFirm && hashOf(path) !== hash) learn(stamp.id, hash);
  };
  const save = (): void => {
    if (hasLearnt && current.size >= WORTH_KEEPING) cache.set(key, current);
    hasLearnt = false;
  };
  return {
    get paths() {
      return tree.paths;
    },
    ...{
      stamps,
      read: tree.read,
      pathsIn: tree.pathsIn,
      lookAhead: tree.lookAhead,
      memory: { hashOf, note, learn, save },
    },
    holds(path, content) {
      const known = hashOf(path);
      if (known !== undefined) return known === content.hash;
      if (!tree.holds?.(path, content)) return false;
      note(path, content.hash);
      return true;
    },
  };
}

/** Spares the next command a look at the files that were just written. `stamps` are by path. */
export function rememberWritten(
  { memory }: Tree,
  stamps: Iterable<readonly [string, string]>,
  written: { content(path: string): FileContent | undefined },
): void {
  for (const [path, stamp] of stamps) {
    const content = written.content(path);
    if (content) memory?.learn(stamp, content.hash);
  }
  memory?.save();
}
