import { type Diagnostics, FanfoldError, failure } from '../../core/diagnostics.js';
import { formatTime } from '../../core/time.js';
import type { Release } from '../../output/state/releases.js';
import type { Rollout, Wave } from '../../output/state/rollouts.js';
import {
  findRelease,
  inFlight,
  isWaiting,
  lags,
  mayEnter,
  openWave,
  rejectReplaced,
  releaseOf,
  withRelease,
  withWave,
} from '../releases/ledger.js';
import { type Rollback, rollBack } from '../releases/rollback.js';
import { type GateInputs, isFault } from './gates.js';
import { Judge } from './judge.js';
import type { WaveProgress } from './progress.js';
import type { Opening, Promotion, PromotionRequest } from './promotion.js';
import { recordVerdicts } from './verdicts.js';
import { failureText } from './wording.js';

// What `promote` does with one workload: it records what the reports say, rolls back what has failed, and opens waves.

export interface Advance extends Pick<Promotion, 'opened' | 'rolledBack' | 'refused'> {
  readonly rollout: Rollout;
}

interface Move {
  readonly wave: Wave;
  readonly release: Release;
  readonly isForced?: boolean;
}

export function advance(
  start: Rollout,
  request: PromotionRequest,
  inputs: GateInputs,
  diagnostics: Diagnostics,
): Advance {
  let judge = new Judge(recordVerdicts(new Judge(start, inputs)), inputs);
  const rolledBack: Rollback[] = [];
  const isRoutine = !request.force && request.wave === undefined && request.release === undefined;
  for (const { id } of start.onFailure && isRoutine ? start.releases : []) {
    const result = rollBackIfFailed(id, judge, diagnostics);
    if (result === undefined) continue;
    rolledBack.push(result.rollback);
    judge = new Judge(result.rollout, inputs);
  }

  const named = request.release === undefined ? undefined : findRelease(judge.rollout, request.release);
  const { moves, refused } = named ? moveOf(named, judge, request) : { moves: dueMoves(judge, request) };
  let { rollout } = judge;
  const { workload } = rollout;
  const opened = moves.map(({ wave, release, isForced }): Opening => {
    const clusters = judge.movable(wave, release);
    const despite = isForced ? judge.obstacles(wave, release).filter(isFault) : [];
    rollout = openWave(rollout, wave, release, (cluster) => !judge.held.has(cluster));
    if (wave.deadline && clusters.length > 0)
      rollout = withWave(rollout, wave.name, { since: formatTime(request.now) });
    return { workload, wave: wave.name, clusters, release: release.id, ...(despite.length > 0 && { despite }) };
  });
  // A rejected release that people have taken through every wave by name is rejected no longer.
  if (named && moves.length > 0 && rollout.waves.every((wave) => hasOrLacksNothing(rollout, wave, named)))
    rollout = withRelease({ ...rollout, rejected: rollout.rejected.filter((id) => id !== named.id) }, named.id, {
      rejected: undefined,
    });
  return { rollout: rejectReplaced(rollout), opened, rolledBack, ...(refused && { refused }) };
}

function rollBackIfFailed(id: string, judge: Judge, diagnostics: Diagnostics): ReturnType<typeof rollBack> | undefined {
  const release = releaseOf(judge.rollout, id);
  const failed = release && judge.failureOf(release);
  if (!failed?.isToBlame) return undefined;
  try {
    const { rollout, rollback } = rollBack(judge.rollout, {
      faulty: failed.release,
      cause: failureText(failed.faults),
    });
    // No report can be about the files that these clusters are to get.
    const moved = new Set(rollback.moves.flatMap(({ clusters }) => clusters));
    const published = new Map([...rollout.published].filter(([cluster]) => !moved.has(cluster)));
    return { rollout: { ...rollout, published }, rollback };
  } catch (error) {
    if (!(error instanceof FanfoldError)) throw error;
    for (const { message, remedy } of error.diagnostics)
      diagnostics.warning(undefined, `release ${id} has failed, and is only halted: ${message}`, remedy);
    return undefined;
  }
}

/** Every wave that is due. With --force, also the next wave that the newest release has yet to change. */
function dueMoves(judge: Judge, { wave: name, force }: PromotionRequest): Move[] {
  const { rollout } = judge;
  const waves = rollout.waves.filter((wave) => wave.name === (name ?? wave.name));
  const [newest] = inFlight(rollout);
  const isOpenable = (wave: Wave): boolean => name !== undefined || !wave.manual;
  const isWhollyHeld = ({ clusters }: Wave): boolean => clusters.every((cluster) => judge.held.has(cluster));
  const lacks = (wave: Wave): boolean => newest !== undefined && !hasOrLacksNothing(rollout, wave, newest, judge);
  const forced = force ? waves.find(lacks) : undefined;

  return waves.flatMap((wave): Move | [] => {
    if (wave === forced && newest && isOpenable(wave) && !isWhollyHeld(wave))
      if (wave.release === newest.id || mayEnter(rollout, wave, newest))
        return { wave, release: newest, isForced: true };
    const { release } = judge.offer(wave);
    if (release === undefined) return [];
    // A person's word for a manual wave is kept until the Hold lets go, as they cannot be there for every window.
    if (isWhollyHeld(wave)) return wave.manual && name !== undefined && !force ? { wave, release } : [];
    const changesNothing = release === rollout.releases[0] && !wave.clusters.some((each) => isWaiting(rollout, each));
    return isOpenable(wave) || release.id === wave.release || changesNothing ? { wave, release } : [];
  });
}

/** Whether opening a wave for a release would change no file. With `judge`, an open wave's held clusters are left out. */
function hasOrLacksNothing(rollout: Rollout, wave: Wave, release: Release, judge?: Judge): boolean {
  const isSkipped = (cluster: string): boolean => wave.release === release.id && (judge?.held.has(cluster) ?? true);
  const isNewest = release.id === rollout.releases[0]?.id;
  return wave.clusters.every(
    (cluster) => !lags(rollout, cluster, release) || isSkipped(cluster) || (isNewest && !rollout.waiting.has(cluster)),
  );
}

/** The one move that --release asks for: into the named wave, or else the next that lacks it. */
function moveOf(
  release: Release,
  judge: Judge,
  { wave: name, force }: PromotionRequest,
): { moves: Move[]; refused?: Promotion['refused'] } {
  const { rollout } = judge;
  const { workload, waves } = rollout;
  const { id, number, source } = release;
  const wave = waves.find((each) =>
    name === undefined ? !hasOrLacksNothing(rollout, each, release, judge) : each.name === name,
  );
  const newer = (wave ? [wave] : waves.slice(-1)).find(
    (each) => (releaseOf(rollout, each.release)?.number ?? 0) > number,
  );
  if (newer) {
    const remedy = `To go back, run: fanfold rollback ${workload} --release ${newer.release} --to ${id}`;
    throw failure(`wave ${newer.name} of ${workload} has release ${newer.release}, which is newer than ${id}`, remedy);
  }
  if (wave === undefined) return { moves: [] };
  if (source === undefined) {
    const cause = `release ${id} of ${workload} is from before its releases were tracked, so its source is not stored`;
    throw failure(cause, 'Return the source to that version, and build.');
  }
  const held = wave.clusters.flatMap((cluster) => judge.heldBy(cluster) ?? []);
  const isKept = held.length === wave.clusters.length && (force || !wave.manual);
  const blockers = isKept ? held : force ? [] : judge.obstacles(wave, release);
  if (blockers.length === 0 && (name !== undefined || !wave.manual))
    return { moves: [{ wave, release, isForced: force }] };
  return { moves: [], refused: { workload, release: id, wave: wave.name, blockers } };
}

/** Marks the waves of a removal as open, where their gates pass. `removeDue` then takes the workload off. */
export function openRemovals(rollout: Rollout, progress: readonly WaveProgress[], request: PromotionRequest): Rollout {
  const { wave: name, force, release } = request;
  const inScope = progress.filter((wave) => wave.name === (name ?? wave.name) && release === undefined);
  const next = inScope.find(
    ({ waiting, held, clusters }) => waiting.length > held.length || held.length === clusters.length,
  );
  const isDue = (wave: WaveProgress): boolean =>
    (name !== undefined || !wave.manual) &&
    (wave.state === 'due' || wave.state === 'manual' || (force === true && wave === next && wave.state === 'queued'));
  const due = new Set(inScope.filter(isDue).map((wave) => wave.name));
  const removals = rollout.removals.map((wave) => (due.has(wave.name) ? { ...wave, due: wave.clusters } : wave));
  return { ...rollout, removals };
}
