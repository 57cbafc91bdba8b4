import { formatTime } from '../../core/time.js';
import type { Wave } from '../../output/state/rollouts.js';
import { inFlight, isWaiting, releaseOf, releaseOn } from '../releases/ledger.js';
import type { Judge } from './judge.js';

/** How far a wave is behind the source. */
export interface Lag {
  /** In releases, not counting rejected ones. */
  readonly behind: number;
  /** When a release that it lacks was first seen. */
  readonly since?: string;
  /** Releases keep being replaced before they reach it. */
  readonly isPassedBy: boolean;
}

/** One release that a correction replaces is ordinary. Two, with a third on its way, is a pattern. */
const PASSED_BY = 3;

export function lagOf(wave: Wave, judge: Judge): Lag {
  const { rollout } = judge;
  const { releases, waves, overlap } = rollout;
  const waiting = wave.clusters.filter((cluster) => isWaiting(rollout, cluster));
  const newest = releases[0]?.number ?? 0;
  const own = releaseOf(rollout, wave.release)?.number ?? newest - 1;
  const after = (number: number): number =>
    newest - number - releases.filter((each) => each.rejected && each.number > number).length;
  const behind = waiting.length === 0 ? 0 : after(own);
  if (behind === 0) return { behind, isPassedBy: false };

  const [first] = waves;
  const isOnItsWay = (id: string, passed: readonly string[] = []): boolean =>
    passed.length > 0 || waves.some((each) => each !== first && each.release === id);
  const coming = overlap ? inFlight(rollout).find(({ id, passed }) => isOnItsWay(id, passed)) : undefined;
  const isHeld = waiting.every((cluster) => judge.held.has(cluster)) || (wave.barred ?? 0) >= newest;
  const isPassedBy = !isHeld && after(Math.max(own, coming?.number ?? 0)) >= PASSED_BY;

  const times = [...rollout.runs].flatMap(([cluster, { history, unchanged }]) => {
    const entry = (releaseOn(rollout, cluster)?.number ?? 0) > own && !unchanged ? judge.entryOn(cluster) : undefined;
    const seen = entry?.firstSeen ?? entry?.since;
    const hadOneBefore = (releaseOf(rollout, history[1])?.number ?? 0) > own;
    return [seen, hadOneBefore ? entry?.previous?.since : undefined].flatMap((time) => (time ? Date.parse(time) : []));
  });
  const since = times.reduce((a, b) => Math.min(a, b), wave.behindSince ? Date.parse(wave.behindSince) : Infinity);
  return { behind, isPassedBy, ...(since < Infinity && { since: formatTime(since) }) };
}
