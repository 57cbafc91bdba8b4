import type { Bundles, RenderedObject } from '../../compile/render/bundle.js';
import { getOrCreate, groupBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { describeObject, keyOf } from '../../core/kube/object.js';
import { count, listSome } from '../../core/words.js';

/**
 * Warns of an object whose singleton status is wanted but that goes to several clusters. Its placement stays as it is.
 */
export function warnOfSingletons(bundles: Bundles, diagnostics: Diagnostics): void {
  for (const byCluster of bundles.values()) {
    const distinct = groupBy(byCluster, ([, bundle]) => bundle);
    if (![...distinct.keys()].some(({ objects }) => objects.some(wantsSingleton))) continue;

    // By source, because a trait may give one object another namespace on each cluster.
    const copies = new Map<string, { clusters: string[]; asking?: RenderedObject }>();
    for (const [{ objects }, clusters] of distinct) {
      for (const object of objects) {
        const entry = getOrCreate(copies, object.source ? keyOf(object.source.object) : object.key, () => ({
          clusters: [],
        }));
        for (const [cluster] of clusters) entry.clusters.push(cluster);
        if (wantsSingleton(object)) entry.asking ??= object;
      }
    }
    for (const { clusters, asking } of copies.values()) {
      if (asking === undefined || clusters.length === 1) continue;
      const where = `${count(clusters.length, 'cluster')} (${listSome(clusters.sort())})`;
      diagnostics.warning(
        asking.origin,
        `a policy wants the singleton status of ${describeObject(asking.object)}, but it goes to ${where}`,
        'No status is copied back until all policies together put it on one cluster. For several, use a StatusCollector.',
      );
    }
  }
}

function wantsSingleton({ flags }: RenderedObject): boolean {
  return flags.wantSingletonReportedState && !flags.wantMultiWECReportedState;
}
