import { isObject, type Json, type JsonObject } from '../../core/json.js';
import { isKubeObject, type KubeObject } from '../../core/kube/object.js';

/**
 * An item of a list, if it is a valid object. The API server may leave out its apiVersion and kind; `type` has them.
 */
export function toObject(item: Json | undefined, type: JsonObject): KubeObject | undefined {
  if (!isObject(item)) return undefined;
  const object = item.kind === undefined ? { ...type, ...item } : item;
  if (!isKubeObject(object)) return undefined;
  const { namespace = '', labels, annotations } = object.metadata;
  return typeof namespace === 'string' && isTextMap(labels) && isTextMap(annotations) ? object : undefined;
}

function isTextMap(value: Json | undefined): boolean {
  if (value === undefined || value === null) return true;
  return isObject(value) && Object.values(value).every((each) => typeof each === 'string');
}
