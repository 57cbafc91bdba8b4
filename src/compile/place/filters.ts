import { own } from '../../core/json.js';
import type { Cluster } from '../../core/model/fleet.js';
import type { Taint } from '../../core/model/kinds/cluster.js';
import type { PlacementPolicySpec, Toleration } from '../../core/model/kinds/placement-policy.js';
import { type ClusterView, isReachedViaLocation } from './cluster-views.js';
import type { PlacementPolicy } from './policy.js';

/** The rules that can keep a workload off a cluster, in the order in which they are checked. */
export const ruleNames = ['location', 'selector', 'taint', 'cordon', 'requires', 'dependsOn', 'label', 'pick'] as const;
export type RuleName = (typeof ruleNames)[number];

export interface Rejection {
  readonly rule: RuleName;
  /** Follows the cluster's name in a sentence: `is cordoned`. It shows nothing that a Location hides. */
  readonly reason: string;
}

const CORDONED: Rejection = { rule: 'cordon', reason: 'is cordoned, so it takes nothing new' };

/** Removes even a workload that already runs on the cluster. */
export function eviction(policy: PlacementPolicy, view: ClusterView): Rejection | undefined {
  return untolerated(policy, view, 'NoExecute');
}

/** Whether a cluster has a NoExecute taint that none of these policies tolerates. */
export function isEvacuated({ taints }: Cluster, policies: readonly PlacementPolicySpec[]): boolean {
  const evicting = taints.filter(({ effect }) => effect === 'NoExecute');
  const evicts = ({ tolerations = [] }: PlacementPolicySpec): boolean =>
    evicting.some((taint) => !tolerations.some((toleration) => tolerates(toleration, taint)));
  return evicting.length > 0 && policies.every(evicts);
}

/** Keeps new workloads off the cluster, but lets existing ones stay. */
export function admissionBlock(policy: PlacementPolicy, view: ClusterView): Rejection | undefined {
  return untolerated(policy, view, 'NoSchedule') ?? (view.cluster.unschedulable ? CORDONED : undefined);
}

export function missingLabel(labels: readonly string[], view: ClusterView): Rejection | undefined {
  const label = labels.find((key) => own(view.labels, key) === undefined);
  return label === undefined ? undefined : { rule: 'label', reason: `has no label "${label}" to pick by` };
}

function untolerated({ spec }: PlacementPolicy, view: ClusterView, effect: Taint['effect']): Rejection | undefined {
  const taint = view.cluster.taints.find(
    (each) => each.effect === effect && !spec.tolerations?.some((toleration) => tolerates(toleration, each)),
  );
  if (taint === undefined) return undefined;
  const named = isReachedViaLocation(view)
    ? `a ${effect} taint`
    : `the taint ${taint.key}${taint.value ? `=${taint.value}` : ''}:${effect}`;
  return { rule: 'taint', reason: `has ${named}, which is not tolerated` };
}

function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  return (
    (!key || key === taint.key) &&
    (effect === undefined || effect === taint.effect) &&
    (operator === 'Exists' || value === (taint.value ?? ''))
  );
}
