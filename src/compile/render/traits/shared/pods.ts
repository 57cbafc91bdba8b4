import {
  isObject,
  type Json,
  type JsonList,
  type JsonObject,
  listAt,
  objectAt,
  stringAt,
  updateIn,
  withKey,
} from '../../../../core/json.js';
import type { KubeObject } from '../../../../core/kube/object.js';
import type { SchemaNode } from '../../../../core/kube/schemas/catalogue.js';
import { shape } from '../../../../core/shape.js';
import type { TraitContext } from '../../trait.js';

export type Kinds = Pick<TraitContext, 'kinds'>;

export const RUNS_PODS = 'Objects that run pods.';

export const containerShape = shape.string(
  'The one container or init container to change. Default: all but the init containers.',
  { minLength: 1 },
);

/** Missing also when the object leaves it out, as a Rollout that borrows a Deployment's template does. */
export function podSpecOf(object: KubeObject, { kinds }: Kinds): JsonObject | undefined {
  const path = kinds.of(object)?.podSpec;
  return path && objectAt(object, ...path);
}

export function podTemplateOf(object: KubeObject, { kinds }: Kinds): JsonObject | undefined {
  const path = kinds.of(object)?.podTemplate;
  return path && objectAt(object, ...path);
}

export function isScalable(object: KubeObject, { kinds }: Kinds): boolean {
  return kinds.of(object)?.replicas !== undefined;
}

export function runsPods(object: KubeObject, _properties: unknown, context: Kinds): boolean {
  return podSpecOf(object, context) !== undefined;
}

export function updatePodSpec(
  object: KubeObject,
  { kinds }: Kinds,
  update: (spec: JsonObject) => JsonObject,
): KubeObject {
  const path = kinds.of(object)?.podSpec;
  return path ? updateIn(object, path, (spec) => (isObject(spec) ? update(spec) : spec)) : object;
}

/** How the lists of a pod spec merge, whichever kind holds it. */
export function podSpecSchema({ catalogue }: TraitContext): SchemaNode | undefined {
  return catalogue.schemaOf('v1', 'Pod')?.field('spec');
}

/** The list with its maps updated, or the list itself when none changes. */
export function updateItems(list: JsonList, update: (item: JsonObject) => Json): JsonList {
  const next = list.map((item) => (isObject(item) ? update(item) : item));
  return next.every((item, index) => item === list[index]) ? list : next;
}

export const entryName = (item: Json | undefined): string | undefined => stringAt(item, 'name');

export function allContainers(spec: JsonObject | undefined): JsonObject[] {
  return [...listAt(spec, 'initContainers'), ...listAt(spec, 'containers')].filter(isObject);
}

/** What a trait with a `container` property suits. */
export function hasContainer(object: KubeObject, { container }: { container?: string }, context: Kinds): boolean {
  const spec = podSpecOf(object, context);
  if (container === undefined) return listAt(spec, 'containers').length > 0;
  return allContainers(spec).some((each) => each.name === container);
}

export function updateContainers(
  object: KubeObject,
  name: string | undefined,
  context: Kinds,
  update: (container: JsonObject) => JsonObject,
): KubeObject {
  const updateList = (spec: JsonObject, field: string): JsonObject => {
    const list = listAt(spec, field);
    const next = updateItems(list, (each) => (name === undefined || each.name === name ? update(each) : each));
    return next === list ? spec : withKey(spec, field, next);
  };
  return updatePodSpec(object, context, (spec) =>
    updateList(name === undefined ? spec : updateList(spec, 'initContainers'), 'containers'),
  );
}
