import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type FanfoldError, failure } from '../../core/diagnostics.js';
import { gitFailure, scrub, tryGit } from '../../system/programs/git.js';
import { type NewFiles, OWN_FOLDER } from './assets.js';

/** Where a pipeline installs Fanfold from. Never a package name, because anyone could register that name. */
export interface InstallSource {
  /** What `npm install` is given, in the fleet's root. */
  readonly spec: string;
  /** The files that the fleet must hold for that to work. */
  readonly files: NewFiles;
}

const TARBALL = /\.(tgz|tar\.gz)$/;
const GIT_URL = /^(git\+(https?|ssh|file)|git):\/\//;
/** Characters that need no escaping in double-quoted YAML, in a shell, or in either CI system. */
const SAFE_TEXT = /^[\w@+.:/#~%=-]+$/;

export async function installSource(root: string, from: string | undefined): Promise<InstallSource> {
  if (from === undefined) {
    const { name, bytes } = await (await import('./pack.js')).packRunningCopy();
    return keptInFleet(name, bytes);
  }
  if (/^(git\+)?https?:\/\/[^/]*@|:\/\/[^/@]*:[^/@]*@|\?/.test(from)) {
    throw failure(
      '--from seems to hold a credential, which would be committed with the pipeline',
      "Give the URL without it, and keep the credential in the CI system's secrets.",
    );
  }
  if (TARBALL.test(from) && !/^https?:/.test(from)) return localTarball(from);
  if (!SAFE_TEXT.test(from)) throw unusable(from);
  if (TARBALL.test(from)) return { spec: from, files: new Map() };
  return { spec: await pinned(root, asGitUrl(from)), files: new Map() };
}

/** The CI machine has only the repository, so the file is copied into it. */
function localTarball(from: string): InstallSource {
  const path = from.startsWith('file://') ? fileURLToPath(from) : from.replace(/^file:/, '');
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw failure(`there is no tarball at ${scrub(from)}`, 'Check the path, or make one with `npm pack`.');
  }
  return keptInFleet(
    basename(path)
      .replace(/[^\w.-]/g, '-')
      .replace(TARBALL, '.tgz'),
    readFileSync(path),
  );
}

function keptInFleet(name: string, bytes: Buffer): InstallSource {
  const path = `${OWN_FOLDER}/${name}`;
  const files: NewFiles = new Map([[path, bytes]]);
  // Many repositories ignore tarballs.
  return { spec: `./${path}`, files: files.set(`${OWN_FOLDER}/.gitignore`, '!*.tgz\n') };
}

/** Converts the usual forms of a git URL to the one that npm needs. */
function asGitUrl(from: string): string {
  if (GIT_URL.test(from)) return from;
  if (/^(https?|ssh|file):\/\//.test(from)) return `git+${from}`;
  const [, host, path] = /^(\w[\w.-]*@[\w.-]+):(?!\/\/)\/?(.+)$/.exec(from) ?? [];
  if (host !== undefined && !/@(npm|file|github)$/.test(host)) return `git+ssh://${host}/${path}`;
  const [, site, name, ref = ''] = /^(github|gitlab):([^#]+?)(?:\.git)?(#.+)?$/.exec(from) ?? [];
  if (site !== undefined) return `git+https://${site}.com/${name}.git${ref}`;
  throw unusable(from);
}

/** A URL without a commit or tag is pinned to its current HEAD. */
async function pinned(root: string, spec: string): Promise<string> {
  const [url = '', ref] = spec.split('#');
  if (ref) return spec;
  const result = await tryGit(root, ['ls-remote', url.replace(/^git\+/, ''), 'HEAD']);
  const commit = /^\w+/.exec(result.stdout.toString())?.[0];
  if (commit !== undefined) return `${url}#${commit}`;
  throw gitFailure(`cannot find a commit of ${url} to pin`, 'Check the URL, or end it in #TAG or #COMMIT.', result);
}

function unusable(from: string): FanfoldError {
  return failure(
    `--from "${scrub(from)}" is not a git URL or a tarball`,
    "Give git+https://HOST/PATH.git#TAG, or the URL or path of a .tgz. Fanfold is on no public registry, so a name would install a stranger's package.",
  );
}
