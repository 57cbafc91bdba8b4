import type { Fleet } from '../../core/model/fleet.js';
import { DEFAULT_BRANCH, type Settings } from '../../core/model/settings.js';
import type { Tree } from '../../core/model/tree.js';
import { formatTime } from '../../core/time.js';
import { outputAt, stoodAt } from '../../output/find/at.js';
import type { OutputInGit } from '../../output/find/in-git.js';
import { timeOfCommit } from '../../system/store/git/moment.js';
import { readTree } from '../../system/store/git/objects.js';
import { knownTip } from '../../system/store/git/remote.js';
import {
  currentBranch,
  findCommit,
  isAncestor,
  openRepository,
  pathIn,
  type Repository,
} from '../../system/store/git/repository.js';

/** The output and the reports of an earlier moment. */
export interface Past {
  readonly at: { readonly commit: string; readonly time: string };
  readonly output: Tree;
  readonly status: Tree;
  readonly home: OutputInGit;
  readonly statusCommit: string | undefined;
}

export async function readPast({ root, settings }: Fleet, at: string): Promise<Past> {
  const repository = await openRepository(root);
  const { moment, commit, folder } = await outputAt(repository, settings, at);
  const tip = await statusTip(repository, settings);
  const isOnBranch = tip && moment.commit && (await isAncestor(repository, moment.commit, tip));
  const branch = settings.collect.branch === DEFAULT_BRANCH ? await currentBranch(repository) : settings.collect.branch;
  const statusCommit = isOnBranch
    ? moment.commit
    : tip && (await stoodAt(repository, { commit: tip, branch }, moment.time));
  return {
    at: { commit, time: formatTime(await timeOfCommit(repository, commit)) },
    output: await readTree(repository, commit, folder),
    status: await readTree(repository, statusCommit, pathIn(repository, settings.paths.status)),
    ...{ home: { commit, folder }, statusCommit },
  };
}

/** The newest commit of the branch that holds the reports. */
export async function statusTip(repository: Repository, { collect }: Settings): Promise<string | undefined> {
  const own = collect.branch === DEFAULT_BRANCH ? undefined : await knownTip(repository, collect.branch);
  return own ?? findCommit(repository, 'HEAD');
}
