import { getIn, type Json, keysOf, type Path } from './json.js';

const field = /[^.[\]\s'"]+/y;
const bracketed = /\[(?:'(.*?)'|"(.*?)"|(\d+)|([^[\]'"]+))\]/sy;

/**
 * Reads `spec.containers[0].image`, `metadata.annotations['a.b/c']` or `data[.config.yml]`.
 * In brackets, digits are an index and anything else is a key, with or without quotes.
 */
export function parseFieldPath(text: string): Path | undefined {
  const path: (string | number)[] = [];
  for (let at = 0; at < text.length; ) {
    const syntax = text[at] === '[' ? bracketed : field;
    if (syntax === field && at > 0 && text[at++] !== '.') return undefined;
    syntax.lastIndex = at;
    const match = syntax.exec(text);
    if (match === null) return undefined;
    const [whole, singleQuoted, doubleQuoted, digits, bare] = match;
    if (digits !== undefined && !Number.isSafeInteger(Number(digits))) return undefined;
    path.push(digits === undefined ? (singleQuoted ?? doubleQuoted ?? bare ?? whole) : Number(digits));
    at += whole.length;
  }
  return path.length > 0 ? path : undefined;
}

/** The paths in `value` that a pattern leads to. Its step `*` stands for every item of a list or map. */
export function pathsMatching(value: Json | undefined, pattern: Path): Path[] {
  const found: Path[] = [];
  const visit = (part: Json | undefined, path: Path): void => {
    const step = pattern[path.length];
    if (step === undefined) found.push(path);
    for (const each of step === '*' ? keysOf(part) : step === undefined ? [] : [step]) {
      const inner = getIn(part, [each]);
      if (inner !== undefined) visit(inner, [...path, each]);
    }
  };
  if (value !== undefined) visit(value, []);
  return found;
}
