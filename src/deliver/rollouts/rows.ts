import { formatDuration } from '../../core/duration.js';
import { listSome } from '../../core/words.js';
import { type Blocker, isFault } from './gates.js';
import { isUnderWay, type RolloutProgress, type WaveProgress } from './progress.js';
import { lastEndOf } from './wording.js';

const DUE = 'due, waits for promote';

/** How far one wave or handover of a workload's rollout has come. */
export interface RolloutRow extends Partial<Pick<WaveProgress, 'release' | 'behind' | 'behindSince'>> {
  readonly workload: string;
  readonly wave: string;
  readonly clusters: number;
  /** How many of them have been given the update; in a handover, how many destinations are ready. */
  readonly updated: number;
  /** A few words, such as `soaking, 12m left`. */
  readonly state: string;
  /** False when a release is failing there, or releases keep passing it by. */
  readonly well: boolean;
}

/** A row for each wave and handover of the rollouts that are under way. */
export function progressRows(progress: readonly RolloutProgress[], now: number): RolloutRow[] {
  return progress.filter(isUnderWay).flatMap(({ workload, waves, removals, handovers, failures }) => {
    const rowOf = (wave: WaveProgress, name = wave.name): RolloutRow => {
      const { release, behind, behindSince, passedBy, clusters, waiting } = wave;
      return {
        ...{ workload, wave: name, clusters: clusters.length, updated: clusters.length - waiting.length },
        state: waveState(wave, now),
        well: !passedBy && !failures.some((failure) => failure.wave === name),
        ...(release && { release, behind }),
        ...(behindSince && { behindSince }),
      };
    };
    const isRolling = failures.length > 0 || waves.some(({ waiting }) => waiting.length > 0);
    return [
      ...(isRolling ? waves : []).map((wave) => rowOf(wave)),
      ...removals.map((wave) => rowOf(wave, `removal in ${wave.name}`)),
      ...handovers.map(({ from, to, blockers }) => ({
        workload,
        wave: `handover from ${listSome(from)}`,
        clusters: to.length,
        updated: to.filter((name) => !blockers.some(({ cluster }) => cluster === name)).length,
        state: blockers.length > 0 ? `checking: ${summaryOf(blockers, now)}` : DUE,
        well: true,
      })),
    ];
  });
}

/** What a wave is doing or waiting for, in a few words. */
export function waveState({ state, blockers, held, passedBy }: WaveProgress, now: number): string {
  if (state === 'held') return summaryOf(held, now);
  const words = {
    queued: () => (passedBy ? 'queued, and releases keep passing it by' : 'queued'),
    passed: () => 'passed',
    stopped: () => 'rolled back, waits for a new release',
    due: () => DUE,
    manual: () => 'ready, waits for promote --wave',
    checking: () => `checking: ${summaryOf(blockers, now)}`,
    degraded: () => `halted: ${summaryOf(blockers, now)}`,
  }[state]();
  return held.length > 0 ? `${words}; ${summaryOf(held, now)}` : words;
}

/** The most important cause. */
export function summaryOf(blockers: readonly Blocker[], now: number): string {
  const first = blockers.find(isFault) ?? blockers.find(({ reason }) => reason !== 'soaking');
  if (first) {
    const alike = blockers.filter(({ message }) => message === first.message);
    const until = first.until === undefined ? '' : `, until ${lastEndOf(alike)}`;
    return `${first.message} on ${listSome(alike.map(({ cluster }) => cluster))}${until}`;
  }
  const left = Date.parse(lastEndOf(blockers) ?? '') - now;
  return left > 0 ? `soaking, ${formatDuration(Math.ceil(left / 60_000) * 60_000)} left` : 'soaked, waits for a report';
}
