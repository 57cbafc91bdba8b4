import type { Diagnostics } from './diagnostics.js';
import { compileGlob } from './glob.js';
import { suggest } from './words.js';

/** The items that `--cluster` picks by any of their names. A pattern that picks none is a slip. */
export function chooseClusters<T>(
  items: readonly T[],
  { globs = [], namesOf }: { globs: readonly string[] | undefined; namesOf: (item: T) => readonly string[] },
  diagnostics: Diagnostics,
): readonly T[] {
  if (globs.length === 0) return items;
  const picks = globs.flatMap((glob) => {
    const matches = compileGlob(glob);
    const picked = items.filter((item) => namesOf(item).some(matches));
    if (picked.length === 0 && !diagnostics.hasErrors) {
      const remedy = suggest(glob, items.flatMap(namesOf), 'Correct --cluster, or leave it out.');
      diagnostics.error(undefined, `no cluster matches "${glob}"`, remedy);
    }
    return picked;
  });
  const picked = new Set(picks);
  return items.filter((item) => picked.has(item));
}
