import type { Diagnostic } from '../../core/diagnostics.js';
import type { Health, Sync } from '../../core/model/reports.js';

export interface CollectOptions {
  /** The fleet's root. */
  readonly root: string;
  /** Globs of the clusters to read. Default: all that are published. */
  readonly clusters?: readonly string[];
  /** A folder of `<cluster>.json` or `.yaml` dumps to read in place of the clusters. */
  readonly fromDir?: string;
  readonly commit?: boolean;
  /** Implies `commit`. */
  readonly push?: boolean;
  /** The time to record in place of the clock's. */
  readonly now?: Date;
  /** How many clusters are read at once. Default: 16. */
  readonly parallel?: number;
  /** For each call to a cluster. Default: 30 seconds. */
  readonly timeoutMs?: number;
  /** Stops the reading, with nothing recorded. A write that has begun is finished. */
  readonly signal?: AbortSignal;
}

export interface CollectResult {
  /** The clusters that were read, in the state that they were found in. */
  readonly clusters: readonly ClusterOutcome[];
  /** What changed, worst first, such as `shop: Degraded on eu-1`. */
  readonly changes: readonly string[];
  /** The files that were written or removed, from the fleet's root. */
  readonly files: readonly string[];
  readonly commit?: string;
  readonly pushed: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

export interface ClusterOutcome {
  readonly name: string;
  readonly reachable: boolean;
  /** Why it could not be reached. */
  readonly message?: string;
  readonly workloads: Readonly<Record<string, { readonly sync: Sync; readonly health: Health }>>;
}
