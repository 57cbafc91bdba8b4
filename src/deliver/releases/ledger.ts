import { mapValues, sortBy, unique } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { filterFields, own } from '../../core/json.js';
import { listSome } from '../../core/words.js';
import { revisionIn } from '../../output/revision.js';
import type { Release } from '../../output/state/releases.js';
import type { Rollout, Wave } from '../../output/state/rollouts.js';

// The record of a workload's releases: which wave and cluster has which, and the steps that change it.

export type ReleaseState = 'rolling' | 'complete' | 'superseded' | 'rejected';

const MOST_COMPLETE = 3;
/** Of the releases that are not complete, and that no cluster runs or would go back to. */
const MOST_OTHERS = 10;
/** Only this many releases remember their revisions, so that the state does not grow with releases times clusters. */
const MOST_REMEMBERED = 5;
const MOST_REJECTED = 100;

export function releaseOf({ releases }: Rollout, id: string | undefined): Release | undefined {
  return releases.find((release) => release.id === id);
}

export function releaseOn(rollout: Rollout, cluster: string): Release | undefined {
  return releaseOf(rollout, rollout.runs.get(cluster)?.history[0]);
}

/** The release that a user named, by its id or the start of it. */
export function findRelease({ workload, releases }: Rollout, start: string): Release {
  const found = releases.filter(({ id }) => start !== '' && id.startsWith(start.toLowerCase()));
  const [only, another] = found;
  if (only && !another) return only;
  const ids = (all: readonly Release[]): string =>
    listSome(
      all.map(({ id }) => id),
      8,
    );
  if (another) throw failure(`"${start}" could be release ${ids(found)} of ${workload}`, 'Give more of the id.');
  const known = releases.length > 0 ? `Its releases are ${ids(releases)}. ` : '';
  throw failure(`${workload} has no release "${start}"`, `${known}\`fanfold releases ${workload}\` describes them.`);
}

export function untracked(workload: string): Error {
  return failure(
    `the releases of ${workload} are not tracked, because no RolloutPolicy or Hold selects it`,
    'Revert the change in the source (git revert), and build or publish. To track releases from now on, add a RolloutPolicy.',
  );
}

/** Whether a cluster has yet to get something that the newest release changes on it. */
export function isWaiting(rollout: Rollout, cluster: string): boolean {
  return rollout.waiting.has(cluster) && releaseOn(rollout, cluster) !== rollout.releases[0];
}

/** Whether a cluster runs an older release than this one, or none. */
export function lags(rollout: Rollout, cluster: string, { number }: Release): boolean {
  return (releaseOn(rollout, cluster)?.number ?? 0) < number;
}

/** Whether a release is new to a wave, and no rollback keeps it out. */
export function mayEnter(rollout: Rollout, wave: Wave, { number, rejected }: Release): boolean {
  return rejected === undefined && number > Math.max(releaseOf(rollout, wave.release)?.number ?? 0, wave.barred ?? 0);
}

/** The releases that `promote` may move, newest first. An older one needs its stored source. */
export function inFlight({ releases, overlap }: Rollout): Release[] {
  return releases.filter(({ source, rejected }, index) => !rejected && (index === 0 || (overlap && source)));
}

export function lastComplete({ releases }: Pick<Rollout, 'releases'>, before = Infinity): Release | undefined {
  return releases.find(({ complete, rejected, number }) => complete && !rejected && number < before);
}

export function stateOf(rollout: Rollout, release: Release): ReleaseState {
  if (release.rejected !== undefined) return 'rejected';
  if (release.complete) return 'complete';
  if (release === rollout.releases[0]) return 'rolling';
  const { waves } = rollout;
  const next = waves.findIndex((wave) => mayEnter(rollout, wave, release));
  const mayPass = ({ name, release: id }: Wave): boolean =>
    id === release.id || own(release.left, name) !== undefined || release.passed?.includes(name) === true;
  const isOvertaken = rollout.releases.some(
    (newer) =>
      newer.number > release.number &&
      !newer.rejected &&
      waves.slice(0, next).every(({ name }) => newer.passed?.includes(name)),
  );
  const isMoving = inFlight(rollout).includes(release) && next > 0 && waves.slice(0, next).every(mayPass);
  return isMoving && !isOvertaken ? 'rolling' : 'superseded';
}

export function withRelease(rollout: Rollout, id: string, change: Partial<Release>): Rollout {
  return { ...rollout, releases: rollout.releases.map((each) => (each.id === id ? { ...each, ...change } : each)) };
}

export function withWave(rollout: Rollout, name: string, change: Partial<Wave>): Rollout {
  return { ...rollout, waves: rollout.waves.map((each) => (each.name === name ? { ...each, ...change } : each)) };
}

export function giveRelease(rollout: Rollout, clusters: readonly string[], { id }: Release): Rollout {
  if (clusters.length === 0) return rollout;
  const runs = new Map(rollout.runs);
  for (const cluster of clusters) runs.set(cluster, { history: unique([id, ...(runs.get(cluster)?.history ?? [])]) });
  return { ...rollout, runs };
}

/** Opens a wave for a release, and gives it to those of its clusters that lag and are free to change. */
export function openWave(
  rollout: Rollout,
  wave: Wave,
  release: Release,
  isFree: (cluster: string) => boolean,
): Rollout {
  const clusters = wave.clusters.filter((cluster) => isFree(cluster) && lags(rollout, cluster, release));
  const isNew = wave.release !== release.id;
  if (!isNew && clusters.length === 0) return rollout;
  // To name one older release does not lift a rollback for the others.
  const barred = release.number < (wave.barred ?? 0) ? wave.barred : undefined;
  const opened = withWave(isNew ? rememberRevisions(rollout, wave) : rollout, wave.name, {
    ...{ release: release.id, since: undefined, arrived: undefined },
    ...(isNew && { barred, done: undefined, behindSince: undefined }),
  });
  return giveRelease(opened, clusters, release);
}

/** A report that is already made, or that comes late, can then still count for the release that the wave leaves. */
function rememberRevisions(rollout: Rollout, wave: Wave): Rollout {
  const leaving = releaseOf(rollout, wave.release);
  if (!leaving?.source || leaving.complete || leaving.rejected || wave.name === rollout.waves.at(-1)?.name)
    return rollout;
  const clusters = wave.clusters.filter((cluster) => releaseOn(rollout, cluster) === leaving);
  // After a rollback of part of the wave, that part alone proves nothing.
  if (wave.done && clusters.length < wave.clusters.length) return rollout;
  // A revision does not cover Namespaces, so it cannot show that a change to them has arrived.
  if (clusters.some((cluster) => rollout.newNamespaces.has(cluster))) return rollout;
  const revisions = clusters.flatMap((cluster) => {
    const version = rollout.published.get(cluster);
    return version ? [[cluster, revisionIn(version)] as const] : [];
  });
  return withRelease(rollout, leaving.id, { left: { ...leaving.left, [wave.name]: Object.fromEntries(revisions) } });
}

export function reject(rollout: Rollout, { id, rejected }: Release, why: string): Rollout {
  return withRelease(rollout, id, { rejected: rejected ?? why, failing: undefined, left: undefined });
}

/** Rejects each release that was failing in a wave which no longer has it. With `all`, in any wave. */
export function rejectReplaced(rollout: Rollout, all = false): Rollout {
  return rollout.releases.reduce((next, release, index) => {
    const { failing, id } = release;
    const stays = rollout.waves.some(({ name, release }) => name === failing?.wave && release === id);
    return !failing || (stays && !(all && index > 0))
      ? next
      : reject(next, release, `replaced while it was failing in wave ${failing.wave}: ${failing.cause}`);
  }, rollout);
}

/** Marks the release that has now reached every wave, and forgets those that are no longer of use. */
export function tidyReleases(rollout: Rollout): Rollout {
  const reached = reachedEverywhere(rollout);
  const next = reached ? withRelease(rollout, reached.id, { complete: true, left: undefined }) : rollout;
  const kept = releasesToKeep(next);
  const remembered = next.releases.filter(({ left }) => left).slice(0, MOST_REMEMBERED);
  const forgotten = next.releases.filter(({ id, rejected }) => rejected && !kept.has(id)).map(({ id }) => id);
  const hasWave = (name: string): boolean => next.waves.some((wave) => wave.name === name);
  return {
    ...next,
    releases: next.releases
      .filter(({ id }) => kept.has(id))
      .map((each) => ({
        ...each,
        left: remembered.includes(each) ? (filterFields(each.left ?? {}, hasWave) as Release['left']) : undefined,
      })),
    rejected: unique([...forgotten, ...next.rejected]).slice(0, MOST_REJECTED),
    runs: mapValues(next.runs, (run) => ({ ...run, history: run.history.filter((id) => kept.has(id)) })),
  };
}

/** A pinned cluster does not count, unless its whole wave is pinned: it may never move. */
function reachedEverywhere(rollout: Rollout): Release | undefined {
  const { waves, releases, holds } = rollout;
  const pins = holds.filter(({ from, until, except }) => !(from ?? until ?? except));
  const pinned = new Set(pins.flatMap(({ clusters }) => clusters));
  const counted = waves.flatMap(({ clusters }) => {
    const free = clusters.filter((cluster) => !pinned.has(cluster));
    return free.length > 0 ? free : clusters;
  });
  if (counted.length === 0) return undefined;
  if (!counted.some((cluster) => isWaiting(rollout, cluster))) return releases[0];
  const last = releaseOf(rollout, waves.at(-1)?.release);
  return last && !counted.some((cluster) => lags(rollout, cluster, last)) ? last : undefined;
}

function releasesToKeep(rollout: Rollout): Set<string> {
  const { releases, waves, runs } = rollout;
  const isGood = (id: string): boolean => releaseOf(rollout, id)?.rejected === undefined;
  const complete = releases.filter((each) => each.complete && isGood(each.id)).slice(0, MOST_COMPLETE);
  const needed = new Set([
    ...[...releases.slice(0, 1), ...complete].map(({ id }) => id),
    ...waves.flatMap(({ release }) => release ?? []),
    ...[...runs.values()].flatMap(({ history: [now = '', ...earlier] }) => [now, earlier.find(isGood) ?? now]),
  ]);
  const oldest = complete.length === MOST_COMPLETE ? (complete.at(-1)?.number ?? 0) : 0;
  const others = releases.filter(
    ({ id, number, complete }) => !needed.has(id) && number > oldest && !(complete && isGood(id)),
  );
  // Those that have passed a wave come first, since a later wave may be about to take one.
  const useful = sortBy(others, ({ passed = [], rejected }) => (passed.length > 0 && !rejected ? 'a' : 'b'));
  return new Set([...needed, ...useful.slice(0, MOST_OTHERS).map(({ id }) => id)]);
}
