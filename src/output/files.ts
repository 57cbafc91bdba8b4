import { getOrCreate, RecentCache } from '../core/collections.js';
import { shortHash } from '../core/hash.js';
import type { JsonObject } from '../core/json.js';
import { toYaml } from '../core/kube/yaml/write.js';
import type { Tree } from '../core/model/tree.js';

export const GENERATED = '# Written by fanfold build. Do not edit.';

// A manifests file starts with a checksum of its own text, which shows whether it was edited by hand. One list of all
// checksums would do that too, but any two pull requests would conflict in it.
const HEADER = `${GENERATED} Checksum: `;

export type Documents = readonly { readonly text: string }[];

/** By path: a file's text, or the documents of a manifests file. Clusters share their documents. */
export type PlannedFiles = ReadonlyMap<string, string | Documents>;

/** The whole output can be far larger than memory, so a file's documents are joined only when it is read. */
export function plannedTree(files: PlannedFiles): Tree {
  const texts = new RecentCache<Documents, string>(512);
  return {
    paths: [...files.keys()].sort(),
    read(path) {
      const content = files.get(path);
      return typeof content === 'object' ? getOrCreate(texts, content, () => manifestsText(content)) : content;
    },
  };
}

export function manifestsText(documents: Documents): string {
  const body = documents.map(({ text }) => text).join('---\n');
  return `${HEADER}${shortHash(body)}\n${body}`;
}

/** A file's first line. That of an intact manifests file holds its checksum, and so can stand for its text. */
export function headerOf(text: string): string {
  return text.slice(0, text.indexOf('\n'));
}

/** Whether a manifests file is as Fanfold wrote it. */
export function isIntact(text: string): boolean {
  const unix = withUnixLines(text);
  const body = unix.slice(unix.indexOf('\n') + 1);
  return unix.startsWith(`${HEADER}${shortHash(body)}\n`);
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
