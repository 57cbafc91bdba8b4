import { availableParallelism } from 'node:os';
import { posix } from 'node:path';
import { globbySync } from 'globby';
import pLimit from 'p-limit';
import { type Diagnostic, Diagnostics, FanfoldError } from '../../core/diagnostics.js';
import { type Document, readDocuments } from '../../core/kube/yaml/read.js';
import { fileOrigin } from '../../core/origin.js';
import { SourceFolder } from '../../fleet/sources/folder.js';
import type { Remotes } from '../../fleet/sources/remotes.js';
import { askGit } from '../../system/programs/git.js';
import { findRepository } from '../../system/store/git/repository.js';
import { resolveRoot } from '../../system/store/paths.js';
import type { Scratch } from '../../system/store/scratch.js';

/** Something that was not converted. `file` is from the top of the checkout. `reason` has the cause and the remedy. */
export interface Skipped {
  readonly file: string;
  readonly reason: string;
}

/** The repository that is imported. It is only read: programs run on copies of its files, made with `scratch`. */
export class Checkout {
  static async open(folder: string, remotes: Remotes, scratch: Scratch): Promise<Checkout> {
    const root = resolveRoot(folder);
    const isTop = (await findRepository(root, { mustBeUsable: true }))?.prefix === '';
    const listed = isTop ? await askGit(root, ['config', '--get-regexp', '^remote\\..*\\.url$']) : undefined;
    const urls = (listed?.split('\n') ?? []).map((line) => repositoryOf(line.slice(line.indexOf(' ') + 1)));
    return new Checkout(
      new SourceFolder(root, ''),
      isTop,
      urls.filter((url) => url !== undefined),
      remotes,
      scratch,
    );
  }

  /** Every file, from the top, in order. */
  readonly paths: readonly string[];
  /** Warnings for the user. */
  readonly diagnostics = new Diagnostics();
  /** Runs a task that starts a program, with no more at once than there are cores. */
  readonly limit = pLimit(availableParallelism());

  private constructor(
    readonly folder: SourceFolder,
    /** It is the top of a git work tree, so git can be asked about it. */
    readonly isTop: boolean,
    private readonly addresses: readonly string[],
    /** Remote charts and bases. One that cannot be had throws. */
    readonly remotes: Remotes,
    readonly scratch: Scratch,
  ) {
    const options = {
      cwd: folder.root,
      dot: true,
      followSymbolicLinks: false,
      onlyFiles: false,
      markDirectories: true,
    };
    this.paths = globbySync('**', { ...options, ignore: ['**/.git', '**/node_modules'] })
      .filter((path) => !path.endsWith('/'))
      .sort();
  }

  get hasRemote(): boolean {
    return this.addresses.length > 0;
  }

  /** Whether a git source is this repository. If the checkout has no remote, it is when it has the path. */
  isSource(url: string, path: string): boolean {
    if (this.hasRemote) return this.addresses.includes(repositoryOf(url) ?? '');
    return this.typeOf(path) !== undefined;
  }

  /** Whether a revision has the same files as the commit that is checked out. Undefined if git does not know it. */
  async hasFilesOf(revision: string): Promise<boolean | undefined> {
    const treeOf = (name: string): Promise<string | undefined> =>
      askGit(this.folder.root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{tree}`]);
    const tree = this.isTop ? ((await treeOf(revision)) ?? (await treeOf(`origin/${revision}`))) : undefined;
    return tree === undefined ? undefined : tree === (await treeOf('HEAD'));
  }

  typeOf(path: string): 'file' | 'folder' | undefined {
    return this.folder.typeOf({ path: posix.join('.', path), origin: fileOrigin(path) });
  }

  read(path: string): Buffer {
    return this.folder.read({ path, origin: fileOrigin(path) });
  }

  /** Throws if the file is not YAML or JSON. */
  documents(path: string): Document[] {
    const problems = new Diagnostics();
    const documents = readDocuments(this.read(path), path, problems);
    problems.stopOnErrors();
    return documents;
  }
}

/** One spelling for all the addresses of a repository. A clone of a local folder says nothing of its address. */
function repositoryOf(url: string): string | undefined {
  const [, host, path] = /^(?:[a-z+]+:\/\/)?(?:[^/]*@)?([\w.-]+)(?::\d+(?=\/))?[:/](.+)$/i.exec(url) ?? [];
  if (host === undefined || host.startsWith('.') || url.startsWith('file:')) return undefined;
  return `${host}/${path?.replace(/^\/+|(\.git)?\/*$/g, '')}`.toLowerCase();
}

/** Runs the conversion of one thing, such as `Kustomization apps`. If that fails, it is listed, and the rest goes on. */
export async function orSkip<T>(
  { file, what }: { readonly file: string; readonly what: string },
  skipped: Skipped[],
  task: () => T | Promise<T>,
): Promise<T | undefined> {
  try {
    return await task();
  } catch (error) {
    if (!(error instanceof FanfoldError)) throw error;
    skipped.push({ file, reason: `${what}: ${reasonOf(error.diagnostics, file)}` });
    return undefined;
  }
}

/** The first error, with its place if that is not `known` already, and its remedy. */
export function reasonOf(diagnostics: readonly Diagnostic[], known = ''): string {
  const { file = known, line, message, remedy } = diagnostics.find(({ severity }) => severity === 'error') ?? {};
  return `${file === known ? '' : `${file}:${line}: `}${message}${message?.includes('\n') ? '\n' : '. '}${remedy}`;
}
