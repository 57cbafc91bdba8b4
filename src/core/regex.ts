import type * as Re2 from 're2js';
import { getOrCreate, RecentCache } from './collections.js';
import { lazyPackage } from './packages.js';

export interface Regex {
  /** Whether the pattern matches anywhere in the text. */
  test(text: string): boolean;
  /** Each match in turn. */
  findAll(text: string): Iterable<string>;
  /** Roughly the cost of compiling it, and the highest cost of matching one character. */
  readonly size: number;
  /** The pattern, by which ajv tells one expression from another. */
  toString(): string;
}

/** re2js accepts programs that take gigabytes, so a pattern is measured before it is compiled. */
const largestSize = 30_000;
const small = new RecentCache<string, Regex | null>(128);
const large = new RecentCache<string, Regex | null>(4);
const library = lazyPackage<typeof Re2>('re2js');

/**
 * A regular expression in RE2's syntax, as Kubernetes reads it; `undefined` if it is invalid or too large.
 * Matching takes time linear in the text.
 */
export function compileRegex(pattern: string): Regex | undefined {
  const known = small.get(pattern);
  if (known !== undefined) return known ?? undefined;
  const size = pattern.length > largestSize ? Infinity : sizeOf(pattern);
  if (size > largestSize) return undefined;
  return getOrCreate(size < 1000 ? small : large, pattern, () => compile(pattern, size)) ?? undefined;
}

function compile(pattern: string, size: number): Regex | null {
  const re2 = library();
  try {
    const regex = re2.RE2JS.compile(pattern);
    function* findAll(text: string): Iterable<string> {
      for (const matcher = regex.matcher(text); matcher.find(); ) yield matcher.group() ?? '';
    }
    return { test: (text) => regex.test(text), findAll, size, toString: () => pattern };
  } catch (error) {
    if (error instanceof re2.RE2JSException || error instanceof RangeError) return null;
    throw error;
  }
}

/** Quoted text, an escape, a class, a counted repeat, or one character. */
const tokens = /\\Q.*?(?:\\E|$)|\\[pPx]\{[\w^]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]?|\{(\d+)(?:,(\d*))?\}|./gs;

/** The pattern's length with its counted repeats written out. */
function sizeOf(pattern: string): number {
  const ignoresCase = /\(\?[a-zA-Z]*i/.test(pattern);
  const groupStarts: number[] = [];
  let size = 0;
  let atomStart = 0;
  let folding = 0;
  for (const [token, least, most] of pattern.matchAll(tokens)) {
    if (least !== undefined) {
      size += (size - atomStart) * Math.min(1001, Math.max(Number(least), Number(most ?? 0)));
      continue;
    }
    if (token === '(') groupStarts.push(size);
    atomStart = token === ')' ? (groupStarts.pop() ?? 0) : size;
    size += token.startsWith('\\Q') ? token.length : 1;
    // Ignoring case makes re2js visit every character of a non-ASCII class.
    if (ignoresCase && token.length > 1 && /\\[pPx]|[^\0-~]/.test(token)) folding += 100 * token.length;
    if (size > largestSize) break;
  }
  return size + folding;
}
