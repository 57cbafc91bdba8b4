import type { Bundles, NamespaceClaim, RenderedObject } from '../../compile/render/bundle.js';
import { equal, mergeDeep } from '../../core/json.js';
import { EMPTY_REVISION, type Version, versionOf } from '../../output/revision.js';
import type { PreviousBundles } from './previous-bundles.js';
import { namespaceDigest } from './versions.js';

/** The version that a cluster's files hold when no rollout state records it, as when the RolloutPolicy is new. */
export function adopt(
  workload: string,
  cluster: string,
  wanted: Bundles,
  previousBundles: PreviousBundles,
): Version | undefined {
  const bundle = wanted.get(workload)?.get(cluster);
  const onDisk = previousBundles.namespaces(cluster) ?? [];
  const owned = onDisk.filter((each) => each.workload === workload);
  const hasFolder = previousBundles.output.units(cluster).has(workload);
  if (!hasFolder && !(bundle?.revision === EMPTY_REVISION && owned.length > 0)) return undefined;
  const revision =
    previousBundles.bundle(workload, cluster)?.revision ?? previousBundles.output.revision(cluster, workload);

  const claims = bundle?.namespaces ?? [];
  const isShared = (name: string): boolean =>
    [...wanted].some(
      ([other, byCluster]) =>
        other !== workload && byCluster.get(cluster)?.namespaces.some((each) => nameOf(each) === name),
    );
  // The output does not say which workload set a shared Namespace's labels, so it is enough that ours are all there.
  const isMet = (claim: NamespaceClaim): boolean => {
    const found = onDisk.find((each) => nameOf(each) === nameOf(claim));
    if (found === undefined) return false;
    if (found.digest === namespaceDigest(claim)) return true;
    return isShared(nameOf(claim)) && equal(mergeDeep(found.object, claim.object), found.object);
  };
  const isUnchanged =
    claims.every(isMet) && owned.every((each) => claims.some((claim) => nameOf(claim) === nameOf(each)));
  return versionOf(revision, isUnchanged ? claims.map(namespaceDigest) : owned.map(({ digest }) => digest));
}

function nameOf({ object }: NamespaceClaim | RenderedObject): string {
  return object.metadata.name;
}
