import { isList, type Json, objectAt, type Path } from '../../json.js';

/** A value that would be changed or refused on its way to the cluster, however we write it. */
export interface Unwritable {
  readonly path: Path;
  /** Completes a message about the path. It never shows the value. */
  readonly reason: string;
}

/** kustomize reads its own JSON as YAML, where a key's colon must come within so many characters. */
const LONGEST_KEY = 1024;
const HAZARD = /[\x7f-\x9f\ufffe\uffff\ud800-\udfff]/u;

export function whyTextIsUnwritable(text: string): string | undefined {
  const code = HAZARD.exec(text)?.[0].charCodeAt(0);
  if (code === undefined) return undefined;
  const name = `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
  if (code >= 0xd800 && code <= 0xdfff) return `it holds half of a surrogate pair (${name}), which is not text`;
  return `it holds the character ${name}, which kustomize ${code === 0x85 ? 'turns into a space' : 'refuses'}`;
}

export function whyKeyIsUnwritable(key: string): string | undefined {
  if (key === '<<') return 'it is a key that kustomize takes for a merge, even in quotes';
  if (key === '__proto__') return 'it is a key that Fanfold does not support';
  if (isTooLong(key)) return 'it is a longer key than kustomize can read';
  return whyTextIsUnwritable(key);
}

function isTooLong(key: string): boolean {
  const escaped = '\\u0000';
  if (key.length * escaped.length + 2 <= LONGEST_KEY) return false;
  return [...JSON.stringify(key).replace(/[<>&\u2028\u2029]/g, escaped)].length > LONGEST_KEY;
}

/** The first part of a value that cannot be written. */
export function unwritable(value: Json): Unwritable | undefined {
  return inAnyPart(value) ?? unwritableAnnotation(value);
}

/** kustomize rewrites an object's annotations, and cannot read back the block that it writes for such a text. */
export function unwritableAnnotation(value: Json): Unwritable | undefined {
  const annotations = objectAt(value, 'metadata', 'annotations');
  for (const [key, text] of annotations ? Object.entries(annotations) : []) {
    if (typeof text === 'string' && text.startsWith('\t') && text.includes('\n')) {
      return {
        path: ['metadata', 'annotations', key],
        reason: 'it starts with a tab and has several lines, which kustomize refuses',
      };
    }
  }
  return undefined;
}

function inAnyPart(value: Json): Unwritable | undefined {
  if (typeof value === 'string') return here(whyTextIsUnwritable(value));
  if (typeof value === 'number') return here(Number.isFinite(value) ? undefined : 'it is not a finite number');
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [step, child] of isList(value) ? value.entries() : Object.entries(value)) {
    const found = here(typeof step === 'string' ? whyKeyIsUnwritable(step) : undefined) ?? inAnyPart(child ?? null);
    if (found) return { path: [step, ...found.path], reason: found.reason };
  }
  return undefined;
}

function here(reason: string | undefined): Unwritable | undefined {
  return reason === undefined ? undefined : { path: [], reason };
}
