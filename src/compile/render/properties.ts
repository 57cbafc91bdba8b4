import type { Diagnostics } from '../../core/diagnostics.js';
import { getIn, isObject, type Json, type JsonObject, objectAt, own } from '../../core/json.js';
import { checkShape, withDefaults } from '../../core/model/check.js';
import type { Origin } from '../../core/origin.js';
import type { Trait } from './trait.js';

/** The properties with their defaults, if they fit the trait's schema. */
export function resolveProperties(
  trait: Trait,
  given: JsonObject,
  origin: Origin,
  diagnostics: Diagnostics,
): JsonObject | undefined {
  const properties = withDefaults(trait.schema, given) as JsonObject;
  return checkShape(trait.schema, properties, origin, `trait ${trait.type}`, diagnostics) ? properties : undefined;
}

/**
 * Turns a boolean that an expression gave into a string where a map takes strings, as for an env value. A literal
 * boolean is left for the schema to refuse, since it may be an unquoted NO.
 */
export function withBooleansAsText({ schema }: Trait, written: Json, evaluated: JsonObject): JsonObject {
  const spell = (node: Json | undefined, source: Json | undefined, map: JsonObject): JsonObject => {
    const types = [getIn(node, ['additionalProperties', 'type'])].flat();
    const holdsText = types.includes('string') && !types.includes('boolean');
    const entries = Object.entries(map).map(([key, value]): [string, Json | undefined] => {
      const from = isObject(source) ? own(source, key) : source;
      const listed = objectAt(node, 'properties', key);
      if (listed) return [key, isObject(value) ? spell(listed, from, value) : value];
      return [key, holdsText && typeof value === 'boolean' && typeof from === 'string' ? String(value) : value];
    });
    return Object.fromEntries(entries);
  };
  return spell(schema, written, evaluated);
}
