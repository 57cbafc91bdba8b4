import type { Bundle, Bundles, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { describeObject, keyOf } from '../../core/kube/object.js';
import type { Fleet } from '../../core/model/fleet.js';
import { fileAndLine } from '../../core/origin.js';
import type { Output } from '../../output/output.js';
import { reportClash } from './clashes.js';

type Definition = Pick<RenderedObject, 'key' | 'object' | 'origin'>;

/** Reports each object that two workloads, or two of one workload's files, put on one cluster. */
export function checkDuplicates(
  bundles: Bundles,
  { fleet, previous }: { readonly fleet: Fleet; readonly previous: Output },
  diagnostics: Diagnostics,
  remedy = 'A cluster can hold it only once. Rename or remove one of them.',
): void {
  const suspects = suspectKeys(bundles);
  if (suspects.size === 0) return;
  const published = new Map<string, ReadonlySet<string>>();
  const keysOf = (cluster: string, unit: string): ReadonlySet<string> =>
    getOrCreate(
      published,
      `${cluster}/${unit}`,
      () => new Set(previous.allObjects(cluster, unit, new Diagnostics()).map(({ key }) => key)),
    );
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
          // The workload that has published the object is not at fault.
          const both = [first.workload, workload];
          const newcomers = both.filter((each) => !keysOf(cluster, each).has(keyOf(definition.object)));
          const workloads = newcomers.length > 0 ? newcomers : both;
          reportClash({ workloads, origin: definition.origin, message, remedy }, fleet, diagnostics, cluster);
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
