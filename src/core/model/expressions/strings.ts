import { compileRegex, type Regex } from '../../regex.js';
import { charactersPerStep, spend } from './cost.js';
import { ExpressionError } from './problem.js';

// As in CEL's string extension, an index counts characters, not UTF-16 units.

/** In the worst case a search compares every pair of characters, but each comparison is cheap. */
function spendOnSearch(text: string, part: string): void {
  spend((text.length * part.length) / 1024);
}

function charactersOf(text: string): string | string[] {
  return /[\ud800-\udfff]/.test(text) ? [...text] : text;
}

/** The UTF-16 offset of a character, or of the end. */
function offsetOf(text: string, index: bigint): number {
  const characters = charactersOf(text);
  if (index < 0 || index > characters.length) {
    throw new ExpressionError('an index into a string is out of range', 'Compare it with size() first.');
  }
  return typeof characters === 'string' ? Number(index) : characters.slice(0, Number(index)).join('').length;
}

function indexAt(text: string, offset: number): bigint {
  return BigInt(offset < 0 ? -1 : charactersOf(text.slice(0, offset)).length);
}

export function contains(text: string, part: string): boolean {
  spendOnSearch(text, part);
  return text.includes(part);
}

export function indexOf(text: string, part: string, from = 0n): bigint {
  spendOnSearch(text, part);
  return indexAt(text, text.indexOf(part, offsetOf(text, from)));
}

export function lastIndexOf(text: string, part: string, from?: bigint): bigint {
  spendOnSearch(text, part);
  return indexAt(text, text.lastIndexOf(part, from === undefined ? text.length : offsetOf(text, from)));
}

export function substring(text: string, start: bigint, end?: bigint): string {
  if (end !== undefined && end < start)
    throw new ExpressionError('substring() ends before it starts', 'Swap the indices.');
  return text.slice(offsetOf(text, start), end === undefined ? undefined : offsetOf(text, end));
}

export function charAt(text: string, index: bigint): string {
  const [character = ''] = substring(text, index);
  return character;
}

export function split(text: string, separator: string, most = -1n): string[] {
  spendOnSearch(text, separator);
  return atMost(separator === '' ? [...text] : text.split(separator), most, separator);
}

export function replace(text: string, old: string, next: string, most = -1n): string {
  const parts = old === '' ? ['', ...text, ''] : split(text, old);
  return join(atMost(parts, most < 0 ? most : most + 1n, old), next);
}

/** Puts the parts beyond `most` together again; a negative `most` allows any number. */
function atMost(parts: string[], most: bigint, separator: string): string[] {
  if (most < 0 || most >= parts.length) return parts;
  const last = Number(most) - 1;
  return last < 0 ? [] : [...parts.slice(0, last), parts.slice(last).join(separator)];
}

export function join(items: readonly unknown[], separator = ''): string {
  if (!items.every((item) => typeof item === 'string')) {
    throw new ExpressionError('join() needs a list of strings', 'Convert the items first: .map(item, string(item)).');
  }
  spend((items.length * (1 + separator.length)) / charactersPerStep);
  return items.join(separator);
}

export function regexOf(pattern: string): Regex {
  const regex = compileRegex(pattern);
  if (regex !== undefined) return regex;
  throw new ExpressionError(
    'the pattern of matches() is not a valid regular expression, or is too large',
    "Use RE2's syntax, as in Kubernetes: it has no lookahead and no backreferences.",
  );
}

export function matches(text: string, pattern: string): boolean {
  // Charged even if the pattern is cached, so that no result depends on what ran before.
  spend(pattern.length);
  const regex = regexOf(pattern);
  spend(regex.size + (text.length * regex.size) / (4 * charactersPerStep));
  return regex.test(text);
}
