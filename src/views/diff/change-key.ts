import { shortHash } from '../../core/hash.js';
import { canonicalJson } from '../../core/json.js';
import type { FieldChange } from './review.js';

// Two changes count as the same if they edit the same lines of a text, whatever the lines around them, or if they make
// the same version step, whatever the image.

/** An image's tag and digest. */
const VERSION = /(?::[^:@/]+)?(?:@[^@/]+)?$/;

/** The old and new version, if the field is an image whose name does not change. */
export function versionStep({ path, before, after }: FieldChange): FieldChange['version'] {
  if (!path.endsWith('.image') || typeof before !== 'string' || typeof after !== 'string') return undefined;
  const name = before.replace(VERSION, '');
  if (name !== after.replace(VERSION, '')) return undefined;
  return { before: before.slice(name.length), after: after.slice(name.length) };
}

export function withoutContext(field: FieldChange): FieldChange {
  const { path, lines } = field;
  return lines ? { path, lines: lines.filter((line) => line.startsWith('+') || line.startsWith('-')) } : field;
}

/** Equal for changes that count as the same. */
export function changeKey(field: FieldChange | undefined): string {
  if (field === undefined) return '';
  const { before, after, lines, hidden = null } = withoutContext(field);
  const text = canonicalJson(
    lines ?? versionStep(field) ?? [before === undefined ? [] : [before], after === undefined ? [] : [after], hidden],
  );
  return text.length > 256 ? shortHash(text) : text;
}
