import { getOrCreate, RecentCache } from '../../collections.js';
import { isList, type Json, type JsonList, type JsonObject, own } from '../../json.js';
import { limits } from '../../limits.js';
import { isOptional } from './cost.js';
import { ExpressionError } from './problem.js';
import type { Mask } from './reads.js';

const converted = new RecentCache<JsonList | JsonObject, unknown>(1024);

/** The part of a value that `mask` keeps, as CEL holds it. What an expression cannot read is never converted. */
export function toCel(value: Json, mask: Mask): unknown {
  if (typeof value !== 'object' || value === null) return convert(value);
  if (mask === undefined || isList(value)) return getOrCreate(converted, value, () => convert(value));
  const map = new Map<string, unknown>();
  for (const [key, below] of mask) {
    const item = own(value, key);
    if (item !== undefined) map.set(key, toCel(item, below));
  }
  return map;
}

/**
 * Whole numbers become ints. Maps become `Map`s, which inherit no keys. Their keys are sorted, so that a loop's order
 * does not depend on how the map was written.
 */
function convert(value: Json): unknown {
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  if (isList(value)) return value.map(convert);
  const keys = Object.keys(value).sort();
  return new Map(keys.map((key) => [key, convert(value[key] ?? null)]));
}

/** Throws an `ExpressionError` for what JSON cannot hold. */
export function fromCel(value: unknown, depth = 0): Json {
  if (value === null || typeof value === 'boolean' || typeof value === 'string') return value;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (typeof value === 'number') return finite(value);
  if (depth > limits.nesting) {
    throw new ExpressionError(`the result is nested more than ${limits.nesting} levels deep`, 'Build a flatter value.');
  }
  if (Array.isArray(value)) return value.map((item) => fromCel(item, depth + 1));
  if (value instanceof Map) {
    return Object.fromEntries([...value].map(([key, item]) => [textKey(key), fromCel(item, depth + 1)]));
  }
  if (isOptional(value)) {
    if (value.hasValue()) return fromCel(value.value(), depth + 1);
    throw new ExpressionError('the result is an optional value that is absent', 'Give a default with .orValue(…).');
  }
  const unsigned: unknown = (value as object).valueOf();
  if (typeof unsigned === 'bigint') return fromCel(unsigned);
  if (value instanceof Uint8Array)
    throw new ExpressionError('the result is bytes', 'Make text of them with .base64() or .hex().');
  throw new ExpressionError(
    'the result is a timestamp, duration or type, which a manifest cannot hold',
    'Compare it with something, or take a number from it, as in .getSeconds().',
  );
}

function finite(value: number): number {
  // Adding zero turns -0 into 0.
  if (Number.isFinite(value)) return value + 0;
  throw new ExpressionError('the result is not a finite number', 'Check for a division by zero.');
}

function textKey(key: unknown): string {
  if (typeof key === 'string') return key;
  throw new ExpressionError('the result is a map with a key that is not a string', 'Convert the key with string().');
}
