import type { Diagnostic, Diagnostics } from '../../core/diagnostics.js';
import type { CheckResult, Health, Sync } from '../../core/model/reports.js';
import type { Published } from '../../output/published.js';
import type { Reports } from '../fold/fleet-summary.js';
import type { CollectorConfig } from './config.js';

export interface CollectOptions {
  /** The fleet's root. */
  readonly root: string;
  /** Globs of the clusters to read. Default: all that are published. */
  readonly clusters?: readonly string[];
  /** A folder of `<cluster>.json` or `.yaml` dumps to read in place of the clusters. */
  readonly fromDir?: string;
  /** Reads the Applications of one Argo CD in place of the clusters. The next three options go with it. */
  readonly from?: 'argocd';
  /** The kubeconfig context of the cluster that Argo CD runs in. Default: the current one. */
  readonly context?: string;
  /** The namespace of its Applications. Default: argocd. */
  readonly namespace?: string;
  /** An Application that Argo CD has not refreshed for so long counts as Unknown. Default: 15 minutes. */
  readonly staleAfterMs?: number;
  readonly commit?: boolean;
  /** Implies `commit`. */
  readonly push?: boolean;
  /** The time to record in place of the clock's. */
  readonly now?: Date;
  /** How many clusters are read at once. Default: 16. */
  readonly parallel?: number;
  /** For each call to a cluster, and each query of a check. Default: 30 seconds. */
  readonly timeoutMs?: number;
  /** Stops the reading, with nothing recorded. A write that has begun is finished. */
  readonly signal?: AbortSignal;
}

/** What every way of reading the clusters is given. */
export interface ReadContext extends CollectorConfig {
  readonly options: CollectOptions;
  readonly published: Published;
  /** The reports from before this run. They are read once, and only if asked for. */
  readonly storedReports: () => Promise<Reports>;
  readonly diagnostics: Diagnostics;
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
  readonly workloads: Readonly<Record<string, WorkloadOutcome>>;
}

interface WorkloadOutcome {
  readonly sync: Sync;
  readonly health: Health;
  /** By name, the checks of its wave that were run. */
  readonly checks?: Readonly<Record<string, CheckResult['outcome']>>;
}
