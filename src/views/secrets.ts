import { isList, isObject, type Json, type JsonObject, objectAt, stringAt } from '../core/json.js';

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
  if (isList(value)) return value.map(withoutSecrets);
  if (!isObject(value)) return value;
  return isSecretValue(value) ? keysOnly(value) : mapFields(value, withoutSecrets);
}

/** Hides annotations too, because `kubectl apply` keeps a copy of the data in one. */
function keysOnly(secret: JsonObject): JsonObject {
  const hide = (value: Json): Json => (isObject(value) ? mapFields(value, () => HIDDEN) : HIDDEN);
  return mapFields(secret, (value, key) => {
    if (key === 'apiVersion' || key === 'kind' || key === 'type') return value;
    if (key !== 'metadata') return hide(value);
    return mapFields(objectAt(value) ?? {}, (field, name) =>
      name === 'labels' ? field : (stringAt(field) ?? hide(field)),
    );
  });
}

function mapFields(map: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(map).map(([key, value = null]) => [key, change(value, key)]));
}
