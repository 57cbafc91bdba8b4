import { getOrCreate, sortBy, unique } from '../../core/collections.js';
import type { Delivery } from './deliveries.js';
import type { Assignment } from './placement.js';
import { isVeiled, type Site, siteThrough } from './sites.js';

/** An assignment in the making. `site` is what the workload may see of the cluster, when that is not everything. */
interface Draft {
  readonly assignment: Assignment;
  readonly site?: Site;
}

/** Adds up the policies of one workload. Clusters that the same policies reach in the same way share an Assignment. */
export function assign(deliveries: readonly Delivery[]): Map<string, Assignment> {
  const drafts = new Map<string, Draft>();
  for (const { policy, sites, shares } of deliveries) {
    const shared = new Map<Draft | undefined, Draft>();
    for (const [index, site] of sites.entries()) {
      const earlier = drafts.get(site.name);
      const extend = (): Draft => {
        const seen = seenThrough(site, earlier);
        const allShares = [...(earlier?.assignment.shares ?? []), ...shares.flatMap((each) => each[index] ?? [])];
        const assignment = {
          claims: [...(earlier?.assignment.claims ?? []), policy.claim],
          ...(seen && { view: seen.facts }),
          ...(allShares.length > 0 && { shares: allShares }),
        };
        return { assignment, site: seen };
      };
      drafts.set(site.name, isVeiled(site) || shares.length > 0 ? extend() : getOrCreate(shared, earlier, extend));
    }
  }
  const inOrder = deliveries.length > 1 ? sortBy(drafts, ([cluster]) => cluster) : [...drafts];
  return new Map(inOrder.map(([cluster, { assignment }]) => [cluster, assignment]));
}

/** One direct policy shows the whole cluster; otherwise a workload sees what any of its locations shows. */
function seenThrough(site: Site, earlier: Draft | undefined): Site | undefined {
  if (!isVeiled(site)) return undefined;
  if (earlier === undefined) return site;
  return earlier.site && siteThrough(site.cluster, unique([...earlier.site.locations, ...site.locations]));
}
