import { pairHash, seedOf } from '../../compile/place/pick/stable-hash.js';
import { compareText } from '../../core/collections.js';
import type { Wave } from '../../output/state/rollouts.js';
import type { WavePolicy } from './policies.js';

/** Sorts a workload's clusters into waves, leaving out the empty ones. `kept` are the previous build's. */
export function formWaves(
  policy: WavePolicy,
  clusters: readonly string[],
  kept: readonly Pick<Wave, 'name' | 'clusters'>[],
): Wave[] {
  let free = clusters;
  return policy.waves.flatMap(({ accepts, sizeOf, ...terms }) => {
    const eligible = free.filter(accepts);
    const members = new Set(kept.flatMap(({ name, clusters }) => (name === terms.name ? clusters : [])));
    const taken = new Set(
      sizeOf ? inOrderOfChoice(eligible, members, policy).slice(0, sizeOf(eligible.length)) : eligible,
    );
    free = free.filter((cluster) => !taken.has(cluster));
    return taken.size > 0 ? { ...terms, clusters: [...taken].sort() } : [];
  });
}

/**
 * Current members first, then by a hash. It ignores the workload, so that a policy's workloads share their canaries.
 */
function inOrderOfChoice(clusters: readonly string[], members: ReadonlySet<string>, { name }: WavePolicy): string[] {
  const seed = seedOf(name ?? '');
  return clusters
    .map((cluster) => ({ cluster, isNew: Number(!members.has(cluster)), lot: pairHash(seed, seedOf(cluster)) }))
    .sort((a, b) => a.isNew - b.isNew || a.lot - b.lot || compareText(a.cluster, b.cluster))
    .map(({ cluster }) => cluster);
}
