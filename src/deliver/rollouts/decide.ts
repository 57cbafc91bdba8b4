import { groupBy, unique } from '../../core/collections.js';
import { identityOf, type Release } from '../../output/state/releases.js';
import type { Rollout, Wave } from '../../output/state/rollouts.js';
import {
  giveRelease,
  lastComplete,
  mayEnter,
  openWave,
  rejectReplaced,
  releaseOf,
  releaseOn,
  withRelease,
  withWave,
} from '../releases/ledger.js';
import type { News } from '../releases/track.js';
import { heldClusters } from './holds.js';
import type { WavePolicy } from './policies.js';
import { planRemovals } from './removals.js';
import type { RolloutSubject } from './subjects.js';
import { formWaves } from './waves.js';

// What a build does with a workload's releases. It sees no report and no clock: `promotion.ts` has the rest.

/** The record that a build starts from. What the clusters had before it was kept counts as one complete release. */
export function recordOf({ workload, before, has, policy }: RolloutSubject): Rollout {
  const isContinued = before?.isTracked && policy && (has.size > 0 || before.waves.length > 0);
  const runs = new Map(isContinued ? [...before.runs].filter(([cluster]) => has.has(cluster)) : []);
  const empty: Rollout = {
    ...{ workload, isTracked: policy !== undefined, published: has, waiting: new Map(), newNamespaces: new Set() },
    ...{ waves: [], removals: [], holds: [], handovers: [], releases: [], rejected: [], runs },
  };
  if (isContinued) {
    // After a merge, a cluster can have files that the state does not know of.
    const strangers = [...has.keys()].filter((cluster) => !runs.has(cluster));
    const release = lastComplete(before) ?? before.releases.at(-1);
    return release ? giveRelease({ ...before, runs }, strangers, release) : { ...before, runs };
  }
  if (policy === undefined || has.size === 0) return empty;
  const found = { ...identityOf(has), number: 1, versions: Object.fromEntries(has), complete: true, settled: true };
  const waves = formWaves(policy, [...has.keys()], []).map((wave) => ({ ...wave, release: found.id }));
  return giveRelease({ ...empty, releases: [found], waves }, [...has.keys()], found);
}

/** Decides which release each cluster gets from this build. `record` already has the source's release at its head. */
export function decideRollout(subject: RolloutSubject, record: Rollout, news: News): Rollout {
  const { policy, wanted, moves, labels, holds } = subject;
  const handovers = moves.filter(({ from }) => from.length > 0);
  if (policy === undefined) return { ...record, handovers };
  const departing = new Set(handovers.flatMap(({ from }) => from));
  const members = [...wanted.keys()].filter((cluster) => !departing.has(cluster));
  const held = heldClusters(holds);
  const isFree = (cluster: string): boolean => !held.has(cluster);

  const { name, overlap, onFailure } = policy;
  const waves = formWaves(policy, members, record.waves).map((wave) => resumed(wave, record));
  let rollout: Rollout = { ...record, policy: name, overlap, onFailure, labels, holds, handovers, waves };
  const [newest] = rollout.releases;
  if (newest && news) {
    const isFirst = rollout.releases.length === 1 && !policy.covers.includes('installs');
    rollout = withRelease(rollout, newest.id, isFirst ? { settled: true } : { start: waves[0]?.name });
  }
  rollout = rejectReplaced(openAtOnce(rollout, policy, news, isFree), news !== undefined && !overlap);
  rollout = install(rollout, subject, policy, isFree);
  return planRemovals(rollout, subject, policy);
}

/** A wave goes on from where it was. One that is new, or was renamed, has the oldest release of its clusters. */
function resumed(wave: Wave, record: Rollout): Wave {
  const earlier = record.waves.find(({ name }) => name === wave.name);
  if (earlier) {
    const { release, barred, done, since, arrived, behindSince } = earlier;
    return { ...wave, release, barred, done, since, arrived, behindSince };
  }
  const running = new Set(wave.clusters.map((cluster) => releaseOn(record, cluster)));
  return { ...wave, release: record.releases.findLast((release) => running.has(release))?.id };
}

/** Opens the waves that need no promotion for the newest release. */
function openAtOnce(start: Rollout, policy: WavePolicy, news: News, isFree: (cluster: string) => boolean): Rollout {
  const [newest] = start.releases;
  if (newest === undefined || newest.rejected) return start;
  // A wave that is first only because the one before it lost its clusters has not been opened.
  const hasStarted = newest.start === undefined || start.waves.some(({ name }) => name === newest.start);
  return start.waves.reduce((rollout, wave, index) => {
    const isInstall = wave.release === undefined;
    const isGated = policy.covers.includes(isInstall ? 'installs' : 'updates');
    const isOpen = (index === 0 && !wave.manual && hasStarted) || (!isInstall && (news === 'revert' || !isGated));
    // A revert opens even a wave that is wholly held, so that its clusters then wait only for the Hold.
    const hasTakers = news === 'revert' || wave.clusters.some(isFree);
    const isDue = wave.release === newest.id || (mayEnter(rollout, wave, newest) && hasTakers);
    if (!isOpen || !isDue) return rollout;
    const opened = openWave(rollout, wave, newest, isFree);
    return news === 'revert' ? withWave(opened, wave.name, { done: true }) : opened;
  }, start);
}

/** Gives each cluster that is new to the workload the release of its wave. Under a Hold, only one that takes over. */
function install(
  start: Rollout,
  { replacements }: RolloutSubject,
  policy: WavePolicy,
  isFree: (cluster: string) => boolean,
): Rollout {
  return start.waves.reduce((rollout, wave, index) => {
    const newcomers = wave.clusters.filter((cluster) => !rollout.runs.has(cluster));
    if (newcomers.length === 0) return rollout;
    // A wave that has no release yet takes a later wave's, or else the safest. With `covers: [installs]` it waits for
    // promote instead, unless a cluster takes over there and some release has come that far.
    const ofWaves = releaseOf(rollout, rollout.waves.slice(index).find(({ release }) => release)?.release);
    const isGated = wave.release === undefined && policy.covers.includes('installs');
    if (isGated && !newcomers.some((each) => replacements.has(each))) return rollout;
    const first = isGated ? undefined : (rollout.releases.find(({ settled }) => settled) ?? rollout.releases[0]);
    const release = unrejected(rollout, ofWaves ?? lastComplete(rollout) ?? first);
    if (release === undefined) return rollout;
    const releaseFor = (cluster: string): Release =>
      isFree(cluster) ? release : (ofHeldPeers(rollout, cluster, release) ?? release);
    const takers = newcomers.filter((cluster) => isFree(cluster) || replacements.has(cluster));
    return [...groupBy(takers, releaseFor)].reduce(
      (next, [given, clusters]) => (given.source ? giveRelease(next, clusters, given) : next),
      withWave(rollout, wave.name, { release: wave.release ?? release.id }),
    );
  }, start);
}

function unrejected(rollout: Rollout, release: Release | undefined): Release | undefined {
  return release?.rejected === undefined ? release : (lastComplete(rollout, release.number) ?? lastComplete(rollout));
}

/** A cluster that takes over under a Hold gets what the others under that Hold have, if that is older. */
function ofHeldPeers(rollout: Rollout, cluster: string, ofWave: Release): Release | undefined {
  const names = rollout.holds.filter(({ clusters }) => clusters.includes(cluster)).map(({ name }) => name);
  const peers = rollout.holds.flatMap(({ name, clusters }) => (names.includes(name) ? clusters : []));
  const running = unique(peers.map((peer) => releaseOn(rollout, peer)));
  return rollout.releases.find(
    (each) => running.includes(each) && each.number <= ofWave.number && each.source && !each.rejected,
  );
}

/** The clusters to which a build gives no update. */
export function closedIn({ waves, holds }: Rollout): Set<string> {
  const closed = waves.filter(({ manual }, index) => index > 0 || manual);
  return new Set([...closed, ...holds].flatMap(({ clusters }) => clusters));
}
