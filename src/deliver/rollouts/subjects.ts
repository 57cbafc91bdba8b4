import type { Placement } from '../../compile/place/placement.js';
import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { unique } from '../../core/collections.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Fleet } from '../../core/model/fleet.js';
import { revisionIn, type Version } from '../../output/revision.js';
import type { Binding } from '../../output/state/bindings.js';
import type { Handover, Rollout, Rollouts } from '../../output/state/rollouts.js';
import { adopt } from './adopt.js';
import type { Policy } from './policies.js';
import type { PreviousBundles } from './previous-bundles.js';
import { type Shift, shiftsOf } from './shares.js';
import { versionOfBundle } from './versions.js';

/** A workload that a RolloutPolicy or a handover has a say in, before anything is decided. */
export interface Subject {
  readonly workload: string;
  readonly policy: Policy | undefined;
  /** The previous build's state. */
  readonly before: Rollout | undefined;
  readonly wanted: ReadonlyMap<string, Bundle>;
  /** What the clusters have now. One that the workload only arrives on is missing. */
  readonly has: ReadonlyMap<string, Version>;
  readonly moves: readonly Move[];
}

/** What one policy with `pick.handover` does to a workload. `from` is empty when no cluster departs. */
export interface Move extends Pick<Handover, 'policy' | 'from' | 'to'> {
  /** By destination. */
  readonly shifts: ReadonlyMap<string, readonly Shift[]>;
  /** The destinations whose files lack replicas or objects that they are to take over. */
  readonly short: readonly string[];
}

export interface Situation {
  readonly fleet: Fleet;
  readonly placement: Placement;
  readonly wanted: Bundles;
  readonly kinds: WorkloadKinds;
  readonly policies: ReadonlyMap<string, Policy>;
  readonly kept: Rollouts;
  readonly previousBundles: PreviousBundles;
}

type Standing = Omit<Subject, 'moves'>;

export function findSubjects(situation: Situation): Subject[] {
  const { fleet, placement, policies, kept, previousBundles } = situation;
  const handingOver = placement.bindings.filter(({ pick }) => pick?.handover);
  const inventory = new Set(fleet.clusters.map(({ name }) => name));
  return fleet.workloads.flatMap(({ name: workload }) => {
    const [policy, before] = [policies.get(workload), kept.get(workload)];
    const bindings = handingOver.filter(({ workloads }) => workloads.includes(workload));
    if (policy === undefined && bindings.length === 0) return [];
    const has = new Map<string, Version>();
    for (const cluster of previousBundles.output.clusters.filter((name) => inventory.has(name))) {
      const version =
        recorded(cluster, before, situation) ?? adopt(workload, cluster, situation.wanted, previousBundles);
      if (version !== undefined) has.set(cluster, version);
    }
    const standing = {
      workload,
      policy,
      before,
      has,
      wanted: situation.wanted.get(workload) ?? new Map<string, Bundle>(),
    };
    return { ...standing, moves: bindings.map((binding) => moveOf(binding, standing, situation)) };
  });
}

/**
 * The state outranks the files, so that an edit cannot pass for an update. But a policy that was added on one branch
 * and an update that went everywhere on another merge into state that is behind, and leave nothing to hold.
 */
function recorded(
  cluster: string,
  before: Rollout | undefined,
  { wanted, previousBundles }: Situation,
): Version | undefined {
  const version = before?.published.get(cluster);
  if (before === undefined || version === undefined || before.waiting.has(cluster)) return version;
  const revision = wanted.get(before.workload)?.get(cluster)?.revision ?? revisionIn(version);
  const isBehind =
    revision !== revisionIn(version) && revision === previousBundles.bundle(before.workload, cluster)?.revision;
  return isBehind ? undefined : version;
}

function moveOf({ policy, destinations }: Binding, standing: Standing, situation: Situation): Move {
  const { workload, wanted } = standing;
  const { placement, previousBundles, kinds } = situation;
  const to = destinations
    .filter(({ name, without }) => wanted.has(name) && !without?.includes(workload))
    .map(({ name }) => name);
  const from = to.length > 0 ? departures(policy, new Set(to), standing, situation) : [];
  const handed = new Set(
    from.flatMap((cluster) => previousBundles.bundle(workload, cluster)?.objects ?? []).map(({ key }) => key),
  );

  const shifts = new Map<string, Shift[]>();
  const short = to.filter((cluster) => {
    const shares = placement.assignments.get(workload)?.get(cluster)?.shares ?? [];
    const divisions = shares.map(({ division }) => division).filter((division) => division.policy === policy);
    const matters = (divisions.length > 0 || from.length > 0) && changesOn(cluster, standing);
    const [had, bundle] = [matters ? previousBundles.bundle(workload, cluster) : undefined, wanted.get(cluster)];
    if (had === undefined || bundle === undefined) return false;
    const moved = shiftsOf(had, bundle, divisions, kinds);
    shifts.set(cluster, moved);
    const lacks = (key: string): boolean => handed.has(key) && !had.objects.some((each) => each.key === key);
    return moved.some((shift) => shift.to > shift.from) || bundle.objects.some(({ key }) => lacks(key));
  });
  return { policy, from, to, shifts, short };
}

/** The clusters that the policy has let go of, in this build or an earlier one, and that would lose by it. */
function departures(policy: string, staying: ReadonlySet<string>, standing: Standing, situation: Situation): string[] {
  const bound = [...(situation.placement.kept.get(policy)?.clusters ?? [])];
  return unique([
    ...bound.filter(([, workloads]) => workloads.includes(standing.workload)).map(([cluster]) => cluster),
    ...(standing.before?.handovers.find((each) => each.policy === policy)?.from ?? []),
  ])
    .filter((cluster) => !staying.has(cluster) && changesOn(cluster, standing))
    .sort();
}

function changesOn(cluster: string, { has, wanted }: Standing): boolean {
  const bundle = wanted.get(cluster);
  return has.has(cluster) && has.get(cluster) !== (bundle && versionOfBundle(bundle));
}
