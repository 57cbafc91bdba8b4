import type { Bundle, NamespaceClaim } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import { shortHash } from '../../core/hash.js';
import { canonicalJson } from '../../core/json.js';
import { protect } from '../../core/kube/marks.js';
import { type Version, versionOf } from '../../output/revision.js';

const versions = new WeakMap<Bundle, Version>();

export function versionOfBundle(bundle: Bundle): Version {
  return getOrCreate(versions, bundle, () => versionOf(bundle.revision, bundle.namespaces.map(namespaceDigest)));
}

/** The digest that the Namespace has in the output if no other workload shares it. */
export function namespaceDigest({ object, created, isUnpruned }: NamespaceClaim): string {
  return shortHash(canonicalJson(created || isUnpruned ? protect(object) : object));
}
