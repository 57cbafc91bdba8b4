// The values of a rule in Kubernetes' dialect of CEL. Scalars are those of the CEL library.
import { spend } from '../expressions/cost.js';
import { ExpressionError } from '../expressions/problem.js';

/** The answer depends on something that only a cluster knows, or on a part of CEL that we lack. */
export class Unknowable extends Error {}

/** A map, or an object with fields. */
export interface Mapping {
  get(key: unknown): unknown;
  has(key: unknown): boolean;
  keys(): Iterable<unknown>;
}

/** A value of one of the libraries' own types, such as a quantity. Equal values have the same `text`. */
export class Typed<T = unknown> {
  constructor(
    readonly type: string,
    readonly text: string,
    readonly value: T,
  ) {}
}

export class Optional {
  constructor(readonly value?: unknown) {}
}

/** The lists that a CRD declares to be sets or maps. They are equal whatever their order. */
export const unordered = new WeakSet<readonly unknown[]>();

const SCALARS: Readonly<Record<string, string>> = {
  string: 'string',
  bigint: 'int',
  number: 'double',
  boolean: 'bool',
};
const CLASSES: Readonly<Record<string, string>> = { Date: 'timestamp', Duration: 'duration', UnsignedInt: 'uint' };

export function typeOf(value: unknown): string {
  if (typeof value !== 'object') return SCALARS[typeof value] ?? '';
  if (value === null) return 'null_type';
  if (Array.isArray(value)) return 'list';
  if (value instanceof Typed) return value.type;
  if (value instanceof Optional) return 'optional_type';
  if (value instanceof Uint8Array) return 'bytes';
  return 'keys' in value ? 'map' : (CLASSES[value.constructor.name] ?? '');
}

export const isMapping = (value: unknown): value is Mapping => typeOf(value) === 'map';

export const isSequence = (value: unknown): value is readonly unknown[] => Array.isArray(value);

/** What a number, a time or a text is compared by. */
function rankOf(value: unknown): string | number | bigint {
  return (value as { valueOf(): string | number | bigint }).valueOf();
}

const CONVERT = 'Convert one side with int(), double(), string() or quantity().';
const NUMBERS = new Set(['int', 'uint', 'double']);

function areComparable(a: unknown, b: unknown): boolean {
  const [first, second] = [typeOf(a), typeOf(b)];
  return NUMBERS.has(first) ? NUMBERS.has(second) : first === second;
}

/** Values of different types are unequal, except for numbers. */
export function same(a: unknown, b: unknown): boolean {
  if (typeof a === 'string' || typeof a === 'boolean' || a === null || b === null) return a === b;
  spend(1);
  if (!areComparable(a, b)) return false;
  if (a instanceof Typed) return a.text === (b as Typed).text;
  if (a instanceof Optional) {
    const other = (b as Optional).value;
    return a.value === undefined || other === undefined ? a.value === other : same(a.value, other);
  }
  if (a instanceof Uint8Array) return Buffer.compare(a, b as Uint8Array) === 0;
  if (isSequence(a) && isSequence(b)) {
    if (a.length !== b.length) return false;
    if (unordered.has(a)) return b.every((item) => includes(a, item)) && a.every((item) => includes(b, item));
    return a.every((item, index) => same(item, b[index]));
  }
  if (isMapping(a) && isMapping(b)) {
    const keys = [...a.keys()];
    return keys.length === [...b.keys()].length && keys.every((key) => b.has(key) && same(a.get(key), b.get(key)));
  }
  return rankOf(a) <= rankOf(b) && rankOf(a) >= rankOf(b);
}

const ORDERED = new Set(['int', 'uint', 'double', 'string', 'bool', 'timestamp', 'duration']);

export function order(a: unknown, b: unknown): number {
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (!ORDERED.has(typeOf(a)) || !areComparable(a, b)) fail(`cannot compare ${typeOf(a)} with ${typeOf(b)}`, CONVERT);
  return rankOf(a) < rankOf(b) ? -1 : rankOf(a) > rankOf(b) ? 1 : 0;
}

export function sortedBy<T>(items: readonly T[], rank: (item: T) => unknown): T[] {
  spend(items.length);
  return items.toSorted((a, b) => order(rank(a), rank(b)));
}

export function includes(list: readonly unknown[], value: unknown): boolean {
  spend(list.length / 4);
  return list.some((item) => same(item, value));
}

/** Ends an evaluation as the API server would end it. `cause` follows "the expression", and never quotes a value. */
export function fail(cause: string, remedy = 'Check the value that it reads.'): never {
  throw new ExpressionError(`the expression ${cause}`, remedy);
}

/** For text that a function of the libraries cannot read. */
export function required<T>(value: T | undefined, what: string): T {
  return value ?? fail(`is given text that is not ${what}`);
}
