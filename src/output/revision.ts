import { shortHash } from '../core/hash.js';

/** A workload's revision on a cluster. Line ends do not count, because a checkout may change them. */
export function revisionOf(digests: readonly string[], sealedTexts: Iterable<string>): string {
  const sealed = [...sealedTexts].map((text) => shortHash(text.replaceAll('\r\n', '\n')));
  return shortHash([...digests.toSorted(), ...sealed.sort()].join('\n'));
}

/** The revision of a workload that has nothing but Namespaces, and so no folder. */
export const EMPTY_REVISION = revisionOf([], []);

/**
 * `<revision>/<hash of its Namespaces>`: everything that an update of a workload can change on one cluster. A revision
 * leaves the Namespaces out, but they matter to a rollout: one label on a Namespace can stop every pod in it.
 */
export type Version = `${string}/${string}`;

export function versionOf(revision: string, namespaceDigests: readonly string[]): Version {
  return `${revision}/${revisionOf(namespaceDigests, [])}`;
}

export function revisionIn(version: Version): string {
  return version.slice(0, version.indexOf('/'));
}

export function haveSameNamespaces(a: Version, b: Version): boolean {
  return a.endsWith(b.slice(b.indexOf('/')));
}

export function withRevisionOf(version: Version, revision: string): Version {
  return `${revision}/${version.slice(version.indexOf('/') + 1)}`;
}
