import { getOrCreate } from '../../core/collections.js';
import { listSome } from '../../core/words.js';
import type { Handover, Rollout, Rollouts, Wave } from '../../output/state/rollouts.js';
import { type Blocker, blockerOn, type GateInputs } from './gates.js';

/** How far a workload's update has come, by the reports. */
export interface RolloutProgress {
  readonly workload: string;
  readonly policy?: string;
  readonly waves: readonly WaveProgress[];
  readonly handovers: readonly HandoverProgress[];
}

export interface WaveProgress {
  readonly name: string;
  /**
   * While any of its clusters waits: `queued` behind an earlier wave, `due` to be opened, or due but `manual`.
   * After that: `checking` until it has `passed`, or `degraded`.
   */
  readonly state: 'queued' | 'due' | 'manual' | 'checking' | 'passed' | 'degraded';
  readonly manual: boolean;
  readonly clusters: readonly string[];
  /** Those that have not been given the update. */
  readonly waiting: readonly string[];
  /** Those that keep the later waves shut. */
  readonly blockers: readonly Blocker[];
  /** The clusters with no usable report that `maxUnknown` allows. */
  readonly tolerated: readonly string[];
}

export interface HandoverProgress extends Pick<Handover, 'policy' | 'from' | 'to'> {
  /** The handover is due when this is empty. */
  readonly blockers: readonly Blocker[];
}

/** The progress of every rollout, including those with nothing waiting. */
export function progressOf(rollouts: Rollouts, inputs: GateInputs): RolloutProgress[] {
  const handovers = handoversOf(rollouts, inputs);
  return [...rollouts.values()].map((rollout) => ({
    workload: rollout.workload,
    ...(rollout.policy !== undefined && { policy: rollout.policy }),
    waves: wavesOf(rollout, inputs),
    handovers: handovers(rollout.workload),
  }));
}

export function isUnderWay({ waves, handovers }: RolloutProgress): boolean {
  return handovers.length > 0 || waves.some(({ waiting }) => waiting.length > 0);
}

function wavesOf(rollout: Rollout, inputs: GateInputs): WaveProgress[] {
  let isClear = true;
  return rollout.waves.map((wave) => {
    const { name, manual, clusters } = wave;
    const waiting = clusters.filter((cluster) => rollout.waiting.has(cluster));
    const gate = gateOf(wave, rollout, inputs);
    const state = waiting.length === 0 ? outcomeOf(gate.blockers) : !isClear ? 'queued' : manual ? 'manual' : 'due';
    isClear &&= gate.blockers.length === 0;
    return { name, state, manual, clusters, waiting, ...gate };
  });
}

function outcomeOf(blockers: readonly Blocker[]): WaveProgress['state'] {
  if (blockers.length === 0) return 'passed';
  return blockers.some(({ reason }) => reason === 'degraded') ? 'degraded' : 'checking';
}

function gateOf(wave: Wave, rollout: Rollout, inputs: GateInputs): Pick<WaveProgress, 'blockers' | 'tolerated'> {
  const blockers = wave.clusters.flatMap((cluster): Blocker | [] =>
    rollout.waiting.has(cluster)
      ? { cluster, reason: 'held', message: 'not given the update yet' }
      : (blockerOn(cluster, rollout, wave.soak, inputs) ?? []),
  );
  const silent = blockers.filter(({ reason }) => reason === 'silent').map(({ cluster }) => cluster);
  // At least one cluster must report, so that a wave never passes without a healthy report.
  if (silent.length > wave.maxUnknown || silent.length === wave.clusters.length) return { blockers, tolerated: [] };
  return { blockers: blockers.filter(({ reason }) => reason !== 'silent'), tolerated: silent };
}

/** A workload stays on a departing cluster for as long as one that depends on it does. */
function handoversOf(rollouts: Rollouts, inputs: GateInputs): (workload: string) => HandoverProgress[] {
  const known = new Map<string, HandoverProgress[]>();
  const stays = (workload: string): boolean =>
    workload !== (inputs.only ?? workload) || visit(workload).some(({ blockers }) => blockers.length > 0);
  const visit = (workload: string): HandoverProgress[] =>
    getOrCreate(known, workload, () => {
      // Edited state could hold a cycle.
      known.set(workload, []);
      const rollout = rollouts.get(workload);
      return (
        rollout?.handovers.map((each) => handoverOf(each, each.neededBy?.filter(stays) ?? [], rollout, inputs)) ?? []
      );
    });
  return visit;
}

function handoverOf(
  { policy, from, to, short = [] }: Handover,
  neededBy: readonly string[],
  rollout: Rollout,
  inputs: GateInputs,
): HandoverProgress {
  const unready = to.flatMap((cluster): Blocker | [] =>
    short.includes(cluster)
      ? { cluster, reason: 'held', message: 'waiting for a wave to bring what is handed over' }
      : (blockerOn(cluster, rollout, 0, inputs) ?? []),
  );
  const message = `still needed by ${listSome(neededBy)}`;
  const needed = neededBy.length > 0 ? from.map((cluster) => ({ cluster, reason: 'needed' as const, message })) : [];
  return { policy, from, to, blockers: [...unready, ...needed] };
}
