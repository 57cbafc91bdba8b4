import { failure } from './diagnostics.js';
import { compileGlob } from './glob.js';
import { suggest } from './words.js';

/**
 * The items with a name that matches a `--cluster` pattern; all of them when there is no pattern. `onUnmatched` is
 * called for each pattern that matches nothing.
 */
export function chooseClusters<T>(
  items: readonly T[],
  globs: readonly string[] | undefined,
  onUnmatched: (glob: string, known: readonly string[]) => void,
  namesOf: (item: T) => readonly string[] = (item) => [String(item)],
): readonly T[] {
  if (!globs?.length) return items;
  const picked = new Set<T>();
  for (const glob of globs) {
    const matches = compileGlob(glob);
    const found = items.filter((item) => namesOf(item).some(matches));
    if (found.length === 0) onUnmatched(glob, items.flatMap(namesOf));
    for (const item of found) picked.add(item);
  }
  return items.filter((item) => picked.has(item));
}

/** The same for names, where a pattern that matches nothing stops the command. */
export function requireClusters(known: readonly string[], globs: readonly string[] | undefined): readonly string[] {
  return chooseClusters(known, globs, (glob) => {
    throw failure(`no cluster matches "${glob}"`, suggest(glob, known, 'Give a name, or a pattern such as "eu-*".'));
  });
}
