import { git } from '../../system/programs/git.js';
import type { Repository } from '../../system/store/git/repository.js';

/** Names the last commit that changed the source of a published output. */
export const SOURCE_TRAILER = 'Fanfold-Source';

export interface OutputCommit {
  readonly commit: string;
  /** Missing for a commit that Fanfold did not make. */
  readonly source: string | undefined;
}

export const NAMED_SOURCE = new RegExp(`^${SOURCE_TRAILER}: ([0-9a-f]{40,64})$`, 'm');

/** The commits of an output branch, newest first. */
export async function outputHistory({ top }: Repository, tip: string, most?: number): Promise<OutputCommit[]> {
  const limit = most === undefined ? [] : [`--max-count=${most}`];
  const log = await git(top, ['rev-list', '--first-parent', '--format=%B%x00', ...limit, tip]);
  return log.split('\0').flatMap((record) => {
    const commit = /commit (\w+)/.exec(record)?.[1];
    return commit === undefined ? [] : [{ commit, source: NAMED_SOURCE.exec(record)?.[1] }];
  });
}
