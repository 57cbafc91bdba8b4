import type { Tree } from '../../../core/model/tree.js';
import { git } from '../../programs/git.js';
import { readTree } from './objects.js';
import type { Repository } from './repository.js';

/** Git matches each path against each file, so beyond this many it is quicker to follow the whole folder. */
const MOST_PATHS = 100;

export interface PastOptions {
  readonly commit: string;
  /** From the top of the repository. */
  readonly folder: string;
  /** The files or folders in it, two levels deep, that are still of interest. The caller removes those that it is done with. */
  readonly paths: ReadonlySet<string>;
  /** How many commits to look at. */
  readonly most: number;
}

/** The states that some paths have had on a branch, newest first. Each tree holds only those, and the file `always`. */
export async function* pastStates(
  repository: Repository,
  { commit, folder, paths, most }: PastOptions,
  always?: string,
): AsyncGenerator<Tree> {
  const isWanted = (path: string): boolean => path === always || paths.has(path.split('/', 2).join('/'));
  for (let [from, left] = [commit, most]; left > 0 && paths.size > 0; left--) {
    const specs = (paths.size > MOST_PATHS ? ['.'] : [...paths]).map((path) => `${folder || '.'}/${path}`);
    const found = await git(repository.top, ['rev-list', '-2', '--first-parent', from, '--', ...specs]);
    const [newest, next] = found.split('\n');
    if (!newest) return;
    yield await readTree(repository, newest, folder, isWanted);
    if (!next) return;
    from = next;
  }
}
