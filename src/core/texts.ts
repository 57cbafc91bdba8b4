import { getIn, isList, isObject, type Json, type Path, stringAt } from './json.js';

/** A string somewhere in a value. */
export interface Text {
  readonly path: Path;
  readonly text: string;
}

/**
 * Makes a search for the strings that pass a test, which leaves out the keys that `skips` matches. It remembers the
 * lists and maps that it has seen, so an object costs only the parts that it shares with no other.
 */
export function textSearch(test: (text: string, key: string) => boolean, skips: RegExp): (value: Json) => Text[] {
  const seen = new WeakMap<object, Text[]>();
  const search = (value: Json | undefined, key: string): Text[] => {
    if (typeof value === 'string') return test(value, key) ? [{ path: [], text: value }] : [];
    if (!isList(value) && !isObject(value)) return [];
    let found = seen.get(value);
    if (found) return found;
    found = [];
    for (const [step, child] of isList(value) ? value.entries() : Object.entries(value)) {
      if (typeof step === 'string' && skips.test(step)) continue;
      for (const { path, text } of search(child, typeof step === 'string' ? step : key))
        found.push({ path: [step, ...path], text });
    }
    seen.set(value, found);
    return found;
  };
  return (value) => search(value, '');
}

/** What says what a string is for: its variable's name, the flag before it, or else its key or its list's. */
export function captionOf(root: Json, path: Path): string {
  const [last, parent] = [path.at(-1), getIn(root, path.slice(0, -1))];
  const flag = typeof last === 'number' ? /^--?[\w.-]+$/.exec(stringAt(parent, last - 1) ?? '')?.[0] : undefined;
  const variable = last === 'value' ? stringAt(parent, 'name') : undefined;
  return flag ?? variable ?? path.findLast((step) => typeof step === 'string') ?? '';
}
