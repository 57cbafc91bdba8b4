import { getOrCreate } from '../../core/collections.js';
import type { Workload } from '../../core/model/fleet.js';
import { listSome } from '../../core/words.js';
import { type Rejection, ruleNames } from './filters.js';
import type { PlacementPolicy } from './policy.js';
import type { Scheduler } from './scheduler.js';

/** The clusters that one rule removed for one reason. */
export interface RejectedClusters extends Rejection {
  readonly clusters: readonly string[];
}

/** The clusters that a policy does not place a workload on, grouped by reason, in the order of the rules. */
export function funnelOf(scheduler: Scheduler, policy: PlacementPolicy, workload: Workload): RejectedClusters[] {
  const byReason = new Map<string, Rejection & { clusters: string[] }>();
  for (const { name } of scheduler.fleet.clusters) {
    const rejection = scheduler.rejection(policy, workload, name);
    if (rejection) getOrCreate(byReason, rejection.reason, () => ({ ...rejection, clusters: [] })).clusters.push(name);
  }
  return [...byReason.values()].sort((a, b) => ruleNames.indexOf(a.rule) - ruleNames.indexOf(b.rule));
}

/** Lines for a message, on the clusters that came closest to being eligible; empty when all of them are. */
export function nearestMisses(scheduler: Scheduler, policy: PlacementPolicy, workload: Workload): string {
  const nearest = funnelOf(scheduler, policy, workload)
    .filter(({ rule }) => rule !== 'pick' && rule !== 'location')
    .sort((a, b) => ruleNames.indexOf(b.rule) - ruleNames.indexOf(a.rule))
    .slice(0, 5);
  const lines = nearest.map(({ clusters, reason }) => `\n  ${describeClusters(clusters, reason)}`);
  return lines.length === 0 ? '' : `\nNearest to eligible:${lines.join('')}`;
}

/** Puts the clusters' names, up to `most`, before a reason such as "is cordoned". */
export function describeClusters(clusters: readonly string[], reason: string, most?: number): string {
  return `${listSome(clusters, most)}${clusters.length > 1 ? ': each' : ''} ${reason}`;
}
