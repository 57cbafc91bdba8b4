import { posix } from 'node:path';
import { mapConcurrently } from '../../core/collections.js';
import type { Settings } from '../../core/model/settings.js';
import { lastSourceChange } from '../../deliver/publish/source.js';
import { NAMED_SOURCE } from '../../output/find/trailer.js';
import { ROLLOUT } from '../../output/state/rollouts.js';
import { statePath } from '../../output/state/state.js';
import { askGit } from '../../system/programs/git.js';
import { knownTip } from '../../system/store/git/remote.js';
import { findCommit, findRepository, isShallow, pathIn } from '../../system/store/git/repository.js';

const PARALLEL = 4;

/**
 * For each release, the source commit that made it. The state cannot hold that, since a build knows no commit. So git is
 * asked which commit first held the release. There is no answer for one that is not committed, or beyond a shallow clone.
 */
export async function sourcesOf(
  releases: readonly { readonly workload: string; readonly id: string }[],
  root: string,
  settings: Settings,
): Promise<(string | undefined)[]> {
  const repository = releases.length > 0 ? await findRepository(root) : undefined;
  if (repository === undefined) return [];
  const { branch } = settings.output;
  const tip = await (branch === undefined ? findCommit(repository, 'HEAD') : knownTip(repository, branch));
  if (tip === undefined) return [];
  const folder = branch === undefined ? pathIn(repository, settings.paths.rendered) : '';
  return mapConcurrently(releases, PARALLEL, async ({ workload, id }) => {
    const search = ['--first-parent', '--max-count=1', '--no-patch', '--text', '--pickaxe-regex', `-Sid: "?${id}`];
    const file = posix.join(folder, statePath(ROLLOUT, workload));
    const found = await askGit(repository.top, ['log', ...search, '--format=%H %P%n%B', tip, '--', file]);
    const [commit, parent] = found?.split('\n', 1)[0]?.split(' ') ?? [];
    if (!found || !commit || (!parent && (await isShallow(repository)))) return undefined;
    // Without a trailer, someone committed the output of a build together with its source, or after it.
    return (
      NAMED_SOURCE.exec(found)?.[1] ??
      (branch === undefined ? lastSourceChange(repository, settings, commit) : undefined)
    );
  });
}
