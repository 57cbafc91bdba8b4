import { own } from '../../core/json.js';
import { silenceOf } from '../../core/model/reports.js';
import type { RemovalWave, Rollout } from '../../output/state/rollouts.js';
import { type Blocker, type Gate, type GateInputs, silent, soaking, tolerate } from './gates.js';
import { heldClusters } from './holds.js';
import { NO_WAVES, type WavePolicy } from './policies.js';
import type { RolloutSubject } from './subjects.js';
import { formWaves } from './waves.js';

// Clusters that the source no longer places a workload on. A Hold, or a policy that covers removals, keeps it there.

/** Sorts the leaving clusters into waves, and takes the workload off those that need not wait. */
export function planRemovals(rollout: Rollout, subject: RolloutSubject, policy: WavePolicy): Rollout {
  const { has, wanted, evacuated, inventory } = subject;
  const departing = new Set(rollout.handovers.flatMap(({ from }) => from));
  const isLeaving = (cluster: string): boolean => !wanted.has(cluster) && !departing.has(cluster);
  const earlier = rollout.removals.flatMap(({ due = [] }) => due).filter((cluster) => inventory.has(cluster));
  const leaving = [...new Set([...[...has.keys()].filter((each) => !evacuated.has(each)), ...earlier])].filter(
    isLeaving,
  );

  const rule = policy.covers.includes('removals') ? policy : NO_WAVES;
  const members = rollout.waves.flatMap(({ clusters }) => clusters);
  const before = [...rollout.removals, ...(subject.before?.waves ?? [])];
  const formed = formWaves(rule, [...members, ...leaving].sort(), before);
  // A cluster leaves in the wave that it was in, even when another has taken its place there.
  const known = [...before, ...formed].filter(({ name }) => rule.waves.some((wave) => wave.name === name));
  const waveOf = new Map(known.toReversed().flatMap(({ name, clusters }) => clusters.map((each) => [each, name])));
  const removals = rule.waves.flatMap(({ name, soak, manual, maxUnknown }): RemovalWave[] => {
    const clusters = leaving.filter((cluster) => waveOf.get(cluster) === name).sort();
    const isOpen = name === formed[0]?.name && !manual;
    const due = clusters.filter((cluster) => isOpen || earlier.includes(cluster));
    const { since } = rollout.removals.find((each) => each.name === name && each.due?.length === due.length) ?? {};
    return clusters.length > 0 ? [{ name, soak, manual, maxUnknown, clusters, due, since }] : [];
  });
  const stays = new Set([...members, ...departing, ...removals.flatMap(({ clusters }) => clusters)]);
  const runs = new Map([...rollout.runs].filter(([cluster]) => stays.has(cluster)));
  return removeDue({ ...rollout, runs, removals }, heldClusters(rollout.holds));
}

/** Takes the workload off the clusters whose wave is open, unless a Hold keeps it there or on all that would take over. */
export function removeDue(rollout: Rollout, held: ReadonlyMap<string, unknown>): Rollout {
  const due = cannotTakeOver(rollout, held) ? [] : rollout.removals.flatMap(({ due = [] }) => due);
  const gone = new Set(due.filter((cluster) => !held.has(cluster)));
  const runs = new Map([...rollout.runs].filter(([cluster]) => !gone.has(cluster)));
  const isOver = rollout.removals.every(({ clusters }) => !clusters.some((cluster) => runs.has(cluster)));
  return { ...rollout, runs, removals: isOver ? [] : rollout.removals };
}

/** The workload is still wanted somewhere, but it runs on none of those clusters, or none can take a larger share. */
export function cannotTakeOver({ waves, runs, releases }: Rollout, held: ReadonlyMap<string, unknown>): boolean {
  const isDivided = releases.some(({ divided }) => divided);
  const members = waves.flatMap(({ clusters }) => clusters);
  return members.length > 0 && !members.some((cluster) => runs.has(cluster) && !(isDivided && held.has(cluster)));
}

/** Whether the workload has gone from a wave's clusters, for at least its soak. */
export function removalGate(rollout: Rollout, wave: RemovalWave, inputs: GateInputs, isSoaked = true): Gate {
  const { workload } = rollout;
  const held = heldClusters(rollout.holds, inputs.freshness.now);
  const skipped = wave.clusters.filter((cluster) => held.has(cluster) && rollout.runs.has(cluster));
  const judged = wave.clusters.filter(
    (cluster) => !skipped.includes(cluster) || skipped.length === wave.clusters.length,
  );
  const blockers = judged.flatMap((cluster): Blocker | [] => {
    const report = inputs.reports.get(cluster);
    const silence = silenceOf(report, inputs.freshness);
    if (rollout.runs.has(cluster)) return { cluster, reason: 'held', message: 'still has the workload' };
    if (report === undefined || silence) return { cluster, ...silent(silence) };
    if (own(report.workloads, workload) || inputs.isUnpublished?.(workload, cluster))
      return { cluster, reason: 'unreported', message: 'no report on the removal yet' };
    if (report.leftOver?.some((each) => each.workload === workload && !KEPT_KINDS.includes(each.kind)))
      return { cluster, reason: 'unwell', message: 'its objects are still on the cluster' };
    const end = Date.parse(wave.since ?? report.observedAt) + wave.soak;
    return !isSoaked || inputs.freshness.now >= end ? [] : { cluster, ...soaking(end, wave.soak, inputs.freshness) };
  });
  return { ...tolerate(blockers, wave.maxUnknown, judged.length), skipped };
}

/** These often outlive their workload by design, so a removal does not wait for them to go. */
const KEPT_KINDS = ['Namespace', 'PersistentVolumeClaim', 'PersistentVolume', 'CustomResourceDefinition', 'Job'];
