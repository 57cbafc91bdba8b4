import { getOrCreate, RecentCache } from '../core/collections.js';
import { sha256, sha256OfParts } from '../core/hash.js';
import type { JsonObject } from '../core/json.js';
import { toYaml } from '../core/kube/yaml/write.js';
import type { FileContent, Tree } from '../core/model/tree.js';
import { contentOf, type Document } from './manifest.js';

export const GENERATED = '# Written by fanfold build. Do not edit.';

// A manifests file starts with a checksum of its own text, which shows whether it was edited by hand. One list of all
// checksums would do that too, but any two pull requests would conflict in it.
const HEADER = `${GENERATED} Checksum: `;

export type Documents = readonly Document[];

/** By path: a file's text, or the documents of a manifests file. Clusters share their documents. */
export type PlannedFiles = ReadonlyMap<string, string | Documents>;

export interface PlannedTree extends Tree {
  readonly files: PlannedFiles;
  content(path: string): FileContent | undefined;
}

/** The whole output can be far larger than memory, so a file's documents are joined only when it is read. */
export function plannedTree(files: PlannedFiles): PlannedTree {
  const contents = new Map<string | Documents, FileContent>();
  const content = (path: string): FileContent | undefined => {
    const file = files.get(path);
    return file === undefined ? undefined : getOrCreate(contents, file, () => fileContent(file));
  };
  let paths: string[] | undefined;
  return {
    get paths() {
      return (paths ??= [...files.keys()].sort());
    },
    ...{ files, content, read: (path) => content(path)?.parts().join('') },
  };
}

export function isPlanned(tree: Tree): tree is PlannedTree {
  return 'files' in tree;
}

export function fileContent(file: string | Documents): FileContent {
  if (typeof file === 'string') return { hash: `${OF_TEXT}${sha256(file)}`, parts: () => [file] };
  const hash = hashOfDocuments(file);
  return { hash, header: headerFor(hash), parts: () => getOrCreate(recentParts, file, () => partsOf(file)) };
}

/** Sets the hash of any other file apart from that of a manifests file, which leaves out the header. */
const OF_TEXT = 'text ';
const recentParts = new RecentCache<Documents, readonly (string | Buffer)[]>(2 ** 22, (parts) =>
  parts.reduce((sum, { length }) => sum + length, 0),
);

function partsOf(documents: Documents): (string | Buffer)[] {
  const [first, ...rest] = bodyOf(documents);
  return [`${headerFor(hashOfDocuments(documents))}${first?.toString()}`, ...rest];
}

/** Starts and ends with text, and has text between any two large documents. */
function bodyOf(documents: Documents): (string | Buffer)[] {
  const parts: (string | Buffer)[] = [];
  let text = '';
  for (const [index, document] of documents.entries()) {
    if (index > 0) text += '---\n';
    const content = contentOf(document);
    if (typeof content !== 'string') parts.push(text, content);
    text = typeof content === 'string' ? text + content : '';
  }
  return [...parts, text];
}

function headerFor(hash: string): string {
  return `${HEADER}${hash.slice(0, 12)}\n`;
}

const hashes = new WeakMap<Documents, string>();

/** The SHA-256 of a manifests file below its header. If that is `known`, it is taken on trust. */
export function hashOfDocuments(documents: Documents, known?: string): string {
  return getOrCreate(hashes, documents, () => known ?? sha256OfParts(bodyOf(documents)));
}

/** The same for a file's text, if that is as Fanfold wrote it. `known` is what a Memory has for the file. */
export function hashOfIntact(text: string, known?: string): string | undefined {
  if (known?.startsWith(OF_TEXT) === false) return known;
  const unix = withUnixLines(text);
  const hash = sha256(unix.slice(unix.indexOf('\n') + 1));
  return unix.startsWith(headerFor(hash)) ? hash : undefined;
}

/** A file's first line. That of an intact manifests file holds its checksum, and so can stand for its text. */
export function headerOf(text: string): string {
  return text.slice(0, text.indexOf('\n'));
}

export function kustomizationText(resources: readonly string[], more: JsonObject = {}): string {
  return `${GENERATED}\n${toYaml({ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources, ...more })}`;
}

/** git's autocrlf changes line ends on checkout and back on commit, so they are no difference. */
export function sameText(a: string, b: string): boolean {
  return a === b || ((a.includes('\r') || b.includes('\r')) && withUnixLines(a) === withUnixLines(b));
}

export function withUnixLines(text: string): string {
  return text.replaceAll('\r\n', '\n');
}
