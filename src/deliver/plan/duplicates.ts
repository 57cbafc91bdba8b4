import type { Bundle, Bundles, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { describeObject, keyOf } from '../../core/kube/object.js';
import { fileAndLine } from '../../core/origin.js';

type Definition = Pick<RenderedObject, 'key' | 'object' | 'origin'>;

/** Reports each object that two workloads, or two of one workload's files, put on one cluster. */
export function checkDuplicates(bundles: Bundles, diagnostics: Diagnostics): void {
  const suspects = suspectKeys(bundles);
  if (suspects.size === 0) return;
  const suspectsIn = new Map<Bundle, readonly Definition[]>();
  const seen = new Map<string, Map<string, Definition & { workload: string }>>();
  for (const [workload, byCluster] of bundles) {
    for (const [cluster, bundle] of byCluster) {
      for (const definition of getOrCreate(suspectsIn, bundle, () =>
        definitionsOf(bundle).filter(({ key }) => suspects.has(key)),
      )) {
        const onCluster = getOrCreate(seen, cluster, () => new Map());
        const first = onCluster.get(definition.key);
        if (!first) onCluster.set(definition.key, { ...definition, workload });
        else {
          const message = `${describeObject(definition.object)} of workload ${workload} is also defined at ${fileAndLine(first.origin)}, by workload ${first.workload}`;
          diagnostics.error(
            definition.origin,
            message,
            'A cluster can hold it only once. Rename or remove one of them.',
            {
              cluster,
            },
          );
        }
      }
    }
  }
}

/** The keys that might be duplicated. Most belong to one workload in the whole fleet, and need no check by cluster. */
function suspectKeys(bundles: Bundles): Set<string> {
  const owners = new Map<string, string>();
  const suspects = new Set<string>();
  for (const [workload, byCluster] of bundles) {
    for (const bundle of new Set(byCluster.values())) {
      for (const { key, clusterKey } of bundle.objects) {
        if (clusterKey !== undefined) suspects.add(clusterKey);
        else if (getOrCreate(owners, key, () => workload) !== workload) suspects.add(key);
      }
      for (const { key } of sealedDefinitions(bundle)) suspects.add(key);
    }
  }
  return suspects;
}

function definitionsOf(bundle: Bundle): Definition[] {
  const plain = bundle.objects.map(({ key, clusterKey, object, origin }) => ({
    key: clusterKey ?? key,
    object,
    origin,
  }));
  return [...plain, ...sealedDefinitions(bundle)];
}

function sealedDefinitions({ sealed }: Bundle): Definition[] {
  return [...sealed.values()].flatMap(({ objects }) =>
    objects.map(({ object, origin }) => ({ key: keyOf(object), object, origin })),
  );
}
