import { isFault } from '../../deliver/rollouts/gates.js';
import type { RolloutProgress, WaveProgress } from '../../deliver/rollouts/progress.js';
import { summaryOf, waveState } from '../../deliver/rollouts/rows.js';
import type { Rollouts } from '../../output/state/rollouts.js';
import { tellingFirst } from '../releases/images.js';

/** One workload's waves. */
export interface BoardRow {
  readonly workload: string;
  /** The RolloutPolicy. Missing for a workload that only a Hold selects. */
  readonly policy?: string;
  readonly waves: readonly BoardCell[];
}

export interface BoardCell extends Pick<WaveProgress, 'name' | 'release' | 'since' | 'behind' | 'behindSince'> {
  readonly condition: WaveCondition;
  readonly clusters: number;
  /** Those of its release. The ones that tell it from the workload's other releases come first. */
  readonly images: readonly string[];
  /** What it is doing or waiting for. Missing when it has the source's release, and nothing waits for it. */
  readonly state?: string;
}

/** The worst first. */
export const WAVE_CONDITIONS = [
  'failing',
  'passedBy',
  'rolledBack',
  'held',
  'manual',
  'moving',
  'queued',
  'current',
] as const;
export type WaveCondition = (typeof WAVE_CONDITIONS)[number];

export function boardOf(rollouts: Rollouts, progress: readonly RolloutProgress[], now: number): BoardRow[] {
  return progress.flatMap(({ workload, policy, waves, failures }) => {
    const releases = rollouts.get(workload)?.releases ?? [];
    const isRolling = waves.some(({ waiting, held }) => waiting.length > held.length);
    const cells = waves.map((wave): BoardCell => {
      const { name, release, since, behind, behindSince, clusters, waitsFor } = wave;
      const faults = failures.find((failure) => failure.wave === name)?.faults;
      const condition = faults ? 'failing' : conditionOf(wave, isRolling);
      const images = releases.find(({ id }) => id === release)?.images ?? [];
      const awaited = waves.find((each) => each.clusters.includes(waitsFor.at(-1)?.cluster ?? ''));
      const isQueued = wave.state === 'queued' && !wave.passedBy && awaited !== undefined && awaited !== wave;
      const words = isQueued ? `waits for wave ${awaited.name}` : waveState(wave, now);
      const state = faults ? `halted: ${summaryOf(faults, now)}` : condition === 'current' ? undefined : words;
      return {
        ...{ name, condition, behind, clusters: clusters.length },
        images: tellingFirst(images, releases),
        ...(release && { release }),
        ...(since && { since }),
        ...(behindSince && { behindSince }),
        ...(state && { state }),
      };
    });
    return cells.length === 0 ? [] : { workload, ...(policy !== undefined && { policy }), waves: cells };
  });
}

function conditionOf({ state, passedBy, held, blockers }: WaveProgress, isRolling: boolean): WaveCondition {
  if (passedBy) return 'passedBy';
  if (state === 'degraded' && blockers.some(isFault)) return 'failing';
  if (state === 'stopped') return 'rolledBack';
  if (state === 'manual' || state === 'queued') return state;
  if (held.length > 0 && state !== 'due') return 'held';
  return state === 'due' || (state === 'checking' && isRolling) ? 'moving' : 'current';
}
