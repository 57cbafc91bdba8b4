import { isObject, type Json, type JsonList, own, stringAt } from '../../../core/json.js';
import type { ListKey, SchemaNode } from '../../../core/kube/schemas/catalogue.js';
import { entryAt, type FieldTable, type Place } from './place.js';

const BY_NAME: readonly ListKey[] = [{ name: 'name' }];
/** Injectors add to these lists of a pod, whose keys many CRDs do not declare. */
const OF_PODS = new Set<unknown>(['containers', 'initContainers', 'env', 'volumes', 'volumeMounts']);
/** These steer traffic. Their items have names, but their CRDs make each list one value. */
const OF_ROUTES = new Set<unknown>(['backendRefs', 'parentRefs', 'http', 'routes', 'middlewares']);

/** The fields that tell the items apart. Undefined for a list whose items are known only by their place. */
export function keysOf(list: JsonList, node: SchemaNode | undefined, name: unknown): readonly ListKey[] | undefined {
  if (node !== undefined && node.listKeys.length > 0) return list.every(isObject) ? node.listKeys : undefined;
  if (node?.dialect.source === 'builtIn' || OF_ROUTES.has(name)) return undefined;
  const mayBeNamed = OF_PODS.has(name) || (node === undefined && list.length > 0);
  return mayBeNamed && list.every((item) => stringAt(item, 'name') !== undefined) ? BY_NAME : undefined;
}

/** An empty key counts as its default, since the server fills that in. */
export function hasSameKey(a: Json, b: Json, keys: readonly ListKey[]): boolean {
  if (!isObject(a) || !isObject(b)) return false;
  return keys.every(({ name, default: usual }) => (own(a, name) || usual) === (own(b, name) || usual));
}

const inOrder = (): boolean => true;

/** The lists of named items whose order has a meaning. */
const ORDERED: FieldTable<(list: JsonList) => boolean> = {
  initContainers: inOrder,
  // A variable can refer only to those before it.
  env: (list) => list.some((item) => stringAt(item, 'value')?.includes('$(')),
  'MutatingWebhookConfiguration.webhooks': inOrder,
  'ValidatingAdmissionPolicy.spec.variables': inOrder,
  // Where the fleet has the CRD, that says so of any list that it gives no keys.
  'Task.spec.steps': inOrder,
  'taskSpec.steps': inOrder,
};

export function isOrdered(list: JsonList, place: Place): boolean {
  return entryAt(ORDERED, place)?.(list) === true;
}
