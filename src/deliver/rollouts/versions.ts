import type { Bundle, NamespaceClaim } from '../../compile/render/bundle.js';
import { revisionOf } from '../../compile/render/manifest.js';
import { getOrCreate } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { canonicalJson, type Json } from '../../core/json.js';
import { protect } from '../../core/kube/marks.js';

/**
 * `<revision>/<hash of its Namespaces>`: all of a workload that an update can change on one cluster. A revision leaves
 * the Namespaces out, yet one label on a Namespace can stop every pod in it.
 */
export type Version = `${string}/${string}`;

/** The revision of a workload that has nothing but Namespaces, and so no folder. */
export const EMPTY_REVISION = revisionOf([], []);

export function versionOf(revision: string, namespaceDigests: readonly string[]): Version {
  return `${revision}/${revisionOf(namespaceDigests, [])}`;
}

const versions = new WeakMap<Bundle, Version>();

export function versionOfBundle(bundle: Bundle): Version {
  return getOrCreate(versions, bundle, () => versionOf(bundle.revision, bundle.namespaces.map(digestOf)));
}

/** The digest that the Namespace has in the output when no other workload has a say in it. */
export function digestOf({ object, created }: NamespaceClaim): string {
  return shortHash(canonicalJson(created ? protect(object) : object));
}

export function revisionIn(version: Version): string {
  return version.slice(0, version.indexOf('/'));
}

export function haveSameNamespaces(a: Version, b: Version): boolean {
  return a.endsWith(b.slice(b.indexOf('/')));
}

export function isVersion(value: Json | undefined): value is Version {
  return typeof value === 'string' && /^[0-9a-f]{12}\/[0-9a-f]{12}$/.test(value);
}
