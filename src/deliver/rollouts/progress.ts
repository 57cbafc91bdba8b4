import { getOrCreate } from '../../core/collections.js';
import { listSome } from '../../core/words.js';
import type { Handover, RemovalWave, Rollout, Rollouts, Wave } from '../../output/state/rollouts.js';
import { inFlight, isWaiting, mayEnter, releaseOf, releaseOn } from '../releases/ledger.js';
import { type Blocker, blockerOn, type Gate, type GateInputs, isFault } from './gates.js';
import { Judge } from './judge.js';
import { lagOf } from './lag.js';
import { cannotTakeOver, removalGate } from './removals.js';
import { type Rejection, rejectionIn } from './waiting.js';

/** How far a workload's releases have come, by the reports. */
export interface RolloutProgress {
  readonly workload: string;
  readonly policy?: string;
  readonly overlap?: boolean;
  readonly waves: readonly WaveProgress[];
  /** The waves of a removal. Their `waiting` clusters still have the workload. */
  readonly removals: readonly WaveProgress[];
  readonly handovers: readonly HandoverProgress[];
  /** The releases that are failing. */
  readonly failures: readonly {
    readonly release: string;
    readonly wave: string;
    readonly faults: readonly Blocker[];
  }[];
  /** Set while the release that the source asks for is kept off some clusters. */
  readonly rejection?: Rejection;
}

export interface WaveProgress extends Gate {
  readonly name: string;
  /**
   * While any of its clusters waits: `queued` behind a gate, `due` to be opened, due but `manual`, `held` by a Hold, or
   * `stopped` because no release may enter. After that: `checking` until it has `passed`, or `degraded`.
   */
  readonly state: 'queued' | 'due' | 'manual' | 'held' | 'stopped' | 'checking' | 'passed' | 'degraded';
  readonly manual: boolean;
  readonly clusters: readonly string[];
  /** Those that have not been given the update. */
  readonly waiting: readonly string[];
  /** What keeps it from opening. Its `blockers` are what keeps the later waves shut. */
  readonly waitsFor: readonly Blocker[];
  /** The waiting clusters that a Hold keeps as they are. */
  readonly held: readonly Blocker[];
  /** The release that it has, and the one that is due. */
  readonly release?: string;
  readonly next?: string;
  /** When a report first showed that it had been given its release. */
  readonly since?: string;
  /** How many releases it is behind the source, and since when. */
  readonly behind: number;
  readonly behindSince?: string;
  /** Releases keep being replaced before they reach it. */
  readonly passedBy: boolean;
}

export interface HandoverProgress extends Pick<Handover, 'policy' | 'from' | 'to'> {
  /** The handover is due when this is empty. */
  readonly blockers: readonly Blocker[];
}

/** The progress of every rollout, including those with nothing waiting. */
export function progressOf(rollouts: Rollouts, inputs: GateInputs): RolloutProgress[] {
  const handovers = handoversOf(rollouts, inputs);
  return [...rollouts.values()].map((rollout) => {
    const { workload, policy, overlap, releases } = rollout;
    const judge = new Judge(rollout, inputs);
    const rejection = rejectionIn(rollout);
    const failures = releases.flatMap((release) => judge.failureOf(release) ?? []);
    return {
      workload,
      ...(policy !== undefined && { policy }),
      ...(overlap && { overlap }),
      waves: rollout.waves.map((wave) => waveOf(wave, judge)),
      removals: removalsOf(judge),
      handovers: handovers(workload),
      failures: failures.map(({ release, wave, faults }) => ({ release: release.id, wave, faults })),
      ...(rejection && { rejection }),
    };
  });
}

export function isUnderWay({ waves, removals, handovers, failures }: RolloutProgress): boolean {
  return handovers.length + removals.length + failures.length > 0 || waves.some(({ waiting }) => waiting.length > 0);
}

function waveOf(wave: Wave, judge: Judge): WaveProgress {
  const { rollout } = judge;
  const { name, manual, clusters } = wave;
  const waiting = clusters.filter((cluster) => isWaiting(rollout, cluster));
  const held = waiting.flatMap((cluster) => judge.heldBy(cluster) ?? []);
  const [own, [newest]] = [releaseOf(rollout, wave.release), rollout.releases];
  // Without overlap, only the newest release can open a later wave.
  const judged = (rollout.overlap || newest?.rejected) && waiting.length > 0 ? own : newest;
  const gate = judged ? judge.gate(wave, judged) : { blockers: [], tolerated: [], skipped: [] };
  const { release: next, blockers: waitsFor } = waiting.length > 0 ? judge.offer(wave) : { blockers: [] };
  const { behind, since: behindSince, isPassedBy } = lagOf(wave, judge);
  const running = clusters.filter((cluster) => releaseOn(rollout, cluster) === own);
  const times = running
    .map((cluster) => judge.entryOn(cluster))
    .flatMap((entry) => entry?.firstSeen ?? entry?.since ?? []);
  const [since] = times.sort((a, b) => Date.parse(a) - Date.parse(b));

  const stateOf = (): WaveProgress['state'] => {
    if (held.length === clusters.length) return 'held';
    if (waiting.length === held.length) return outcomeOf(gate);
    if (next) return manual && next !== own ? 'manual' : 'due';
    if (judged === own && gate.blockers.some(isFault)) return 'degraded';
    const isProving = judged === own && !wave.done && !own?.settled && !own?.passed?.includes(name);
    if (rollout.overlap && isProving && gate.blockers.length > 0) return 'checking';
    const isAwaited = waitsFor.length > 0 || inFlight(rollout).some((release) => mayEnter(rollout, wave, release));
    return isAwaited ? 'queued' : 'stopped';
  };
  return {
    ...{ name, state: stateOf(), manual, clusters, waiting, ...gate, waitsFor, held, behind, passedBy: isPassedBy },
    ...(own && { release: own.id }),
    ...(next && { next: next.id }),
    ...(since && { since }),
    ...(behindSince && { behindSince }),
  };
}

function outcomeOf({ blockers }: Gate): WaveProgress['state'] {
  if (blockers.length === 0) return 'passed';
  return blockers.some(isFault) ? 'degraded' : 'checking';
}

function removalsOf(judge: Judge): WaveProgress[] {
  const { rollout, inputs } = judge;
  const earlier: Blocker[] = [];
  return rollout.removals.map((wave: RemovalWave) => {
    const { name, manual, clusters, due = [] } = wave;
    const waiting = clusters.filter((cluster) => rollout.runs.has(cluster));
    const held = waiting.flatMap((cluster) => judge.heldBy(cluster) ?? []);
    const gate = removalGate(rollout, wave, inputs);
    const isOpen = waiting.every((cluster) => due.includes(cluster));
    const message = 'no other cluster can take the workload over yet';
    const needed = cannotTakeOver(rollout, judge.held) ? waiting : [];
    const waitsFor = [
      ...(isOpen ? [] : earlier),
      ...needed.map((cluster): Blocker => ({ cluster, reason: 'held', message })),
    ];
    earlier.push(...gate.blockers);
    const ready = manual && !isOpen ? 'manual' : 'due';
    const ofWaiting = held.length === waiting.length ? 'held' : waitsFor.length > 0 ? 'queued' : ready;
    const state = waiting.length === 0 ? outcomeOf(gate) : ofWaiting;
    return { name, state, manual, clusters, waiting, ...gate, waitsFor, held, behind: 0, passedBy: false };
  });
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
  { policy, from, to, short = [], evacuated = [] }: Handover,
  neededBy: readonly string[],
  rollout: Rollout,
  inputs: GateInputs,
): HandoverProgress {
  const judge = new Judge(rollout, inputs);
  const unready = to.flatMap((cluster): Blocker | [] =>
    short.includes(cluster)
      ? (judge.heldBy(cluster) ?? {
          cluster,
          reason: 'held',
          message: 'waiting for a wave to bring what is handed over',
        })
      : (blockerOn(cluster, rollout, { soak: 0 }, inputs) ?? []),
  );
  const held = from.flatMap((cluster) => (!evacuated.includes(cluster) && judge.heldBy(cluster)) || []);
  const message = `still needed by ${listSome(neededBy)}`;
  const needed = neededBy.length > 0 ? from.map((cluster) => ({ cluster, reason: 'needed' as const, message })) : [];
  return { policy, from, to, blockers: [...unready, ...held, ...needed] };
}
