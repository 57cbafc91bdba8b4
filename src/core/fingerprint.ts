import { sha256 } from './hash.js';

/** A longer text is replaced by its hash, so that the texts of the values around it stay short. */
const LONGEST = 160;

/** Fingerprints that were known without a look at the value. */
const given = new WeakMap<object, string>();

/** Gives a value its fingerprint, for one that follows from a hash which is known already. */
export function withFingerprint<T extends object>(value: T, hash: string): T {
  given.set(value, `#${hash}`);
  return value;
}

/**
 * Makes a function that gives a short text for plain data. Two values get the same text only if nothing in them differs,
 * not even the order of keys. It remembers each part, so a value costs only what it shares with no earlier one.
 */
export function fingerprinter(): (value: unknown) => string {
  const known = new Map<object, string>();
  const textOf = (value: object): string => {
    if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
    if (value instanceof Map || value instanceof Set) return value.constructor.name + textOf([...value]);
    if (Object.prototype.toString.call(value) !== '[object Object]') throw new Error('this value is not plain data');
    let text = '{';
    for (const key of Object.keys(value))
      text += `${key.length}:${key}${fingerprint((value as Record<string, unknown>)[key])},`;
    return `${text}}`;
  };
  const fingerprint = (value: unknown): string => {
    if (typeof value === 'string') return JSON.stringify(value);
    if (typeof value === 'function') throw new Error('a function has no fingerprint');
    if (typeof value !== 'object' || value === null)
      return typeof value === 'bigint' ? `${value}n` : Object.is(value, -0) ? '-0' : String(value);
    let text = known.get(value) ?? given.get(value);
    if (text !== undefined) return text;
    text = textOf(value);
    if (text.length > LONGEST) text = `#${sha256(text)}`;
    known.set(value, text);
    return text;
  };
  return fingerprint;
}
