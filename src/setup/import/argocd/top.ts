import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unique } from '../../../core/collections.js';
import { isInside } from '../../../system/store/paths.js';
import type { Checkout } from '../checkout.js';
import { textOf } from './find.js';

/** The fixed start of a source's path, of a git generator's, or of a values file's. */
const NAMED = /(?:\bpath"?: *["']?(?:\.\/)?|- ["']?\$\w+\/)(\w[\w./-]*)/g;

/**
 * Applications name paths from the top of their repository, so for a subfolder this finds that top: the folder from
 * which most of those paths exist. Where git does not mark it, only a path that leads back into the subfolder counts.
 */
export function topOf(checkout: Checkout): string {
  const { root } = checkout.folder;
  const texts = checkout.paths.filter((path) => /\.(ya?ml|json)$/.test(path)).map((path) => textOf(path, checkout));
  const named = texts.filter((text) => /repoURL"?:/.test(text)).flatMap((text) => [...text.matchAll(NAMED)]);
  const paths = unique(named.map(([, path = '']) => path));
  let best = { folder: root, found: 0 };
  for (let folder = root; ; folder = dirname(folder)) {
    const isMarked = existsSync(join(folder, '.git'));
    const places = paths.map((path) => join(folder, path));
    const found = places.filter((place) => (isMarked || isInside(root, place)) && existsSync(place)).length;
    if (found > best.found) best = { folder, found };
    if (isMarked || dirname(folder) === folder) return best.folder;
  }
}
