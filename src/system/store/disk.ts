import { closeSync, type Dirent, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { getOrCreate } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { STAGING_FOLDER, type Tree } from '../../core/model/tree.js';

/**
 * A folder that Fanfold writes, such as the output. A missing one is empty, and a link is listed but never read.
 * Each top-level folder is walked when first needed, so reading the state does not list a thousand clusters.
 */
export function diskTree(folder: string): Tree {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (stats && !stats.isDirectory()) {
    throw failure(`${folder} is not a folder`, 'Move it away, or name another folder under paths in fanfold.yaml.');
  }
  const entriesIn = (path: string): Dirent[] => readdirSync(`${folder}/${path}`, { withFileTypes: true });
  const tops = new Map((stats ? entriesIn('') : []).map((entry) => [entry.name, entry]));
  for (const name of [STAGING_FOLDER, '.git']) tops.delete(name);

  const readable = new Set<string>();
  const walk = (path: string, entry: Dirent | undefined): string[] => {
    if (entry?.isDirectory()) return entriesIn(path).flatMap((child) => walk(`${path}/${child.name}`, child));
    if (entry?.isFile()) readable.add(path);
    return entry ? [path] : [];
  };
  const walked = new Map<string, string[]>();
  const pathsIn = (top: string): string[] => getOrCreate(walked, top, () => walk(top, tops.get(top)).sort());

  let paths: string[] | undefined;
  const isReadable = (path: string): boolean => {
    if (paths === undefined) pathsIn(path.split('/')[0] ?? '');
    return readable.has(path);
  };
  return {
    get paths() {
      return (paths ??= [...tops.keys()].flatMap(pathsIn).sort());
    },
    pathsIn,
    read: (path) => (isReadable(path) ? readFileSync(`${folder}/${path}`, 'utf8') : undefined),
    holds: (path, text) => isReadable(path) && fileHolds(`${folder}/${path}`, text),
  };
}

let scratch = Buffer.alloc(0);

/** Compares bytes in one reused buffer: decoding a whole output into strings costs as much as writing it. */
function fileHolds(file: string, text: string): boolean {
  // Room for the text (up to three bytes a character), the file, and one more byte to see that the file ends there.
  if (scratch.length < text.length * 6 + 1) scratch = Buffer.allocUnsafe(text.length * 6 + 1);
  const size = scratch.write(text);
  const descriptor = openSync(file, 'r');
  try {
    return (
      readSync(descriptor, scratch, size, size + 1, 0) === size &&
      scratch.compare(scratch, 0, size, size, 2 * size) === 0
    );
  } finally {
    closeSync(descriptor);
  }
}
