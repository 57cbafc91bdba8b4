import { failure } from '../../core/diagnostics.js';
import { renderedAt } from '../../output/find/in-git.js';
import { type RemoteBranch, requireRemote } from '../../system/store/git/remote.js';
import { currentBranch, isWithin, pathIn } from '../../system/store/git/repository.js';
import { sourceBranch } from '../../system/store/git/source-branch.js';
import { sameSource } from './source.js';
import type { PublishRequest, PublishTarget } from './target.js';

/**
 * The output goes on the source's branch. Each attempt builds that branch's tip, so old source cannot overwrite newer
 * output.
 */
export async function besideSource(request: PublishRequest): Promise<PublishTarget> {
  const { repository, settings, head, push } = request;
  const current = await currentBranch(repository);
  const folder = pathIn(repository, settings.paths.rendered);
  return {
    ref: current === undefined ? 'HEAD' : `refs/heads/${current}`,
    upstream: push ? await destination(request, current) : undefined,
    folder,
    owns: (path) => isWithin(folder, path),
    start: async (parent = head) => ({
      source: parent,
      named: parent,
      unseen: !(await sameSource(repository, settings, [head, parent])),
      previous: await renderedAt(repository, parent, settings),
      inParent: true,
      warnings: [],
    }),
  };
}

async function destination(request: PublishRequest, current: string | undefined): Promise<RemoteBranch> {
  const { repository, settings, head, branch } = request;
  const remote = await requireRemote(repository, current);
  if (branch !== undefined) return { remote, branch };
  const found = await sourceBranch(repository, { remote, head, usual: settings.collect.branch });
  if (found !== undefined) return found;
  throw failure(
    `HEAD is detached, and it is not clear which branch of ${remote} to push to`,
    'Check out the branch, or name it with --branch.',
  );
}
