import { getOrCreate, sortBy } from '../../core/collections.js';
import { type Amounts, amountIn, byResource, inUnits, RESOURCES } from '../../core/kube/amounts.js';
import { describeObject, type KubeObject } from '../../core/kube/object.js';
import type { Assumption } from '../../core/kube/requests.js';
import { requestsIn } from '../requests.js';
import { type Answer, type GetOptions, survey } from './survey.js';

/** Every amount is in cores or bytes. */
export interface RequestsRow extends Amounts {
  readonly cluster: string;
  readonly pods: number;
  /** With every autoscaler at its maximum. */
  readonly most: Amounts;
  readonly capacity?: Partial<Amounts>;
  readonly overloaded: boolean;
}

export interface GetRequestsResult extends Answer<RequestsRow> {
  /** What the manifests leave open, how it was counted, and for which objects. */
  readonly assumptions: readonly {
    readonly type: Assumption;
    readonly message: string;
    readonly objects: readonly string[];
  }[];
}

const ASSUMPTIONS: Readonly<Record<Assumption, string>> = {
  autoscaler: "Counted at the autoscaler's minimum, or at a higher `replicas` that it allows",
  nodes: "Counted once for each of the cluster's capacity.nodes, as any DaemonSet is",
  oneNode: 'Counted once, since a DaemonSet runs on each node and the cluster states no capacity.nodes',
  job: 'Counted as if every Job and CronJob were running now',
  noRequests: 'Asking for nothing, since no container has requests or limits',
  uncounted: 'Not counted, since the output does not show their pods or their amounts',
};

/** What each cluster is asked for. */
export async function getRequests(options: GetOptions): Promise<GetRequestsResult> {
  const asked = await survey(options);
  const requestsOf = requestsIn(asked.output, asked.kinds, asked.diagnostics);
  const assumed = new Map<Assumption, Set<KubeObject>>();
  const rows = asked.clusters.map((cluster): RequestsRow => {
    const { capacity } = asked.inventory.get(cluster) ?? {};
    const requests = requestsOf(cluster, capacity?.nodes);
    for (const [type, objects] of requests.assumed)
      for (const object of objects) getOrCreate(assumed, type, () => new Set()).add(object);
    const room = byResource((resource) => amountIn(capacity, resource));
    return {
      ...{ cluster, ...inUnits(requests), pods: requests.pods, most: inUnits(requests.most) },
      ...(capacity && { capacity: inUnits(room) }),
      overloaded: RESOURCES.some((resource) => requests[resource] > (room[resource] ?? Infinity)),
    };
  });
  const assumptions = sortBy(assumed, ([type]) => type).map(([type, objects]) => ({
    ...{ type, message: ASSUMPTIONS[type] },
    objects: [...new Set([...objects].map(describeObject))].sort(),
  }));
  return { ...asked.answer(rows), assumptions };
}
