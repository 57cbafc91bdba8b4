import { isList, isObject, type Json, own } from '../../json.js';
import { parseQuantity } from '../quantity.js';
import type { SchemaNode } from './node.js';
import type { Fault } from './problem.js';

/** JSON Schema's types, for messages. */
export const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'a string',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  object: 'a map',
  array: 'a list',
};

const NOT_A_QUANTITY: Fault = {
  says: 'is not a quantity',
  remedy: 'Write a number with an optional suffix, such as 500m, 2, 128Mi or 1G.',
};

function isWhole(value: Json): boolean {
  return typeof value === 'bigint' || Number.isInteger(value);
}

export function hasType(value: Json, type: string | undefined): boolean {
  switch (type) {
    case 'string':
      return typeof value === 'string';
    case 'object':
      return isObject(value);
    case 'array':
      return isList(value);
    case 'integer':
      return isWhole(value);
    case 'number':
      return typeof value === 'number' || typeof value === 'bigint';
    case 'boolean':
      return typeof value === 'boolean';
    default:
      return true;
  }
}

export function describeType(value: Json): string {
  if (value === null) return 'null';
  if (typeof value === 'object') return isList(value) ? 'a list' : 'a map';
  return typeof value === 'bigint' ? 'a number' : `a ${typeof value}`;
}

function remedyFor(value: Json, type: string): string {
  if (value === null) return 'Give it a value, or remove it.';
  if (type === 'string' && typeof value !== 'object') return 'Put the value in quotes.';
  if (type === 'array') return 'Write it as a list, with "- " before each item.';
  if (type === 'object' && isList(value)) return 'Write it as "key: value" lines, with no "- " before them.';
  const looksRight = typeof value === 'string' && (type === 'boolean' ? /^(true|false)$/ : /^-?\d+$/).test(value);
  return looksRight && type !== 'object' ? 'Remove the quotes around the value.' : `Write ${own(TYPE_NAMES, type)}.`;
}

export function typeFault(value: Json, { schema, dialect }: SchemaNode): Fault | undefined {
  const { type } = schema;
  if (schema['x-kubernetes-int-or-string']) {
    if (typeof value === 'string' || isWhole(value)) return undefined;
    const found = typeof value === 'number' ? 'a fraction' : describeType(value);
    return { says: `must be a whole number or a string, not ${found}`, remedy: remedyFor(value, 'string') };
  }
  if (type === undefined) {
    const isQuantity = dialect.source === 'builtIn' && schema.format === 'quantity';
    return isQuantity && parseQuantity(value) === undefined ? NOT_A_QUANTITY : undefined;
  }
  if (hasType(value, type)) return undefined;
  const found = type === 'integer' && typeof value === 'number' ? 'a fraction' : describeType(value);
  return { says: `must be ${own(TYPE_NAMES, type)}, not ${found}`, remedy: remedyFor(value, type) };
}
