// Compares what the clusters get before a loss with what those that are left get after it.
import type { Prepared } from '../../compile/compile.js';
import type { Bundle, Bundles } from '../../compile/render/bundle.js';
import { mapValues, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { scaledBy } from '../../core/kube/autoscalers.js';
import type { KubeObject } from '../../core/kube/object.js';
import { RequestCounter } from '../../core/kube/requests.js';
import type { Cluster } from '../../core/model/fleet.js';
import { describeOverload, objectsOf, overloadsOf } from '../../deliver/plan/capacity.js';
import type { Plan } from '../../deliver/plan/plan.js';
import { indexBundles } from '../../deliver/services/bundle-index.js';
import { type Exported, findExports } from '../../deliver/services/exports.js';
import type { ServiceId } from '../../output/state/services.js';

export interface Outcome {
  /** The workloads that arrive on other clusters. */
  readonly moves: readonly {
    readonly workload: string;
    readonly from: readonly string[];
    readonly to: readonly string[];
  }[];
  /** The workloads that ran, and then run nowhere, or with no replicas. */
  readonly lost: readonly string[];
  /** The clusters that are then asked for more than their capacity. */
  readonly overloaded: readonly string[];
  /** By how much, in words. */
  readonly overloads: readonly { readonly cluster: string; readonly asked: string }[];
  /** The workloads that only leave, and how many clusters still have them. */
  readonly shrinks: readonly {
    readonly workload: string;
    readonly from: readonly string[];
    readonly remaining: number;
  }[];
  /** Where divided replicas change a workload's number of pods on a cluster that is left. */
  readonly shares: readonly {
    readonly workload: string;
    readonly cluster: string;
    readonly from: number;
    readonly to: number;
  }[];
  /** The multi-cluster services that lose every exporter. */
  readonly services: readonly (ServiceId & { readonly workloads: readonly string[] })[];
  /** The clusters that get more work and state no capacity. */
  readonly unjudged: readonly string[];
  /** The workloads that move with pods whose requests the output does not show. */
  readonly uncounted: readonly string[];
}

export interface Sides {
  /** The fleet as it is. */
  readonly base: Prepared;
  /** What that gives the clusters that go, and every cluster of a workload whose replicas are divided. */
  readonly before: Bundles;
  /** With the taints. */
  readonly after: Pick<Plan, 'bundles' | 'wanted'>;
  readonly gone: ReadonlySet<string>;
}

export function outcomeOf({ base, before, after, gone }: Sides): Outcome {
  const { fleet, placement, registry, previous } = base;
  // A toleration or a handover may keep files on a cluster that has gone, where they do nothing.
  const left = mapValues(after.bundles, (byCluster) => new Map([...byCluster].filter(([name]) => !gone.has(name))));
  const survivors = fleet.clusters.filter(({ name }) => !gone.has(name));
  const changes = [...placement.assignments].map(([workload, assigned]) => {
    const now = left.get(workload) ?? new Map<string, Bundle>();
    const hasLeft = (name: string): boolean =>
      gone.has(name)
        ? before.get(workload)?.has(name) === true
        : !now.has(name) && !after.wanted.get(workload)?.has(name) && previous.units(name).has(workload);
    const isNew = (name: string): boolean => !assigned.has(name) && after.wanted.get(workload)?.has(name) === true;
    return {
      workload,
      from: [...assigned.keys()].filter(hasLeft),
      to: [...now.keys()].filter(isNew).sort(),
      remaining: now.size,
    };
  });

  const counter = new RequestCounter(registry.kinds);
  const scales = (object: KubeObject): boolean => Boolean(registry.kinds.of(object)?.replicas ?? scaledBy(object));
  const podsOf = (bundle: Bundle | undefined): number =>
    bundle ? counter.count(objectsOf(bundle).filter(scales)).pods : 0;
  const shares = changes
    .filter(({ workload, from }) => from.length > 0 && isDivided(base, workload))
    .flatMap(({ workload }) =>
      [...(left.get(workload) ?? [])]
        .map(([cluster, bundle]) => ({
          workload,
          cluster,
          from: podsOf(before.get(workload)?.get(cluster)),
          to: podsOf(bundle),
        }))
        .filter(({ from, to }) => from !== to),
    );
  const overloads = overloadsOf(survivors, { ...after, kinds: registry.kinds });
  const growing = new Set([
    ...changes.flatMap(({ to }) => to),
    ...shares.flatMap(({ cluster, from, to }) => (to > from ? cluster : [])),
  ]);
  const hasPods = (byCluster: ReadonlyMap<string, Bundle> | undefined): boolean =>
    [...(byCluster?.values() ?? [])].some((bundle) => podsOf(bundle) > 0);
  // A standby with no replicas, or a Service without its Deployment, serves nobody.
  const lost = changes.filter(
    ({ workload, from, remaining }) =>
      from.length > 0 && (remaining === 0 || (!hasPods(left.get(workload)) && hasPods(before.get(workload)))),
  );
  const moves = changes.filter(({ to }) => to.length > 0).map(({ workload, from, to }) => ({ workload, from, to }));
  const isUncounted = (bundle: Bundle | undefined): boolean =>
    bundle !== undefined && counter.count(objectsOf(bundle)).assumed.has('uncounted');
  return {
    moves,
    lost: lost.map(({ workload }) => workload),
    overloaded: overloads.map(({ cluster }) => cluster.name).sort(),
    overloads: overloads.map((each) => ({ cluster: each.cluster.name, asked: describeOverload(each) })),
    shrinks: changes
      .filter((each) => each.from.length > 0 && each.to.length === 0 && !lost.includes(each))
      .map(({ workload, from, remaining }) => ({ workload, from, remaining })),
    shares,
    services: lostServices(exportsIn(fleet.clusters, before), exportsIn(survivors, left)),
    unjudged: survivors
      .filter(({ name, capacity }) => growing.has(name) && (capacity?.cpu ?? capacity?.memory) === undefined)
      .map(({ name }) => name),
    uncounted: moves
      .filter(({ workload, to }) => to.some((name) => isUncounted(left.get(workload)?.get(name))))
      .map(({ workload }) => workload),
  };
}

export function isDivided({ fleet, placement }: Prepared, workload: string): boolean {
  const dividing = fleet.placementPolicies.filter(({ spec }) => spec.replicas?.length).map(({ name }) => name);
  return placement.bindings.some(({ policy, workloads }) => dividing.includes(policy) && workloads.includes(workload));
}

/** Only the valid ones. The plan reports the others. */
function exportsIn(clusters: readonly Cluster[], bundles: Bundles): Outcome['services'] {
  const workloadsOf = ({ exports }: Exported): string[] =>
    unique([...exports.values()].flatMap((each) => ('reason' in each ? [] : each.workload)));
  return findExports(clusters, indexBundles(bundles), new Diagnostics())
    .map((exported) => ({ ...exported.id, workloads: workloadsOf(exported) }))
    .filter(({ workloads }) => workloads.length > 0);
}

function lostServices(before: Outcome['services'], after: Outcome['services']): Outcome['services'] {
  const keyOf = ({ clusterSet, namespace, name }: ServiceId): string => [clusterSet, namespace, name].join('/');
  const kept = new Set(after.map(keyOf));
  return before.filter((service) => !kept.has(keyOf(service)));
}
