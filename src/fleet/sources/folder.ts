import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import { getOrCreate, sortBy } from '../../core/collections.js';
import { type FanfoldError, failure } from '../../core/diagnostics.js';
import { sha256 } from '../../core/hash.js';
import { limits } from '../../core/limits.js';
import type { Fleet, Workload } from '../../core/model/fleet.js';
import type { PathReference } from '../../core/model/sources.js';
import { fileOrigin } from '../../core/origin.js';
import { count, suggest } from '../../core/words.js';
import { CACHE_FOLDER } from '../../system/cache.js';
import { isInside, staysInside } from '../../system/store/paths.js';
import { FILE_TOO_LARGE } from '../files.js';
import { problemWithReading } from '../teams/ownership.js';

/** Contents by relative path. */
export type FileContents = ReadonlyMap<string, Buffer>;

export const VENDOR_FOLDER = 'vendor';

const digests = new WeakMap<Buffer, string>();

/** SHA-256 of what `sha256sum` prints for the files, in the order of their names. */
export function digestOfFiles(files: FileContents): string {
  const lines = sortBy(files, ([path]) => path).map(
    ([path, bytes]) => `${getOrCreate(digests, bytes, () => sha256(bytes))}  ${path}\n`,
  );
  return sha256(lines.join(''));
}

/** Reads the files of charts and bases, and refuses any path that leaves the folder by `..` or by a link. */
export class SourceFolder {
  /** With a `reader`, the files of every team but that workload's own are refused as well. */
  static ofFleet(fleet: Pick<Fleet, 'root' | 'settings' | 'teams'>, reader?: Workload): SourceFolder {
    const { rendered, status } = fleet.settings.paths;
    const objection = reader && ((path: string) => problemWithReading(fleet, reader.team, path));
    return new SourceFolder(fleet.root, '', [rendered, status, CACHE_FOLDER], objection);
  }

  private readonly contents = new Map<string, Buffer>();
  /** The links that `follow` has followed. */
  readonly links = new Map<string, string>();

  constructor(
    /** Absolute, with no links in it. */
    readonly root: string,
    /** Where it is, or will be, in the fleet. */
    private readonly place: string,
    /** Folders that Fanfold writes, which cannot be sources. */
    private readonly outputs: readonly string[] = [],
    /** The cause and the remedy, for a path that may not be read. */
    private readonly objection?: (path: string) => [string, string] | undefined,
  ) {}

  /** The files that have been read so far. */
  get used(): FileContents {
    return this.contents;
  }

  /** A path of this folder, from the fleet's root. */
  show(path: string): string {
    return posix.join(this.place, path);
  }

  typeOf({ path, origin }: PathReference): 'file' | 'folder' | undefined {
    if (path.includes('\0') || /^(\.\.(\/|$)|[a-z]:\/)/i.test(path) || !staysInside(this.root, path)) {
      const home = this.place === '' ? "the fleet's repository" : 'the repository that it came from';
      throw failure(`${path} leads out of ${home}`, 'Copy the files in, and name them by a relative path.', origin);
    }
    const real = existsSync(join(this.root, path)) ? this.real(path) : undefined;
    const problem = this.objection?.(real ?? path) ?? this.objection?.(path);
    if (problem) throw failure(...problem, origin);
    if (real === undefined) return undefined;
    if (real.toLowerCase().split('/').includes('.git') || this.outputs.some((output) => isInside(output, real))) {
      const remedy = 'Name a file of the source tree, not one that git or Fanfold writes.';
      throw failure(`${path} cannot be a source`, remedy, origin);
    }
    const stats = statSync(join(this.root, path));
    return stats.isDirectory() ? 'folder' : stats.isFile() ? 'file' : undefined;
  }

  /** An existing path with its links resolved. */
  real(path: string): string {
    return relative(this.root, realpathSync(join(this.root, path))).replaceAll(sep, '/') || '.';
  }

  /** The same, for a folder whose files will be read where they really are. */
  follow(path: string): string {
    const real = this.real(path);
    if (real !== path) this.links.set(path, real);
    return real;
  }

  read(reference: PathReference): Buffer {
    const { path, origin } = reference;
    return getOrCreate(this.contents, path, () => {
      const type = this.typeOf(reference);
      if (type === undefined) throw this.missing(reference);
      if (type === 'folder') throw failure(`${this.show(path)} is a folder`, 'Name a file.', origin);
      if (statSync(join(this.root, path)).size <= limits.fileSize) return readFileSync(join(this.root, path));
      throw failure(...FILE_TOO_LARGE, fileOrigin(this.show(path)));
    });
  }

  /** Every file below a folder, hidden ones too, by its path from there. */
  readAll(top: string): FileContents {
    const files = new Map<string, Buffer>();
    const seen = new Set<string>();
    let repeats = 0;
    const walk = (prefix: string, trail: readonly string[]): void => {
      const isRepeat = seen.has(trail.at(-1) ?? '');
      seen.add(trail.at(-1) ?? '');
      for (const name of readdirSync(join(this.root, top, prefix)).sort()) {
        if (name === '.git' || name === '.DS_Store') continue;
        const path = posix.join(top, prefix, name);
        const reference = { path, origin: fileOrigin(this.show(path)) };
        if (isRepeat && ++repeats > limits.linkedSources) {
          const message = `links bring ${this.show(top)} past the limit of ${count(limits.linkedSources, 'linked file')}`;
          throw failure(message, 'Replace them with the files themselves.', fileOrigin(this.show(top)));
        }
        const type = this.typeOf(reference);
        const isLoop = type === 'folder' && trail.includes(this.real(path));
        if (isLoop || (type === undefined && lstatSync(join(this.root, path)).isSymbolicLink())) {
          const message = `this link leads ${isLoop ? 'back to a folder that holds it' : 'nowhere'}`;
          throw failure(message, 'Replace it with the files themselves, or remove it.', reference.origin);
        }
        if (type === 'file') files.set(prefix + name, this.read(reference));
        if (type === 'folder') walk(`${prefix}${name}/`, [...trail, this.real(path)]);
      }
    };
    walk('', [this.real(top)]);
    return files;
  }

  missing({ path, origin }: PathReference, remedy = 'Create it, or correct the path.'): FanfoldError {
    const parent = join(this.root, posix.dirname(path));
    const siblings = existsSync(parent) && statSync(parent).isDirectory() ? readdirSync(parent) : [];
    return failure(`${this.show(path)} does not exist`, suggest(posix.basename(path), siblings, remedy), origin);
  }
}
