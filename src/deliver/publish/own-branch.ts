import { type FanfoldError, failure } from '../../core/diagnostics.js';
import { SETTINGS_FILE } from '../../core/model/settings.js';
import { at } from '../../core/origin.js';
import { renderedAt } from '../../output/find/in-git.js';
import { outputHistory } from '../../output/find/trailer.js';
import { INDEX_FILE, MANIFESTS } from '../../output/layout.js';
import { lazyTree } from '../../system/store/git/lazy-tree.js';
import { hasFile } from '../../system/store/git/objects.js';
import {
  deepenUntil,
  fetchBranch,
  fetchCommit,
  findRemote,
  relate,
  remoteBranchName,
  requireRemote,
  trackingRef,
} from '../../system/store/git/remote.js';
import { abbreviate, checkBranchName, currentBranch, findCommit, pathIn } from '../../system/store/git/repository.js';
import { sourceBranch } from '../../system/store/git/source-branch.js';
import { sameSource } from './source.js';
import type { PublishRequest, PublishTarget, StartingPoint } from './target.js';

interface BranchRequest extends PublishRequest {
  readonly outputBranch: string;
  readonly remote: string | undefined;
}

/** The output is at the top of its own branch, and a trailer ties each commit there to its source. */
export async function onOwnBranch(request: PublishRequest, outputBranch: string): Promise<PublishTarget> {
  const { repository, settings, push } = request;
  await checkBranchName(repository, outputBranch);
  if ([await currentBranch(repository), settings.collect.branch].includes(outputBranch)) {
    throw holdsSource(request, outputBranch);
  }
  // Even a publish that does not push fetches: this clone may not know the branch, or only an old tip of it.
  const remote = await (push ? requireRemote : findRemote)(repository, outputBranch);
  const full = { ...request, outputBranch, remote };
  return {
    ref: `refs/heads/${outputBranch}`,
    upstream: remote === undefined ? undefined : { remote, branch: outputBranch },
    folder: '',
    owns: (path) => path.includes('/'),
    async start(parent, remoteTip) {
      const { published, ...output } = await previousOutput(full, parent, remoteTip);
      const source = await newestOfSameSource(full);
      return { ...output, ...source, ...(await checkOrder(full, source.source, published)), published, unseen: false };
    },
  };
}

async function previousOutput(
  request: BranchRequest,
  parent: string | undefined,
  remoteTip: string | undefined,
): Promise<Pick<StartingPoint, 'previous' | 'inParent' | 'isCarriedOver'> & { published: string | undefined }> {
  const { repository, settings, head, init, remote, outputBranch: branch } = request;
  const stop = (cause: string, remedy: string): FanfoldError =>
    failure(`the output branch ${branch} ${cause}`, remedy, at(settings.origin, 'output', 'branch'));
  const lost =
    remote !== undefined && remoteTip === undefined
      ? await findCommit(repository, trackingRef({ remote, branch }))
      : undefined;
  if (lost !== undefined && !init) {
    throw stop(
      `has gone from ${remote}`,
      'Restore it there, or run again with --init to start it from the copy in this clone.',
    );
  }
  if (parent !== undefined && (await hasFile(repository, parent, pathIn(repository, SETTINGS_FILE)))) {
    throw holdsSource(request, branch);
  }

  const tip = parent ?? lost;
  const tree = tip === undefined ? undefined : await lazyTree(repository, tip, '');
  if (tip !== undefined && tree?.paths.some((path) => path === INDEX_FILE || path.endsWith(`/${MANIFESTS}`))) {
    return { previous: tree, inParent: tip === parent, published: await publishedSource(request, tip) };
  }
  if (!init) {
    const remedy =
      'If this is the first publish, run it with --init. If not, restore the branch, which holds the state of the fleet.';
    throw stop(tip === undefined ? 'does not exist' : 'holds no output', remedy);
  }
  // When a fleet moves its output to a branch, the state in its rendered folder carries over.
  const previous = await renderedAt(repository, head, settings);
  return { previous, inParent: false, isCarriedOver: true, published: undefined };
}

/** The source of the newest commit that Fanfold made. People's commits may lie on top of it. */
function publishedSource({ repository, remote }: BranchRequest, tip: string): Promise<string | undefined> {
  const among = async (most?: number): Promise<string | undefined> =>
    (await outputHistory(repository, tip, most)).find(({ source }) => source !== undefined)?.source;
  return deepenUntil(repository, { remote, commits: [tip] }, async () => (await among(1)) ?? among());
}

/**
 * If only reports were pushed since the checkout, the remote's tip is used: it has the same source, and newer reports.
 */
async function newestOfSameSource(
  request: BranchRequest,
): Promise<Pick<StartingPoint, 'source' | 'successor' | 'warnings'>> {
  const { repository, settings, head, push, remote, branch } = request;
  const asCheckedOut = { source: head, warnings: [] };
  if (!push || remote === undefined) return asCheckedOut;
  const from =
    branch === undefined
      ? await sourceBranch(repository, { remote, head, usual: settings.collect.branch })
      : { remote, branch };
  if (from === undefined) return asCheckedOut;
  const tip = await fetchBranch(repository, from);
  const relation = tip && (await relate(repository, remote, [head, tip]));
  if (tip !== undefined && (relation === 'same' || relation === 'behind')) {
    const same = await sameSource(repository, settings, [head, tip]);
    return same ? { source: tip, warnings: [] } : { ...asCheckedOut, successor: tip };
  }
  const message = `the source commit ${abbreviate(head)} is not on ${remoteBranchName(from)}`;
  const remedy = 'Push it as it is. Until then no other clone can publish, as none can tell that its source is newer.';
  return { source: head, warnings: [{ severity: 'warning', message, remedy }] };
}

/** Checks that `source` is not older than, or unrelated to, the source that was `published` last. */
async function checkOrder(
  { repository, settings, remote, supersede }: BranchRequest,
  source: string,
  published: string | undefined,
): Promise<Pick<StartingPoint, 'named' | 'objection'>> {
  if (published === undefined) return { named: source };
  if (remote !== undefined && (await findCommit(repository, published)) === undefined) {
    await fetchCommit(repository, remote, published);
  }
  const relation = await relate(repository, remote, [source, published]);
  if (relation === 'same' || relation === 'ahead') return { named: source };
  const known = (await findCommit(repository, published)) !== undefined;
  if (known && (await sameSource(repository, settings, [source, published]))) {
    return { named: relation === 'behind' ? published : source };
  }
  if (relation === 'behind') return { named: source, objection: olderSource(source, published) };
  if (supersede !== undefined && supersede.length >= 7 && published.startsWith(supersede)) return { named: source };
  const objection = failure(
    `the output was published from ${abbreviate(published)}, which is not in the history of ${abbreviate(source)}`,
    `Merge that commit first. If the history was rewritten and this source should replace it, run again with --supersede ${abbreviate(published)}.`,
  );
  return { named: source, objection };
}

export function olderSource(source: string, newer: string): FanfoldError {
  return failure(
    `the source ${abbreviate(source)} is older than ${abbreviate(newer)}, whose output is already published`,
    'Pull, and publish from the newest commit. To go back to earlier source, commit a `git revert`.',
  );
}

function holdsSource({ settings }: PublishRequest, branch: string): FanfoldError {
  return failure(
    `the output branch ${branch} holds the fleet's source`,
    'Name a branch that holds nothing else, or remove output.branch to keep the output beside the source.',
    at(settings.origin, 'output', 'branch'),
  );
}
