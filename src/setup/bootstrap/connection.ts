import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { Fleet } from '../../core/model/fleet.js';
import { suggest } from '../../core/words.js';
import { loadFleet } from '../../fleet/load.js';
import { askGit } from '../../system/programs/git.js';
import { findRemote } from '../../system/store/git/remote.js';
import { findRepository, pathIn, type Repository } from '../../system/store/git/repository.js';
import { mainBranch } from '../../system/store/git/source-branch.js';

export interface BootstrapOptions {
  readonly root: string;
  readonly cluster?: string;
  /** The URL that clusters read the repository from. Default: the remote's, less any credential. */
  readonly repo?: string;
  /** The branch that clusters sync. Default: `output.branch`, or else the main branch. */
  readonly branch?: string;
}

export interface BootstrapResult {
  readonly objects: readonly KubeObject[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Where a cluster finds the output. */
export interface Connection {
  readonly url: string;
  readonly branch: string;
  /** The output's folder, from the top of that branch. Empty if the output is at the top. */
  readonly folder: string;
}

export async function loadConnection(options: BootstrapOptions): Promise<{ fleet: Fleet; connection: Connection }> {
  const diagnostics = new Diagnostics();
  const fleet = loadFleet(options.root, diagnostics, { only: ['clusters'] });
  diagnostics.stopOnErrors();
  const { cluster } = options;
  const names = fleet.clusters.map(({ name }) => name);
  const { output, paths } = fleet.settings;
  if (cluster !== undefined && !names.includes(cluster)) {
    throw failure(`there is no cluster "${cluster}"`, suggest(cluster, names, `Declare it in ${paths.clusters}/.`));
  }
  // With the URL given, a fleet at the top of its repository needs nothing else from git.
  const mustBeUsable = options.repo === undefined || !existsSync(join(fleet.root, '.git'));
  const repository = await findRepository(fleet.root, { mustBeUsable });
  const url = withoutCredentials(options.repo ?? (await remoteUrl(repository)));
  const branch = options.branch ?? output.branch ?? (repository ? await mainBranch(repository) : 'main');
  const beside = repository ? pathIn(repository, paths.rendered) : paths.rendered;
  return { fleet, connection: { url, branch, folder: output.branch === undefined ? beside : '' } };
}

export function checkName(name: string, flag: string): string {
  if (/^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/.test(name)) return name;
  throw failure(`${flag} "${name}" is not a Kubernetes name`, 'Use lower-case letters, digits and "-".');
}

async function remoteUrl(repository: Repository | undefined): Promise<string> {
  const remote = repository && (await findRemote(repository));
  // `git remote get-url` would apply this machine's own rewriting of URLs.
  const url = repository && remote && (await askGit(repository.top, ['config', `remote.${remote}.url`]));
  if (url) return url;
  throw failure(
    'the fleet has no git remote, so there is no URL for the clusters to read it from',
    'Give one with --repo, or add it with `git remote add origin URL`.',
  );
}

/** Keeps the user of an SSH URL, which is part of the address. Over HTTP, even the user may be a token. */
function withoutCredentials(url: string): string {
  return url
    .replace(/^(https?:\/\/).*@/i, '$1')
    .replace(/^([\w+]+:\/\/[^:/@]*):.*@/, '$1@')
    .replace(/\?.*/, '');
}
