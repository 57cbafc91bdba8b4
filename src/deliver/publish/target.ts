import type { Diagnostic, FanfoldError } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import type { Tree } from '../../core/model/tree.js';
import type { CommitOptions } from '../../system/store/git/commit-to-branch.js';
import type { Repository } from '../../system/store/git/repository.js';

/** What a publish is asked to do, and where. */
export interface PublishRequest {
  readonly repository: Repository;
  readonly settings: Settings;
  readonly head: string;
  readonly push: boolean;
  readonly init: boolean;
  readonly afresh: boolean;
  /** The remote's branch that holds the source. */
  readonly branch: string | undefined;
  readonly supersede: string | undefined;
}

/** Where the output lives: beside the source, or on a branch of its own. */
export interface PublishTarget extends Pick<CommitOptions, 'ref' | 'upstream' | 'owns'> {
  /** The output's folder from the top of its branch, which is itself ''. */
  readonly folder: string;
  /** What an attempt to commit on top of `parent` starts from. */
  start(parent: string | undefined, remoteTip: string | undefined): Promise<StartingPoint>;
}

export interface StartingPoint {
  /** The commit to plan from. */
  readonly source: string;
  /** Where the search for the trailer's commit starts: `source`, or a newer one with the same source. */
  readonly named: string;
  /** On an output branch, the source that was published last. */
  readonly published?: string;
  /** Whether `source` holds changes that the checkout lacks, which the user therefore has not seen. */
  readonly unseen: boolean;
  readonly previous: Tree;
  /** Whether `previous` is what the parent holds. If not, every file is committed, changed or not. */
  readonly inParent: boolean;
  /** Whether `previous` is the rendered folder, from which an output branch is being started. */
  readonly isCarriedOver?: boolean;
  /** The error to throw if this source would change the output. */
  readonly objection?: FanfoldError;
  /** Newer source on the same branch. */
  readonly successor?: string;
  readonly warnings: readonly Diagnostic[];
}
