import { parseDuration } from '../../duration.js';
import { TIMESTAMP } from '../../time.js';
import { ExpressionError } from './problem.js';
import { charAt, contains, indexOf, join, lastIndexOf, matches, replace, split, substring } from './strings.js';

type Functions = Readonly<Record<string, (...args: never[]) => unknown>>;

/** Functions of CEL's common extensions that the library lacks. */
export const addedFunctions: Functions = {
  'string.replace(string, string): string': replace,
  'string.replace(string, string, int): string': replace,
  'string.charAt(int): string': charAt,
  'string.reverse(): string': (text: string) => [...text].reverse().join(''),
  'list.sum(): dyn': (items: unknown[]) => items.map(numeric).reduce(add, 0n),
  'matches(string, string): bool': matches,
  'Math.least(dyn, dyn): dyn': (_: unknown, a: unknown, b: unknown) => (numeric(b) < numeric(a) ? b : a),
  'Math.greatest(dyn, dyn): dyn': (_: unknown, a: unknown, b: unknown) => (numeric(b) > numeric(a) ? b : a),
};

/** Replacements for library methods that have no cost limit, or that differ from CEL on non-ASCII text. */
export const replacedFunctions: Functions = {
  'string.matches(string): bool': matches,
  'string.contains(string): bool': contains,
  'string.indexOf(string): int': indexOf,
  'string.indexOf(string, int): int': indexOf,
  'string.lastIndexOf(string): int': lastIndexOf,
  'string.lastIndexOf(string, int): int': lastIndexOf,
  'string.substring(int): string': substring,
  'string.substring(int, int): string': substring,
  'string.split(string): list<string>': split,
  'string.split(string, int): list<string>': split,
  'list.join(): string': join,
  'list.join(string): string': join,
  'string.lowerAscii(): string': (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
  'string.upperAscii(): string': (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
};

const wholeNumber = { accepts: (text: string) => /^[+-]?\d+$/.test(text), form: 'a whole number, such as "3"' };

/** The text that each conversion takes. The library would read "" as 0, and a time with no zone as local. */
export const conversions: Readonly<Record<string, { accepts: (text: string) => boolean; form: string }>> = {
  int: wholeNumber,
  uint: wholeNumber,
  timestamp: {
    accepts: (text) => TIMESTAMP.test(text),
    form: 'a time with its zone, such as "2026-01-01T00:00:00Z"',
  },
  duration: {
    accepts: (text) =>
      text.length <= 64 && !text.includes('d') && parseDuration(text.replace(/^[+-]/, '')) !== undefined,
    form: 'a duration, such as "1h30m"',
  },
};

function add(a: number | bigint, b: number | bigint): number | bigint {
  return typeof a === 'bigint' && typeof b === 'bigint' ? a + b : Number(a) + Number(b);
}

function numeric(value: unknown): number | bigint {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  throw new ExpressionError(
    'sum(), math.least() and math.greatest() need numbers',
    'Convert text with int() or double().',
  );
}

/** A map literal, from its keys and values in turn. The library's own drops keys such as "constructor". */
export function mapOf(items: readonly unknown[]): Map<unknown, unknown> {
  const map = new Map<unknown, unknown>();
  for (let index = 0; index < items.length; index += 2) map.set(items[index], items[index + 1]);
  if (map.size * 2 === items.length) return map;
  throw new ExpressionError('a map in the expression has the same key twice', 'Remove one of them.');
}
