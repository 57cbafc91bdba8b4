import { existsSync, lstatSync, mkdirSync, rmSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import { SETTINGS_FILE, type Settings } from '../../core/model/settings.js';
import { loadSettings } from '../../fleet/settings.js';
import { writeFiles } from '../../system/store/files.js';
import { checkBranchName, findRepository } from '../../system/store/git/repository.js';
import { mainBranch } from '../../system/store/git/source-branch.js';
import { withLock } from '../../system/store/lock.js';
import { resolveRoot } from '../../system/store/paths.js';
import { type CiSystem, pipelineFiles } from './pipeline.js';
import { renovateFiles } from './renovate.js';
import { starterFiles } from './starter.js';

export interface InitOptions {
  /** It is created if it is missing. */
  readonly root: string;
  /** Adds a pipeline for this system. */
  readonly ci?: CiSystem;
  /** Where the pipeline installs Fanfold from: a git URL or a tarball. Default: a tarball of the running copy. */
  readonly from?: string;
  /** Adds a configuration for Renovate, which then proposes new image tags and chart versions. */
  readonly renovate?: boolean;
  /** Sets `output.branch`. */
  readonly outputBranch?: string;
}

export interface InitResult {
  /** Paths from the fleet's root. */
  readonly created: readonly string[];
  /** Files that existed already, and were left unchanged. */
  readonly kept: readonly string[];
  /** What is left for a person to do, in order. */
  readonly nextSteps: readonly string[];
}

/** Starts a fleet, or adds what an existing one lacks. It overwrites nothing. */
export async function init(options: InitOptions): Promise<InitResult> {
  const folder = resolve(options.root);
  const created = existsSync(folder) ? undefined : mkdirSync(folder, { recursive: true });
  try {
    return await addFiles(resolveRoot(folder), options);
  } catch (error) {
    if (created !== undefined) rmSync(created, { recursive: true, force: true });
    throw error;
  }
}

async function addFiles(root: string, { ci, from, renovate, outputBranch }: InitOptions): Promise<InitResult> {
  const repository = await findRepository(root, { mustBeUsable: ci !== undefined || renovate });
  const prefix = repository?.prefix ?? '';
  const branch = repository ? await mainBranch(repository) : 'main';
  if (outputBranch !== undefined) await checkBranchName({ top: root }, outputBranch);
  const settings = settingsFor(root, { branch, outputBranch });

  const pipeline = ci && (await pipelineFiles({ ci, root, prefix, branch, rendered: settings.paths.rendered, from }));
  const updates = renovate ? renovateFiles(root, prefix, settings) : undefined;
  const files = new Map([...starterFiles(root, settings), ...(pipeline?.files ?? []), ...(updates?.files ?? [])]);
  const paths = [...files.keys()].sort();
  const base = repository && paths.some((path) => path.startsWith('../')) ? repository.top : root;
  const kept = await withLock(base, () => {
    const existing = paths.filter((path) => lstatSync(join(root, path), { throwIfNoEntry: false }) !== undefined);
    const missing = [...files].filter(([path]) => !existing.includes(path));
    writeFiles(base, new Map(missing.map(([path, content]) => [relative(base, join(root, path)), content])));
    return existing;
  });

  const nextSteps = [
    'Run `fanfold build`, and look at what it writes.',
    `${repository ? 'Commit' : 'Run `git init -b main`, then commit'} the fleet and push it.`,
    ...(settings.output.branch === undefined ? [] : ['Start the output branch: `fanfold publish --init --push`.']),
    ...(pipeline?.steps ?? []),
    ...(updates?.steps ?? []),
    'Connect the clusters: `fanfold bootstrap argocd`, or `fanfold bootstrap flux CLUSTER`.',
  ];
  return { created: paths.filter((path) => !kept.includes(path)), kept, nextSteps };
}

/** The fleet's own settings where it has some, and otherwise those that `init` will write. */
function settingsFor(root: string, chosen: { branch: string; outputBranch: string | undefined }): Settings {
  const { branch, outputBranch } = chosen;
  if (outputBranch === branch) {
    throw failure(`${branch} is the branch that holds the source`, 'Give the output a branch of its own.');
  }
  const settings = loadSettings(root);
  if (!existsSync(join(root, SETTINGS_FILE))) {
    return { ...settings, output: { branch: outputBranch }, collect: { ...settings.collect, branch } };
  }
  if (outputBranch === undefined || outputBranch === settings.output.branch) return settings;
  const remedy = `Set output.branch in ${SETTINGS_FILE} yourself, and leave out --output-branch.`;
  throw failure('the fleet has settings already, and init overwrites nothing', remedy, settings.origin);
}
