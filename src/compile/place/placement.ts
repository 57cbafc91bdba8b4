import type { JsonObject, StringMap } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { Origin } from '../../core/origin.js';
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

/** One policy's result. */
export interface Binding {
  readonly policy: string;
  readonly workloads: readonly string[];
  readonly destinations: readonly Destination[];
  /** What the policy asked of its pick. A later build tells by this whether the policy changed, or the fleet. */
  readonly pick?: PickTerms;
  /** All that the policy gives any object. */
  readonly flags: Flags;
}

export type Destination = {
  readonly name: string;
  /** What the policy's locations show of the cluster. */
  readonly labels?: StringMap;
  readonly capabilities?: readonly string[];
  /** The policy's workloads that it does not bring to this cluster. */
  readonly without?: readonly string[];
};

export type PickTerms = {
  readonly count?: number;
  readonly onePer?: string;
  readonly spread?: readonly { readonly label: string; readonly maxSkew: number }[];
  readonly handover?: boolean;
};

/** What the previous build decided, by policy. */
export type KeptBindings = ReadonlyMap<string, KeptBinding>;

export interface KeptBinding {
  /** The workloads that it brought to each of its clusters. */
  readonly clusters: ReadonlyMap<string, readonly string[]>;
  readonly pick?: PickTerms;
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

export interface Flags {
  readonly createOnly: boolean;
  readonly wantSingletonReportedState: boolean;
  readonly wantMultiWECReportedState: boolean;
  /** Sorted. */
  readonly statusCollectors: readonly string[];
}

export const noFlags: Flags = {
  createOnly: false,
  wantSingletonReportedState: false,
  wantMultiWECReportedState: false,
  statusCollectors: [],
};

/** Policies add up. */
export function combineFlags(a: Flags, b: Flags): Flags {
  if (a === b || a === noFlags) return b;
  if (b === noFlags) return a;
  return {
    createOnly: a.createOnly || b.createOnly,
    wantSingletonReportedState: a.wantSingletonReportedState || b.wantSingletonReportedState,
    wantMultiWECReportedState: a.wantMultiWECReportedState || b.wantMultiWECReportedState,
    statusCollectors: [...new Set([...a.statusCollectors, ...b.statusCollectors])].sort(),
  };
}
