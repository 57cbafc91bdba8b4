import { getIn, isList, isObject, type Json, type JsonObject, listAt, objectAt, own, updateIn } from '../../json.js';
import { resolveReference } from './references.js';

/** The value with the schema's `default` in each absent field, at any depth; the value itself when none is absent. */
export function withDefaults(schema: JsonObject, value: Json): Json {
  return fill(schema, value, schema, []);
}

/** `using` holds the fields whose defaults are being filled, so that a recursive schema's default is used once. */
function fill(schema: Json | undefined, value: Json, root: JsonObject, using: readonly Json[]): Json {
  if (!isObject(schema) || typeof value !== 'object' || value === null) return value;
  const direct = isList(value) ? fillItems(schema, value, root, using) : fillFields(schema, value, root, using);
  const others = [resolveReference(root, schema.$ref), ...listAt(schema, 'allOf')];
  return others.reduce<Json>((filled, other) => fill(other, filled, root, using), direct);
}

function fillItems(schema: JsonObject, list: readonly Json[], root: JsonObject, using: readonly Json[]): Json {
  const items = list.map((item) => fill(schema.items, item, root, using));
  return items.every((item, index) => item === list[index]) ? list : items;
}

function fillFields(schema: JsonObject, map: JsonObject, root: JsonObject, using: readonly Json[]): Json {
  const fields = objectAt(schema, 'properties') ?? {};
  let filled = map;
  for (const key of new Set([...Object.keys(map), ...Object.keys(fields)])) {
    const field = own(fields, key) ?? schema.additionalProperties;
    if (!isObject(field)) continue;
    filled = updateIn(filled, [key], (given) => {
      if (given !== undefined) return fill(field, given, root, using);
      const fallback = 'default' in field ? field.default : getIn(resolveReference(root, field.$ref), ['default']);
      return fallback === undefined || using.includes(field)
        ? undefined
        : fill(field, fallback, root, [...using, field]);
    });
  }
  return filled;
}
