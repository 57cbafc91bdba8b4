import { type Verdict, verdictOf } from '../../compile/place/reasons.js';
import { canonicalJson, type JsonObject } from '../../core/json.js';
import type { Flags } from '../../core/model/flags.js';
import { type Position, positionOf } from '../../core/origin.js';
import { columns } from '../formats/columns.js';
import { fileLine, type Passage, type Subject } from './explanation.js';
import { tellFlags } from './funnels.js';

/** Why a workload is on one cluster, or is not. */
export interface Arrival {
  readonly placed: boolean;
  readonly policies: readonly (Verdict & Position & { readonly flags?: Flags })[];
  /** All that the workload sees of the cluster, when it arrives only through locations. */
  readonly sees?: JsonObject;
  readonly shares?: readonly (Position & { readonly replicas: number; readonly total: number })[];
}

export function arrivalOf({ scheduler, placement: { assignments }, workload }: Subject, cluster: string): Arrival {
  const assignment = assignments.get(workload.name)?.get(cluster);
  const { view, shares } = assignment ?? {};
  return {
    placed: assignment !== undefined,
    policies: scheduler.policiesOf(workload).map((policy) => {
      const verdict = verdictOf(scheduler, policy, workload, cluster);
      return { ...verdict, ...positionOf(policy.origin), ...(verdict.placed && { flags: policy.flags }) };
    }),
    ...(view && { sees: { labels: view.labels, capabilities: view.capabilities } }),
    ...(shares && {
      shares: shares.map(({ replicas, division: { total, origin } }) => ({ replicas, total, ...positionOf(origin) })),
    }),
  };
}

export function tellArrival({ policies, sees, shares = [] }: Arrival, cluster: string): Passage {
  const rows = policies.map((each) => [
    each.placed ? 'yes' : 'no',
    `${each.policy} (${fileLine(each)})`,
    [`${cluster} ${each.reason}`, ...(each.flags ? tellFlags(each.flags) : [])].join('; '),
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
