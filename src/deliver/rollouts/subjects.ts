import type { Placement } from '../../compile/place/placement.js';
import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { unique } from '../../core/collections.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Fleet } from '../../core/model/fleet.js';
import { revisionIn, type Version } from '../../output/revision.js';
import type { Binding } from '../../output/state/bindings.js';
import type { Handover, Rollout, Rollouts } from '../../output/state/rollouts.js';
import { adopt } from './adopt.js';
import type { WavePolicy } from './policies.js';
import type { PreviousBundles } from './previous-bundles.js';
import { type ShareChange, shiftsOf } from './shares.js';
import { versionOfBundle } from './versions.js';

/** A workload that has a RolloutPolicy or a handover, with what is known before anything is decided. */
export interface RolloutSubject {
  readonly workload: string;
  readonly policy: WavePolicy | undefined;
  /** The previous build's state. */
  readonly before: Rollout | undefined;
  readonly wanted: ReadonlyMap<string, Bundle>;
  /** The version that each cluster has now. A cluster that is new to the workload is missing. */
  readonly has: ReadonlyMap<string, Version>;
  readonly moves: readonly PlannedHandover[];
}

/** What one policy with `pick.handover` does to a workload. `from` is empty when no cluster departs. */
export interface PlannedHandover extends Pick<Handover, 'policy' | 'from' | 'to'> {
  /** By destination. */
  readonly shifts: ReadonlyMap<string, readonly ShareChange[]>;
  /** The destinations whose files lack replicas or objects that they are to take over. */
  readonly short: readonly string[];
}

export interface SubjectInputs {
  readonly fleet: Fleet;
  readonly placement: Placement;
  readonly wanted: Bundles;
  readonly kinds: WorkloadKinds;
  readonly policies: ReadonlyMap<string, WavePolicy>;
  readonly kept: Rollouts;
  readonly previousBundles: PreviousBundles;
}

type SubjectSoFar = Omit<RolloutSubject, 'moves'>;

export function findSubjects(inputs: SubjectInputs): RolloutSubject[] {
  const { fleet, placement, policies, kept, previousBundles } = inputs;
  const handingOver = placement.bindings.filter(({ pick }) => pick?.handover);
  const inventory = new Set(fleet.clusters.map(({ name }) => name));
  return fleet.workloads.flatMap(({ name: workload }) => {
    const [policy, before] = [policies.get(workload), kept.get(workload)];
    const bindings = handingOver.filter(({ workloads }) => workloads.includes(workload));
    if (policy === undefined && bindings.length === 0) return [];
    const has = new Map<string, Version>();
    // A cluster that the state knows is not new, even if it was taken out of the index.
    const known = unique([...previousBundles.output.clusters, ...(before?.published.keys() ?? [])]);
    for (const cluster of known.filter((name) => inventory.has(name))) {
      const version = recorded(cluster, before, inputs) ?? adopt(workload, cluster, inputs.wanted, previousBundles);
      if (version !== undefined) has.set(cluster, version);
    }
    const subject = {
      workload,
      policy,
      before,
      has,
      wanted: inputs.wanted.get(workload) ?? new Map<string, Bundle>(),
    };
    return { ...subject, moves: bindings.map((binding) => moveOf(binding, subject, inputs)) };
  });
}

/**
 * The version that the state records. It is trusted over the files, so that a hand edit does not count as an update.
 * One exception: if a policy is added on one git branch while an update goes everywhere on another, the merged state is
 * older than the files, and is ignored.
 */
function recorded(
  cluster: string,
  before: Rollout | undefined,
  { wanted, previousBundles }: SubjectInputs,
): Version | undefined {
  const version = before?.published.get(cluster);
  if (before === undefined || version === undefined || before.waiting.has(cluster)) return version;
  const revision = wanted.get(before.workload)?.get(cluster)?.revision ?? revisionIn(version);
  const isBehind =
    revision !== revisionIn(version) && revision === previousBundles.bundle(before.workload, cluster)?.revision;
  return isBehind ? undefined : version;
}

function moveOf({ policy, destinations }: Binding, subject: SubjectSoFar, inputs: SubjectInputs): PlannedHandover {
  const { workload, wanted } = subject;
  const { placement, previousBundles, kinds } = inputs;
  const to = destinations
    .filter(({ name, without }) => wanted.has(name) && !without?.includes(workload))
    .map(({ name }) => name);
  const from = to.length > 0 ? departures(policy, new Set(to), subject, inputs) : [];
  const handed = new Set(
    from.flatMap((cluster) => previousBundles.bundle(workload, cluster)?.objects ?? []).map(({ key }) => key),
  );

  const shifts = new Map<string, ShareChange[]>();
  const short = to.filter((cluster) => {
    const shares = placement.assignments.get(workload)?.get(cluster)?.shares ?? [];
    const divisions = shares.map(({ division }) => division).filter((division) => division.policy === policy);
    const matters = (divisions.length > 0 || from.length > 0) && changesOn(cluster, subject);
    const [had, bundle] = [matters ? previousBundles.bundle(workload, cluster) : undefined, wanted.get(cluster)];
    if (had === undefined || bundle === undefined) return false;
    const moved = shiftsOf(had, bundle, divisions, kinds);
    shifts.set(cluster, moved);
    const lacks = (key: string): boolean => handed.has(key) && !had.objects.some((each) => each.key === key);
    return moved.some((shift) => shift.to > shift.from) || bundle.objects.some(({ key }) => lacks(key));
  });
  return { policy, from, to, shifts, short };
}

/** The clusters that the policy has dropped, in this build or an earlier one, and whose files would change. */
function departures(
  policy: string,
  staying: ReadonlySet<string>,
  subject: SubjectSoFar,
  inputs: SubjectInputs,
): string[] {
  const bound = [...(inputs.placement.kept.get(policy)?.clusters ?? [])];
  return unique([
    ...bound.filter(([, workloads]) => workloads.includes(subject.workload)).map(([cluster]) => cluster),
    ...(subject.before?.handovers.find((each) => each.policy === policy)?.from ?? []),
  ])
    .filter((cluster) => !staying.has(cluster) && changesOn(cluster, subject))
    .sort();
}

function changesOn(cluster: string, { has, wanted }: SubjectSoFar): boolean {
  const bundle = wanted.get(cluster);
  return has.has(cluster) && has.get(cluster) !== (bundle && versionOfBundle(bundle));
}
