import { join } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { Tree } from '../../core/model/tree.js';
import { fileOrigin } from '../../core/origin.js';
import { diskTree } from '../../system/store/disk.js';
import { holdsLock } from '../../system/store/lock.js';
import { isInterrupted, recover } from '../../system/store/transaction.js';

type Place = Pick<Fleet, 'root' | 'settings'>;

/** The output that the clusters have: the tip of the output branch where there is one, else the rendered folder. */
export async function previousTree(place: Place): Promise<Tree> {
  if (place.settings.output.branch === undefined) return renderedTree(place);
  const { publishedTree } = await import('./in-git.js');
  return publishedTree(place.root, place.settings);
}

/**
 * The rendered folder. If a build was killed while it wrote, a command that holds the lock first finishes that work.
 */
export function renderedTree({ root, settings }: Place): Tree {
  const folder = join(root, settings.paths.rendered);
  if (holdsLock(root)) recover(folder);
  else if (isInterrupted(folder)) {
    const remedy = 'Wait for it, or run `fanfold build` to complete it.';
    throw failure(
      'a build is writing this folder, or was stopped while it did',
      remedy,
      fileOrigin(settings.paths.rendered),
    );
  }
  return diskTree(folder);
}
