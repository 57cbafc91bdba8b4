import { join } from 'node:path';
import type { Tree } from '../../core/model/tree.js';
import type { Request } from '../../deliver/publish/layout.js';
import { readTree } from '../../output/find/in-git.js';
import { DEFAULT_BRANCH, readStatusTree } from '../../status/find.js';
import { diskTree } from '../../system/store/disk.js';
import { fetchBranch, requireRemote } from '../../system/store/git/remote.js';
import { currentBranch, pathIn } from '../../system/store/git/repository.js';

/** The newest reports for a publish: those in its `snapshot` of the source, unless status has a branch of its own. */
export async function statusToPublish(
  { repository, settings, push }: Request,
  root: string,
  snapshot: string,
): Promise<Tree> {
  const { branch } = settings.collect;
  const besideSource = (): Tree => diskTree(join(snapshot, settings.paths.status));
  if (branch === DEFAULT_BRANCH || branch === (await currentBranch(repository))) return besideSource();
  if (!push) return readStatusTree(root, settings);
  const tip = await fetchBranch(repository, { remote: await requireRemote(repository, branch), branch });
  return tip === undefined ? besideSource() : readTree(repository, tip, pathIn(repository, settings.paths.status));
}
