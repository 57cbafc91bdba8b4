import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { amountIn, formatAmount, RESOURCE_NAMES, RESOURCES, type Resource } from '../../core/kube/amounts.js';
import type { KubeObject } from '../../core/kube/object.js';
import { RequestCounter } from '../../core/kube/requests.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Cluster } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';
import { count } from '../../core/words.js';
import type { Plan } from './plan.js';

/** A cluster that is asked for more than its capacity. */
export interface Overload {
  readonly cluster: Cluster;
  /** In the scheduler's units; never empty. */
  readonly excesses: readonly { readonly resource: Resource; readonly requested: number; readonly capacity: number }[];
  /** It fits for now, and will not once what waits for a wave or a Hold has reached it. */
  readonly isLater: boolean;
}

type Contents = Pick<Plan, 'bundles' | 'wanted'> & { readonly kinds: WorkloadKinds };

const MOST_WARNINGS = 10;
const REMEDY =
  'Some pods may stay Pending. `fanfold get requests` shows how they were counted. Add nodes, move work away, or correct the capacity.';

/** The fullest first. Only the clusters that state a capacity cost anything. */
export function overloadsOf(clusters: readonly Cluster[], { bundles, wanted, kinds }: Contents): Overload[] {
  const counter = new RequestCounter(kinds);
  const needed = new Map<Bundle, KubeObject[]>();
  const excessesOf = ({ name, capacity }: Cluster, all: Bundles): Overload['excesses'] => {
    const objects = [...all.values()].flatMap((byCluster) => {
      const bundle = byCluster.get(name);
      return bundle ? getOrCreate(needed, bundle, () => objectsOf(bundle).filter((each) => counter.needs(each))) : [];
    });
    const requests = counter.count(objects, capacity?.nodes);
    return RESOURCES.map((resource) => ({
      resource,
      requested: requests[resource],
      capacity: amountIn(capacity, resource) ?? Infinity,
    })).filter((each) => each.requested > each.capacity);
  };
  const overloads = clusters.flatMap((cluster) => {
    if (cluster.capacity === undefined) return [];
    const now = excessesOf(cluster, bundles);
    const excesses = now.length > 0 || bundles === wanted ? now : excessesOf(cluster, wanted);
    return excesses.length > 0 ? { cluster, excesses, isLater: now.length === 0 } : [];
  });
  const room = ({ excesses }: Overload): number => Math.min(...excesses.map((each) => each.capacity / each.requested));
  return overloads.sort((a, b) => room(a) - room(b));
}

export function objectsOf({ objects, sealed }: Bundle): KubeObject[] {
  return [...objects, ...[...sealed.values()].flatMap((file) => file.objects)].map(({ object }) => object);
}

/** `6 CPU of its 4, and 9Gi memory of its 8Gi`. */
export function describeOverload({ excesses, isLater }: Overload): string {
  const parts = excesses.map(
    ({ resource, requested, capacity }) =>
      `${formatAmount(resource, requested)} ${RESOURCE_NAMES[resource]} of its ${formatAmount(resource, capacity)}`,
  );
  return `${parts.join(', and ')}${isLater ? ', once the changes that wait have reached it' : ''}`;
}

/** Never an error: a capacity may be out of date, and a refusal would block the failover that caused the excess. */
export function warnOfOverloads(clusters: readonly Cluster[], contents: Contents, diagnostics: Diagnostics): void {
  const overloads = overloadsOf(clusters, contents);
  const rest = overloads.splice(MOST_WARNINGS);
  for (const overload of overloads) {
    const { name, origin } = overload.cluster;
    const message = `requests pass the capacity of cluster ${name}: ${describeOverload(overload)}`;
    diagnostics.warning(at(origin, 'spec', 'capacity'), message, REMEDY);
  }
  const message = `requests pass the capacity of ${count(rest.length, 'more cluster')}`;
  for (const { cluster } of rest) diagnostics.warning(undefined, message, REMEDY, { cluster: cluster.name });
}
