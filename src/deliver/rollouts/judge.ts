import { getOrCreate } from '../../core/collections.js';
import { formatDuration } from '../../core/duration.js';
import { own } from '../../core/json.js';
import { isWell, type WorkloadReport } from '../../core/model/reports.js';
import { formatTime } from '../../core/time.js';
import { revisionIn } from '../../output/revision.js';
import type { Release } from '../../output/state/releases.js';
import type { HoldTerms, Rollout, Wave } from '../../output/state/rollouts.js';
import { inFlight, lags, mayEnter, releaseOf, releaseOn } from '../releases/ledger.js';
import { nextLift } from './calendar.js';
import { type Blocker, blockerOn, type Gate, type GateInputs, isFault, tolerate } from './gates.js';
import { heldClusters } from './holds.js';

/** A release's faults in one wave. */
export interface Failure {
  readonly release: Release;
  readonly wave: string;
  readonly faults: readonly Blocker[];
  /** Some cluster is faulty that the release changed, and that had no fault before. Going back may then help. */
  readonly isToBlame: boolean;
}

/** The release that a wave would take now, or else what it waits for. */
export interface Offer {
  readonly release?: Release;
  readonly blockers: readonly Blocker[];
}

const PASSED: Gate = { blockers: [], tolerated: [], skipped: [] };

/** What the reports and the time say of one workload's releases. `promote` and `status` both ask this. */
export class Judge {
  /** By cluster, the Hold that is in force on it. */
  readonly held: ReadonlyMap<string, HoldTerms>;
  private readonly gates = new Map<string, Gate>();

  constructor(
    readonly rollout: Rollout,
    readonly inputs: GateInputs,
  ) {
    this.held = heldClusters(rollout.holds, inputs.freshness.now);
  }

  /** Whether a release has passed a wave. While the wave has it, only the newest reports count. */
  gate(wave: Wave, release: Release): Gate {
    const hasMovedOn = (releaseOf(this.rollout, wave.release)?.number ?? 0) > release.number;
    return getOrCreate(this.gates, `${wave.name} ${release.id}`, () =>
      hasMovedOn ? this.pastGate(wave, release) : this.presentGate(wave, release),
    );
  }

  /** The first wave in which a release is failing. Once it has passed them all, a fault is no longer its own. */
  failureOf(release: Release): Failure | undefined {
    const { rollout } = this;
    if (release.settled) return undefined;
    const isWatched = !release.complete || watchesLastWave(rollout);
    for (const wave of rollout.waves.filter((each) => each.release === release.id)) {
      const faults = this.gate(wave, release)
        .blockers.filter((each) => isFault(each) && releaseOn(rollout, each.cluster) === release)
        .filter(({ cluster }) => isWatched || !this.entryOn(cluster)?.wasWell);
      const isToBlame = faults.some(({ cluster }) => this.mayHaveCaused(cluster));
      if (faults.length > 0) return { release, wave: wave.name, faults, isToBlame };
    }
    return undefined;
  }

  /** The newest release that has passed every earlier wave. Failing that, the wave's own, for clusters that lag. */
  offer(wave: Wave): Offer {
    const { rollout } = this;
    const candidates = inFlight(rollout).filter((release) => mayEnter(rollout, wave, release));
    const passed = candidates.find((release) => this.obstacles(wave, release).length === 0);
    const busy = passed ? this.unfinished(wave) : [];
    if (passed && busy.length === 0) return { release: passed, blockers: [] };

    const own = releaseOf(rollout, wave.release);
    const isLate = own?.source && !own.rejected && this.movable(wave, own).length > 0;
    const obstacles = isLate ? this.obstacles(wave, own) : [];
    if (isLate && obstacles.length === 0) return { release: own, blockers: [] };
    if (passed) return { blockers: busy };
    // The release that is nearest to this wave is the one to watch.
    const earlier = rollout.waves.slice(0, rollout.waves.indexOf(wave)).map(({ release }) => release);
    const nearest = candidates.findLast(({ id }) => earlier.includes(id)) ?? candidates[0];
    return { blockers: nearest ? this.obstacles(wave, nearest) : obstacles };
  }

  /** What keeps a release out of a wave: a failure anywhere, or an earlier wave that it has not passed. */
  obstacles(wave: Wave, release: Release): Blocker[] {
    const { waves } = this.rollout;
    const isOnlyLate = wave.release === release.id && (release.complete || release.settled);
    const earlier = isOnlyLate ? [] : waves.slice(0, waves.indexOf(wave));
    const blockers = earlier.flatMap((each) => this.gate(each, release).blockers);
    return [...new Set([...blockers, ...(this.failureOf(release)?.faults ?? [])])];
  }

  /** The wave's clusters that lack a release, and that no Hold keeps from it. */
  movable({ clusters }: Wave, release: Release): string[] {
    return clusters.filter((cluster) => !this.held.has(cluster) && lags(this.rollout, cluster, release));
  }

  heldBy(cluster: string): Blocker | undefined {
    const hold = this.held.get(cluster);
    const lift = hold && nextLift(hold, this.inputs.freshness.now);
    const until = lift === undefined ? {} : { until: formatTime(lift) };
    return hold && { cluster, reason: 'held', message: `held by ${hold.name} (${hold.reason})`, ...until };
  }

  /** The report's entry for the revision that is published for a cluster. */
  entryOn(cluster: string): WorkloadReport | undefined {
    const { workload, published } = this.rollout;
    const [entry, version] = [own(this.inputs.reports.get(cluster)?.workloads, workload), published.get(cluster)];
    return version && entry?.revision === revisionIn(version) ? entry : undefined;
  }

  /** With `overlap`, a later wave keeps its release until that has passed or failed. */
  private unfinished(wave: Wave): readonly Blocker[] {
    const { rollout } = this;
    const own = releaseOf(rollout, wave.release);
    if (!rollout.overlap || own === undefined || wave === rollout.waves[0] || wave.done) return [];
    if (own.settled || own.rejected || own.passed?.includes(wave.name) || this.failureOf(own)) return [];
    const running = wave.clusters.some((cluster) => releaseOn(rollout, cluster) === own);
    // If it was forced in and may go no further, a cluster that missed it would be waited for in vain.
    const missed = this.obstacles(wave, own).length > 0 ? this.movable(wave, own) : [];
    return running ? this.gate(wave, own).blockers.filter(({ cluster }) => !missed.includes(cluster)) : [];
  }

  private presentGate(wave: Wave, release: Release): Gate {
    const { rollout, inputs } = this;
    // A cluster on which the newest release changes nothing has it already.
    const has = (cluster: string): boolean =>
      releaseOn(rollout, cluster) === release || (release === rollout.releases[0] && !rollout.waiting.has(cluster));
    // One that is ahead does not count, except after a rollback of part of the wave: the rest alone prove nothing.
    const needsAll = wave.done && !release.complete && !release.passed?.includes(wave.name);
    const concerned = wave.clusters.filter((cluster) => needsAll || has(cluster) || lags(rollout, cluster, release));
    const skipped = concerned.filter((cluster) => !has(cluster) && this.held.has(cluster));
    const judged = concerned.filter((cluster) => has(cluster) || !this.held.has(cluster));
    if (concerned.length === 0) return this.pastGate(wave, release);
    if (judged.length === 0) return { ...PASSED, blockers: skipped.flatMap((each) => this.heldBy(each) ?? []) };
    const found = judged.flatMap((cluster): Blocker | [] =>
      has(cluster)
        ? (blockerOn(cluster, rollout, wave, inputs) ?? [])
        : { cluster, reason: 'held', message: 'not given the update yet' },
    );
    // A frozen cluster that already has the release counts only if it is faulty, or if there is no other to go by.
    // One with weekly windows counts in full, since it spends most of its soak between them.
    const isFrozen = (cluster: string): boolean => this.held.has(cluster) && !this.held.get(cluster)?.except;
    const excused = judged.every(isFrozen) ? [] : found.filter((each) => isFrozen(each.cluster) && !isFault(each));
    const counted = found.filter((each) => !excused.includes(each));
    const { blockers, tolerated } = tolerate(counted, wave.maxUnknown, judged.length - excused.length);
    skipped.push(...excused.map(({ cluster }) => cluster));
    const isTimed = wave.release === release.id && hasDeadline(wave, release);
    return { blockers: isTimed ? blockers.map((each) => this.overdue(each, wave)) : blockers, tolerated, skipped };
  }

  /** Goes by what `promote` recorded, and by reports that still name the release's revisions. */
  private pastGate(wave: Wave, { id, complete, passed, left }: Release): Gate {
    const revisions = Object.entries(own(left, wave.name) ?? {});
    const found = revisions.flatMap(
      ([cluster, revision]) => blockerOn(cluster, this.rollout, { ...wave, revision }, this.inputs) ?? [],
    );
    if (complete || passed?.includes(wave.name)) return { ...PASSED, blockers: found.filter(isFault) };
    const gate = { ...PASSED, ...tolerate(found, wave.maxUnknown, revisions.length) };
    if (revisions.length > 0 && !gate.blockers.some(({ reason }) => reason === 'soaking' || reason === 'unreported'))
      return gate;
    const message = `moved on before release ${id} was seen to pass`;
    const unseen = wave.clusters.map((cluster) => ({ cluster, reason: 'unreported' as const, message }));
    return { ...PASSED, blockers: [...gate.blockers.filter(isFault), ...unseen] };
  }

  /** The time counts from when `promote` or a report first showed that the cluster was given the release. */
  private overdue(blocker: Blocker, { since, deadline = 0 }: Wave): Blocker {
    const { cluster, message } = blocker;
    const entry = this.entryOn(cluster);
    if (!isNotThereYet(blocker) || this.rollout.runs.get(cluster)?.unchanged || entry?.wasWell) return blocker;
    if (entry && isWell(entry) && blocker.reason === 'silent') return blocker;
    const start = Math.min(
      ...[since, entry?.firstSeen ?? entry?.since].flatMap((time) => (time ? Date.parse(time) : [])),
    );
    if (this.inputs.freshness.now < start + deadline) return blocker;
    return { cluster, reason: 'deadline', message: `not healthy within ${formatDuration(deadline)}: ${message}` };
  }

  private mayHaveCaused(cluster: string): boolean {
    const { unchanged, history = [] } = this.rollout.runs.get(cluster) ?? {};
    const last = own(this.inputs.reports.get(cluster)?.workloads, this.rollout.workload);
    const before = this.entryOn(cluster) ? last?.previous : last;
    const hadFault = before?.health === 'Degraded' || before?.checks?.some(({ outcome }) => outcome === 'failed');
    return !unchanged && history.length > 1 && !hadFault;
  }
}

/** Whether anything turns on a pass in the last wave. Otherwise `promote` has nothing to record once that is open. */
export function watchesLastWave({ overlap, onFailure }: Rollout): boolean {
  return overlap === true || onFailure !== undefined;
}

export function hasDeadline({ deadline, done, arrived }: Wave, { settled }: Release): boolean {
  return deadline !== undefined && !done && !arrived && !settled;
}

export function isNotThereYet({ reason }: Blocker): boolean {
  return reason === 'unreported' || reason === 'silent' || reason === 'unwell';
}
