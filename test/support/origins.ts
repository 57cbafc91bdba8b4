import type { Diagnostics } from '../../src/core/diagnostics.js';
import { formatPath } from '../../src/core/json.js';
import { Origin } from '../../src/core/origin.js';

/** Gives a field's path as its file, so that a test can see which field a diagnostic points at. */
export const pathOrigin = new Origin((path) => ({ file: formatPath(path), line: 1, column: 1 }));

/** Each diagnostic as `path | message | remedy`. */
export function linesOf(diagnostics: Diagnostics): string[] {
  return diagnostics.list().map(({ file, message, remedy }) => `${file} | ${message} | ${remedy}`);
}
