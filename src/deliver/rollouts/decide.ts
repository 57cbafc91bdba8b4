import { pairHash, seedOf } from '../../compile/place/pick/stable-hash.js';
import type { Bundle } from '../../compile/render/bundle.js';
import { compareText, sortBy } from '../../core/collections.js';
import { haveSameNamespaces, type Version } from '../../output/revision.js';
import type { Rollout, Wave } from '../../output/state/rollouts.js';
import type { WavePolicy } from './policies.js';
import { withoutShrinking } from './shares.js';
import type { PlannedHandover, RolloutSubject } from './subjects.js';
import { versionOfBundle } from './versions.js';

/** What `promote` opens for one workload. It applies to this plan only, and so to the versions that are wanted now. */
export interface Opening {
  readonly wave?: string;
  /** By their PlacementPolicy. */
  readonly handovers?: readonly string[];
}

export interface Decision {
  readonly subject: RolloutSubject;
  readonly rollout: Rollout;
  /** What the source asks for, except that no share of replicas shrinks during a handover. */
  readonly wanted: ReadonlyMap<string, Bundle>;
  /** The clusters whose files stay as they are. */
  readonly held: ReadonlySet<string>;
}

/** Decides which clusters get the wanted version now, and which keep what they have. */
export function decideRollout(subject: RolloutSubject, { wave, handovers = [] }: Opening = {}): Decision {
  const { workload, policy, before, has } = subject;
  const moves = subject.moves.map((move) => (handovers.includes(move.policy) ? { ...move, from: [] } : move));
  const departing = new Set(moves.flatMap(({ from }) => from));
  const members = [...subject.wanted.keys()].filter((cluster) => !departing.has(cluster));
  const waves = policy ? formWaves(policy, members, before?.waves ?? []) : [];
  const agreed = before !== undefined && before.waiting.size > 0 ? before.agreed : has;
  const closed = closedTo(waves, wave);

  const waitingFor = (bundles: Decision['wanted']): Map<string, Version> =>
    versionsOf(bundles, (cluster, version) => {
      const isUpdate = has.has(cluster) && has.get(cluster) !== version;
      return isUpdate && closed.has(cluster) && agreed.get(cluster) !== version;
    });
  // A cluster keeps its replicas until another cluster has taken them over.
  const plainlyWaiting = waitingFor(subject.wanted);
  const unsettled = moves.filter(
    ({ from, short }) => from.length > 0 || short.some((each) => plainlyWaiting.has(each)),
  );
  const wanted = unsettled.reduce(keepShares, subject.wanted);
  const waiting = wanted === subject.wanted ? plainlyWaiting : waitingFor(wanted);

  const held = new Set([...departing, ...waiting.keys()]);
  const kept = [...has].filter(([cluster]) => held.has(cluster));
  const published = new Map(
    sortBy([...versionsOf(wanted, (cluster) => !held.has(cluster)), ...kept], ([name]) => name),
  );
  const rollout = {
    workload,
    policy: policy?.name,
    waves,
    published,
    waiting,
    agreed: new Map([...agreed].filter(([cluster]) => waiting.size > 0 && published.has(cluster))),
    newNamespaces: new Set(waiting.size > 0 ? withNewNamespaces(published, subject) : []),
    handovers: moves
      .filter(({ from }) => from.length > 0)
      .map(({ policy, from, to, ...move }) => {
        const short = move.short.filter((cluster) => waiting.has(cluster));
        return { policy, from, to, ...(short.length > 0 && { short }) };
      }),
  };
  return { subject, rollout, wanted, held };
}

function withNewNamespaces(published: Rollout['published'], { before, has }: RolloutSubject): string[] {
  return [...published]
    .filter(
      ([name, version]) => before?.newNamespaces.has(name) || !haveSameNamespaces(version, has.get(name) ?? version),
    )
    .map(([name]) => name);
}

/** The clusters whose wave is closed. The first wave is always open, unless it is manual. */
export function closedTo(waves: readonly Wave[], opened?: string): Set<string> {
  const closed = waves.filter(({ name, manual }, index) => (index > 0 || manual) && name !== opened);
  return new Set(closed.flatMap(({ clusters }) => clusters));
}

function versionsOf(
  bundles: Decision['wanted'],
  includes: (cluster: string, version: Version) => boolean,
): Map<string, Version> {
  const versions = [...bundles].map(([cluster, bundle]) => [cluster, versionOfBundle(bundle)] as const);
  return new Map(versions.filter(([cluster, version]) => includes(cluster, version)));
}

function keepShares(bundles: Decision['wanted'], { shifts }: PlannedHandover): Decision['wanted'] {
  return new Map(
    [...bundles].map(([cluster, bundle]) => [cluster, withoutShrinking(bundle, shifts.get(cluster) ?? [])]),
  );
}

/** Sorts a workload's clusters into waves, leaving out the empty ones. `kept` are the previous build's. */
function formWaves(policy: WavePolicy, clusters: readonly string[], kept: readonly Wave[]): Wave[] {
  let free = clusters;
  return policy.waves.flatMap(({ accepts, sizeOf, ...terms }) => {
    const eligible = free.filter(accepts);
    const members = new Set(kept.find(({ name }) => name === terms.name)?.clusters);
    const taken = new Set(
      sizeOf ? inOrderOfChoice(eligible, members, policy).slice(0, sizeOf(eligible.length)) : eligible,
    );
    free = free.filter((cluster) => !taken.has(cluster));
    return taken.size > 0 ? { ...terms, clusters: [...taken].sort() } : [];
  });
}

/**
 * Current members first, then by a hash. It ignores the workload, so that a policy's workloads share their canaries.
 */
function inOrderOfChoice(clusters: readonly string[], members: ReadonlySet<string>, { name }: WavePolicy): string[] {
  const seed = seedOf(name);
  return clusters
    .map((cluster) => ({ cluster, isNew: Number(!members.has(cluster)), lot: pairHash(seed, seedOf(cluster)) }))
    .sort((a, b) => a.isNew - b.isNew || a.lot - b.lot || compareText(a.cluster, b.cluster))
    .map(({ cluster }) => cluster);
}
