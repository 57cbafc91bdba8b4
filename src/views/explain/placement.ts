import { decisionOf, type PolicyDecision } from '../../compile/place/reasons.js';
import { canonicalJson, type JsonObject } from '../../core/json.js';
import type { Flags } from '../../core/model/flags.js';
import { type Position, positionOf } from '../../core/origin.js';
import { columns } from '../formats/columns.js';
import { describeFlags } from './funnels.js';
import { type ExplainContext, fileLine, type Section } from './section.js';

/** Why a workload is on one cluster, or is not. */
export interface PlacementExplanation {
  readonly placed: boolean;
  readonly policies: readonly (PolicyDecision & Position & { readonly flags?: Flags })[];
  /** All that the workload sees of the cluster, when it is placed only through Locations. */
  readonly sees?: JsonObject;
  readonly shares?: readonly (Position & { readonly replicas: number; readonly total: number })[];
}

export function explainPlacement(
  { scheduler, placement: { assignments }, workload }: ExplainContext,
  cluster: string,
): PlacementExplanation {
  const assignment = assignments.get(workload.name)?.get(cluster);
  const { visibleFacts, shares } = assignment ?? {};
  return {
    placed: assignment !== undefined,
    policies: scheduler.policiesOf(workload).map((policy) => {
      const decision = decisionOf(scheduler, policy, workload, cluster);
      return { ...decision, ...positionOf(policy.origin), ...(decision.placed && { flags: policy.flags }) };
    }),
    ...(visibleFacts && { sees: { labels: visibleFacts.labels, capabilities: visibleFacts.capabilities } }),
    ...(shares && {
      shares: shares.map(({ replicas, division: { total, origin } }) => ({ replicas, total, ...positionOf(origin) })),
    }),
  };
}

export function placementSection({ policies, sees, shares = [] }: PlacementExplanation, cluster: string): Section {
  const rows = policies.map((each) => [
    each.placed ? 'yes' : 'no',
    `${each.policy} (${fileLine(each)})`,
    [`${cluster} ${each.reason}`, ...(each.flags ? describeFlags(each.flags) : [])].join('; '),
  ]);
  return {
    heading: 'Placement',
    lines: [
      ...(rows.length > 0 ? columns(rows) : ['No policy selects the workload.']),
      ...(sees ? [`Through its locations, the workload sees only the name and ${canonicalJson(sees)}.`] : []),
      ...shares.map(
        (share) => `Its share of the replicas is ${share.replicas} of ${share.total} (${fileLine(share)}).`,
      ),
    ],
  };
}
