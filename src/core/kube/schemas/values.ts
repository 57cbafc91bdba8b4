// Checks of a single value (enum, size, range, pattern), made once its type is right.
import { canonicalJson, equal, isList, type Json } from '../../json.js';
import { compileRegex } from '../../regex.js';
import { count, listSome, suggest } from '../../words.js';
import { formatFault } from './formats.js';
import type { SchemaNode } from './node.js';
import type { Fault } from './problem.js';

const INT32 = 2 ** 31;
export const NOT_A_CHOICE = 'is not one of the allowed values';

function enumFault(value: Json, { schema, dialect }: SchemaNode): Fault | undefined {
  if (schema.enum === undefined || schema.enum.some((each) => equal(each, value))) return undefined;
  // Built-in kinds read an empty string as an absent field, which then takes its default.
  if (value === '' && dialect.source === 'builtIn') return undefined;
  const names = schema.enum.map((each) => (typeof each === 'string' && each !== '' ? each : canonicalJson(each)));
  const remedy = `The choices are ${listSome(names, 12)}.`;
  return {
    says: NOT_A_CHOICE,
    remedy: typeof value === 'string' ? suggest(value, names, remedy) : remedy,
  };
}

function sizeFault(size: number, unit: string, least = 0, most = Infinity): Fault | undefined {
  if (size < least) return { says: 'is too short', remedy: `Give it at least ${count(least, unit)}.` };
  if (size > most) return { says: 'is too long', remedy: `Give it at most ${count(most, unit)}.` };
  return undefined;
}

function textFault(text: string, node: SchemaNode): Fault | undefined {
  const { pattern, minLength, maxLength } = node.schema;
  // A pattern that does not compile is the CRD's mistake, so the value passes.
  if (pattern !== undefined && compileRegex(pattern)?.test(text) === false) {
    return { says: 'does not have the form that its schema asks for', remedy: `Make it match ${pattern}.` };
  }
  const isBounded = minLength !== undefined || maxLength !== undefined;
  return (
    (isBounded ? sizeFault([...text].length, 'character', minLength, maxLength) : undefined) ?? formatFault(text, node)
  );
}

function numberFault(value: number | bigint, { schema, dialect }: SchemaNode): Fault | undefined {
  const isInt32 = dialect.source === 'builtIn' && (schema.format === 'int32' || schema['x-kubernetes-int-or-string']);
  const { minimum = isInt32 ? -INT32 : -Infinity, maximum = isInt32 ? INT32 - 1 : Infinity, multipleOf } = schema;
  const [above, below] = [schema.exclusiveMinimum, schema.exclusiveMaximum];
  if (above ? value <= minimum : value < minimum) {
    return { says: 'is too small', remedy: `Make it ${above ? 'more than' : 'at least'} ${minimum}.` };
  }
  if (below ? value >= maximum : value > maximum) {
    return { says: 'is too large', remedy: `Make it ${below ? 'less than' : 'at most'} ${maximum}.` };
  }
  if (multipleOf === undefined) return undefined;
  const times = Number(value) / multipleOf;
  if (Math.abs(times - Math.round(times)) <= 1e-9 * Math.abs(times)) return undefined;
  return { says: `is not a multiple of ${multipleOf}`, remedy: 'Round it to one.' };
}

function boundsFault(value: Json, node: SchemaNode): Fault | undefined {
  const { schema } = node;
  if (typeof value === 'string') return textFault(value, node);
  if (typeof value === 'number' || typeof value === 'bigint') return numberFault(value, node);
  if (isList(value)) return sizeFault(value.length, 'item', schema.minItems, schema.maxItems);
  if (value === null || typeof value === 'boolean') return undefined;
  return sizeFault(Object.keys(value).length, 'field', schema.minProperties, schema.maxProperties);
}

export function valueFault(value: Json, node: SchemaNode): Fault | undefined {
  return enumFault(value, node) ?? boundsFault(value, node);
}
