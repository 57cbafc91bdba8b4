import type { Placement } from '../../compile/place/placement.js';
import type { Bundles } from '../../compile/render/bundle.js';
import type { Trait } from '../../compile/render/trait.js';
import type { Diagnostic } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { ChangeSet, Tree } from '../../core/model/tree.js';
import type { Progress } from '../../core/progress.js';
import type { PlannedFiles } from '../../output/files.js';
import type { Output } from '../../output/output.js';
import type { Rollouts } from '../../output/state/rollouts.js';
import type { Rollback } from '../releases/rollback.js';
import type { RollbackChoice } from '../releases/take-back.js';
import type { HeldNamespaces } from '../rollouts/kept-files.js';
import type { Promotion, PromotionOptions } from '../rollouts/promotion.js';
import type { ServicesPlan } from '../services/services.js';

export interface BuildOptions {
  /** The fleet's root. */
  readonly root: string;
  /** Plan, and write nothing. */
  readonly dryRun?: boolean;
  /** Goes on although git shows that output was lost, so the clusters that it held count as new. */
  readonly afresh?: boolean;
  /** Approval tokens, or `all`. */
  readonly approve?: readonly string[];
  /** A workload with an error keeps its published files, and the rest go out. The errors are returned, not thrown. */
  readonly keepGoing?: boolean;
  /** Coded traits, beside the built-in and the defined ones. */
  readonly traits?: readonly Trait[];
  /** How many threads, and runs of Helm or Kustomize, work at once. Default: up to one for each core. */
  readonly jobs?: number;
  readonly onProgress?: (progress: Progress) => void;
}

export interface PlanOptions extends Omit<BuildOptions, 'dryRun'> {
  /** The previous output, in place of the one that the settings name. */
  readonly previous?: Tree;
  /** For a copy of a fleet: the root of the original, whose cache it shares. Null for no cache. */
  readonly cacheRoot?: string | null;
  /** Leaves out the warnings of changes to immutable fields, for a caller that finds those itself. */
  readonly skipsUpdates?: boolean;
  /** Stops once it is decided what each cluster gets. Such a plan has no files, and must never be written. */
  readonly skipsFiles?: boolean;
  /** May be told the plan's files before its last checks, which can still fail. */
  readonly onFiles?: (files: Transition & Pick<Plan, 'fleet'>) => void;
  /** Picks clusters again for one policy, or for all. */
  readonly rebalance?: true | string;
  /** Also opens what the reports show to be due. `status` stands in for the status folder. */
  readonly promote?: PromotionOptions & { readonly status?: Tree };
  /** Takes a release back, in place of building. With `isSourceOld`, the source is not read at all. */
  readonly rollback?: RollbackChoice & { readonly isSourceOld?: boolean };
}

/** `planFleet`, as a feature that needs a plan is given it. `previous` is the output that the plan starts from. */
export type Planner = (options: PlanOptions) => Promise<Plan & { readonly previous: Output }>;

/** What a build would do. `build`, `diff`, `publish` and `promote` all act on this. It is plain data. */
export interface Plan extends Transition {
  readonly fleet: Fleet;
  readonly placement: Placement;
  /** What the source asks for. */
  readonly wanted: Bundles;
  /** What will be on disk: `wanted`, except where a rollout keeps the old files. */
  readonly bundles: Bundles;
  readonly heldNamespaces: HeldNamespaces;
  readonly services: ServicesPlan;
  /** As they will be after this plan. */
  readonly rollouts: Rollouts;
  /** Only in a plan that promotes. */
  readonly promotion?: Promotion;
  /** Only in a plan that rolls back. If the source was not built for it, `files` has only those that change. */
  readonly rollback?: Rollback;
  /** The tokens that were given, on the command line or in the settings. */
  readonly approvals: readonly string[];
  /** What the Approvals let through, before this plan spends any of it. */
  readonly permits: readonly Permit[];
  /** Only in a plan that keeps going, in name order. */
  readonly kept?: readonly Kept[];
  /** In such a plan: the removals that were left out, since they lack approval. */
  readonly refused?: Guard;
  /** Only warnings, unless the plan keeps going. */
  readonly diagnostics: readonly Diagnostic[];
}

/** A workload that keeps its published files and its state, so that others can go out. A new one stays out. */
export interface Kept {
  readonly workload: string;
  readonly team?: string;
  /** `team` stands for an error that is its team's and no one workload's. */
  readonly reason: 'error' | 'team' | 'dependency' | 'pick' | 'rename' | 'approval';
  /** The same in words, to follow "because". */
  readonly cause: string;
}

/** From the previous output to another. */
export interface Transition {
  /** The whole output as it will be. `plannedTree` gives each file's text. */
  readonly files: PlannedFiles;
  /** In path order. */
  readonly changes: ChangeSet;
  readonly guard: Guard;
}

export interface Guard {
  /** What may be removed only with approval. */
  readonly removals: readonly Removal[];
  /** Approves exactly those that no Approval covers, or all if every one is covered. Missing when there are none. */
  readonly token?: string;
  /** True as well when there is nothing to approve. */
  readonly approved: boolean;
}

export interface Removal {
  /** A whole cluster, a workload's folder on a cluster, or one object that holds data. */
  readonly type: 'cluster' | 'workload' | 'object';
  readonly cluster: string;
  readonly workload?: string;
  /** Such as `StatefulSet shop/db`. */
  readonly object?: string;
  readonly reason: string;
  /** The Approval that lets it through. */
  readonly approvedBy?: string;
}

/** What is removed, and where. */
export type RemovalSubject = Pick<Removal, 'type' | 'cluster' | 'workload' | 'object'>;

/** An Approval's leave to remove one thing from one cluster, once. */
export interface Permit extends RemovalSubject {
  readonly approval: string;
  /** The place in that Approval's list. */
  readonly index: number;
}
