import { posix } from 'node:path';
import { batchesOf, groupBy, mapValues, unique } from '../../core/collections.js';
import { stringAt } from '../../core/json.js';
import { readOwn } from '../../core/kube/yaml/read-own.js';
import { SETTINGS_FILE, type Settings } from '../../core/model/settings.js';
import { INDEX_FILE, STATE_FOLDER } from '../../output/layout.js';
import { ROLLOUT } from '../../output/state/rollouts.js';
import { askGit, git } from '../../system/programs/git.js';
import { hasFile, listEntries, splitAtNul } from '../../system/store/git/objects.js';
import { knownTip } from '../../system/store/git/remote.js';
import { pathIn } from '../../system/store/git/repository.js';
import type { Commit, Graph } from './graph.js';

/** One place in which git has held the output. */
export interface Home {
  /** The commits of its branch, newest first. */
  readonly line: readonly Commit[];
  /** From the top of the repository; empty on a branch of its own. */
  readonly folder: string;
}

/** What every question about the past starts from. */
export interface Past {
  readonly graph: Graph;
  readonly settings: Settings;
  /** Where the output is now. */
  readonly home: Home;
  /** The commits of the source's branch, newest first. */
  readonly sourceLine: readonly Commit[];
}

/** By path from the output's folder, the id of each file's content. */
export type Files = ReadonlyMap<string, string>;

/** The files to follow. */
export interface Scope {
  /** A folder of the output that holds them all. */
  readonly below: string;
  /** The group that a file belongs to, or nothing if it is of no interest. */
  readonly groupOf: (path: string) => string | undefined;
}

export interface Step {
  readonly commit: Commit;
  readonly home: Home;
  /** Whether the state of a rollout may have changed too. */
  readonly movesRollout: boolean;
  readonly changes: readonly { readonly group: string; readonly before: Files; readonly after: Files }[];
}

export const ROLLOUTS_FOLDER = `${STATE_FOLDER}/${ROLLOUT.folder}`;
const NONE: Files = new Map();
/** How many commits git compares at once. One commit can change every cluster, so a whole fleet takes fewer. */
const COMMITS_AT_ONCE = { part: 2000, all: 100 };

/** The commits that changed some files of the output, newest first. It follows the output to where it was before. */
export async function* stepsOf(past: Past, scope: Scope, since = -Infinity): AsyncGenerator<Step, void> {
  const { home } = past;
  const { line, folder } = home;
  const state = await groupsIn(past, home, scope);
  const index = posix.join(folder, INDEX_FILE);
  const paths = [posix.join(folder, scope.below), posix.join(folder, ROLLOUTS_FOLDER), index];
  const pairs = line
    .slice(0, line.findLastIndex(({ time }) => time >= since) + 1)
    .map((commit, position) => ({ commit, position, pair: `${commit.id} ${line[position + 1]?.id ?? ''}`.trim() }))
    .filter(({ commit }) => !commit.isCollectors);
  for (const batch of batchesOf(pairs, COMMITS_AT_ONCE[scope.below === '' ? 'all' : 'part'])) {
    const found = await past.graph.changes(
      batch.map(({ pair }) => pair),
      paths,
    );
    for (const { commit, position } of batch) {
      const files = found.get(commit.id) ?? [];
      const begins = files.some(({ path, before }) => path === index && !before) && !past.graph.cuts.has(commit);
      const former = begins ? await formerHome(past, commit, { folder, line: line.slice(position + 1) }) : undefined;
      if (former) {
        yield { commit, home, movesRollout: true, changes: changesFrom(await groupsIn(past, former, scope), state) };
        // Without the commits that were walked, a move there and back within one second cannot become a loop.
        const walked = new Set(line.slice(0, position + 1));
        const sourceLine = past.sourceLine.filter((each) => !walked.has(each));
        return yield* stepsOf({ ...past, sourceLine, home: former }, scope, since);
      }
      const inside = files.map(({ path, before }) => ({ path: path.slice(folder.length + (folder ? 1 : 0)), before }));
      const changes = [...groupBy(inside, ({ path }) => scope.groupOf(path))].flatMap(([group, changed]) => {
        if (group === undefined) return [];
        const after = state.get(group) ?? NONE;
        const before = new Map(after);
        for (const { path, before: id } of changed) {
          if (id === undefined) before.delete(path);
          else before.set(path, id);
        }
        state.set(group, before);
        return { group, before, after };
      });
      const movesRollout = inside.some(({ path }) => path.startsWith(`${ROLLOUTS_FOLDER}/`));
      if (changes.length > 0) yield { commit, home, movesRollout, changes };
    }
  }
}

/** The groups of files at the newest commit of a home. */
export async function groupsIn({ graph }: Past, { line, folder }: Home, scope: Scope): Promise<Map<string, Files>> {
  const below = posix.join(folder, scope.below).replace(/^\.$/, '');
  const entries = line[0] ? await listEntries(graph.repository, line[0].id, below) : [];
  const files = entries.map(({ path, id }) => [posix.join(scope.below, path), id] as const);
  const groups = groupBy(files, ([path]) => scope.groupOf(path) ?? '');
  groups.delete('');
  return mapValues(groups, (each) => new Map(each));
}

/** Equal for two groups, such as a workload on two clusters, whose files have the same names and content. */
export function signatureOf(files: Files): string {
  return [...files]
    .map(([path, id]) => `${nameInUnit(path)} ${id}`)
    .sort()
    .join();
}

export function nameInUnit(path: string): string {
  return path.split('/').slice(2).join('/');
}

function changesFrom(old: ReadonlyMap<string, Files>, now: ReadonlyMap<string, Files>): Step['changes'] {
  return unique([...old.keys(), ...now.keys()])
    .map((group) => ({ group, before: old.get(group) ?? NONE, after: now.get(group) ?? NONE }))
    .filter(({ before, after }) => signatureOf(before) !== signatureOf(after));
}

/** Where the output was until `commit` began it in a new home. `rest` is that home before the commit. */
async function formerHome(past: Past, commit: Commit, rest: Home): Promise<Home | undefined> {
  const { graph, settings, sourceLine } = past;
  const { repository } = graph;
  const until = (line: readonly Commit[], folder: string): Home => ({
    line: line.filter(({ time }) => time <= commit.time),
    folder,
  });
  const holding = async (home: Home): Promise<Home | undefined> => {
    const [newest] = home.line;
    return newest && (await hasFile(repository, newest.id, posix.join(home.folder, INDEX_FILE))) ? home : undefined;
  };
  if (rest.folder === '') {
    // A later commit of the same second may already have deleted the folder.
    const line = sourceLine.slice(
      Math.max(
        0,
        sourceLine.findIndex(({ id }) => id === commit.named),
      ),
    );
    const folder = pathIn(repository, settings.paths.rendered);
    return (await holding(until(sourceLine, folder))) ?? holding(until(line, folder));
  }
  const parent = rest.line[0]?.id;
  if (parent === undefined) return undefined;
  const deleted = ['diff-tree', '-r', '-z', '--no-renames', '--diff-filter=D', '--name-only', parent, commit.id];
  const moved = splitAtNul(await git(repository.top, deleted)).find((path) => path.endsWith(`/${INDEX_FILE}`));
  if (moved) return { line: rest.line, folder: moved.slice(0, -INDEX_FILE.length - 1) };
  const written = await askGit(repository.top, ['cat-file', 'blob', `${parent}:${pathIn(repository, SETTINGS_FILE)}`]);
  const branch = stringAt(readOwn(written ?? ''), 'output', 'branch');
  const tip = branch === undefined ? undefined : await knownTip(repository, branch);
  if (tip !== undefined) await graph.add(tip);
  return holding(until(graph.lineOf(tip, branch), ''));
}
