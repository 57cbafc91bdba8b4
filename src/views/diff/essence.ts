import { shortHash } from '../../core/hash.js';
import { canonicalJson } from '../../core/json.js';
import type { FieldChange } from './review.js';

// A change's essence is what is left without its surroundings: the edited lines of a file, or the version of an image.
// Changes with the same essence are one change.

/** An image's tag and digest. */
const VERSION = /(?::[^:@/]+)?(?:@[^@/]+)?$/;

/** Nothing unless the field is an image that keeps its name. */
export function versionOf({ path, before, after }: FieldChange): FieldChange['version'] {
  if (!path.endsWith('.image') || typeof before !== 'string' || typeof after !== 'string') return undefined;
  const name = before.replace(VERSION, '');
  if (name !== after.replace(VERSION, '')) return undefined;
  return { before: before.slice(name.length), after: after.slice(name.length) };
}

export function withoutContext(field: FieldChange): FieldChange {
  const { path, lines } = field;
  return lines ? { path, lines: lines.filter((line) => line.startsWith('+') || line.startsWith('-')) } : field;
}

export function essenceKey(field: FieldChange | undefined): string {
  if (field === undefined) return '';
  const { before, after, lines, hidden = null } = withoutContext(field);
  const text = canonicalJson(
    lines ?? versionOf(field) ?? [before === undefined ? [] : [before], after === undefined ? [] : [after], hidden],
  );
  return text.length > 256 ? shortHash(text) : text;
}
