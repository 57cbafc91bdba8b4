import { join } from 'node:path';
import { DEFAULT_BRANCH, type Settings } from '../core/model/settings.js';
import type { Tree } from '../core/model/tree.js';
import { diskTree } from '../system/store/disk.js';
import { readTree } from '../system/store/git/objects.js';
import { fetchBranch, knownTip, requireRemote } from '../system/store/git/remote.js';
import { currentBranch, findRepository, pathIn, type Repository } from '../system/store/git/repository.js';

/** The status folder on `collect.branch`. Undefined if that branch is checked out, or this clone does not have it. */
export async function statusOnBranch(root: string, { collect, paths }: Settings): Promise<Tree | undefined> {
  const repository = await findRepository(root, { mustBeUsable: true });
  if (repository === undefined || (await currentBranch(repository)) === collect.branch) return undefined;
  const tip = await knownTip(repository, collect.branch);
  return tip === undefined ? undefined : readTree(repository, tip, pathIn(repository, paths.status));
}

/** The status folder for a publish: the one in its `snapshot` of the source, unless status has its own branch. */
export async function statusToPublish(
  { repository, settings, push }: { repository: Repository; settings: Settings; push: boolean },
  root: string,
  snapshot: string,
): Promise<Tree> {
  const { branch } = settings.collect;
  const onDisk = (folder: string): Tree => diskTree(join(folder, settings.paths.status));
  if (branch === DEFAULT_BRANCH || branch === (await currentBranch(repository))) return onDisk(snapshot);
  if (!push) return (await statusOnBranch(root, settings)) ?? onDisk(root);
  const tip = await fetchBranch(repository, { remote: await requireRemote(repository, branch), branch });
  return tip === undefined ? onDisk(snapshot) : readTree(repository, tip, pathIn(repository, settings.paths.status));
}
