import { Diagnostics } from '../../core/diagnostics.js';
import { REPORTS_FOLDER } from '../../core/model/reports.js';
import { knownOutputTip } from '../../output/find/in-git.js';
import { INDEX_FILE } from '../../output/layout.js';
import { Output } from '../../output/output.js';
import { loadReports } from '../../status/stored.js';
import { pastStates } from '../../system/store/git/past.js';
import { findCommit, findRepository, pathIn, type Repository } from '../../system/store/git/repository.js';
import { statusTip } from './past.js';
import type { Survey } from './survey.js';
import { confirmedIn } from './unconfirmed.js';

/** One workload on one cluster. */
export interface Place {
  readonly cluster: string;
  readonly workload: string;
}

/** How many changes of the reports, and then of the output, are searched. */
const MOST_COMMITS = 40;

/** Yields outputs, each with the places whose last confirmed files it holds. A place that git cannot tell of is left out. */
export async function* lastConfirmed(survey: Survey, places: readonly Place[]): AsyncGenerator<[Output, Place[]]> {
  const { root, settings } = survey.fleet;
  const repository = await findRepository(root);
  const head = repository && (await findCommit(repository, 'HEAD'));
  if (repository === undefined || head === undefined) return;
  const revisions = await confirmedRevisions(repository, survey, places);
  const wanted = new Map([...revisions.keys()].map((place) => [`${place.cluster}/${place.workload}`, place]));
  const tip = await knownOutputTip(repository, settings);
  const home = survey.past?.home ?? {
    commit: tip ?? head,
    folder: tip ? '' : pathIn(repository, settings.paths.rendered),
  };
  const paths = new Set(wanted.keys());
  for await (const tree of pastStates(repository, { ...home, paths, most: MOST_COMMITS }, INDEX_FILE)) {
    const output = Output.read(tree, settings.paths.rendered, new Diagnostics());
    const found = [...wanted].filter(
      ([path, place]) => paths.has(path) && output.revision(place.cluster, place.workload) === revisions.get(place),
    );
    for (const [path] of found) paths.delete(path);
    yield [output, found.map(([, place]) => place)];
  }
}

/** A report that says Behind does not say what runs, so the reports before it are asked. */
async function confirmedRevisions(
  repository: Repository,
  survey: Survey,
  places: readonly Place[],
): Promise<Map<Place, string>> {
  const { settings } = survey.fleet;
  const revisions = new Map<Place, string>();
  const paths = new Set<string>();
  const learnFrom = (reports: Survey['reports']): void => {
    paths.clear();
    for (const place of places.filter((each) => !revisions.has(each))) {
      const report = reports.get(place.cluster);
      const revision = confirmedIn(report, place.workload);
      if (revision !== undefined) revisions.set(place, revision);
      else if (report) paths.add(`${REPORTS_FOLDER}/${place.cluster}.yaml`);
    }
  };
  learnFrom(survey.reports);
  const commit = survey.past ? survey.past.statusCommit : await statusTip(repository, settings);
  if (commit === undefined) return revisions;
  const folder = pathIn(repository, settings.paths.status);
  for await (const tree of pastStates(repository, { commit, folder, paths, most: MOST_COMMITS }))
    learnFrom(loadReports(tree, settings.paths.status, new Diagnostics()));
  return revisions;
}
