import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { describeObject, type KubeObject, keyOf } from '../../core/kube/object.js';
import { fileAndLine, type Origin } from '../../core/origin.js';

interface Claim {
  readonly key: string;
  readonly object: KubeObject;
  readonly origin: Origin;
}

/** Reports each object that two workloads, or two of one workload's files, put on one cluster. */
export function checkDuplicates(bundles: Bundles, diagnostics: Diagnostics): void {
  const suspects = suspectKeys(bundles);
  if (suspects.size === 0) return;
  const suspectsIn = new Map<Bundle, readonly Claim[]>();
  const seen = new Map<string, Map<string, Claim & { workload: string }>>();
  for (const [workload, byCluster] of bundles) {
    for (const [cluster, bundle] of byCluster) {
      for (const claim of getOrCreate(suspectsIn, bundle, () =>
        claimsOf(bundle).filter(({ key }) => suspects.has(key)),
      )) {
        const onCluster = getOrCreate(seen, cluster, () => new Map());
        const first = onCluster.get(claim.key);
        if (!first) onCluster.set(claim.key, { ...claim, workload });
        else {
          const message = `${describeObject(claim.object)} of workload ${workload} is also defined at ${fileAndLine(first.origin)}, by workload ${first.workload}`;
          diagnostics.error(claim.origin, message, 'A cluster can hold it only once. Rename or remove one of them.', {
            cluster,
          });
        }
      }
    }
  }
}

/** Nearly every identity belongs to one workload in the whole fleet, and needs no look cluster by cluster. */
function suspectKeys(bundles: Bundles): Set<string> {
  const owners = new Map<string, string>();
  const suspects = new Set<string>();
  for (const [workload, byCluster] of bundles) {
    for (const bundle of new Set(byCluster.values())) {
      for (const { key, clusterKey } of bundle.objects) {
        if (clusterKey !== undefined) suspects.add(clusterKey);
        else if (getOrCreate(owners, key, () => workload) !== workload) suspects.add(key);
      }
      for (const { key } of sealedClaims(bundle)) suspects.add(key);
    }
  }
  return suspects;
}

function claimsOf(bundle: Bundle): Claim[] {
  const plain = bundle.objects.map(({ key, clusterKey, object, origin }) => ({
    key: clusterKey ?? key,
    object,
    origin,
  }));
  return [...plain, ...sealedClaims(bundle)];
}

function sealedClaims({ sealed }: Bundle): Claim[] {
  return [...sealed.values()].flatMap(({ objects }) =>
    objects.map(({ object, origin }) => ({ key: keyOf(object), object, origin })),
  );
}
