import { join } from 'node:path';
import type { Settings } from '../core/model/settings.js';
import type { Tree } from '../core/model/tree.js';
import { diskTree } from '../system/store/disk.js';

export const DEFAULT_BRANCH = 'main';

/** The status folder: the one on disk, unless status has a branch of its own. Nothing is fetched. */
export async function readStatusTree(root: string, settings: Settings): Promise<Tree> {
  const onBranch = settings.collect.branch === DEFAULT_BRANCH ? undefined : await readFromBranch(root, settings);
  return onBranch ?? diskTree(join(root, settings.paths.status));
}

async function readFromBranch(root: string, { collect: { branch }, paths }: Settings): Promise<Tree | undefined> {
  const [{ currentBranch, findCommit, findRepository, isAncestor, pathIn }, { findRemote, trackingRef }, { readTree }] =
    await Promise.all([
      import('../system/store/git/repository.js'),
      import('../system/store/git/remote.js'),
      import('../output/find/in-git.js'),
    ]);
  const repository = await findRepository(root);
  if (repository === undefined || (await currentBranch(repository)) === branch) return undefined;
  const remote = await findRemote(repository, branch);
  const local = await findCommit(repository, `refs/heads/${branch}`);
  const fetched = remote === undefined ? undefined : await findCommit(repository, trackingRef({ remote, branch }));
  const tip = fetched && !(local && (await isAncestor(repository, fetched, local))) ? fetched : local;
  return tip === undefined ? undefined : readTree(repository, tip, pathIn(repository, paths.status));
}
