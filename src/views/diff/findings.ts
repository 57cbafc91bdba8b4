import { getOrCreate } from '../../core/collections.js';
import { equal, type Json } from '../../core/json.js';
import { essenceKey, versionOf, withoutContext } from './essence.js';
import type { Action, Delta, FieldChange, ReviewedChange, Risk } from './review.js';

/** The smallest thing that a review can say: what happens to one field, object, workload or cluster. */
export interface Finding {
  readonly risk: Risk;
  readonly scope: ReviewedChange['scope'];
  readonly action: Action;
  /** Empty when the subject is a cluster. */
  readonly workload: string;
  readonly subject: string;
  readonly field?: FieldChange;
  readonly notes?: readonly string[];
}

/** A finding with every cluster that it holds on. */
export interface Tally {
  finding: Finding;
  readonly clusters: string[];
  /** Each note with the clusters that it holds on. */
  readonly notes: Map<string, string[]>;
  /** For a new version of an image: each image that gets it, by its old value. */
  readonly images: Map<Json | undefined, Delta & { readonly clusters: string[] }>;
}

/** Counts equal findings as one. */
export class Findings {
  /** By what a finding is about, then by how its field changes. */
  private readonly topics = new Map<string, Map<string, Tally>>();

  add(finding: Finding, cluster: string): void {
    this.recorder(finding)(cluster);
  }

  /** Does the costly part of `add` once, for a finding that will recur. */
  recorder(finding: Finding): (cluster: string) => void {
    const { risk, scope, action, workload, subject, field, notes = [] } = finding;
    const topic = [risk, scope, action, workload, subject, field?.path].join('\n');
    const variants = getOrCreate(this.topics, topic, () => new Map<string, Tally>());
    const tally = getOrCreate(variants, essenceKey(field), () => ({
      finding,
      clusters: [],
      notes: new Map(),
      images: new Map(),
    }));
    if (field && !equal(field.lines, tally.finding.field?.lines))
      tally.finding = { ...finding, field: withoutContext(field) };
    const lists = [tally.clusters, ...notes.map((note) => getOrCreate(tally.notes, note, () => []))];
    if (field && versionOf(field)) {
      const { before, after } = field;
      lists.push(getOrCreate(tally.images, before, () => ({ before, after, clusters: [] })).clusters);
    }
    return (cluster) => {
      for (const list of lists) if (list.at(-1) !== cluster) list.push(cluster);
    };
  }

  /** For each topic, the different things that happen to it. */
  list(): Tally[][] {
    return [...this.topics.values()].map((variants) => [...variants.values()]);
  }
}
