import { posix } from 'node:path';
import { unique } from '../core/collections.js';
import { Diagnostics, type FanfoldError, failure } from '../core/diagnostics.js';
import { REPORTS_FOLDER } from '../core/model/reports.js';
import { fileOrigin } from '../core/origin.js';
import { listSome } from '../core/words.js';
import { type EarlierOutput, earlierOutputs, type History } from '../output/find/earlier.js';
import { INDEX_FILE } from '../output/layout.js';
import { Output } from '../output/output.js';
import { readRollouts } from '../output/state/rollouts.js';
import { listEntries, readTree } from '../system/store/git/objects.js';
import { findRemote, knownTip } from '../system/store/git/remote.js';
import { abbreviate, findCommit, findRepository, isShallow, pathIn } from '../system/store/git/repository.js';
import type { Planner } from './plan/plan.js';
import { closedIn } from './rollouts/decide.js';

// A plan that has no state gives the newest version to a cluster that does not have the workload, and it cannot tell such a
// cluster from one whose files were lost. Git can. These checks only ever stop a plan, and never change what it writes.

type Planned = Awaited<ReturnType<Planner>>;

interface Arrival {
  readonly workload: string;
  readonly cluster: string;
}

const AFRESH =
  'give every cluster that lacks a workload its newest version at once, run build or publish with --afresh.';

/** Stops a build that would pass a closed wave because output was lost. It fetches nothing, and needs no git. */
export async function checkBuild(plan: Planned): Promise<void> {
  const { root, settings } = plan.fleet;
  if (settings.output.branch !== undefined || arrivalsIn(plan).length === 0) return;
  const repository = await findRepository(root);
  const source = repository && (await findCommit(repository, 'HEAD'));
  if (repository && source) await checkArrivals(plan, { repository, settings, source, fetches: false });
}

/**
 * The same for a publish, which also starts from nothing only if nothing was ever published. `isCarriedOver` means that
 * it starts an output branch from the rendered folder.
 */
export async function checkPublish(plan: Planned, history: History, isCarriedOver = false): Promise<void> {
  const hasOutput = plan.previous.tree.read(INDEX_FILE) !== undefined;
  if (hasOutput && !isCarriedOver) return checkArrivals(plan, history);
  const { repository, settings, source } = history;
  const [earlier] = await earlierOutputs(history);
  if (hasOutput) {
    if (earlier?.branch === undefined) return checkArrivals(plan, history);
    throw await lost(
      `the branch would start from ${settings.paths.rendered}/, but there is newer output`,
      earlier,
      history,
    );
  }
  if (earlier) throw await lost('there is no previous output, but this fleet had one', earlier, history);
  if (await isShallow(repository)) {
    const cause = 'there is no previous output, and this shallow clone cannot tell whether there ever was one';
    throw failure(cause, `Run \`git fetch --unshallow\`. Or, to ${AFRESH}`);
  }
  // A branch that was deleted leaves no trace in a new clone, except for what the clusters reported about it.
  if (settings.output.branch === undefined || arrivalsIn(plan).length === 0) return;
  const reports = posix.join(settings.paths.status, REPORTS_FOLDER);
  const reported = (await knownTip(repository, settings.collect.branch)) ?? source;
  if ((await listEntries(repository, reported, pathIn(repository, reports))).length === 0) return;
  throw failure(
    'there is no previous output, but these reports show that the clusters were given one',
    `Push the branch ${settings.output.branch} from a clone that still has it. Or, to ${AFRESH}`,
    fileOrigin(reports),
  );
}

/** The clusters in closed waves, or under a Hold, that the plan takes to be new to a workload. */
function arrivalsIn({ rollouts, previous }: Planned): Arrival[] {
  const kept = readRollouts(previous, new Diagnostics());
  return [...rollouts.values()].flatMap((rollout) => {
    const { workload } = rollout;
    const { published, waiting } = kept.get(workload) ?? {};
    return [...closedIn(rollout)]
      .filter((cluster) => !published?.has(cluster) && !waiting?.has(cluster) && !previous.units(cluster).has(workload))
      .map((cluster) => ({ workload, cluster }));
  });
}

async function checkArrivals(plan: Planned, history: History): Promise<void> {
  const arrivals = arrivalsIn(plan);
  if (arrivals.length === 0) return;
  for (const earlier of await earlierOutputs(history)) {
    const { commit, folder } = earlier;
    // Most arrivals are really new, and a listing shows that without reading the whole output.
    const entries = await listEntries(history.repository, commit, folder);
    const units = new Set(entries.map(({ path }) => posix.dirname(path)));
    const known = arrivals.filter(({ workload, cluster }) => units.has(`${cluster}/${workload}`));
    if (known.length === 0) continue;

    const output = Output.read(await readTree(history.repository, commit, folder), folder, new Diagnostics());
    const states = readRollouts(output, new Diagnostics());
    const updates = known.filter(({ workload, cluster }) => {
      const version = states.get(workload)?.published.get(cluster);
      return version === undefined
        ? output.revision(cluster, workload) !== plan.bundles.get(workload)?.get(cluster)?.revision
        : version !== plan.rollouts.get(workload)?.published.get(cluster);
    });
    if (updates.length === 0) continue;
    const [workloads, clusters] = (['workload', 'cluster'] as const).map((key) =>
      listSome(unique(updates.map((each) => each[key]))),
    );
    const cause = `an update of ${workloads} would reach ${clusters} past a closed wave, because the output has lost what was there`;
    throw await lost(cause, earlier, history);
  }
}

async function lost(cause: string, earlier: EarlierOutput, history: History): Promise<FanfoldError> {
  const where = earlier.branch === undefined ? `in ${earlier.folder}/` : `on the branch ${earlier.branch}`;
  return failure(
    `${cause}: it is ${where} at commit ${abbreviate(earlier.commit)}`,
    `${await howToRestore(earlier, history)} Or, to ${AFRESH}`,
  );
}

async function howToRestore({ commit, branch, folder }: EarlierOutput, history: History): Promise<string> {
  const { repository, settings } = history;
  const [id, target] = [abbreviate(commit), settings.output.branch];
  if (target === undefined || branch === undefined) {
    const { rendered } = settings.paths;
    const restore = `git rm -rqf --ignore-unmatch ${rendered} && git read-tree -u --prefix=${pathIn(repository, rendered)}/ ${id}:${folder}`;
    return `Bring it back with \`${restore}\`, and commit that.`;
  }
  if (branch === target) return `Revert the commits that ${target} has after ${id}, and push that.`;
  const remote = (await findRemote(repository, target)) ?? '.';
  return `Start the new branch from it: \`git push ${remote} ${id}:refs/heads/${target}\`.`;
}
