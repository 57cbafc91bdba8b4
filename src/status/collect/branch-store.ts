import { join } from 'node:path';
import { Diagnostics, failure } from '../../core/diagnostics.js';
import { REPORTS_FOLDER, WORKLOADS_FOLDER } from '../../core/model/reports.js';
import type { Settings } from '../../core/model/settings.js';
import { type Tree, treeOf } from '../../core/model/tree.js';
import { loadSettings } from '../../fleet/settings.js';
import { readTree } from '../../output/find/in-git.js';
import { readPublished } from '../../output/find/published.js';
import { diskTree } from '../../system/store/disk.js';
import { writeFiles } from '../../system/store/files.js';
import { commitToBranch } from '../../system/store/git/commit-to-branch.js';
import type { Draft } from '../../system/store/git/make-commit.js';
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
import { withLock } from '../../system/store/lock.js';
import { DEFAULT_BRANCH } from '../find.js';
import { commitMessage } from '../record/news.js';
import type { Recording } from '../record/record.js';
import { loadReports } from '../stored.js';
import { loadKnowledge } from './knowledge.js';
import type { CollectOptions } from './options.js';
import { RemoteFleet } from './remote-fleet.js';
import { ledgerOf, type Saved, type Store } from './store.js';

/**
 * Records in commits, made on the branch's tip and not from the work tree, so that nobody's edit goes along.
 * With `push`, the fleet and its output are read from the remote too, however old the checkout is.
 */
export async function branchStore(options: CollectOptions, diagnostics: Diagnostics): Promise<Store> {
  const { root, push = false } = options;
  const repository = await openRepository(root);
  const local = loadSettings(root, diagnostics);
  diagnostics.stopOnErrors();
  const remote = push ? await RemoteFleet.open(repository, local, diagnostics) : undefined;
  const branch = remote?.statusBranch ?? (await localStatusBranch(repository, local));
  const ref = `refs/heads/${branch}`;

  const tip = await remote?.fetchSource();
  const skip = [local.paths.rendered, local.paths.status, local.paths.templates];
  const knowledge =
    tip === undefined
      ? loadKnowledge(root, diagnostics)
      : await withSnapshot(repository, { commit: tip, skip }, (copy) =>
          Promise.resolve(loadKnowledge(copy, diagnostics)),
        );
  const { settings } = knowledge;
  const { paths } = settings;
  const published = await (remote?.published(settings, tip) ?? readPublished(root, settings, diagnostics));
  const read = async (commit: string | undefined, folder: string): Promise<Tree> =>
    commit === undefined ? treeOf(new Map()) : readTree(repository, commit, pathIn(repository, folder));
  const generated = [REPORTS_FOLDER, WORKLOADS_FOLDER].map((folder) => pathIn(repository, `${paths.status}/${folder}`));

  const save: Store['save'] = async (apply) => {
    let recording: Recording = { files: new Map(), news: [], editsOf: () => new Map() };
    const draft = async (parent: string | undefined): Promise<Draft | undefined> => {
      const [status, templates] = await Promise.all([read(parent, paths.status), read(parent, paths.templates)]);
      const current = (await remote?.publishedBeside(parent, settings)) ?? published;
      recording = apply(ledgerOf(status, templates, paths, diagnostics), current);
      const files = [...recording.files].map(([path, text]) => [pathIn(repository, path), text] as const);
      return files.length === 0 ? undefined : { files, message: commitMessage(recording.news) };
    };
    const { commit, pushed, warnings } = await commitToBranch(repository, {
      ref,
      upstream: remote && { remote: remote.name, branch },
      push,
      carryUnpushed: false,
      owns: (path) => generated.some((folder) => isWithin(folder, path)),
      draft,
      signal: options.signal,
    });
    for (const warning of warnings) diagnostics.add(warning);
    const saved: Saved = { recording, commit, pushed };
    await followInWorkTree(repository, root, paths, saved);
    return saved;
  };

  const reports: Store['reports'] = async () => {
    const commit = await (remote?.fetchStatus(tip) ?? findCommit(repository, ref));
    return loadReports(await read(commit, paths.status), paths.status, new Diagnostics());
  };
  return { knowledge, published, reports, save: (apply) => withLock(root, () => save(apply)) };
}

/** A template that a person is editing was left alone by the checkout; without this, their commit would undo ours. */
async function followInWorkTree(
  repository: Repository,
  root: string,
  paths: Settings['paths'],
  { recording, commit }: Saved,
): Promise<void> {
  const sources = [...recording.files.keys()].filter((path) => isWithin(paths.templates, path));
  if (sources.length === 0 || commit === undefined || (await findCommit(repository, 'HEAD')) !== commit) return;
  const edits = recording.editsOf(diskTree(join(root, paths.templates)));
  writeFiles(root, new Map([...edits].filter(([path]) => sources.includes(path))));
}

/** A repository that has no `main` and has not said otherwise means the branch that is checked out. */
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
