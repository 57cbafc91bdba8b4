import { join } from 'node:path';
import { type Diagnostics, failure } from '../../core/diagnostics.js';
import { PULLED_FOLDER } from '../../core/model/fleet.js';
import { REPORTS_FOLDER, WORKLOADS_FOLDER } from '../../core/model/reports.js';
import { DEFAULT_BRANCH, type Settings } from '../../core/model/settings.js';
import { loadSettings } from '../../fleet/settings.js';
import { readPublished } from '../../output/find/published.js';
import { diskTree } from '../../system/store/disk.js';
import { writeFiles } from '../../system/store/files.js';
import { branchStore, filesAt } from '../../system/store/git/commit-to-branch.js';
import {
  checkBranchName,
  currentBranch,
  findCommit,
  isWithin,
  openRepository,
  pathIn,
  type Repository,
} from '../../system/store/git/repository.js';
import { withSnapshot } from '../../system/store/git/snapshot.js';
import { loadCollectorConfig } from './config.js';
import type { CollectOptions } from './options.js';
import { RemoteFleet } from './remote-fleet.js';
import type { CollectTarget } from './target.js';

/** With `push`, the fleet and its output are read from the remote, so it does not matter how old the checkout is. */
export async function onBranch(options: CollectOptions, diagnostics: Diagnostics): Promise<CollectTarget> {
  const { root, push = false } = options;
  const repository = await openRepository(root);
  const local = loadSettings(root, diagnostics);
  const remote = push ? await RemoteFleet.open(repository, local, diagnostics) : undefined;
  const branch = remote?.branches.status ?? (await localStatusBranch(repository, local));
  const ref = `refs/heads/${branch}`;

  const tip = await remote?.fetch(remote.branches.source);
  const skip = [local.paths.rendered, local.paths.status, local.paths.templates];
  const config =
    tip === undefined
      ? loadCollectorConfig(root, diagnostics)
      : await withSnapshot(
          repository,
          { commit: tip, skip, needed: [local.paths.clusters, local.paths.policies, PULLED_FOLDER] },
          (copy) => {
            const loaded = loadCollectorConfig(copy, diagnostics);
            // They are read on demand, but the copy is about to be deleted.
            loaded.pulledSchemas();
            return Promise.resolve(loaded);
          },
        );
  const { settings } = config;
  const { paths } = settings;
  const published = await (remote?.published(settings, tip) ?? readPublished(root, settings, diagnostics));
  const generated = [REPORTS_FOLDER, WORKLOADS_FOLDER].map((folder) => pathIn(repository, `${paths.status}/${folder}`));
  return {
    config,
    published,
    store: branchStore(repository, {
      ref,
      upstream: remote && { remote: remote.name, branch },
      push,
      carryUnpushed: false,
      owns: (path) => generated.some((folder) => isWithin(folder, path)),
      signal: options.signal,
    }),
    files: async () => filesAt(repository, await (remote?.fetchStatus(tip) ?? findCommit(repository, ref))),
    publishedBeside: (commit) => remote?.publishedBeside(commit, settings),
    async afterCommit(commit, recording) {
      // Our commit does not update a template that has uncommitted edits. Apply the change to the file on disk too, or
      // the user's next commit would undo ours.
      const sources = [...recording.files.keys()].filter((path) => isWithin(paths.templates, path));
      if (sources.length === 0 || (await findCommit(repository, 'HEAD')) !== commit) return;
      const edits = recording.editsOf(diskTree(join(root, paths.templates)));
      writeFiles(root, new Map([...edits].filter(([path]) => sources.includes(path))));
    },
  };
}

/** With the default `collect.branch` in a repository that has no `main`, this is the branch that is checked out. */
async function localStatusBranch(repository: Repository, { collect }: Settings): Promise<string> {
  await checkBranchName(repository, collect.branch);
  if (collect.branch !== DEFAULT_BRANCH || (await findCommit(repository, `refs/heads/${DEFAULT_BRANCH}`)))
    return collect.branch;
  const branch = await currentBranch(repository);
  if (branch !== undefined) return branch;
  throw failure(
    `there is no branch ${DEFAULT_BRANCH} to commit to`,
    'Check one out, or set collect.branch in fanfold.yaml.',
  );
}
