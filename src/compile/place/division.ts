/** One cluster's weight relative to the others'. It is enough to compute the cluster's share of any total. */
export type Weighting = {
  readonly weight: number;
  /** How many clusters of the same weight come before it. */
  readonly rank: number;
  /** Every weight in the division, with the number of clusters that have it. One weight at least is above 0. */
  readonly tiers: readonly Tier[];
};

type Tier = { readonly weight: number; readonly clusters: number };

/** One for each weight, in order. Among equal weights, the earlier cluster gets a leftover replica. All 0 is all equal. */
export function weightingsOf(given: readonly number[]): Weighting[] {
  const weights = given.some((weight) => weight > 0) ? given : given.map(() => 1);
  const counts = new Map<number, number>();
  const ranked = weights.map((weight) => {
    const rank = counts.get(weight) ?? 0;
    counts.set(weight, rank + 1);
    return { weight, rank };
  });
  const tiers = [...counts].map(([weight, clusters]) => ({ weight, clusters })).sort((a, b) => a.weight - b.weight);
  return ranked.map((weighting) => ({ ...weighting, tiers }));
}

export function clustersIn({ tiers }: Weighting): number {
  return sum(tiers, ({ clusters }) => clusters);
}

/**
 * One cluster's share by Webster's method: each cluster starts with `min`, and each further replica goes to the one
 * with the highest weight / (2 × replicas + 1). That order is the same for every total, so raising the total never
 * lowers a share. The total must cover `min` on every cluster.
 */
export function shareOf(total: number, min: number, weighting: Weighting): number {
  const { tiers } = weighting;
  const allWeight = sum(tiers, ({ weight, clusters }) => weight * clusters);
  const rounded = (weight: number, scale: number): number => Math.max(min, Math.round((weight * scale) / allWeight));
  const handedOut = (scale: number): number => sum(tiers, ({ weight, clusters }) => rounded(weight, scale) * clusters);

  // Rounding at the largest scale that fits hands out all but a few replicas. No cluster gets two of those.
  const scale = largestThat(total + clustersIn(weighting), (each) => handedOut(each) <= total);
  const divisor = (weight: number): number => 2 * rounded(weight, scale) + 1;
  const isAhead = ({ weight }: Tier): boolean =>
    (weight * divisor(weighting.weight) - weighting.weight * divisor(weight) || weighting.weight - weight) > 0;
  const queue = sum(tiers.filter(isAhead), ({ clusters }) => clusters) + weighting.rank;
  return rounded(weighting.weight, scale) + (queue < total - handedOut(scale) ? 1 : 0);
}

function largestThat(most: number, holds: (value: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}
