import { splitBy, unique } from '../../../core/collections.js';
import { type Held, heldIn } from '../../../deliver/rollouts/waiting.js';
import { isWorkloadUnit } from '../../../output/layout.js';
import type { Rollouts } from '../../../output/state/rollouts.js';
import type { Findings } from '../findings.js';
import type { Stop } from '../review.js';

export type RawStop = Omit<Stop, 'clusters'> & { readonly clusters: readonly string[] };

/** When each changed cluster gets its change, in the order of the waves. Empty if no changed workload has a rollout. */
export function stopsOf(findings: Findings, rollouts: Rollouts): RawStop[] {
  const changed = changedClusters(findings);
  if (![...changed.keys()].some((workload) => rollouts.has(workload))) return [];
  const held = new Map(heldIn(rollouts).flatMap((each) => each.clusters.map((on) => [`${on}/${each.workload}`, each])));
  const stops = [...changed].flatMap(([workload, clusters]) => {
    const rollout = rollouts.get(workload);
    const waves = rollout?.policy === undefined ? [] : [...rollout.waves, ...rollout.removals];
    const indexOf = new Map(waves.flatMap((wave, index) => wave.clusters.map((each) => [each, index])));
    const entries = clusters.map((cluster) => {
      const index = indexOf.get(cluster) ?? -1;
      const waits = held.get(`${cluster}/${workload}`);
      const when = waits ? whenOf(waits, waves[index]?.manual) : 'at once';
      return { cluster, workload, wave: waves[index]?.name, when, rank: waits ? index + 2 : 0 };
    });
    return splitBy(entries, ({ wave, when }) => `${wave} ${when}`).map((alike) => ({
      ...alike[0],
      clusters: alike.map(({ cluster }) => cluster),
    }));
  });
  stops.sort((a, b) => a.rank - b.rank);
  return splitBy(stops, ({ wave, when, clusters }) => [wave, when, ...clusters].join()).map((alike) => {
    const { wave, when, clusters } = alike[0];
    return {
      ...(wave !== undefined && { wave }),
      when,
      workloads: alike.map(({ workload }) => workload).sort(),
      clusters,
    };
  });
}

/** By workload, in name order. */
export function changedClusters(findings: Findings): Map<string, string[]> {
  const groups = findings
    .list()
    .flat()
    .filter(({ finding: { workload } }) => workload !== '' && isWorkloadUnit(workload));
  return new Map(
    splitBy(groups, ({ finding }) => finding.workload).map((own) => [
      own[0].finding.workload,
      unique(own.flatMap(({ clusters }) => clusters)).sort(),
    ]),
  );
}

function whenOf({ rejected, hold, reason, wave, change }: Held, isManual: boolean | undefined): string {
  if (rejected !== undefined) return `not while release ${rejected} is rejected`;
  if (hold !== undefined) return `when Hold ${hold} allows it (${reason})`;
  if (wave !== undefined) return isManual ? 'when a person opens the wave' : 'when the earlier waves have passed';
  return change ? 'when another cluster can take over' : 'when the handover is done';
}
