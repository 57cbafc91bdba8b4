import { withFields } from '../../core/collections.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { SchemaProblem } from '../../core/kube/schemas/problem.js';
import type { Flags } from '../../core/model/flags.js';
import type { SealedFile, SourceObject } from '../../core/model/fleet.js';
import type { Origin } from '../../core/origin.js';
import type { Manifest } from '../../output/manifest.js';
import { revisionOf } from '../../output/revision.js';

/** By workload, then by cluster, both in name order. Clusters that get the same thing share one Bundle. */
export type Bundles = ReadonlyMap<string, ReadonlyMap<string, Bundle>>;

/** One workload as one cluster gets it. */
export interface Bundle {
  readonly workload: string;
  /** In apply order, without the Namespaces. */
  readonly objects: readonly RenderedObject[];
  readonly namespaces: readonly NamespaceClaim[];
  /** By their path in the workload's output folder: its SOPS files, and any kustomization, which has no objects. */
  readonly sealed: ReadonlyMap<string, SealedFile>;
  readonly revision: string;
  /** For a Bundle that carries a hash of its unobserved objects: the same without that hash. */
  readonly unmarked?: Bundle;
}

export function withRevision(bundle: Omit<Bundle, 'revision'>): Bundle {
  const sealedTexts = [...bundle.sealed.values()].map(({ text }) => text);
  const digests = bundle.objects.map(({ digest }) => digest);
  return withFields(bundle, { revision: revisionOf(digests, sealedTexts) });
}

export interface RenderedObject extends Manifest {
  /** Its source document, or the trait that emitted it. */
  readonly origin: Origin;
  /** Missing when a trait emitted it. */
  readonly source?: SourceObject;
  readonly flags: Flags;
  /**
   * Set for a cluster-scoped object that names a namespace: its key without that namespace, which a cluster ignores.
   */
  readonly clusterKey?: string;
  /** What validation found and left for `admit` to report, which knows whether the object is already published. */
  readonly recent?: readonly SchemaProblem[];
}

/** One workload's copy of a Namespace. `plan` merges it with the other workloads' copies. */
export interface NamespaceClaim {
  readonly workload: string;
  readonly object: KubeObject;
  readonly origin: Origin;
  /** Fanfold generated it from the workload's `namespace`; it is in no manifest. */
  readonly created: boolean;
  /** Its workload does not prune, but the unit of the Namespaces does. */
  readonly isUnpruned?: boolean;
  readonly recent?: RenderedObject['recent'];
  /** It is an older release's, and gives way where another workload now sets another value. */
  readonly yields?: boolean;
}
