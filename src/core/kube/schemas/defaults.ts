import { isList, isObject, type Json, own } from '../../json.js';
import type { SchemaNode } from './node.js';

/** A custom resource's value with its CRD's defaults filled in at every depth, as the API server validates it. */
export function withCrdDefaults(given: Json, node: SchemaNode | undefined): Json {
  if (node === undefined) return given;
  const value = given === null && !node.schema.nullable ? (node.default ?? null) : given;
  if (isList(value)) return value.map((item) => withCrdDefaults(item, node.items));
  if (!isObject(value)) return value;
  const defaulted = node.fieldNames.filter((name) => node.field(name)?.default !== undefined);
  return Object.fromEntries(
    [...Object.keys(value), ...defaulted].map((name) => {
      const field = node.field(name);
      return [name, withCrdDefaults((Object.hasOwn(value, name) ? own(value, name) : field?.default) ?? null, field)];
    }),
  );
}
