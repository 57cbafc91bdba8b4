import { bytesAt, isLarge, joined, type Part, type Span, store } from '../core/bytes.js';
import { getOrCreate } from '../core/collections.js';
import { sha256, sha256OfParts } from '../core/hash.js';
import type { JsonObject } from '../core/json.js';
import { toYaml } from '../core/kube/yaml/write.js';
import type { FileContent, Tree } from '../core/model/tree.js';
import { contentOf, type Document, SEPARATOR } from './manifest.js';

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
  const read = (path: string): string | undefined => {
    const file = files.get(path);
    return typeof file === 'object' ? joined(fileContent(file).parts()).toString() : file;
  };
  let paths: string[] | undefined;
  return {
    get paths() {
      return (paths ??= [...files.keys()].sort());
    },
    ...{ files, content, read },
  };
}

export function isPlanned(tree: Tree): tree is PlannedTree {
  return 'files' in tree;
}

export function fileContent(file: string | Documents): FileContent {
  let parts: Part[] | undefined;
  if (typeof file === 'string')
    return { hash: `${OF_TEXT}${sha256(file)}`, parts: () => (parts ??= [bytesAt(store(file))]) };
  const hash = hashOfDocuments(file);
  const header = headerFor(hash);
  const make = (): Part[] => {
    const made = [header, ...bodyOf(file)];
    // Large documents are kept only while they are in use.
    return made.some(isLarge) ? made : (parts = made);
  };
  return { hash, header, parts: () => parts ?? make() };
}

/** Sets the hash of any other file apart from that of a manifests file, which leaves out the header. */
const OF_TEXT = 'text ';

/** Documents that lie one after another in memory make one part. */
function bodyOf(documents: Documents): Part[] {
  const runs: (string | Buffer | Span)[] = [];
  for (const document of documents) {
    const [last, next] = [runs.at(-1), contentOf(document)];
    if (isSpan(last) && isSpan(next) && next.memory === last.memory && next.start === last.end + SEPARATOR.length)
      runs[runs.length - 1] = { memory: last.memory, start: last.start, end: next.end };
    else if (last === undefined) runs.push(next);
    else runs.push(SEPARATOR, next);
  }
  return runs.map((run) => (isSpan(run) ? bytesAt(run) : run));
}

const isSpan = (run: Part | Span | undefined): run is Span => typeof run === 'object' && 'memory' in run;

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
