import { getOrCreate, RecentCache } from '../../core/collections.js';
import { type Diagnostics, failure } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import type { Tree } from '../../core/model/tree.js';
import { INDEX_FILE } from '../layout.js';
import { Output } from '../output.js';
import { type Published, publishedOf } from '../published.js';
import { previousTree } from './previous.js';

/** The output that the clusters sync, as far as this clone knows it; nothing is fetched. */
export async function readPublished(root: string, settings: Settings, diagnostics: Diagnostics): Promise<Published> {
  return toPublished(await previousTree({ root, settings }), settings, diagnostics);
}

/** A missing output is an error. If it counted as an empty one, `collect` would delete every status file. */
export function toPublished(tree: Tree, { paths, output }: Settings, diagnostics: Diagnostics): Published {
  const published = publishedOf(Output.read(remembering(tree), paths.rendered, diagnostics), diagnostics);
  diagnostics.stopOnErrors();
  if (tree.read(INDEX_FILE) !== undefined) return published;
  throw output.branch === undefined
    ? failure(
        `there is no output in ${paths.rendered} to compare the clusters with`,
        'Run `fanfold build`. For --push, commit and push the result first.',
      )
    : failure(
        `nothing has been published to the branch ${output.branch}`,
        'Run `fanfold publish --init --push`, or fetch that branch.',
      );
}

/** Caches recent files, because each is read for its objects and then again for its revision. */
function remembering(tree: Tree): Tree {
  const texts = new RecentCache<string, string | undefined>(128);
  return { ...tree, read: (path) => getOrCreate(texts, path, () => tree.read(path)) };
}
