import type { Output } from '../output.js';
import { type StateFile, statePath } from './state.js';

/** The state files of one kind, with those of the `kept` names as they are in the previous output, or as absent. */
export function withKeptState(
  kind: { readonly folder: string },
  files: readonly StateFile[],
  previous: Output,
  kept: Iterable<string> = [],
): StateFile[] {
  const all = new Map(files);
  for (const name of kept) {
    const path = statePath(kind, name);
    const text = previous.tree.read(path);
    if (text === undefined) all.delete(path);
    else all.set(path, text);
  }
  return [...all];
}
