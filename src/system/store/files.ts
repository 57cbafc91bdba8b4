import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import { fileOrigin } from '../../core/origin.js';
import { isSafePath } from './journal.js';
import { resolveLinks } from './paths.js';
import { applyChanges } from './transaction.js';

/**
 * Edits files of the source tree, all or not at all; `null` deletes. A link is written through, as an editor
 * would, as long as it stays in the fleet. The caller holds the lock.
 */
export function writeFiles(folder: string, files: ReadonlyMap<string, string | Buffer | null>): void {
  const root = realpathSync(folder);
  const contents = new Map(
    [...files].map(([path, content]) => {
      const absolute = join(root, path);
      const real =
        content === null ? join(resolveLinks(dirname(absolute)), basename(absolute)) : resolveLinks(absolute);
      const way = relative(root, real);
      if (!isSafePath(way) || isAbsolute(way)) {
        throw failure(
          "this path leads out of the fleet's repository",
          'Replace the link with real files.',
          fileOrigin(path),
        );
      }
      return [way.replaceAll(sep, '/'), content];
    }),
  );
  const changes = [...contents].map(
    ([path, content]) => ({ path, action: content === null ? 'delete' : 'update' }) as const,
  );
  applyChanges(root, changes, { content: (path) => ({ parts: () => [contents.get(path) ?? ''] }) });
}
