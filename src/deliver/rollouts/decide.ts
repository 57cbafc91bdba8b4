import type { Bundle } from '../../compile/render/bundle.js';
import { sortBy } from '../../core/collections.js';
import { haveSameNamespaces, type Version } from '../../output/revision.js';
import type { Rollout, Wave } from '../../output/state/rollouts.js';
import { withoutShrinking } from './shares.js';
import type { Move, Subject } from './subjects.js';
import { versionOfBundle } from './versions.js';
import { formWaves } from './waves.js';

/** What `promote` lets through for one workload. It holds for this plan alone, and so for the revisions now wanted. */
export interface Release {
  readonly wave?: string;
  /** By their PlacementPolicy. */
  readonly handovers?: readonly string[];
}

export interface Decision {
  readonly subject: Subject;
  readonly rollout: Rollout;
  /** What the source asks for, with the shares that may not shrink yet. */
  readonly wanted: ReadonlyMap<string, Bundle>;
  /** The clusters whose files stay as they are. */
  readonly held: ReadonlySet<string>;
}

/** Settles which clusters get what is wanted now, and which keep what they have. */
export function decide(subject: Subject, { wave, handovers = [] }: Release = {}): Decision {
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
  // No share shrinks while another cluster has yet to take the replicas over.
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

function withNewNamespaces(published: Rollout['published'], { before, has }: Subject): string[] {
  return [...published]
    .filter(
      ([name, version]) => before?.newNamespaces.has(name) || !haveSameNamespaces(version, has.get(name) ?? version),
    )
    .map(([name]) => name);
}

/** The first wave is always open, unless it is manual. */
function closedTo(waves: readonly Wave[], opened: string | undefined): Set<string> {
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

function keepShares(bundles: Decision['wanted'], { shifts }: Move): Decision['wanted'] {
  return new Map(
    [...bundles].map(([cluster, bundle]) => [cluster, withoutShrinking(bundle, shifts.get(cluster) ?? [])]),
  );
}
