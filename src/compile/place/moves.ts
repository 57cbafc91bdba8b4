import type { Placement } from './placement.js';

/** How one policy's clusters change from the previous build. */
export interface Move {
  readonly policy: string;
  readonly leaves: readonly string[];
  readonly joins: readonly string[];
  readonly stays: readonly string[];
  /** The workloads whose odd replicas may go to other clusters. Left out if there are none. */
  readonly redivides?: readonly string[];
}

export function movesOf({ bindings, kept }: Placement): Move[] {
  return bindings.flatMap(({ policy, destinations, workloads, turns }) => {
    const before = new Set(kept.get(policy)?.clusters.keys());
    const after = new Set(destinations.map(({ name }) => name));
    const leaves = [...before].filter((name) => !after.has(name));
    const joins = [...after].filter((name) => !before.has(name));
    const redivides = workloads.filter(
      (name) => before.size > 0 && turns?.get(name) !== kept.get(policy)?.turns?.get(name),
    );
    if (leaves.length + joins.length + redivides.length === 0) return [];
    const stays = [...after].filter((name) => before.has(name));
    return { policy, leaves, joins, stays, ...(redivides.length > 0 && { redivides }) };
  });
}
