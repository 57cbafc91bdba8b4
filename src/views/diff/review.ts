import type { Json } from '../../core/json.js';
import type { ClusterSet, LabelledCluster, Notice } from '../cluster-sets.js';

/** The riskiest first. */
export const RISKS = ['removal', 'immutable', 'placement', 'restart', 'other'] as const;
export type Risk = (typeof RISKS)[number];
export type Action = 'add' | 'remove' | 'change';

/** What a build would change, grouped by effect. It never holds a Secret's value. */
export interface Review {
  /** What the planned output was compared with. */
  readonly against: string;
  /** The glob that limited the review to some clusters. */
  readonly only?: string;
  /** Missing when the guard has nothing to ask. */
  readonly approval?: Approval;
  /** What a reviewer should know, and is no change to an object. */
  readonly notices: readonly Notice[];
  /** The riskiest first. */
  readonly changes: readonly ReviewedChange[];
  /** The clusters under review, those that leave included. */
  readonly clusters: readonly LabelledCluster[];
  /** Each workload with the clusters that will run it. */
  readonly workloads: readonly { readonly name: string; readonly clusters: readonly string[] }[];
}

/** What a build would ask for, whatever the review was compared with or limited to. */
export interface Approval {
  readonly token: string;
  readonly approved: boolean;
  readonly removals: readonly { readonly what: string; readonly reason: string; readonly clusters: ClusterSet }[];
}

/** Everything of one risk that happens to the same workloads on the same clusters. */
export interface ReviewedChange {
  readonly risk: Risk;
  /** What its items' subjects are. */
  readonly scope: 'cluster' | 'workload' | 'object';
  /** Our own sync units, such as `_namespaces`, count as workloads here. */
  readonly workloads: readonly string[];
  readonly clusters: ClusterSet;
  /** It reaches a few clusters, while the workload changes on many. */
  readonly outlier: boolean;
  /** The clusters that a rollout makes wait, by the wave that they wait for. */
  readonly waves?: readonly { readonly wave: string; readonly clusters: ClusterSet }[];
  readonly items: readonly Item[];
}

/** One thing that happens to each of the subjects. */
export interface Item {
  readonly action: Action;
  /** Such as `Deployment shop/web`. */
  readonly subjects: readonly string[];
  /** Reasons and consequences. */
  readonly notes: readonly Notice[];
  readonly fields: readonly FieldChange[];
}

/** How a value changes. A side that is missing means that the field is absent there. */
export interface Delta {
  readonly before?: Json;
  readonly after?: Json;
  /** Instead of the sides, for text of several lines: each line after `+`, `-` or a space, and `@` for a gap. */
  readonly lines?: readonly string[];
  /** Instead of the sides, for a value that may not be shown. */
  readonly hidden?: Action;
}

export interface FieldChange extends Delta {
  /** Such as `spec.containers[name=web].image`. Empty for the whole of an added object. */
  readonly path: string;
  /** Instead of one delta, when the field changes in many ways. */
  readonly variants?: readonly Variant[];
  /** When the variants are different images that make the same step: its tags or digests, such as `:1.5.0`. */
  readonly version?: { readonly before: string; readonly after: string };
}

export interface Variant extends Delta {
  /** Missing when it is true of all the item's subjects. */
  readonly subject?: string;
  readonly clusters: readonly string[];
}
