import { getOrCreate, groupBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { canonicalJson, getIn } from '../../core/json.js';
import { scaledBy } from '../../core/kube/autoscalers.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Output } from '../../output/output.js';
import type { PolicyResult } from './bind.js';
import type { PlaceOptions, Share } from './placement.js';

// Workloads take turns at which clusters get their odd replicas. Turn 0 gives them to the names that sort first.

/** Whether a workload had the same number of replicas on each of these clusters. */
export type WasEven = (workload: string, clusters: readonly string[]) => boolean;

/** The turn of each workload that is divided. One that has published an odd replica keeps its turn. */
export function turnsOf(
  results: readonly PolicyResult[],
  { kept, rebalance }: PlaceOptions,
  wasEven: WasEven,
): Map<string, number> {
  const divided = results.flatMap(({ allocations }) =>
    [...allocations].filter(([, { policy }]) => policy.divisions[0]),
  );
  const bindings = [...kept.values()];
  let placed: Map<string, string[]> | undefined;
  const turns = new Map<string, number>();
  const waiting: string[] = [];
  for (const [name, own] of groupBy(divided, ([workload]) => workload.name)) {
    const isRebalanced = own.some(([, { policy }]) => rebalance === true || rebalance === policy.name);
    const stored = bindings.map(({ turns }) => turns?.get(name)).find((turn) => turn !== undefined);
    const isNew = (): boolean => {
      const had = (placed ??= clustersByWorkload(kept)).get(name) ?? [];
      const isUneven = own.some(([, { shares }]) => shares.some(hasOddReplica));
      return had.length === 0 || (isUneven && wasEven(name, had));
    };
    if (isRebalanced || (stored === undefined && isNew())) waiting.push(name);
    else turns.set(name, stored ?? 0);
  }
  const taken = new Set(turns.values());
  let next = 0;
  for (const name of waiting.sort()) {
    while (taken.has(next)) next++;
    turns.set(name, next++);
  }
  return turns;
}

/**
 * One division's shares, passed round among the clusters of equal weight. Each turn starts the golden ratio further
 * round than the last, which spreads any number of odd replicas evenly, and hardly moves when a cluster joins.
 */
export function inTurn(shares: readonly Share[], turn = 0): readonly Share[] {
  if (turn === 0) return shares;
  const tiers = groupBy(shares, ({ weighting }) => weighting.weight);
  const part = (Math.imul(turn, 0x9e3779b9) >>> 0) / 2 ** 32;
  return shares.map((share) => {
    const tier = tiers.get(share.weighting.weight) ?? [];
    return tier.at(share.weighting.rank - Math.round(part * tier.length)) ?? share;
  });
}

export function wasEvenIn(previous: Output, kinds: WorkloadKinds): WasEven {
  const countsOn = (cluster: string, workload: string): string =>
    canonicalJson(
      previous.objects(cluster, workload, new Diagnostics()).flatMap(({ object }) => {
        // An autoscaler's bounds can be even while the total is not, so they prove nothing.
        if (scaledBy(object) !== undefined) return cluster;
        const path = kinds.of(object)?.replicas;
        return path ? [getIn(object, path) ?? null] : [];
      }),
    );
  return (workload, [first = '', ...rest]) => {
    const counts = countsOn(first, workload);
    return rest.every((cluster) => countsOn(cluster, workload) === counts);
  };
}

function clustersByWorkload(kept: PlaceOptions['kept']): Map<string, string[]> {
  const placed = new Map<string, string[]>();
  for (const { clusters } of kept.values())
    for (const [cluster, workloads] of clusters)
      for (const workload of workloads) getOrCreate(placed, workload, () => []).push(cluster);
  return placed;
}

function hasOddReplica(shares: readonly Share[]): boolean {
  const tiers = groupBy(shares, ({ weighting }) => weighting.weight);
  return [...tiers.values()].some((tier) => tier[0]?.replicas !== tier.at(-1)?.replicas);
}
