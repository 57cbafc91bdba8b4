import type { Placement } from '../../compile/place/placement.js';
import type { Bundles } from '../../compile/render/bundle.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { Tree } from '../../core/model/tree.js';
import type { Output } from '../../output/output.js';
import type { Rollouts } from '../../output/state/rollouts.js';
import type { Promotion } from '../rollouts/promotion.js';
import type { ServicesPlan } from '../services/services.js';

/** What a build would do. `build`, `diff`, `publish` and `promote` all act on this. */
export interface Plan extends Transition {
  readonly fleet: Fleet;
  readonly placement: Placement;
  /** What the source asks for. */
  readonly wanted: Bundles;
  /** What will be on disk: `wanted`, less what a rollout holds back. */
  readonly bundles: Bundles;
  readonly services: ServicesPlan;
  /** As they will stand. */
  readonly rollouts: Rollouts;
  /** Only in a plan that promotes. */
  readonly promotion?: Promotion;
  readonly previous: Output;
  /** Warnings only: an error would have stopped the planning. */
  readonly diagnostics: Diagnostics;
  /** Where the source leads once every wave is open and every handover done. It is for showing, never for writing. */
  whole(): Transition;
}

/** From the previous output to another. */
export interface Transition {
  /** The whole output as it will be. A file's text is put together when it is read. */
  readonly next: Tree;
  /** From `previous` to `next`, in path order. */
  readonly changes: ChangeSet;
  readonly guard: Guard;
}

export type ChangeSet = readonly Change[];

export interface Change {
  /** `restore` undoes a hand edit. */
  readonly action: 'create' | 'update' | 'restore' | 'delete';
  readonly path: string;
}

export interface Guard {
  /** What may be removed only with approval. */
  readonly removals: readonly Removal[];
  /** Approves exactly these removals; missing when there are none. */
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
}
