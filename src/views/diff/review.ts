import type { Json } from '../../core/json.js';
import type { ClusterGroup, LabelledCluster, Notice } from '../cluster-groups.js';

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
  /** With `since`, in a fleet that has Teams: those whose files, workloads or bounds change. */
  readonly teams?: readonly string[];
  /** With `since`: the changes to what protects production. */
  readonly safeguards?: readonly Safeguard[];
  /** With `since`: when the changes reach which clusters, in order. Empty if no rollout holds any back. */
  readonly schedule?: readonly Stop[];
  /** Missing when no removal needs approval. */
  readonly approval?: Approval;
  /** Things that a reviewer should know, other than changes to objects. */
  readonly notices: readonly Notice[];
  /** The riskiest first. */
  readonly changes: readonly ReviewedChange[];
  /** The clusters under review, those that leave included. */
  readonly clusters: readonly LabelledCluster[];
  /** Each workload with the clusters that will run it. */
  readonly workloads: readonly { readonly name: string; readonly clusters: readonly string[] }[];
}

export interface Safeguard extends Notice {
  /** Such as `Hold`, or `Settings` for `fanfold.yaml`. */
  readonly kind: string;
  readonly name: string;
  /** Those that it concerns. */
  readonly workloads?: readonly string[];
}

/** Clusters that get the changes of some workloads at the same point of a rollout. */
export interface Stop {
  readonly wave?: string;
  /** Such as `at once`. */
  readonly when: string;
  readonly workloads: readonly string[];
  readonly clusters: ClusterGroup;
}

/** The approval that a build would ask for. With `since`, that for the source's own removals, those of later waves included. */
export interface Approval {
  /** Empty when only later waves remove anything. */
  readonly token: string;
  readonly approved: boolean;
  readonly removals: readonly {
    readonly what: string;
    readonly reason: string;
    readonly clusters: ClusterGroup;
    /** The Approval that lets it through. */
    readonly approvedBy?: string;
  }[];
}

/** Everything of one risk that happens to the same workloads on the same clusters. */
export interface ReviewedChange {
  readonly risk: Risk;
  /** What its items' subjects are. */
  readonly scope: 'cluster' | 'workload' | 'object';
  /** Our own sync units, such as `_namespaces`, count as workloads here. */
  readonly workloads: readonly string[];
  readonly clusters: ClusterGroup;
  /** It reaches a few clusters, while the workload changes on many. */
  readonly outlier: boolean;
  /** The clusters that a rollout makes wait, by the wave that they wait for. */
  readonly waves?: readonly { readonly wave: string; readonly clusters: ClusterGroup }[];
  readonly items: readonly ReviewItem[];
}

/** One thing that happens to each of the subjects. */
export interface ReviewItem {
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
  /** Replaces `before` and `after` for multi-line text. Each line starts with `+`, `-` or a space; `@` is a gap. */
  readonly lines?: readonly string[];
  /** Replaces `before` and `after` for a value that may not be shown. */
  readonly hidden?: Action;
}

export interface FieldChange extends Delta {
  /** Such as `spec.containers[name=web].image`. Empty for the whole of an added object. */
  readonly path: string;
  /** Instead of one delta, when the field changes in many ways. */
  readonly variants?: readonly Variant[];
  /** When the variants are different images with the same version step: the tags or digests, such as `:1.5.0`. */
  readonly version?: { readonly before: string; readonly after: string };
}

export interface Variant extends Delta {
  /** Missing when it is true of all the item's subjects. */
  readonly subject?: string;
  readonly clusters: readonly string[];
}

/** A Notice whose clusters are only names, without a description yet. */
export interface RawNotice {
  readonly message: string;
  readonly clusters?: readonly string[];
}
