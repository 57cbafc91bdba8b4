import { isObject, type Json, type JsonObject, mapChildren, objectAt, stringAt } from '../core/json.js';
import { isSecretValue } from '../core/kube/object.js';

export const HIDDEN = '(hidden)';

/** The value with every Secret in it reduced to its name and keys. */
export function withoutSecrets(value: Json): Json {
  return isObject(value) && isSecretValue(value) ? keysOnly(value) : mapChildren(value, withoutSecrets);
}

/** Hides annotations too, because `kubectl apply` keeps a copy of the data in one. */
function keysOnly(secret: JsonObject): Json {
  const hide = (value: Json): Json => (isObject(value) ? mapChildren(value, () => HIDDEN) : HIDDEN);
  return mapChildren(secret, (value, key) => {
    if (key === 'apiVersion' || key === 'kind' || key === 'type') return value;
    if (key !== 'metadata') return hide(value);
    return mapChildren(objectAt(value) ?? {}, (field, name) =>
      name === 'labels' ? field : (stringAt(field) ?? hide(field)),
    );
  });
}
