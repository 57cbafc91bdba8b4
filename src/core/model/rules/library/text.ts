// Regular expressions and formatting. The CEL library has the other functions on text.
import { spend } from '../../expressions/cost.js';
import { contains, indexOf, lastIndexOf, matches, regexOf } from '../../expressions/strings.js';
import { fail, isMapping, isSequence, type Typed, typeOf, Unknowable } from '../values.js';
import { type Library, paid } from './basics.js';

function findAll(text: string, pattern: string, most = -1n): string[] {
  if (!matches(text, pattern)) return [];
  const found: string[] = [];
  for (const match of regexOf(pattern).findAll(text)) {
    if (BigInt(found.length) === most) break;
    spend(1);
    found.push(match);
  }
  return found;
}

/** Kubernetes finds nothing beyond the end of a text, where our other expressions fail. */
const searchFrom =
  (search: typeof indexOf) =>
  (whole: string, part: string, from: bigint): bigint =>
    part !== '' && from > [...whole].length ? -1n : search(whole, part, from);

const timeText = (time: Date): string => time.toISOString().replace(/\.?0*Z$/, 'Z');

/** What `%s` prints. */
function show(value: unknown, isNested = false): string {
  if (typeof value === 'string') return isNested ? JSON.stringify(value) : value;
  if (isSequence(value)) return `[${paid(value.map((item) => show(item, true)).join(', '))}]`;
  if (!isMapping(value)) return value instanceof Date ? timeText(value) : (value?.toString() ?? 'null');
  const entries = [...value.keys()].map((key) => `${show(key, true)}:${show(value.get(key), true)}`);
  return `{${paid(entries.sort().join(', '))}}`;
}

const RADIX: Readonly<Record<string, number>> = { d: 10, b: 2, o: 8, x: 16 };

function format(template: string, values: readonly unknown[]): string {
  let next = 0;
  return template.replace(/%(?:\.(\d\d?))?(.?)/gs, (_, digits: string | undefined, verb: string) => {
    if (verb === '%') return verb;
    const value = next < values.length ? values[next++] : fail('gives format() too few values');
    const radix = RADIX[verb];
    if (verb === 's') return paid(show(value));
    if (radix && typeof value === 'bigint') return value.toString(radix);
    if (verb === 'f' && typeof value === 'number') return value.toFixed(Number(digits ?? 6));
    throw new Unknowable(`Fanfold lacks one of the formats of format() for ${typeOf(value)}`);
  });
}

export const text: Library = {
  // The commonest are here too, since a call into the library costs several times as much.
  '+(string, string)': (a: string, b: string) => paid(a + b),
  'startsWith(string, string)': (whole: string, part: string) => whole.startsWith(paid(part)),
  'endsWith(string, string)': (whole: string, part: string) => whole.endsWith(paid(part)),
  'contains(string, string)': contains,
  'matches(string, string)': matches,

  'indexOf(string, string, int)': searchFrom(indexOf),
  'lastIndexOf(string, string, int)': searchFrom(lastIndexOf),
  'find(string, string)': (whole: string, pattern: string) => findAll(whole, pattern, 1n)[0] ?? '',
  'findAll(string, string)': findAll,
  'findAll(string, string, int)': findAll,
  'format(string, list)': format,
  'strings.quote(string)': (whole: string) => paid(JSON.stringify(whole)),
  'string(timestamp)': timeText,
  'string(duration)': show,
  'string(IP)': ({ text }: Typed) => text,
  'string(CIDR)': ({ text }: Typed) => text,
};
