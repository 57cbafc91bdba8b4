import { askGit } from '../../programs/git.js';
import { ciJob, fetchBranch, listBranches, type RemoteBranch, relate } from './remote.js';
import { currentBranch, findCommit, type Repository } from './repository.js';

/** The branch that changes are merged into, as far as this clone can tell without the network. */
export async function mainBranch(repository: Repository): Promise<string> {
  const remoteHead = await askGit(repository.top, ['symbolic-ref', 'refs/remotes/origin/HEAD']);
  if (remoteHead !== undefined) return remoteHead.slice('refs/remotes/origin/'.length);
  const current = await currentBranch(repository);
  if (current === 'master') return current;
  for (const usual of ['main', 'master']) if (await findCommit(repository, `refs/heads/${usual}`)) return usual;
  return current ?? 'main';
}

export interface Checkout {
  readonly remote: string;
  readonly head: string;
  /** The branch that the settings expect the source on. */
  readonly usual: string;
}

/** The remote's branch that matches the checkout. */
export async function sourceBranch(repository: Repository, checkout: Checkout): Promise<RemoteBranch | undefined> {
  // Not the branch's upstream: a branch made from origin/main tracks main, but must not be pushed there.
  const branch = await currentBranch(repository);
  return branch === undefined ? branchOfDetached(repository, checkout) : { remote: checkout.remote, branch };
}

/** The CI job's branch, or else one that holds the commit. */
async function branchOfDetached(
  repository: Repository,
  { remote, head, usual }: Checkout,
): Promise<RemoteBranch | undefined> {
  const { GITHUB_REF = '', CI_COMMIT_TAG } = process.env;
  if (CI_COMMIT_TAG || GITHUB_REF.startsWith('refs/tags/')) return undefined;
  const { tips, defaultBranch } = await listBranches(repository, remote);
  const named = ciJob().branch;
  if (named !== undefined && tips.has(named)) return { remote, branch: named };

  for (const branch of new Set([defaultBranch ?? usual, usual])) {
    const tip = tips.has(branch) ? await fetchBranch(repository, { remote, branch }) : undefined;
    const relation = tip && (await relate(repository, remote, [head, tip]));
    if (relation === 'same' || relation === 'behind') return { remote, branch };
  }
  const [only, ...others] = [...tips].filter(([, tip]) => tip === head);
  return only && others.length === 0 ? { remote, branch: only[0] } : undefined;
}
