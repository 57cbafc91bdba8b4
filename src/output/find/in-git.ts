import { failure } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import type { Tree } from '../../core/model/tree.js';
import { at } from '../../core/origin.js';
import { askGit, git } from '../../system/programs/git.js';
import { lazyTree } from '../../system/store/git/lazy-tree.js';
import { hasFile } from '../../system/store/git/objects.js';
import { findRemote, knownTip, trackingRef } from '../../system/store/git/remote.js';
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

/**
 * The published output as far as this clone knows it; nothing is fetched. That is the tip of `output.branch`, and
 * until that branch exists, or where none is set, the rendered folder as HEAD has it.
 */
export async function publishedTree(root: string, settings: Settings): Promise<Tree> {
  const repository = await openRepository(root);
  const tip = await knownOutputTip(repository, settings);
  if (tip !== undefined) return lazyTree(repository, tip, '');
  return renderedAt(repository, await findCommit(repository, 'HEAD'), settings);
}

/** Where git holds one state of the output. */
export interface OutputInGit {
  readonly commit: string;
  /** From the top of the repository. */
  readonly folder: string;
}

/** The files of the output that goes with a ref. */
export async function baseTree(root: string, settings: Settings, ref: string): Promise<Tree> {
  const repository = await openRepository(root);
  const { commit, folder } = await outputOfRef(repository, settings, ref);
  return lazyTree(repository, commit, folder);
}

/** The output that goes with a commit. With `output.branch`, that may be a commit of either branch. */
export async function outputOfRef(repository: Repository, settings: Settings, ref: string): Promise<OutputInGit> {
  const { branch } = settings.output;
  const tip = branch !== undefined && ref === branch ? await knownOutputTip(repository, settings) : undefined;
  const commit = tip ?? (await resolveCommit(repository, ref));
  const beside = { commit, folder: pathIn(repository, settings.paths.rendered) };
  if (branch === undefined) return beside;
  const output = (await hasFile(repository, commit, INDEX_FILE))
    ? commit
    : await publishedUpTo(repository, settings, commit);
  return output === undefined ? beside : { commit: output, folder: '' };
}

export function renderedAt(repository: Repository, commit: string | undefined, settings: Settings): Promise<Tree> {
  return lazyTree(repository, commit, pathIn(repository, settings.paths.rendered));
}

/** The tip of `output.branch`, if that is set and has been published to. */
export async function knownOutputTip(
  repository: Repository,
  { output, origin }: Settings,
): Promise<string | undefined> {
  const { branch } = output;
  if (branch === undefined) return undefined;
  await checkBranchName(repository, branch);
  const tip = await knownTip(repository, branch);
  const remote = tip === undefined ? await findRemote(repository, branch) : undefined;
  if (remote === undefined || (await fetchesEveryBranch(repository, remote))) return tip;
  throw failure(
    `the output branch ${branch} is not in this clone, which is shallow or has only some branches`,
    `Run \`git fetch ${remote} +refs/heads/${branch}:${trackingRef({ remote, branch })}\`. If nothing has been published yet, run \`fanfold publish --init\`, or use a full clone.`,
    at(origin, 'output', 'branch'),
  );
}

/** In any other clone, a missing branch may still exist on the remote. */
async function fetchesEveryBranch(repository: Repository, remote: string): Promise<boolean> {
  const refspecs = (await askGit(repository.top, ['config', '--get-all', `remote.${remote}.fetch`])) ?? '';
  return refspecs.includes('refs/heads/*:') && !(await isShallow(repository));
}

/** The last commit of the output branch that was built only from `source` or its ancestors. */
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
