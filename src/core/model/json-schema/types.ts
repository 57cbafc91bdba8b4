import { getIn, isList, type Json, own } from '../../json.js';
import { describeType, TYPE_NAMES } from '../../kube/schemas/types.js';

export function typesOf(schema: Json): string[] {
  const type = getIn(schema, ['type']);
  return (isList(type) ? type : [type]).filter((each) => typeof each === 'string');
}

export function describeTypes(types: readonly string[]): string {
  return types.map((type) => own(TYPE_NAMES, type) ?? type).join(' or ');
}

export function describeValue(value: Json | undefined): string {
  if (value === null || value === undefined) return 'empty';
  return typeof value === 'number' && !Number.isInteger(value) ? 'a decimal number' : describeType(value);
}

/** Remedies for common YAML mistakes. */
export function typeRemedy(types: readonly string[], value: Json | undefined): string | undefined {
  if (value === null) {
    return `Give it a value${types.includes('object') ? ' ({} is an empty map)' : ''}, or remove it. Check the indentation below it.`;
  }
  if (types.includes('string') && typeof value === 'boolean') {
    return 'Put it in quotes: without them, YAML reads true, false, yes, no, on, off, y and n as booleans.';
  }
  if (types.includes('string') && typeof value !== 'object') {
    return 'Put it in quotes: without them, YAML reads it as a number, and 1.10 becomes 1.1.';
  }
  if (typeof value === 'string') {
    const isNumber = /^-?\d+(\.\d+)?$/.test(value) && (types.includes('integer') || types.includes('number'));
    const isBoolean = /^(true|false)$/.test(value) && types.includes('boolean');
    if (isNumber || isBoolean) return 'Write it without quotes. In an expression, convert it with int() or bool().';
  }
  if (types.join() === 'array') return 'Put it in [brackets], or start each item with "- ".';
  return types.join() === 'object'
    ? 'Write it as "key: value" pairs, with a space after each colon and no "- ".'
    : undefined;
}
