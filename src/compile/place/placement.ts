import type { JsonObject } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Flags } from '../../core/model/flags.js';
import type { PlacementPolicySpec } from '../../core/model/kinds/placement-policy.js';
import type { TargetSpec } from '../../core/model/targets.js';
import type { Origin } from '../../core/origin.js';
import type { Binding, KeptBindings } from '../../output/state/bindings.js';
import type { Weighting } from './division.js';

export interface PlaceOptions {
  /** The Bindings of the previous build. */
  readonly kept: KeptBindings;
  /** Picks clusters again for the policy of this name, or for all. */
  readonly rebalance?: true | string;
  /** By workload, then by cluster: the APIs that the workload's CRDs would add there. */
  readonly providedApis?: ReadonlyMap<string, ReadonlyMap<string, readonly string[]>>;
}

/** What runs where, as plain data. It keeps its options, so that `schedulerOf` can give the reasons later. */
export interface Placement extends PlaceOptions {
  readonly bindings: readonly Binding[];
  /** By workload, then by cluster, both in name order. A workload that goes nowhere has an empty map. */
  readonly assignments: ReadonlyMap<string, ReadonlyMap<string, Assignment>>;
}

/** How one workload reaches one cluster. */
export interface Assignment {
  /** One for each policy that places it there. */
  readonly selections: readonly ObjectSelection[];
  /** What the workload's own expressions see as `cluster`, when it is placed only through Locations. */
  readonly visibleFacts?: JsonObject;
  /** One for each entry of its policies' `replicas`. */
  readonly shares?: readonly Share[];
  /** Which clusters get the workload's odd replicas. Left out when 0. */
  readonly turn?: number;
  /** For a chart: the APIs that the CRDs of its dependencies add to the cluster. */
  readonly broughtApis?: readonly string[];
}

/** One entry of a policy's `replicas`.  */
export interface Division {
  readonly policy: string;
  readonly total: number;
  readonly min: number;
  readonly target?: TargetSpec;
  readonly origin: Origin;
}

/** One cluster's part of a division. */
export interface Share {
  readonly division: Division;
  readonly replicas: number;
  /** For dividing other numbers in the same way, such as an autoscaler's bounds. */
  readonly weighting: Weighting;
}

/** Which objects of its workloads a policy delivers: all, unless it has `objects` or `rules`. */
export interface ObjectSelection extends Pick<PlacementPolicySpec, 'objects' | 'rules'> {
  readonly policy: string;
  /** For every selected object, unless there are rules, which have their own. */
  readonly flags: Flags;
  /** With rules: the whole fleet's Namespaces, since one is often in another workload than the objects in it. */
  readonly namespaces?: readonly KubeObject[];
}
