import type { Bundles, NamespaceClaim } from '../../compile/render/bundle.js';
import { equal, mergeDeep } from '../../core/json.js';
import { EMPTY_REVISION, type Version, versionOf } from '../../output/revision.js';
import type { PreviousBundles, PreviousObject } from './previous-bundles.js';
import { digestOf } from './versions.js';

/** What a cluster has of a workload that no state speaks of, as when its policy is new; nothing when it has none. */
export function adopt(
  workload: string,
  cluster: string,
  wanted: Bundles,
  previousBundles: PreviousBundles,
): Version | undefined {
  const bundle = wanted.get(workload)?.get(cluster);
  const onDisk = previousBundles.namespaces(cluster) ?? [];
  const owned = onDisk.filter(({ owner }) => owner === workload);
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
  // The output does not say whose a shared Namespace's labels are, so there it is enough that none is lacking.
  const isMet = (claim: NamespaceClaim): boolean => {
    const found = onDisk.find((each) => nameOf(each) === nameOf(claim));
    if (found === undefined) return false;
    if (found.digest === digestOf(claim)) return true;
    return isShared(nameOf(claim)) && equal(mergeDeep(found.object, claim.object), found.object);
  };
  const isUnchanged =
    claims.every(isMet) && owned.every((each) => claims.some((claim) => nameOf(claim) === nameOf(each)));
  return versionOf(revision, isUnchanged ? claims.map(digestOf) : owned.map(({ digest }) => digest));
}

function nameOf({ object }: NamespaceClaim | PreviousObject): string {
  return object.metadata.name;
}
