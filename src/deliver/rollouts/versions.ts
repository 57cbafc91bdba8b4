import type { Bundle, Bundles, NamespaceClaim } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { shortHash } from '../../core/hash.js';
import { canonicalJson } from '../../core/json.js';
import { protect } from '../../core/kube/marks.js';
import type { Output } from '../../output/output.js';
import { type Version, versionOf } from '../../output/revision.js';
import { type Rollouts, readRollouts } from '../../output/state/rollouts.js';

const versions = new WeakMap<Bundle, Version>();
const digests = new WeakMap<NamespaceClaim, string>();

export function versionOfBundle(bundle: Bundle): Version {
  return getOrCreate(versions, bundle, () => versionOf(bundle.revision, bundle.namespaces.map(namespaceDigest)));
}

/** The digest that the Namespace has in the output if no other workload shares it. */
export function namespaceDigest(claim: NamespaceClaim): string {
  const { object, created, isUnpruned } = claim;
  return getOrCreate(digests, claim, () => shortHash(canonicalJson(created || isUnpruned ? protect(object) : object)));
}

/** Tells whether an earlier build already asked for what a cluster is to get of a workload, and a rollout holds it. */
export function queuedIn(previous: Output, wanted: Bundles): (workload: string, cluster: string) => boolean {
  let rollouts: Rollouts | undefined;
  return (workload, cluster) => {
    rollouts ??= readRollouts(previous, new Diagnostics());
    const [asked, bundle] = [rollouts.get(workload)?.waiting.get(cluster), wanted.get(workload)?.get(cluster)];
    return asked !== undefined && bundle !== undefined && asked === versionOfBundle(bundle);
  };
}
