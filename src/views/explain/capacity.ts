import type { Prepared } from '../../compile/compile.js';
import type { Trace } from '../../compile/render/render.js';
import { type Amounts, amountIn, byResource, describeAmounts, inUnits } from '../../core/kube/amounts.js';
import { RequestCounter } from '../../core/kube/requests.js';
import { at, type Position, positionOf } from '../../core/origin.js';
import { fileLine, type Section } from './section.js';

/** What a workload asks of a cluster that states its capacity, in cores and bytes. The position is the capacity's. */
export interface CapacityExplanation extends Position {
  readonly requests: Amounts;
  readonly capacity: Partial<Amounts>;
}

export function capacityOf(
  { job: { cluster }, objects }: Trace,
  { registry }: Prepared,
): CapacityExplanation | undefined {
  const { capacity, origin } = cluster;
  if (capacity === undefined) return undefined;
  const requests = new RequestCounter(registry.kinds).count(
    objects.map(({ object }) => object),
    capacity.nodes,
  );
  return {
    ...positionOf(at(origin, 'spec', 'capacity')),
    requests: inUnits(requests),
    capacity: inUnits(byResource((resource) => amountIn(capacity, resource))),
  };
}

export function capacitySection(explanation: CapacityExplanation): Section {
  const [requests, capacity] = [explanation.requests, explanation.capacity].map((amounts) =>
    describeAmounts(byResource((resource) => amountIn(amounts, resource))),
  );
  const room = capacity ? `, and the cluster has ${capacity} in all (${fileLine(explanation)})` : '';
  return { heading: 'Capacity', lines: [`It requests ${requests}${room}.`] };
}
