import { getOrCreate } from '../../core/collections.js';
import { equal, type Json } from '../../core/json.js';
import { changeKey, versionStep, withoutContext } from './change-key.js';
import type { Action, Delta, FieldChange, ReviewedChange, Risk } from './review.js';

/** What happens to one field, object, workload or cluster. */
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

/** A finding, with every cluster that it applies to. */
export interface FindingGroup {
  finding: Finding;
  readonly clusters: string[];
  /** Each note, with the clusters that it applies to. */
  readonly notes: Map<string, string[]>;
  /** For a new version of an image: each image that gets it, by its old value. */
  readonly images: Map<Json | undefined, Delta & { readonly clusters: string[] }>;
}

/** Collects findings, merging those that are the same on several clusters. */
export class Findings {
  /** By what a finding is about, then by how its field changes. */
  private readonly topics = new Map<string, Map<string, FindingGroup>>();

  add(finding: Finding, cluster: string): void {
    this.recorder(finding)(cluster);
  }

  /** Does the slow part of `add` once, and returns a function that adds the finding for one more cluster. */
  recorder(finding: Finding): (cluster: string) => void {
    const { risk, scope, action, workload, subject, field, notes = [] } = finding;
    const topic = [risk, scope, action, workload, subject, field?.path].join('\n');
    const variants = getOrCreate(this.topics, topic, () => new Map<string, FindingGroup>());
    const group = getOrCreate(variants, changeKey(field), () => ({
      finding,
      clusters: [],
      notes: new Map(),
      images: new Map(),
    }));
    if (field && !equal(field.lines, group.finding.field?.lines))
      group.finding = { ...finding, field: withoutContext(field) };
    const lists = [group.clusters, ...notes.map((note) => getOrCreate(group.notes, note, () => []))];
    if (field && versionStep(field)) {
      const { before, after } = field;
      lists.push(getOrCreate(group.images, before, () => ({ before, after, clusters: [] })).clusters);
    }
    return (cluster) => {
      for (const list of lists) if (list.at(-1) !== cluster) list.push(cluster);
    };
  }

  /** One list for each field or subject, with the different ways in which it changes. */
  list(): FindingGroup[][] {
    return [...this.topics.values()].map((variants) => [...variants.values()]);
  }
}
