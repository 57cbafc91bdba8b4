import { filterFields, own } from '../../core/json.js';
import { formatTime } from '../../core/time.js';
import type { Release } from '../../output/state/releases.js';
import type { RemovalWave, Rollout, Wave } from '../../output/state/rollouts.js';
import { releaseOf } from '../releases/ledger.js';
import { isFault } from './gates.js';
import { hasDeadline, isNotThereYet, type Judge, watchesLastWave } from './judge.js';
import { lagOf } from './lag.js';
import { removalGate } from './removals.js';
import { failureText } from './wording.js';

/** Writes down what `promote` sees now and later reports will no longer show: passes, failures and times. */
export function recordVerdicts(judge: Judge): Rollout {
  const { rollout } = judge;
  const confirmed = new Set(
    rollout.waves.flatMap((wave) => {
      const release = releaseOf(rollout, wave.release);
      const gate = release && judge.gate(wave, release);
      const unseen = [...(gate?.skipped ?? []), ...(gate?.tolerated ?? [])];
      return rollout.overlap && gate?.blockers.length === 0
        ? wave.clusters.filter((each) => !unseen.includes(each))
        : [];
    }),
  );
  return {
    ...rollout,
    releases: rollout.releases.map((release) => withVerdict(release, judge)),
    waves: rollout.waves.map((wave) => withTimes(wave, judge)),
    removals: rollout.removals.map((wave) => withStartOfSoak(wave, judge)),
    newNamespaces: new Set([...rollout.newNamespaces].filter((cluster) => !confirmed.has(cluster))),
  };
}

function withVerdict(release: Release, judge: Judge): Release {
  const { rollout } = judge;
  if (release.settled) return release;
  const failure = release.rejected ? undefined : judge.failureOf(release);
  const failing = failure && {
    wave: failure.wave,
    // The wording of a fault can change with each report, and would make a commit each time.
    cause: release.failing?.wave === failure.wave ? release.failing.cause : failureText(failure.faults),
  };
  if (release.complete && !watchesLastWave(rollout)) return { ...release, failing };

  const hasEvidence = ({ name, release: id }: Wave): boolean =>
    id === release.id || own(release.left, name) !== undefined;
  const verdicts = new Map(
    rollout.waves.filter(hasEvidence).flatMap((wave) => {
      const { blockers } = judge.gate(wave, release);
      return blockers.length === 0 || blockers.some(isFault) ? [[wave.name, blockers.length === 0] as const] : [];
    }),
  );
  const passed = rollout.waves
    .map(({ name }) => name)
    .filter((name) => verdicts.get(name) ?? release.passed?.includes(name));
  const isSettled = release.complete && !release.rejected && !failing && passed.at(-1) === rollout.waves.at(-1)?.name;
  const left = filterFields(release.left ?? {}, (name) => !verdicts.has(name)) as Release['left'];
  return { ...release, failing, left, ...(isSettled ? { settled: true, passed: undefined } : { passed }) };
}

function withTimes(wave: Wave, judge: Judge): Wave {
  const now = formatTime(judge.inputs.freshness.now);
  const { behind, since } = lagOf(wave, judge);
  // While it is one release behind, the reports still show since when.
  const dated = { ...wave, behindSince: behind > 1 ? (since ?? now) : undefined };
  const release = releaseOf(judge.rollout, wave.release);
  if (release === undefined || !hasDeadline(wave, release)) return dated;
  const isAwaited = judge.gate(wave, release).blockers.some((each) => isNotThereYet(each) || isFault(each));
  return isAwaited ? { ...dated, since: wave.since ?? now } : { ...dated, since: undefined, arrived: true };
}

/** A report does not say since when a workload has been gone. */
function withStartOfSoak(wave: RemovalWave, { rollout, inputs }: Judge): RemovalWave {
  if (wave.soak === 0 || wave.since || removalGate(rollout, wave, inputs, false).blockers.length > 0) return wave;
  const times = wave.clusters.map((cluster) => Date.parse(inputs.reports.get(cluster)?.observedAt ?? '') || 0);
  return { ...wave, since: formatTime(Math.max(...times)) };
}
