import type { Json, JsonObject, Path, StringMap } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { WorkloadSpec } from '../../core/model/kinds/workload.js';
import type { Settings } from '../../core/model/settings.js';
import type { Output } from '../../output/output.js';
import type { Checkout, Skipped } from './checkout.js';

export type { Skipped };

/** What `import` must know of Flux, or of Argo CD. */
export interface SyncTool {
  /** The top of the repository, for a tool that can import one of its subfolders. */
  topOf?(folder: Checkout): string;
  /** Throws if the checkout is no repository of this tool's. Any smaller problem becomes a `Skipped`. */
  read(checkout: Checkout, options: ReadOptions): Promise<OldRepository>;
  /** What the tool would apply to each cluster from a fleet's output, in the same form as the old units. */
  synced(output: Output, checkout: Checkout): Promise<SyncedUnit[]>;
  /** Names this tool's own differences in a unit's settings that change nothing, or that the manual explains. */
  isHarmless(difference: { readonly path: Path; readonly old?: Json; readonly now?: Json }): boolean;
  /** The steps, in Markdown, that pass the objects from the old units to the new ones. */
  handover(repository: OldRepository, moved: readonly Move[]): string;
}

export interface ReadOptions {
  /** The file that describes the clusters. */
  readonly clusters?: string;
  /** The subfolder to start from, with a slash at its end. Default: the whole checkout. */
  readonly within?: string;
}

export interface OldRepository {
  readonly clusters: readonly OldCluster[];
  /** For `fanfold.yaml`. */
  readonly output: Settings['output'];
  readonly units: readonly OldUnit[];
  readonly skipped: readonly Skipped[];
  /** What needs no conversion and stays with the old repository, such as Flux's own installation. */
  readonly left: readonly Skipped[];
}

export interface OldCluster {
  /** A valid name for a Cluster. */
  readonly name: string;
  readonly labels: StringMap;
  readonly spec: JsonObject;
}

/** One Kustomization or Application on one cluster, and what it applies there. */
export interface SyncedUnit {
  readonly cluster: string;
  /** As the tool knows it: `namespace/name`. */
  readonly id: string;
  /** As they reach the cluster: with their namespaces and variables filled in. SOPS values stay encrypted. */
  readonly objects: readonly KubeObject[];
  /** How it syncs, with the tool's defaults filled in. Not what it syncs, nor its order. */
  readonly settings: JsonObject;
  /** The ids of the cluster's units that it waits for. */
  readonly after: readonly string[];
}

export interface OldUnit extends SyncedUnit {
  /** Where it is declared, from the top of the checkout. */
  readonly file: string;
  readonly draft: Draft;
}

/** The workload that would give one unit's objects. Drafts of one name are merged into one workload. */
export interface Draft {
  /** It need not be a valid name. Two units of one cluster that share it become two workloads. */
  readonly name: string;
  /**
   * Its paths are from the top of the checkout. Its strings may hold expressions, so other text must go through
   * `literal`. `dependsOn` is left out, since it comes from `after`.
   */
  readonly spec: WorkloadSpec;
  /** The checkout's files that it reads on this cluster. */
  readonly files: readonly string[];
  /** Whether those files are themselves the manifests. Otherwise `spec` names a chart or a kustomization. */
  readonly isPlain?: boolean;
  /** New or edited files, by the path that they would have in the checkout. */
  readonly written?: ReadonlyMap<string, string>;
  /** The selector that the original chose its clusters by, if it had one. */
  readonly clusters?: JsonObject;
}

/** A unit that was converted, and the workload that took its place. */
export interface Move {
  readonly unit: OldUnit;
  readonly workload: string;
  /** Nothing if the workload has no folder on that cluster, as when the unit held only Namespaces. */
  readonly successor?: SyncedUnit;
}
