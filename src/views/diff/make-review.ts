import { getOrCreate, groupBy, sortBy, unique } from '../../core/collections.js';
import type { Guard, Removal } from '../../deliver/plan/plan.js';
import { isWorkloadUnit } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { ClusterSets, type LabelledCluster } from '../cluster-sets.js';
import type { Findings } from './findings.js';
import { type Grouping, groupFindings } from './group.js';
import type { Action, Approval, Review } from './review.js';

/** The outcome of comparing the planned output with something. */
export interface Compared extends Pick<Review, 'against'> {
  readonly findings: Findings;
  /** Whether a cluster was looked at. */
  readonly includes: (cluster: string) => boolean;
  readonly notices?: readonly Remark[];
}

/** A notice whose clusters are not yet described. */
export interface Remark {
  readonly message: string;
  readonly clusters?: readonly string[];
}

interface ReviewInput extends Compared, Pick<Review, 'only'>, Pick<Grouping, 'waveOf' | 'waveNames'> {
  readonly after: Output;
  /** The fleet's clusters, in name order. */
  readonly inventory: readonly LabelledCluster[];
  readonly guard: Guard;
  /** The label keys that a workload's locations hide from it. */
  readonly hiddenFrom?: (workload: string) => readonly string[];
}

export function makeReview(input: ReviewInput): Review {
  const { against, only, findings, after, includes, notices = [] } = input;
  const inventory = input.inventory.filter(({ name }) => includes(name));
  const [joining, leaving] = [clustersThat('add', findings), clustersThat('remove', findings)];
  const running = new Map<string, Set<string>>();
  for (const { name } of inventory) {
    for (const unit of after.units(name).keys()) {
      if (isWorkloadUnit(unit)) getOrCreate(running, unit, () => new Set()).add(name);
    }
  }
  const changed = unique(findings.list().flatMap(([first]) => first?.finding.workload ?? []));
  // What is not about certain workloads keeps to the labels that those that change may see, or else all of them.
  const hiddenFrom = (units: readonly string[]): string[] => {
    const workloads = [units, changed, [...running.keys()]].find((each) => each.some(isWorkloadUnit)) ?? [];
    return unique(workloads.flatMap((each) => input.hiddenFrom?.(each) ?? [])).sort();
  };
  const known = new Map<string, ClusterSets>();
  const setsFor = (units: readonly string[]): ClusterSets => {
    const keys = hiddenFrom(units);
    return getOrCreate(known, keys.join(), () => new ClusterSets(withoutLabels(inventory, keys), new Set(joining)));
  };
  const hidden = hiddenFrom([]);
  const changes = groupFindings(findings, { setsFor, running, waveOf: input.waveOf, waveNames: input.waveNames });
  const approval = approvalOf(input.guard, new ClusterSets(withoutLabels(input.inventory, hidden)));
  return {
    against,
    ...(only !== undefined && { only }),
    ...(approval && { approval }),
    notices: notices.flatMap(({ message, clusters }) => {
      if (clusters === undefined) return { message };
      return clusters.some(includes) ? { message, clusters: setsFor([]).of(clusters.filter(includes)) } : [];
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
  const tallies = findings.list().flat();
  return tallies.find(({ finding }) => finding.scope === 'cluster' && finding.action === action)?.clusters ?? [];
}

function approvalOf({ token, approved, removals }: Guard, sets: ClusterSets): Approval | undefined {
  if (token === undefined) return undefined;
  const whatOf = ({ object, workload }: Removal): string =>
    object ?? (workload === undefined ? 'everything' : `workload ${workload}`);
  const grouped = [...groupBy(removals, whatOf)].flatMap(([what, alike]) =>
    [...groupBy(alike, ({ reason }) => reason)].map(([reason, each]) => ({
      what,
      reason,
      clusters: sets.of(each.map(({ cluster }) => cluster)),
    })),
  );
  return { token, approved, removals: grouped };
}
