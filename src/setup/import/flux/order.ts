import { mapValues } from '../../../core/collections.js';
import { isNamespace } from '../../../core/kube/object.js';
import type { Converted, FluxCluster } from './cluster.js';
import { idOf, type Kustomization, type Reference } from './kustomization.js';
import { ancestorsOf, type Node } from './walk.js';

/** What a Kustomization waits for, once those that only held others are gone. */
export interface Order {
  readonly units: readonly Converted[];
  /** Kustomizations that are not converted. */
  readonly others: readonly Reference[];
}

/** Each unit's order. What Flux only implied gives way where it would close a circle. */
export function ordersOn(cluster: FluxCluster): Map<Converted, Order> {
  const all = [...cluster.converted.values()].filter(({ objects }) => objects.length > 0);
  const wanted = new Map(all.map((unit) => [unit, orderOf(unit, cluster)]));
  const orders = mapValues(wanted, ({ units, others }, { spec, namespace }) => {
    const named = spec.dependsOn?.map((each) => idOf(each, { namespace })) ?? [];
    return { units: units.filter(({ id }) => named.includes(id)), others };
  });
  for (const [unit, { units }] of orders) {
    for (const implied of wanted.get(unit)?.units.filter((each) => !units.includes(each)) ?? []) {
      const before = new Set([implied]);
      for (const each of before) for (const other of orders.get(each)?.units ?? []) before.add(other);
      if (!before.has(unit)) units.push(implied);
    }
  }
  return orders;
}

/** A child also comes after its parent. Namespaces come first in any case, so a unit of only those is not named. */
export function orderOf(node: Node, cluster: FluxCluster, { afterParent = true } = {}): Order {
  const units = new Set<Converted>();
  const others: Reference[] = [];
  const seen = new Set<string>();
  const isFirst = (step: string): boolean => seen.size < seen.add(step).size;
  const family = new Set([node, ...ancestorsOf(node)].map(({ id }) => id));

  const dependencies = (of: Node, withParent: boolean): void => {
    for (const each of of.spec.dependsOn ?? []) ready(each, of);
    const parent = withParent ? cluster.converted.get(of.parent?.id ?? '') : undefined;
    if (parent && !parent.spec.suspend && !waitsForOthers(parent, cluster)) applied(parent);
  };
  const applied = (unit: Converted): void => {
    if (!isFirst(`applied ${unit.id}`)) return;
    if (unit.objects.every(isNamespace)) dependencies(unit, true);
    else units.add(unit);
  };
  const ready = (reference: Reference, from: Kustomization): void => {
    const id = idOf(reference, from);
    const unit = cluster.converted.get(id);
    if (!isFirst(`ready ${id}`)) return;
    if (!unit) return void others.push({ ...reference, namespace: reference.namespace || from.namespace });
    applied(unit);
    // It was not ready until the Kustomizations that it checks were.
    const checked = unit.spec.wait ? unit.children : healthChecksOf(unit);
    for (const { name, namespace } of family.has(id) ? [] : checked)
      if (!family.has(`${namespace}/${name}`) && cluster.converted.has(`${namespace}/${name}`))
        ready({ name, namespace }, unit);
  };
  dependencies(node, afterParent);
  return { units: [...units], others };
}

function healthChecksOf({ spec, namespace }: Converted): { name: string; namespace: string }[] {
  const checks = (spec.healthChecks ?? []).filter(({ kind }) => kind === 'Kustomization');
  return checks.map((each) => ({ name: each.name, namespace: each.namespace || namespace }));
}

/** Such a parent may be waiting, through a child that stays its object, for the very unit that would wait for it. */
function waitsForOthers({ spec, children }: Converted, { converted }: FluxCluster): boolean {
  const staying = children.filter((child) => !converted.has(child.id));
  return (
    spec.wait === true &&
    staying.some((child) => child.spec.dependsOn?.some((each) => converted.has(idOf(each, child))))
  );
}
