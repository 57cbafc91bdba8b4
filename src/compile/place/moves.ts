import type { Placement } from './placement.js';

/** How one policy's clusters change from the previous build. */
export interface Move {
  readonly policy: string;
  readonly leaves: readonly string[];
  readonly joins: readonly string[];
  readonly stays: readonly string[];
}

export function movesOf({ bindings, kept }: Placement): Move[] {
  return bindings.flatMap(({ policy, destinations }) => {
    const before = new Set(kept.get(policy)?.clusters.keys());
    const after = new Set(destinations.map(({ name }) => name));
    const leaves = [...before].filter((name) => !after.has(name));
    const joins = [...after].filter((name) => !before.has(name));
    if (leaves.length + joins.length === 0) return [];
    return { policy, leaves, joins, stays: [...after].filter((name) => before.has(name)) };
  });
}
