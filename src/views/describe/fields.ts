import {
  canonicalJson,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  stringAt,
} from '../../core/json.js';
import { selectorShape } from '../../core/model/selectors.js';
import { targetShape } from '../../core/model/targets.js';

/** One field of a schema, as a line of a manual. */
export interface Field {
  /** Such as `traits[].type`. */
  readonly path: string;
  readonly type: string;
  readonly required: boolean;
  readonly description: string;
}

/** Shapes that many fields share. They are named where they occur, and described once. */
export const sharedShapes: Readonly<Record<string, JsonObject>> = {
  selector: selectorShape('Picks workloads, clusters or locations. Its parts are ANDed; a list of selectors is ORed.'),
  target: targetShape('Picks objects. Its parts are ANDed; a list of targets is ORed.'),
};

export function listFields(schema: JsonObject, prefix = ''): Field[] {
  const required = listAt(schema, 'required');
  return Object.entries(objectAt(schema, 'properties') ?? {}).flatMap(([name, value]) => {
    const field = isObject(value) ? value : {};
    const fallback = field.default === undefined ? '' : ` Default: ${canonicalJson(field.default)}.`;
    const description = `${stringAt(field, 'description') ?? ''}${fallback}`.trim();
    const path = prefix + name;
    return [{ path, type: typeOf(field), required: required.includes(name), description }, ...fieldsBelow(field, path)];
  });
}

function fieldsBelow(schema: JsonObject, path: string): Field[] {
  if (sharedNameOf(schema) !== undefined) return [];
  if (schema.properties !== undefined) return listFields(schema, `${path}.`);
  if (isObject(schema.items)) return fieldsBelow(schema.items, `${path}[]`);
  return isObject(schema.additionalProperties) ? fieldsBelow(schema.additionalProperties, `${path}.*`) : [];
}

function sharedNameOf(schema: JsonObject): string | undefined {
  return Object.keys(sharedShapes).find((name) => sharedShapes[name]?.properties === schema.properties);
}

function typeOf(schema: JsonObject): string {
  const shared = sharedNameOf(schema);
  if (shared !== undefined) return shared;
  if (isList(schema.enum))
    return schema.enum.map((value) => (typeof value === 'string' ? value : canonicalJson(value))).join(' | ');
  const types = isList(schema.type) ? schema.type : [schema.type ?? 'any'];
  return types.map((type) => typeName(type, schema)).join(' | ');
}

function typeName(type: Json, { items, additionalProperties: values }: JsonObject): string {
  if (type === 'array') return isObject(items) ? `list of ${typeOf(items)}` : 'list';
  if (type === 'object') return isObject(values) ? `map of ${typeOf(values)}` : 'map';
  return typeof type === 'string' ? type : 'any';
}
