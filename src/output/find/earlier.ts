import { posix } from 'node:path';
import { unique } from '../../core/collections.js';
import { stringAt } from '../../core/json.js';
import { readOwn } from '../../core/kube/yaml/read-own.js';
import { SETTINGS_FILE, type Settings } from '../../core/model/settings.js';
import { git } from '../../system/programs/git.js';
import { hasFile, readBlobs } from '../../system/store/git/objects.js';
import { deepenUntil, fetchBranch, findRemote, knownTip } from '../../system/store/git/remote.js';
import { isShallow, pathIn, type Repository } from '../../system/store/git/repository.js';
import { INDEX_FILE } from '../layout.js';
import { SOURCE_TRAILER } from './trailer.js';

/** Where a fleet keeps its output: at the top of `branch`, or else in `folder` beside the source. */
interface Home {
  readonly branch?: string;
  /** From the top of the repository. */
  readonly folder: string;
}

export interface EarlierOutput extends Home {
  readonly commit: string;
  /** When it was written, in seconds. */
  readonly time: number;
}

export interface History {
  readonly repository: Repository;
  readonly settings: Settings;
  /** A commit of the source. */
  readonly source: string;
  /** Whether branches and history that this clone lacks are fetched. */
  readonly fetches: boolean;
}

/**
 * The outputs that git says the clusters were last given: where the settings keep the output now, and wherever older
 * settings kept it, unless it has been published in its new home since. The newest comes first.
 */
export async function earlierOutputs(history: History): Promise<EarlierOutput[]> {
  const { repository, settings, source, fetches } = history;
  const home = homeOf(repository, settings.output.branch, settings.paths.rendered);
  if (fetches && (await isShallow(repository))) {
    const tip = await tipOf(home, history);
    const commits = unique([source, tip ?? source]);
    // At the edge of a shallow clone every commit seems to add all its files, so only a trailer ends the search.
    await deepenUntil(repository, { remote: await findRemote(repository), commits }, () =>
      lastPublished(repository, home, tip),
    );
  }
  const here = await lastIn(home, history);
  const found = [...here];
  for (const former of await formerHomes(history)) {
    if (former.branch === home.branch && former.folder === home.folder) continue;
    const remote = fetches && former.branch !== undefined ? await findRemote(repository, former.branch) : undefined;
    if (remote && former.branch) await fetchBranch(repository, { remote, branch: former.branch });
    found.push(...(await lastIn(former, history)).filter(({ time }) => time >= (here[0]?.time ?? 0)));
  }
  // Within one second, a branch is taken to be newer than the folder that it was started from.
  return found
    .reverse()
    .sort((a, b) => b.time - a.time || Number(a.branch === undefined) - Number(b.branch === undefined));
}

function homeOf(repository: Repository, branch: string | undefined, rendered = 'rendered'): Home {
  return branch === undefined ? { folder: pathIn(repository, rendered.replaceAll('\\', '/')) } : { branch, folder: '' };
}

/** Every home that the fleet has had, also before its folder was moved. */
async function formerHomes({ repository, source }: History): Promise<Home[]> {
  const renames = ['--follow', '--diff-filter=R', '--name-status', '-z', '--format=', '--no-show-signature'];
  const log = await git(repository.top, ['log', ...renames, source, '--', pathIn(repository, SETTINGS_FILE)]);
  const formerFolders = log
    .split('\0')
    .filter((path) => posix.basename(path) === SETTINGS_FILE)
    .map((path) => posix.dirname(path));
  const prefixes = unique([pathIn(repository, '.') || '.', ...formerFolders]);
  const homes = (await Promise.all(prefixes.map((prefix) => homesNamedIn({ ...repository, prefix }, source)))).flat();
  return [...new Map(homes.map((home) => [`${home.branch} ${home.folder}`, home])).values()];
}

/** Every home that the history of the settings names, and the default one. */
async function homesNamedIn(repository: Repository, source: string): Promise<Home[]> {
  const raw = ['--format=', '--raw', '--no-abbrev', '--no-renames', '--root', '--no-show-signature', '-m'];
  const log = await git(repository.top, ['log', ...raw, source, '--', pathIn(repository, SETTINGS_FILE)]);
  const ids = [...log.matchAll(/^:\d+ 100\d+ \w+ (\w+)/gm)].map(([, id = '']) => id);
  return (
    [undefined, ...(await readBlobs(repository, ids)).values()]
      .map((bytes) => bytes && readOwn(bytes.toString()))
      .map((written) =>
        homeOf(repository, stringAt(written, 'output', 'branch'), stringAt(written, 'paths', 'rendered')),
      )
      // Old settings may be ones that no build ever accepted.
      .filter(({ branch, folder }) =>
        branch === undefined ? /^(?!\.\.(\/|$)|\/)./.test(folder) : !/[*:]/.test(branch),
      )
  );
}

function tipOf({ branch }: Home, { repository, source }: History): Promise<string | undefined> {
  return branch === undefined ? Promise.resolve(source) : knownTip(repository, branch);
}

/** What Fanfold last published in a home, then what was last committed there. A revert or a merge sets them apart. */
async function lastIn(home: Home, history: History): Promise<EarlierOutput[]> {
  const { repository } = history;
  const tip = await tipOf(home, history);
  if (tip === undefined) return [];
  const commits = [await lastPublished(repository, home, tip), await lastCommitted(repository, home, tip)];
  return Promise.all(
    unique(commits.filter((commit) => commit !== undefined)).map(async (commit) => {
      const line = await git(repository.top, ['rev-list', '-1', '--timestamp', commit, '--', home.folder || '.']);
      return { ...home, commit, time: Number.parseInt(line, 10) };
    }),
  );
}

async function lastPublished(repository: Repository, { folder }: Home, tip?: string): Promise<string | undefined> {
  if (tip === undefined) return undefined;
  const only = ['-1', '--full-history', '--date-order', `--grep=^${SOURCE_TRAILER}: `];
  const commit = await git(repository.top, ['rev-list', ...only, tip, '--', folder || '.']);
  return commit !== '' && (await hasFile(repository, commit, posix.join(folder, INDEX_FILE))) ? commit : undefined;
}

async function lastCommitted(repository: Repository, { folder }: Home, tip: string): Promise<string | undefined> {
  const index = posix.join(folder, INDEX_FILE);
  if (await hasFile(repository, tip, index)) return tip;
  const changes = await git(repository.top, ['rev-list', '--full-history', '--date-order', tip, '--', index]);
  for (const commit of changes.split('\n').filter((line) => line !== '')) {
    const parents = await git(repository.top, ['rev-parse', `${commit}^@`]);
    for (const parent of parents.split('\n'))
      if (parent !== '' && (await hasFile(repository, parent, index))) return parent;
  }
  return undefined;
}
