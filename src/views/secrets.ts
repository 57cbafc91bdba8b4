import { isObject, type Json, type JsonObject, mapChildren, objectAt, stringAt } from '../core/json.js';

export const HIDDEN = '(hidden)';

/** True for a Secret, including one embedded in another object. False for a reference to one. */
export function isSecretValue(value: JsonObject): boolean {
  return (
    value.kind === 'Secret' &&
    ((value.apiVersion === 'v1' && 'metadata' in value) || 'data' in value || 'stringData' in value)
  );
}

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
