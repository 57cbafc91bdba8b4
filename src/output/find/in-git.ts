import { failure } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import { type Tree, treeOf } from '../../core/model/tree.js';
import { at } from '../../core/origin.js';
import { askGit, git } from '../../system/programs/git.js';
import { hasFile, listEntries, modes, readBlobs } from '../../system/store/git/objects.js';
import { findRemote, trackingRef } from '../../system/store/git/remote.js';
import {
  abbreviate,
  checkBranchName,
  findCommit,
  isAncestor,
  isShallow,
  openRepository,
  pathIn,
  type Repository,
  resolveCommit,
} from '../../system/store/git/repository.js';
import { INDEX_FILE } from '../layout.js';
import { outputHistory } from './trailer.js';

/** A folder of the fleet as it is in a commit. A folder that the commit lacks is empty. */
export async function treeAt(root: string, ref: string, folder: string): Promise<Tree> {
  const repository = await openRepository(root);
  return readTree(repository, await resolveCommit(repository, ref), pathIn(repository, folder));
}

/** The same, for a folder named from the top of the work tree. */
export async function readTree(repository: Repository, commit: string, folder: string): Promise<Tree> {
  const entries = (await listEntries(repository, commit, folder)).filter(({ mode }) => mode !== modes.submodule);
  const ids = new Map(entries.map(({ path, id }) => [path, id]));
  const blobs = await readBlobs(repository, ids.values());
  return { paths: [...ids.keys()].sort(), read: (path) => blobs.get(ids.get(path) ?? '')?.toString() };
}

/**
 * The published output as far as this clone knows it; nothing is fetched. That is the tip of `output.branch`, and
 * until that branch exists, or where none is set, the rendered folder as HEAD has it.
 */
export async function publishedTree(root: string, settings: Settings): Promise<Tree> {
  const repository = await openRepository(root);
  const tip = await knownOutputTip(repository, settings);
  if (tip !== undefined) return readTree(repository, tip, '');
  const head = await findCommit(repository, 'HEAD');
  return head === undefined ? treeOf(new Map()) : renderedAt(repository, head, settings);
}

/** The output that goes with a commit. With `output.branch`, that may be a commit of either branch. */
export async function baseTree(root: string, settings: Settings, ref: string): Promise<Tree> {
  const repository = await openRepository(root);
  const { branch } = settings.output;
  const tip = branch !== undefined && ref === branch ? await knownOutputTip(repository, settings) : undefined;
  const commit = tip ?? (await resolveCommit(repository, ref));
  if (branch === undefined) return renderedAt(repository, commit, settings);
  const output = (await hasFile(repository, commit, INDEX_FILE))
    ? commit
    : await publishedUpTo(repository, settings, commit);
  return output === undefined ? renderedAt(repository, commit, settings) : readTree(repository, output, '');
}

export function renderedAt(repository: Repository, commit: string, settings: Settings): Promise<Tree> {
  return readTree(repository, commit, pathIn(repository, settings.paths.rendered));
}

/** The remote's tip, which the clusters sync, unless the local branch is strictly ahead of it. */
async function knownOutputTip(repository: Repository, { output, origin }: Settings): Promise<string | undefined> {
  const { branch } = output;
  if (branch === undefined) return undefined;
  await checkBranchName(repository, branch);
  const remote = await findRemote(repository, branch);
  const local = await findCommit(repository, `refs/heads/${branch}`);
  if (remote === undefined) return local;
  const tracking = trackingRef({ remote, branch });
  const fetched = await findCommit(repository, tracking);
  if (fetched !== undefined) {
    return local !== undefined && (await isAncestor(repository, fetched, local)) ? local : fetched;
  }
  if (local !== undefined || (await fetchesEveryBranch(repository, remote))) return local;
  throw failure(
    `the output branch ${branch} is not in this clone, which is shallow or has only some branches`,
    `Run \`git fetch ${remote} +refs/heads/${branch}:${tracking}\`. If nothing has been published yet, run \`fanfold publish --init\`, or use a full clone.`,
    at(origin, 'output', 'branch'),
  );
}

/** Only in such a clone does a missing branch mean that there is none. */
async function fetchesEveryBranch(repository: Repository, remote: string): Promise<boolean> {
  const refspecs = (await askGit(repository.top, ['config', '--get-all', `remote.${remote}.fetch`])) ?? '';
  return refspecs.includes('refs/heads/*:') && !(await isShallow(repository));
}

/** The output branch as it was just before it took any source that `source` does not include. */
async function publishedUpTo(repository: Repository, settings: Settings, source: string): Promise<string | undefined> {
  const tip = await knownOutputTip(repository, settings);
  if (tip === undefined) return undefined;
  const included = new Set((await git(repository.top, ['rev-list', source])).split('\n'));
  const shallow = await isShallow(repository);
  let newest: string | undefined;
  for (const each of await outputHistory(repository, tip)) {
    newest ??= each.commit;
    if (each.source === undefined) continue;
    if (included.has(each.source)) return newest;
    if (shallow && !(await isAncestor(repository, source, each.source))) break;
    newest = undefined;
  }
  if (!shallow) return newest;
  throw failure(
    `this shallow clone has too little history to tell which output was published from ${abbreviate(source)}`,
    `Run \`git fetch --unshallow\`, or compare with the output branch itself: --base ${settings.output.branch}.`,
  );
}
