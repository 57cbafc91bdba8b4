import { getOrCreate, sortBy, splitBy, unique } from '../../core/collections.js';
import type { Guard, Removal } from '../../deliver/plan/plan.js';
import { isWorkloadUnit } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { ClusterDescriber, type LabelledCluster } from '../cluster-groups.js';
import type { Findings } from './findings.js';
import { type Grouping, groupFindings } from './group.js';
import type { Action, Approval, RawNotice, Review } from './review.js';
import type { RawSafeguard } from './since/safeguards.js';
import type { RawStop } from './since/stops.js';

/** The outcome of comparing the planned output with something. */
export interface Compared extends Pick<Review, 'against'> {
  readonly findings: Findings;
  /** Whether a cluster was looked at. */
  readonly includes: (cluster: string) => boolean;
  readonly notices?: readonly RawNotice[];
}

export interface ReviewInput extends Compared, Pick<Review, 'only' | 'teams'>, Pick<Grouping, 'waveOf' | 'waveNames'> {
  readonly after: Output;
  /** The fleet's clusters, in name order. */
  readonly inventory: readonly LabelledCluster[];
  readonly guard: Guard;
  readonly safeguards?: readonly RawSafeguard[];
  readonly schedule?: readonly RawStop[];
  /** The label keys that a workload's locations hide from it. */
  readonly hiddenFrom?: (workload: string) => readonly string[];
}

export function makeReview(input: ReviewInput): Review {
  const { against, only, findings, after, includes, teams, safeguards, schedule, notices = [] } = input;
  const inventory = input.inventory.filter(({ name }) => includes(name));
  const [joining, leaving] = [clustersThat('add', findings), clustersThat('remove', findings)];
  const running = new Map<string, Set<string>>();
  for (const { name } of inventory) {
    for (const workload of after.workloadsOn(name)) getOrCreate(running, workload, () => new Set()).add(name);
  }
  const changed = unique(findings.list().flatMap(([first]) => first?.finding.workload ?? []));
  // For a change to no workload in particular, hide what is hidden from the changed workloads, or else from any.
  const hiddenFrom = (units: readonly string[]): string[] => {
    const workloads = [units, changed, [...running.keys()]].find((each) => each.some(isWorkloadUnit)) ?? [];
    return unique(workloads.flatMap((each) => input.hiddenFrom?.(each) ?? [])).sort();
  };
  const known = new Map<string, ClusterDescriber>();
  const describerFor = (units: readonly string[]): ClusterDescriber => {
    const keys = hiddenFrom(units);
    return getOrCreate(
      known,
      keys.join(),
      () => new ClusterDescriber(withoutLabels(inventory, keys), new Set(joining)),
    );
  };
  const hidden = hiddenFrom([]);
  const changes = groupFindings(findings, { describerFor, running, waveOf: input.waveOf, waveNames: input.waveNames });
  const ofFleet = new ClusterDescriber(withoutLabels(input.inventory, hidden));
  const approval = approvalOf(input.guard, ofFleet);
  return {
    against,
    ...(only !== undefined && { only }),
    ...(teams && { teams }),
    ...(safeguards && {
      safeguards: safeguards.map(({ clusters, ...rest }) => ({
        ...rest,
        ...(clusters && { clusters: ofFleet.of(clusters) }),
      })),
    }),
    ...(schedule && {
      schedule: schedule.map((stop) => ({ ...stop, clusters: describerFor(stop.workloads).of(stop.clusters) })),
    }),
    ...(approval && { approval }),
    notices: notices.flatMap(({ message, clusters }) => {
      if (clusters === undefined) return { message };
      return clusters.some(includes) ? { message, clusters: describerFor([]).of(clusters.filter(includes)) } : [];
    }),
    changes,
    clusters: sortBy(
      [...withoutLabels(inventory, hidden), ...leaving.map((name) => ({ name, labels: {} }))],
      ({ name }) => name,
    ),
    workloads: sortBy(running, ([name]) => name).map(([name, clusters]) => ({ name, clusters: [...clusters] })),
  };
}

function withoutLabels(clusters: readonly LabelledCluster[], hidden: readonly string[]): LabelledCluster[] {
  return clusters.map(({ name, labels }) => ({
    name,
    labels: Object.fromEntries(Object.entries(labels).filter(([key]) => !hidden.includes(key))),
  }));
}

function clustersThat(action: Action, findings: Findings): string[] {
  const groups = findings.list().flat();
  return groups.find(({ finding }) => finding.scope === 'cluster' && finding.action === action)?.clusters ?? [];
}

function approvalOf({ token = '', approved, removals }: Guard, describer: ClusterDescriber): Approval | undefined {
  if (removals.length === 0) return undefined;
  const whatOf = ({ object, workload }: Removal): string =>
    object ?? (workload === undefined ? 'everything' : `workload ${workload}`);
  const groups = splitBy(removals, whatOf).flatMap((alike) =>
    splitBy(alike, ({ reason, approvedBy }) => `${reason} ${approvedBy}`),
  );
  const grouped = groups.map((alike) => ({
    what: whatOf(alike[0]),
    reason: alike[0].reason,
    clusters: describer.of(alike.map(({ cluster }) => cluster)),
    ...(alike[0].approvedBy !== undefined && { approvedBy: alike[0].approvedBy }),
  }));
  return { token, approved, removals: grouped };
}
