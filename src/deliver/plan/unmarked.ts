import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { mapValues } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { own } from '../../core/json.js';
import type { Output } from '../../output/output.js';
import { readRollouts } from '../../output/state/rollouts.js';

/**
 * Release 0.1.0 wrote no hash of a workload's unobserved objects. Adding one would start a rollout and run the
 * workload's hooks, so a revision that the output already knows stays without it. It comes with the next change.
 */
export function keepingUnmarked(wanted: Bundles, previous: Output): Bundles {
  const hasMark = (byCluster: ReadonlyMap<string, Bundle>): boolean =>
    [...byCluster.values()].some((each) => each.unmarked);
  if (![...wanted.values()].some(hasMark)) return wanted;
  // Planning the rollouts reports any damage.
  const rollouts = readRollouts(previous, new Diagnostics());
  return mapValues(wanted, (byCluster, workload) => {
    const { waiting, releases = [] } = rollouts.get(workload) ?? {};
    const isKnown = (cluster: string, { revision }: Bundle): boolean =>
      [waiting?.get(cluster), ...releases.map(({ versions }) => own(versions, cluster))].some((each) =>
        each?.startsWith(revision),
      ) || previous.revision(cluster, workload) === revision;
    return mapValues(byCluster, (bundle, cluster) =>
      bundle.unmarked && isKnown(cluster, bundle.unmarked) ? bundle.unmarked : bundle,
    );
  });
}
