import { Diagnostics } from '../../core/diagnostics.js';
import { REPORTS_FOLDER } from '../../core/model/reports.js';
import { knownOutputTip } from '../../output/find/in-git.js';
import { FLUX_UNIT, INDEX_FILE } from '../../output/layout.js';
import { Output } from '../../output/output.js';
import { loadReports } from '../../status/stored.js';
import { pastStates } from '../../system/store/git/past.js';
import { findCommit, findRepository, pathIn, type Repository } from '../../system/store/git/repository.js';
import { statusTip } from './past.js';
import type { Survey } from './survey.js';
import { confirmedIn, isUnsettled } from './unconfirmed.js';

/** One workload on one cluster. */
export interface Place {
  readonly cluster: string;
  readonly workload: string;
}

/** How many changes of the reports, and then of the output, are searched. */
const MOST_COMMITS = 40;

/**
 * A cluster may run anything that was published since it last finished a rollout. This shows `visit` each such output,
 * with the places that it concerns. It returns the places for which git does not reach back that far.
 */
export async function sinceConfirmed(
  survey: Survey,
  places: readonly Place[],
  visit: (output: Output, places: readonly Place[]) => void,
): Promise<Place[]> {
  const { root, settings } = survey.fleet;
  const repository = await findRepository(root);
  const head = repository && (await findCommit(repository, 'HEAD'));
  if (repository === undefined || head === undefined) return [...places];
  const revisions = await confirmedRevisions(repository, survey, places);
  const tip = await knownOutputTip(repository, settings);
  const home = survey.past?.home ?? {
    commit: tip ?? head,
    folder: tip ? '' : pathIn(repository, settings.paths.rendered),
  };
  const [open, paths] = [new Set(revisions.keys()), new Set<string>()];
  const follow = (): void => {
    paths.clear();
    // Flux's unit has the values of the variables.
    for (const { cluster, workload } of open) paths.add(`${cluster}/${workload}`).add(`${cluster}/${FLUX_UNIT}`);
  };
  follow();
  for await (const tree of pastStates(repository, { ...home, paths, most: MOST_COMMITS }, INDEX_FILE)) {
    const output = Output.read(tree, settings.paths.rendered, new Diagnostics());
    visit(output, [...open]);
    for (const place of open)
      if (output.revision(place.cluster, place.workload) === revisions.get(place)) open.delete(place);
    follow();
  }
  return places.filter((place) => open.has(place) || !revisions.has(place));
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
      const revision = isUnsettled(report, place.workload) ? undefined : confirmedIn(report, place.workload);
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
