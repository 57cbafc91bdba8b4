import { closeSync, type Dirent, openSync, readdirSync, readFileSync, readSync, type Stats, statSync } from 'node:fs';
import { joined } from '../../core/bytes.js';
import { getOrCreate } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { type FileContent, STAGING_FOLDER, type Stamp, type Tree } from '../../core/model/tree.js';
import { CLOCK_STEP_MS } from '../cache.js';
import { onHelper } from '../pool.js';
import { lstatOf } from './entries.js';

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
  const walk = (path: string, entry: Dirent | undefined, found: string[] = []): string[] => {
    if (entry?.isFile()) readable.add(path);
    if (entry?.isDirectory()) for (const child of entriesIn(path)) walk(`${path}/${child.name}`, child, found);
    else if (entry) found.push(path);
    return found;
  };
  const walked = new Map<string, string[]>();
  const pathsIn = (top: string): string[] => getOrCreate(walked, top, () => walk(top, tops.get(top)).sort());

  let paths: string[] | undefined;
  const isReadable = (path: string): boolean => {
    if (paths === undefined) pathsIn(path.split('/')[0] ?? '');
    return readable.has(path);
  };
  const stampAt = (path: string): Stamp | undefined => {
    const found = isReadable(path) ? lstatOf(`${folder}/${path}`) : undefined;
    return found && { id: stampOf(path, found), size: found.size, isFirm: found.ctimeMs < Date.now() - CLOCK_STEP_MS };
  };
  const known = new Map<string, Stamp | undefined>();
  let looking: Promise<void> | undefined;
  const lookAhead = async (): Promise<void> => {
    if (paths !== undefined || tops.size < WORTH_A_THREAD) return;
    // If it fails, this thread finds out why when it looks for itself.
    const found = (await onHelper('survey', folder).catch(() => undefined)) as Survey | undefined;
    if (found === undefined) return;
    paths ??= found.paths;
    for (const [index, path] of found.paths.entries()) {
      const id = found.ids[index];
      if (id === undefined) continue;
      readable.add(path);
      // The file may have been read already, and changed since.
      if (!known.has(path)) known.set(path, { id, size: found.sizes[index] ?? 0, isFirm: found.firm[index] === true });
    }
  };
  return {
    get paths() {
      return (paths ??= [...tops.keys()].flatMap(pathsIn).sort());
    },
    pathsIn,
    read: (path) => (isReadable(path) ? readFileSync(`${folder}/${path}`, 'utf8') : undefined),
    holds: (path, content) => isReadable(path) && fileHolds(`${folder}/${path}`, content),
    stamps: { place: 'on disk', of: (path) => getOrCreate(known, path, () => stampAt(path)) },
    lookAhead: () => (looking ??= lookAhead()),
  };
}

const WORTH_A_THREAD = 300;

/** Every path with its stamp, in lists that are quick to send. */
interface Survey {
  readonly paths: string[];
  readonly ids: readonly (string | undefined)[];
  readonly sizes: readonly (number | undefined)[];
  readonly firm: readonly (boolean | undefined)[];
}

export function survey(folder: string): Survey {
  const tree = diskTree(folder);
  const stamps = tree.paths.map((path) => tree.stamps?.of(path));
  return {
    paths: [...tree.paths],
    ids: stamps.map((each) => each?.id),
    sizes: stamps.map((each) => each?.size),
    firm: stamps.map((each) => each?.isFirm),
  };
}

/**
 * No program can write to a file, or put another in its place, and keep its `ctime`. The path is needed because some
 * file systems give several files the same inode number.
 */
export function stampOf(
  path: string,
  { ino, size, mtimeMs, ctimeMs }: Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs'>,
): string {
  return `${path} ${ino} ${size} ${Math.floor(mtimeMs)} ${Math.floor(ctimeMs)}`;
}

let scratch = Buffer.alloc(0);

/** Compares bytes in one reused buffer: decoding a whole output into strings costs as much as writing it. */
function fileHolds(file: string, content: FileContent): boolean {
  const descriptor = openSync(file, 'r');
  /** With `isWhole`, it asks for one more byte, to see that the file ends there. */
  const startsWith = (bytes: Buffer, isWhole: boolean): boolean => {
    if (scratch.length <= bytes.length) scratch = Buffer.allocUnsafe(bytes.length + 1);
    return bytes.equals(scratch.subarray(0, readSync(descriptor, scratch, 0, bytes.length + Number(isWhole), 0)));
  };
  try {
    if (content.header && !startsWith(Buffer.from(content.header), false)) return false;
    return startsWith(joined(content.parts()), true);
  } finally {
    closeSync(descriptor);
  }
}
