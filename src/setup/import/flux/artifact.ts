import { posix } from 'node:path';
import { getOrCreate } from '../../../core/collections.js';
import { type FanfoldError, failure } from '../../../core/diagnostics.js';
import type { PathReference } from '../../../core/model/sources.js';
import { suggest } from '../../../core/words.js';
import { SourceFolder } from '../../../fleet/sources/folder.js';
import { KUSTOMIZATION_NAMES } from '../../../fleet/sources/kustomize/kustomization.js';

/** The files that one of Flux's sources offers: a selection of the checkout's, perhaps at other paths. */
export class Artifact extends SourceFolder {
  private readonly children = new Map<string, Set<string>>([['.', new Set()]]);

  constructor(
    /** For each file, the path that `load` knows it by. */
    readonly origins: ReadonlyMap<string, string>,
    private readonly load: (origin: string) => Buffer,
    private readonly below?: Artifact,
  ) {
    super('', '');
    for (const file of origins.keys()) {
      for (let path = file; path !== '.' && !path.startsWith('/'); path = posix.dirname(path))
        getOrCreate(this.children, posix.dirname(path), () => new Set()).add(path);
    }
  }

  /** The same, with further or changed files. */
  with(files: ReadonlyMap<string, string | Buffer>): Artifact {
    const origins = new Map([...files.keys()].map((path) => [path, path]));
    return new Artifact(origins, (path) => Buffer.from(files.get(path) ?? ''), this);
  }

  /** The same, with only the files that `move` gives a path. */
  select(move: (path: string) => string | undefined): Artifact {
    const moved = [...this.origins].map(([path, origin]) => [move(path), origin] as const);
    return new Artifact(new Map(moved.filter((entry): entry is [string, string] => entry[0] !== undefined)), this.load);
  }

  override typeOf({ path }: Pick<PathReference, 'path'>): 'file' | 'folder' | undefined {
    const clean = path.replace(/\/$/, '') || '.';
    return this.origins.has(clean) ? 'file' : this.children.has(clean) ? 'folder' : this.below?.typeOf({ path });
  }

  override follow(path: string): string {
    return path;
  }

  override read(reference: Pick<PathReference, 'path'> & Partial<PathReference>): Buffer {
    const origin = this.origins.get(reference.path);
    if (origin !== undefined) return this.load(origin);
    if (this.below) return this.below.read(reference);
    throw this.missing(reference);
  }

  override missing({ path, origin }: Pick<PathReference, 'path'> & Partial<PathReference>): FanfoldError {
    const siblings = [...(this.children.get(posix.dirname(path)) ?? [])].map((each) => posix.basename(each));
    const remedy = suggest(posix.basename(path), siblings, 'Correct the path, and check that Flux does not ignore it.');
    return failure(`${path} does not exist`, remedy, origin);
  }

  kustomizationIn(folder: string): string | undefined {
    return KUSTOMIZATION_NAMES.map((name) => posix.join(folder, name)).find((path) => this.typeOf({ path }) === 'file');
  }

  /** What Flux builds in a folder with no kustomization: the manifests below it, and the folders that have one. */
  scan(folder: string): string[] {
    return this.entries(folder).flatMap((path) => {
      if (this.origins.has(path)) return /\.ya?ml$/.test(path) ? path : [];
      return this.kustomizationIn(path) ? path : this.scan(path);
    });
  }

  filesBelow(folder: string): string[] {
    return this.entries(folder).flatMap((path) => (this.origins.has(path) ? path : this.filesBelow(path)));
  }

  entries(folder: string): string[] {
    return [...(this.children.get(folder) ?? [])].sort();
  }
}
