import { getOrCreate, groupBy } from '../../../../core/collections.js';
import { HPA, scales } from '../../../../core/kube/autoscalers.js';
import { groupKindOf, type KubeObject } from '../../../../core/kube/object.js';
import type { TraitContext } from '../../trait.js';

interface Index {
  readonly byKind: ReadonlyMap<string, readonly KubeObject[]>;
  byName?: ReadonlyMap<string, readonly KubeObject[]>;
}

// A trait that searched the whole workload for each of its objects would take quadratic time.
const indexes = new WeakMap<readonly KubeObject[], Index>();

function indexOf(objects: readonly KubeObject[]): Index {
  return getOrCreate(indexes, objects, () => ({ byKind: groupBy(objects, groupKindOf) }));
}

/** Those of one kind, such as `PodDisruptionBudget.policy`. */
export function objectsOfKind(objects: readonly KubeObject[], groupKind: string): readonly KubeObject[] {
  return indexOf(objects).byKind.get(groupKind) ?? [];
}

/** Those that `Kind/name` names, in any namespace. */
export function objectsNamed(objects: readonly KubeObject[], reference: string): readonly KubeObject[] {
  const index = indexOf(objects);
  index.byName ??= groupBy(objects, (each) => `${groupKindOf(each)}/${each.metadata.name}`);
  return index.byName.get(reference) ?? [];
}

/** The object's HorizontalPodAutoscaler, unless the `autoscale` trait made it and so keeps it up to date. */
export function writtenAutoscalerOf(object: KubeObject, context: TraitContext): KubeObject | undefined {
  if (context.applied.includes('autoscale')) return undefined;
  return objectsOfKind(context.objects, HPA).find((each) => scales(each, object));
}
