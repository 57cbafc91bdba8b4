import { isObject, isStringMap, type Json, type JsonObject } from '../../core/json.js';
import { isKubeObject, type KubeObject } from '../../core/kube/object.js';

/**
 * An item of a list, if it is a valid object. The API server may leave out its apiVersion and kind; `type` has them.
 */
export function toObject(item: Json | undefined, type: JsonObject): KubeObject | undefined {
  if (!isObject(item)) return undefined;
  const object = item.kind === undefined ? { ...type, ...item } : item;
  if (!isKubeObject(object)) return undefined;
  const { namespace = '', labels, annotations } = object.metadata;
  return typeof namespace === 'string' && isStringMap(labels ?? {}) && isStringMap(annotations ?? {})
    ? object
    : undefined;
}
