import type { KubeObject } from '../../core/kube/object.js';
import type { Flags } from '../../core/model/flags.js';
import type { SealedFile, SourceObject } from '../../core/model/fleet.js';
import type { Origin } from '../../core/origin.js';

/** By workload, then by cluster, both in name order. Clusters that get the same thing share one Bundle. */
export type Bundles = ReadonlyMap<string, ReadonlyMap<string, Bundle>>;

/** One workload as one cluster gets it. */
export interface Bundle {
  readonly workload: string;
  /** In apply order, without the Namespaces. */
  readonly objects: readonly RenderedObject[];
  readonly namespaces: readonly NamespaceClaim[];
  /** By the name that each has in the workload's output folder. */
  readonly sealed: ReadonlyMap<string, SealedFile>;
  readonly revision: string;
}

/** An object as it is written. */
export interface Manifest {
  /** Without our two marks. */
  readonly object: KubeObject;
  /** The key of its identity. */
  readonly key: string;
  readonly digest: string;
  /** Its YAML document, with our marks. */
  readonly text: string;
}

export interface RenderedObject extends Manifest {
  /** Its source document, or the trait that emitted it. */
  readonly origin: Origin;
  /** Missing when a trait emitted it. */
  readonly source?: SourceObject;
  readonly flags: Flags;
  /** Its key without the namespace, when it names one though its kind has none. A cluster ignores that namespace. */
  readonly clusterKey?: string;
}

/** A workload's say in a Namespace, which `plan` merges with the other workloads'. */
export interface NamespaceClaim {
  readonly workload: string;
  readonly object: KubeObject;
  readonly origin: Origin;
  /** Fanfold made it up for the workload's `namespace`; nobody wrote it. */
  readonly created: boolean;
}
