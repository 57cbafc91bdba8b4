import type { Health, Sync } from '../../core/model/reports.js';
import type { RolloutRow } from '../../deliver/rollouts/rows.js';
import type { Rejection } from '../../deliver/rollouts/waiting.js';
import type { Instance } from '../../status/fold/fleet-summary.js';
import type { ClusterGroup, LabelledCluster, Notice } from '../cluster-groups.js';
import type { BoardRow } from './board.js';
import type { UnjudgedKind } from './unjudged.js';

/** The state of the fleet at one time, according to its reports. */
export interface FleetStatus {
  readonly now: string;
  /**
   * Every cluster has a fresh report, and everything is Current and either Healthy or suspended by its manifests. No
   * release is failing, and releases do not keep passing a wave by.
   */
  readonly well: boolean;
  /** The worst first. */
  readonly rows: readonly StatusRow[];
  readonly notices: readonly Notice[];
  /** The kinds whose health could not be judged, each with a WorkloadDefinition to start from. */
  readonly unjudged: readonly UnjudgedKind[];
  readonly rollouts: readonly RolloutRow[];
  /** Each workload whose releases are tracked, by its waves. */
  readonly board: readonly BoardRow[];
  /** The workloads whose clusters differ from the source, because its release is rejected. */
  readonly rolledBack: readonly (Rejection & { readonly workload: string })[];
  readonly clusters: readonly LabelledCluster[];
  readonly workloads: readonly { readonly name: string; readonly clusters: readonly WorkloadOnCluster[] }[];
}

/** The worst first. */
export const CONDITIONS = ['degraded', 'silent', 'astray', 'unknown', 'progressing', 'well'] as const;
export type RowCondition = (typeof CONDITIONS)[number];

/** The clusters on which a workload is in one state. */
export interface StatusRow {
  readonly condition: RowCondition;
  /** Missing when the row is about the clusters as a whole. */
  readonly workload?: string;
  readonly clusters: ClusterGroup;
  readonly sync: Sync;
  readonly health: Health;
  /** When the first of the clusters entered this state. */
  readonly since?: string;
  /** The time of the oldest report. */
  readonly observedAt?: string;
  readonly reasons: readonly Notice[];
}

type WorkloadOnCluster = Omit<Instance, 'entry'> & { readonly since?: string };
