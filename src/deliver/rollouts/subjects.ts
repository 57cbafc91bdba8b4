import { isEvacuated } from '../../compile/place/filters.js';
import type { Placement } from '../../compile/place/placement.js';
import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { sortBy, unique } from '../../core/collections.js';
import type { StringMap } from '../../core/json.js';
import type { Cluster, Fleet } from '../../core/model/fleet.js';
import type { Candidate } from '../../core/model/selectors.js';
import { TEAM_LABEL, teamOfWorkload } from '../../core/model/teams.js';
import type { Output } from '../../output/output.js';
import { revisionIn, type Version } from '../../output/revision.js';
import type { Binding } from '../../output/state/bindings.js';
import type { Handover, HoldTerms, Rollout, Rollouts } from '../../output/state/rollouts.js';
import { adopt } from './adopt.js';
import { heldClusters } from './holds.js';
import { NO_WAVES, type WavePolicy } from './policies.js';
import type { PreviousBundles } from './previous-bundles.js';
import { versionOfBundle } from './versions.js';

/** A workload that has a RolloutPolicy, a Hold or a handover, with what is known before anything is decided. */
export interface RolloutSubject {
  readonly workload: string;
  readonly labels: StringMap;
  /** It has left the source, but not yet every cluster. */
  readonly isDeleted: boolean;
  /** Missing when it has only a handover. Its releases are then not tracked. */
  readonly policy: WavePolicy | undefined;
  readonly holds: readonly HoldTerms[];
  /** The previous build's state. */
  readonly before: Rollout | undefined;
  readonly wanted: ReadonlyMap<string, Bundle>;
  /** The version that each cluster has now. A cluster that is new to the workload is missing. */
  readonly has: ReadonlyMap<string, Version>;
  readonly inventory: ReadonlyMap<string, Cluster>;
  /** One for each of its policies with `pick.handover`. `from` is empty when no cluster departs. */
  readonly moves: readonly Handover[];
  /** The clusters that had it, and have been deleted or given a NoExecute taint. */
  readonly evacuated: ReadonlySet<string>;
  /** The clusters that come in their place. */
  readonly replacements: ReadonlySet<string>;
}

export interface SubjectInputs {
  readonly fleet: Fleet;
  readonly placement: Placement;
  readonly wanted: Bundles;
  /** The workloads of the previous output that the source no longer has. */
  readonly deleted: readonly Candidate[];
  readonly policies: ReadonlyMap<string, WavePolicy>;
  readonly holds: ReadonlyMap<string, readonly HoldTerms[]>;
  readonly kept: Rollouts;
  readonly previousBundles: PreviousBundles;
}

type SubjectSoFar = Pick<RolloutSubject, 'workload' | 'before' | 'wanted' | 'has' | 'evacuated'>;

export function deletedWorkloads(fleet: Fleet, previous: Output, kept: Rollouts): Candidate[] {
  const present = new Set(fleet.workloads.map(({ name }) => name));
  return unique([...kept.keys(), ...previous.clusters.flatMap((cluster) => previous.workloadsOn(cluster))])
    .filter((name) => !present.has(name))
    .map((name) => {
      const team = teamOfWorkload(fleet, name);
      const labels = { ...kept.get(name)?.labels, ...(team && { [TEAM_LABEL]: team.name }) };
      return { name, labels, facts: { name, labels } };
    });
}

/** In name order. */
export function findSubjects(inputs: SubjectInputs): RolloutSubject[] {
  const { fleet, placement, kept, previousBundles } = inputs;
  const inventory = new Map(fleet.clusters.map((cluster) => [cluster.name, cluster]));
  const candidates = sortBy([...fleet.workloads, ...inputs.deleted], ({ name }) => name);
  return candidates.flatMap(({ name: workload, labels }) => {
    const [holds, before] = [inputs.holds.get(workload), kept.get(workload)];
    const policy = inputs.policies.get(workload) ?? (holds && NO_WAVES);
    const bindings = placement.bindings.filter(({ workloads }) => workloads.includes(workload));
    const handingOver = bindings.filter(({ pick }) => pick?.handover);
    if (policy === undefined && handingOver.length === 0) return [];

    const has = new Map<string, Version>();
    const evacuated = new Set<string>();
    const specs = fleet.placementPolicies.filter(({ name }) => bindings.some((each) => each.policy === name));
    // A cluster that the state knows is not new, even if it was taken out of the index.
    for (const name of unique([...previousBundles.output.clusters, ...(before?.published.keys() ?? [])]).sort()) {
      const version = recorded(name, before, inputs) ?? adopt(workload, name, inputs.wanted, previousBundles);
      const cluster = inventory.get(name);
      if (version === undefined) continue;
      if (cluster) has.set(name, version);
      const tolerating = specs.map(({ spec }) => spec);
      if (cluster === undefined || isEvacuated(cluster, tolerating)) evacuated.add(name);
    }
    const subject = { workload, before, has, evacuated, wanted: inputs.wanted.get(workload) ?? new Map() };
    return {
      ...{ ...subject, labels, policy, inventory, holds: holds ?? [], isDeleted: !inputs.wanted.has(workload) },
      moves: handingOver.map((binding) => moveOf(binding, subject, inputs)),
      replacements: new Set(bindings.flatMap((binding) => replacementsBy(binding, subject, placement))),
    };
  });
}

/**
 * As many of a policy's new clusters as it has just lost to an evacuation. Without a pick, nothing says that one takes
 * the other's place, so only the loss of a held cluster counts: that is how a rename under a Hold looks.
 */
function replacementsBy({ policy, pick, destinations }: Binding, subject: SubjectSoFar, { kept }: Placement): string[] {
  const bound = kept.get(policy)?.clusters;
  const held = heldClusters(subject.before?.holds ?? []);
  const lost = [...subject.evacuated].filter((cluster) => bound?.has(cluster) && (pick || held.has(cluster)));
  const arrivals = destinations.map(({ name }) => name).filter((name) => !subject.has.has(name) && !bound?.has(name));
  return arrivals.slice(0, lost.length);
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

function moveOf({ policy, destinations }: Binding, subject: SubjectSoFar, inputs: SubjectInputs): Handover {
  const to = destinations
    .filter(({ name, without }) => subject.wanted.has(name) && !without?.includes(subject.workload))
    .map(({ name }) => name);
  const from = to.length > 0 ? departures(policy, new Set(to), subject, inputs) : [];
  const evacuated = from.filter((cluster) => subject.evacuated.has(cluster));
  // Only a Hold needs to know, and a fleet without one keeps the state that older releases wrote.
  return { policy, from, to, ...(evacuated.length > 0 && inputs.holds.has(subject.workload) && { evacuated }) };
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
