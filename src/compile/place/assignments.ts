import { getOrCreate, sortBy, unique } from '../../core/collections.js';
import type { Allocation } from './bind.js';
import { type ClusterView, isReachedViaLocation, viewThrough } from './cluster-views.js';
import type { Assignment } from './placement.js';
import { inTurn } from './turns.js';

/** `view` is missing when the workload may see the whole cluster. */
interface Draft {
  readonly assignment: Assignment;
  readonly view?: ClusterView;
}

/** Combines the policies of one workload. Clusters that the same policies reach in the same way share an Assignment. */
export function assign(allocations: readonly Allocation[], turn = 0): Map<string, Assignment> {
  const drafts = new Map<string, Draft>();
  for (const { policy, views, shares: byName } of allocations) {
    const shares = byName.map((each) => inTurn(each, turn));
    const shared = new Map<Draft | undefined, Draft>();
    for (const [index, view] of views.entries()) {
      const earlier = drafts.get(view.name);
      const extend = (): Draft => {
        const seen = mergeViews(view, earlier);
        const allShares = [...(earlier?.assignment.shares ?? []), ...shares.flatMap((each) => each[index] ?? [])];
        const assignment = {
          selections: [...(earlier?.assignment.selections ?? []), policy.selection],
          ...(seen && { visibleFacts: seen.facts }),
          ...(allShares.length > 0 && { shares: allShares }),
          ...(allShares.length > 0 && turn > 0 && { turn }),
        };
        return { assignment, view: seen };
      };
      const isUnique = isReachedViaLocation(view) || shares.length > 0;
      drafts.set(view.name, isUnique ? extend() : getOrCreate(shared, earlier, extend));
    }
  }
  const inOrder = allocations.length > 1 ? sortBy(drafts, ([cluster]) => cluster) : [...drafts];
  return new Map(inOrder.map(([cluster, { assignment }]) => [cluster, assignment]));
}

/** If any policy reaches the cluster directly, nothing is hidden. Otherwise the Locations' views add up. */
function mergeViews(view: ClusterView, earlier: Draft | undefined): ClusterView | undefined {
  if (!isReachedViaLocation(view)) return undefined;
  if (earlier === undefined) return view;
  return earlier.view && viewThrough(view.cluster, unique([...earlier.view.locations, ...view.locations]));
}
