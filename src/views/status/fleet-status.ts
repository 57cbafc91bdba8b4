import type { EffectiveState, Health, Sync } from '../../core/model/reports.js';
import type { ClusterSet, LabelledCluster, Notice } from '../cluster-sets.js';

/** The fleet at a glance: what may be believed of it at one time. */
export interface FleetStatus {
  readonly now: string;
  /** Everything is Current and Healthy, or suspended as its manifests ask, and every cluster is heard from. */
  readonly well: boolean;
  /** The worst first. */
  readonly rows: readonly StatusRow[];
  readonly notices: readonly Notice[];
  readonly rollouts: readonly RolloutProgress[];
  readonly clusters: readonly LabelledCluster[];
  readonly workloads: readonly { readonly name: string; readonly clusters: readonly WorkloadOnCluster[] }[];
}

/** The worst first. */
export const CONDITIONS = ['degraded', 'silent', 'astray', 'unknown', 'progressing', 'well'] as const;
export type Condition = (typeof CONDITIONS)[number];

/** The clusters on which a workload is in one state. */
export interface StatusRow {
  readonly condition: Condition;
  /** Missing when the row is about the clusters as a whole. */
  readonly workload?: string;
  readonly clusters: ClusterSet;
  readonly sync: Sync;
  readonly health: Health;
  /** When the first of the clusters came into this state. */
  readonly since?: string;
  /** The oldest of the reports. */
  readonly observedAt?: string;
  readonly reasons: readonly Notice[];
}

interface WorkloadOnCluster extends Pick<EffectiveState, 'sync' | 'health' | 'well' | 'doubt'> {
  readonly cluster: string;
  /** The published one. */
  readonly revision: string;
  readonly since?: string;
  readonly observedAt?: string;
}

/** How far one wave of a workload's rollout has come. */
export interface RolloutProgress {
  readonly workload: string;
  readonly wave: string;
  readonly clusters: number;
  /** How many of them have been given the update. */
  readonly updated: number;
  /** A few words, such as `soaking, 12m left`. */
  readonly state: string;
}
