import { getOrCreate, unique } from '../../core/collections.js';
import { sourcePaths } from '../../deliver/publish/source.js';
import { git } from '../../system/programs/git.js';
import { pathIn } from '../../system/store/git/repository.js';
import type { HistoryEvent } from './event.js';
import type { Commit } from './graph.js';
import type { Written } from './rollouts.js';
import type { Home, Past } from './steps.js';

type Source = Pick<HistoryEvent, 'source' | 'author' | 'subject' | 'otherAuthors'>;

/**
 * Reads the source's history. The result finds the commit behind a build's change to a workload. Of the commits that the
 * build was the first to see, that is the newest to change the workload's own files, or else files that workloads share.
 */
export async function readSources(
  past: Past,
  builds: readonly Written[],
): Promise<(build: Written, workload: string) => Source> {
  const { graph, settings, sourceLine } = past;
  const { commits, repository } = graph;
  await graph.add(...unique(builds.flatMap(({ commit }) => commit.named ?? [])));
  const all = [...commits.values()];
  const mainLine = new Map(sourceLine.map((commit, index) => [commit, sourceLine[index + 1]?.id]));
  const parentOf = (commit: Commit): string => mainLine.get(commit) ?? commit.parents[0] ?? '';
  const isByHand = ({ commit, home }: Written): boolean => home.folder !== '' && !commits.has(commit.named ?? '');
  const [changed, ...written] = await Promise.all([
    graph.changes(
      all.flatMap((each) => (each.isCollectors ? [] : `${each.id} ${parentOf(each)}`.trim())),
      sourcePaths(settings).map((path) => pathIn(repository, path)),
    ),
    ...unique(builds.filter(isByHand).map(({ home }) => home)).map((home) => outputCommits(past, home)),
  ]);
  const [published, committed] = [new Set(all.map(({ named }) => named)), new Set(written.flat())];
  const templates = `${pathIn(repository, settings.paths.templates)}/`;

  /** The workload whose folder or file this is. Nothing for a policy, a cluster or a library. */
  const ownerOf = (path: string): string | undefined =>
    path.startsWith(templates)
      ? /^[^_/][^/]*?(?=\/|\.(ya?ml|json)$)/i.exec(path.slice(templates.length))?.[0]
      : undefined;
  const touches = ({ id }: Commit, owner: string | undefined): boolean =>
    changed.get(id)?.some(({ path }) => ownerOf(path) === owner) === true;
  function* newestFirst(start: Commit | undefined, isOld: (commit: Commit) => boolean): Generator<Commit> {
    for (let commit = start; commit && !isOld(commit); commit = commits.get(parentOf(commit))) yield commit;
  }
  /** A merge stands for a pull request, whose authors are found among the commits that it brought. */
  const editsOf = (commit: Commit): Commit[] => {
    const sides = commit.parents.filter((id) => id !== parentOf(commit));
    const merged = sides.flatMap((id) => [...newestFirst(commits.get(id), (each) => mainLine.has(each))]);
    const edits = merged.filter(({ id, parents }) => parents.length === 1 && changed.has(id));
    return edits.length > 0 ? edits : [commit];
  };
  /** The commits that may have changed a workload, the likeliest first. */
  const search = (start: Commit, workload: string, isOld: (commit: Commit) => boolean): Commit[] => {
    const range = newestFirst(start, (each) => graph.cuts.has(each) || (each !== start && isOld(each)));
    const edits = [...range].filter(({ id }) => changed.has(id)).flatMap(editsOf);
    const likely = [workload, undefined].flatMap((owner) => edits.filter((each) => touches(each, owner)));
    return likely.length > 0 ? likely : edits;
  };

  const known = new Map<string, Source>();
  return (build, workload) =>
    getOrCreate(known, `${build.commit.id} ${workload}`, () => {
      const named = commits.get(build.commit.named ?? '');
      // In a shallow clone, the cause may be a commit that cannot be seen.
      const [found = graph.cuts.size > 0 ? undefined : named, ...others] = named
        ? search(named, workload, ({ id }) => published.has(id))
        : isByHand(build)
          ? search(build.commit, workload, ({ id }) => committed.has(id))
          : [];
      if (found) {
        const { id: source, author, subject } = found;
        const otherAuthors = unique(others.map((each) => each.author)).filter((each) => each !== author);
        return { source, author, subject, ...(otherAuthors.length > 0 && { otherAuthors }) };
      }
      return build.commit.named ? { source: build.commit.named } : {};
    });
}

/** The commits that changed anything in a folder of output. Its id shows that, with no need to look inside. */
async function outputCommits({ graph }: Past, { line, folder }: Home): Promise<string[]> {
  const input = line.map(({ id }) => `${id}:${folder}\n`).join('');
  const answer = await git(graph.repository.top, ['cat-file', '--batch-check=%(objectname)', '--buffer'], { input });
  const ids = answer.split('\n').map((each) => (each.endsWith(' missing') ? undefined : each));
  return line.filter((_, index) => ids[index] !== ids[index + 1]).map(({ id }) => id);
}
