import { posix } from 'node:path';
import { batchesOf, getOrCreate, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { describeIdentity } from '../../core/kube/object.js';
import {
  type ClusterReport,
  type Health,
  isWell,
  REPORTS_FOLDER,
  type WorkloadReport,
} from '../../core/model/reports.js';
import { count } from '../../core/words.js';
import { loadReports } from '../../status/stored.js';
import { readBlobs } from '../../system/store/git/objects.js';
import { abbreviate, pathIn } from '../../system/store/git/repository.js';
import type { HistoryEvent, ReportedState, UnitChange } from './event.js';
import { type Commit, compareAge } from './graph.js';
import type { Past } from './steps.js';

type Followed = Required<Pick<HistoryEvent, 'health' | 'reports'>>;

const REPORTS_AT_ONCE = 2000;

/** Reads the committed reports that came after these changes. The result tells what followed one of them. */
export async function readHealth(
  past: Past,
  changes: readonly UnitChange[],
  diagnostics: Diagnostics,
): Promise<(change: UnitChange, revision: string) => Followed> {
  const workloads = new Set(changes.map(({ workload }) => workload));
  const seen = new Map<string, { commit: Commit; state: ReportedState }[]>();
  for await (const { commit, report } of reportsAfter(past, changes, diagnostics)) {
    for (const [workload, entry] of Object.entries(report.workloads)) {
      if (!workloads.has(workload)) continue;
      const key = `${report.metadata.name}/${workload}/${entry.revision}`;
      getOrCreate(seen, key, () => []).push({ commit, state: stateOf(report, entry) });
    }
  }
  return ({ cluster, workload, commit: start, repeatedBy: end }, revision) => {
    // Of two branches' commits in the same second, either may have come first.
    const isOver = (commit: Commit): boolean =>
      end !== undefined && compareAge(commit, end) >= Number(commit.tip !== end.tip);
    const states = (seen.get(`${cluster}/${workload}/${revision}`) ?? [])
      .filter(({ commit }) => compareAge(commit, start) >= 0 && !isOver(commit))
      .map(({ state }) => state);
    const reports = states.filter((state, index) => keyOf(state) !== keyOf(states[index - 1]));
    return { health: healthOf(reports.at(-1)), reports };
  };
}

/** A cluster that does not run the revision may be healthy on another, so only a fault counts there. */
function healthOf(state: ReportedState | undefined): Health {
  return state?.sync === 'Current' || state?.health === 'Degraded' ? state.health : 'Unknown';
}

function keyOf(state: ReportedState | undefined): string {
  return `${state?.sync} ${state?.health} ${state?.failedChecks?.join()}`;
}

function stateOf({ observedAt: time, reachable, message }: ClusterReport, entry: WorkloadReport): ReportedState {
  if (!reachable) return { time, sync: 'Unknown', health: 'Unknown', ...(message && { message }) };
  const { sync, health, checks = [], objects } = entry;
  const failedChecks = checks.filter(({ outcome }) => outcome === 'failed').map(({ name }) => name);
  const unwell = objects.find((each) => each.message && !isWell(each));
  return {
    ...{ time, sync, health },
    ...(failedChecks.length > 0 && { failedChecks }),
    ...(unwell && { message: `${describeIdentity(unwell)}: ${unwell.message}` }),
  };
}

/** Oldest first, from every branch that has been read. */
async function* reportsAfter(
  { graph, settings }: Past,
  changes: readonly UnitChange[],
  diagnostics: Diagnostics,
): AsyncGenerator<{ commit: Commit; report: ClusterReport }> {
  const oldest = changes.at(-1)?.commit;
  if (oldest === undefined) return;
  const folder = pathIn(graph.repository, settings.paths.status);
  const paths = unique(changes.map(({ cluster }) => posix.join(folder, REPORTS_FOLDER, `${cluster}.yaml`)));
  const wanted = new Set(paths);
  const commits = [...graph.commits.values()]
    .filter((commit) => commit.parents.length < 2 && compareAge(commit, oldest) >= 0)
    .sort(compareAge);
  const found = await graph.changes(
    commits.map(({ id }) => id),
    paths.length === 1 ? paths : [posix.join(folder, REPORTS_FOLDER)],
  );
  const versions = commits.flatMap((commit) =>
    (found.get(commit.id) ?? []).flatMap(({ path, after: id }) => (id && wanted.has(path) ? { commit, path, id } : [])),
  );
  const damaged: string[] = [];
  for (const batch of batchesOf(versions, REPORTS_AT_ONCE)) {
    const blobs = await readBlobs(
      graph.repository,
      batch.map(({ id }) => id),
    );
    for (const { commit, path, id } of batch) {
      const tree = { paths: [path.slice(folder.length + 1)], read: () => blobs.get(id)?.toString() };
      const [report] = loadReports(tree, folder, new Diagnostics()).values();
      if (report) yield { commit, report };
      else damaged.push(`${abbreviate(commit.id)}:${path}`);
    }
  }
  if (damaged.length === 0) return;
  const message = `the health here leaves out ${count(damaged.length, 'damaged report')}`;
  diagnostics.warning(undefined, message, `To see the newest, run \`git show ${damaged.at(-1)}\`.`);
}
