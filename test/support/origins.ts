import { Diagnostics } from '../../src/core/diagnostics.js';
import { formatPath } from '../../src/core/json.js';
import { fileOrigin } from '../../src/core/origin.js';

/** A problem at one of its fields shows the field's path as its file, so that a test can see where it points. */
export const pathOrigin = fileOrigin('');

for (const method of ['error', 'warning']) {
  const report = Diagnostics.prototype[method];
  Diagnostics.prototype[method] = function (origin, ...rest) {
    report.call(this, origin?.source === pathOrigin.source ? fileOrigin(formatPath(origin.path)) : origin, ...rest);
  };
}

/** Each diagnostic as `path | message | remedy`. */
export function linesOf(diagnostics) {
  return diagnostics.list().map(({ file, message, remedy }) => `${file} | ${message} | ${remedy}`);
}
