import { posix } from 'node:path';
import { unique } from '../../core/collections.js';
import { type Diagnostics, failure } from '../../core/diagnostics.js';
import { compileGlob } from '../../core/glob.js';
import { DEFAULT_BRANCH, type Settings } from '../../core/model/settings.js';
import { listSome, suggest } from '../../core/words.js';
import { knownOutputTip } from '../../output/find/in-git.js';
import { INDEX_FILE, isWorkloadUnit, STATE_FOLDER } from '../../output/layout.js';
import { warnOfNoReports } from '../../status/find.js';
import { git } from '../../system/programs/git.js';
import { knownTip } from '../../system/store/git/remote.js';
import { currentBranch, findCommit, pathIn, type Repository } from '../../system/store/git/repository.js';
import { type Commit, Graph } from './graph.js';
import { groupsIn, type Past } from './steps.js';

/** Reads the commits of the source, the output and the reports. `cut` is the newest at which one of those ends. */
export async function readPast(
  repository: Repository,
  settings: Settings,
  diagnostics: Diagnostics,
): Promise<Past & { readonly cut: Commit | undefined }> {
  const { output, collect, paths } = settings;
  const [head, branch = collect.branch, outputTip] = await Promise.all([
    findCommit(repository, 'HEAD'),
    currentBranch(repository),
    knownOutputTip(repository, settings),
  ]);
  const isApart = ![DEFAULT_BRANCH, branch].includes(collect.branch);
  const statusTip = isApart ? await knownTip(repository, collect.branch) : undefined;
  if (isApart && statusTip === undefined) warnOfNoReports(settings, diagnostics);
  const graph = new Graph(repository);
  for (const tip of [head, outputTip, statusTip]) if (tip !== undefined) await graph.add(tip);
  const sourceLine = graph.lineOf(head, branch);
  const home =
    outputTip === undefined
      ? { line: sourceLine, folder: pathIn(repository, paths.rendered) }
      : { line: graph.lineOf(outputTip, output.branch), folder: '' };
  const ends = [sourceLine, home.line, graph.lineOf(statusTip)].flatMap((line) => line.at(-1) ?? []);
  const [cut] = ends.filter((end) => graph.cuts.has(end)).sort((a, b) => b.time - a.time);
  return { graph, settings, home, sourceLine, cut };
}

/** `cluster/unit`, for a file of a sync unit. */
export function unitOf(path: string): string | undefined {
  const [cluster, unit, file] = path.split('/');
  return file === undefined || cluster === STATE_FOLDER ? undefined : `${cluster}/${unit}`;
}

/** Tells a name that the output never had from a quiet night. */
export async function checkNames(past: Past, names: { workload: string; cluster: string }): Promise<void> {
  const { graph, home, settings } = past;
  const units = [...(await groupsIn(past, home, { below: '', groupOf: unitOf })).keys()];
  const everHeld = async (pattern: string): Promise<boolean> => {
    const path = `:(glob)${posix.join(home.folder.replace(/[*?[\\]/g, '\\$&'), pattern)}`;
    const args = ['--no-literal-pathspecs', 'rev-list', '-1', '--full-history', `${home.line[0]?.id}`, '--', path];
    return home.line.length > 0 && (await git(graph.repository.top, args)) !== '';
  };
  if (units.length === 0 && !(await everHeld(INDEX_FILE))) {
    const { branch } = settings.output;
    throw branch === undefined
      ? failure(`git holds no output in ${settings.paths.rendered}`, 'Run `fanfold publish`, or build and commit.')
      : failure(`nothing has been published to the branch ${branch}`, 'Run `fanfold publish --init`, or fetch it.');
  }
  for (const [part, what] of (['cluster', 'workload'] as const).entries()) {
    const [name, known] = [names[what], unique(units.map((unit) => unit.split('/')[part] ?? '')).sort()];
    if (name === '*' || known.some(compileGlob(name))) continue;
    if (/^[\w*?][\w*?.-]*$/.test(name) && (await everHeld(`${part === 0 ? name : `*/${name}`}/**`))) continue;
    if (what === 'workload' && units.some((unit) => unit.startsWith(`${name}/`)))
      throw failure(`there is no workload "${name}", but there is such a cluster`, `Ask with --cluster ${name}.`);
    const now = `It now has ${listSome(known.filter(isWorkloadUnit), 8) || 'none'}.`;
    const [message, remedy] =
      graph.cuts.size > 0
        ? ['in what this shallow clone has of the output', `${now} For older ones, run \`git fetch --unshallow\`.`]
        : ['in the output, now or at any time before', now];
    throw failure(`there is no ${what} "${name}" ${message}`, suggest(name, known, remedy));
  }
}
