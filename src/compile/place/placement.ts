import type { JsonObject } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { Flags } from '../../core/model/flags.js';
import type { Origin } from '../../core/origin.js';
import type { Binding, KeptBindings } from '../../output/state/bindings.js';
import type { Seat } from './division.js';
import type { Scheduler } from './scheduler.js';

/** What runs where. */
export interface Placement {
  readonly bindings: readonly Binding[];
  readonly kept: KeptBindings;
  /** By workload, then by cluster, both in name order. A workload that goes nowhere has an empty map. */
  readonly assignments: ReadonlyMap<string, ReadonlyMap<string, Assignment>>;
  /** Gives the reason for any decision, by the rules that made it. */
  readonly scheduler: Scheduler;
}

/** How one workload reaches one cluster. */
export interface Assignment {
  /** One for each policy that brings it. A claim is the same object on all of its policy's clusters. */
  readonly claims: readonly Claim[];
  /** What the workload's own expressions see as `cluster`, when it arrives only through locations. */
  readonly view?: JsonObject;
  /** One for each entry of its policies' `replicas`. */
  readonly shares?: readonly Share[];
}

/** One entry of a policy's `replicas`. It is the same object on all of the policy's clusters. */
export interface Division {
  readonly policy: string;
  readonly total: number;
  readonly min: number;
  /** Missing when the entry names no target. */
  readonly target?: (object: KubeObject) => boolean;
  readonly origin: Origin;
}

/** One cluster's part of a division. */
export interface Share {
  readonly division: Division;
  readonly replicas: number;
  /** Gives its part of any other number, such as an autoscaler's bounds. */
  readonly seat: Seat;
}

export interface Claim {
  readonly policy: string;
  readonly origin: Origin;
  /** The flags that the policy gives a source object, or nothing when it does not select the object. */
  flagsFor(object: KubeObject, surroundings: Surroundings): Flags | undefined;
}

export interface Surroundings {
  /** All of the workload's source objects. */
  readonly objects: readonly KubeObject[];
  readonly catalogue: Catalogue;
}
