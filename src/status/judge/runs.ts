import { own, stringAt } from '../../core/json.js';
import {
  DIGEST_ANNOTATION,
  isCreateOnly,
  isHook,
  isObserved,
  isPassingPreHook,
  mayBeGone,
} from '../../core/kube/marks.js';
import { groupKindOf, identityKey, identityOf, type KubeObject, nameOf } from '../../core/kube/object.js';
import { findLive } from '../../core/model/observation.js';
import {
  type ClusterReport,
  type ObjectReport,
  type Run,
  type Sync,
  type WorkloadReport,
} from '../../core/model/reports.js';
import type { StoredObject } from '../../output/output.js';
import { boundedLine } from './bounds.js';
import { isRunning } from './health/controllers.js';
import { healthOf } from './health/rules.js';
import type { JudgeContext } from './object.js';

// A failed run leaves no trace once its Job or hook is deleted, or once its CronJob starts the next one.
// So a report keeps each failure until the same thing is seen to succeed.

/** What is seen now of a workload's hooks, Jobs with a time to live, and CronJobs. */
export function runsOf(
  stored: readonly StoredObject[],
  { revision, sync }: { readonly revision: string; readonly sync: Sync },
  { snapshot, health, around }: JudgeContext,
): Run[] {
  return stored.flatMap(({ object, key, digest }): Run | [] => {
    if (!(mayBeGone(object) || isCronJob(object)) || !isObserved(object)) return [];
    const live = findLive(snapshot.objects, object, key);
    // A hook runs again for each revision, whether it has changed or not.
    const run = { ...nameOf(identityOf(object)), of: isHook(object) ? revision : digest };
    const isThisOne =
      digest === '' || isCreateOnly(object) || live?.metadata.annotations?.[DIGEST_ANNOTATION] === digest;
    if (live === undefined || !isThisOne) return { ...run, outcome: 'open' };
    const result = healthOf(live, health, around);
    if (result.health === 'Degraded') {
      return {
        ...run,
        outcome: 'failed',
        id: idOf(live, digest),
        ...(result.message && { message: boundedLine(result.message) }),
        ...(isPassingPreHook(object) && sync !== 'Current' && { stopsSync: true }),
      };
    }
    if (!isCronJob(live)) return { ...run, outcome: result.health === 'Healthy' ? 'succeeded' : 'open' };
    const isOpen = isRunning(live) && result.health !== 'Suspended';
    return { ...run, outcome: isOpen ? 'open' : 'succeeded', id: idOf(live, digest) };
  });
}

function isCronJob(object: KubeObject): boolean {
  return groupKindOf(object) === 'CronJob.batch';
}

/** Changes when a Job is made anew, and when a CronJob succeeds. */
function idOf(live: KubeObject, digest: string): string {
  const id = isCronJob(live) ? stringAt(live, 'status', 'lastSuccessfulTime') : stringAt(live, 'metadata', 'uid');
  return boundedLine(id ?? digest);
}

/** For when Argo CD has synced the whole revision, which it does only if every hook succeeds. */
export function withHooksPassed(entry: WorkloadReport): WorkloadReport {
  const runs = entry.runs?.map((run) =>
    run.of === entry.revision && run.outcome === 'open' ? { ...run, outcome: 'succeeded' as const } : run,
  );
  return runs ? { ...entry, runs } : entry;
}

/** The fresh report as it is to be stored: with only the failed runs, including earlier ones that still stand. */
export function withFailedRuns(fresh: ClusterReport, stored: ClusterReport | undefined): ClusterReport {
  const workloads = Object.entries(fresh.workloads).map(([name, entry]) => {
    const earlier = own(stored?.workloads, name)?.runs;
    if (!fresh.reachable) return [name, earlier ? { ...entry, runs: earlier } : entry] as const;
    return [name, entry.runs ? settle(entry, earlier ?? []) : entry] as const;
  });
  return { ...fresh, workloads: Object.fromEntries(workloads) };
}

function settle({ runs: seen = [], ...entry }: WorkloadReport, earlier: readonly Run[]): WorkloadReport {
  const hidden: Run[] = [];
  const runs = seen.flatMap((run) => {
    const failure = earlier.find((each) => identityKey(each) === identityKey(run));
    // A failed hook that is left from an earlier revision stays that revision's failure.
    const isLeftOver = failure !== undefined && failure.id === run.id && run.of === entry.revision;
    if (run.outcome === 'failed') return isLeftOver ? { ...run, of: failure.of } : run;
    if (run.outcome === 'succeeded' || failure?.of !== run.of) return [];
    const hasPassed = (failure.stopsSync && entry.sync === 'Current') || (run.id ?? failure.id) !== failure.id;
    if (hasPassed) return [];
    hidden.push(failure);
    return failure;
  });
  if (hidden.length === 0) return runs.length === 0 ? entry : { ...entry, runs };
  const { suspendedAsRendered: _, ...rest } = entry;
  return { ...rest, health: 'Degraded', objects: hidden.reduce(withFailure, entry.objects), runs };
}

function withFailure(objects: readonly ObjectReport[], failure: Run): readonly ObjectReport[] {
  const { of: _of, id: _id, outcome: _outcome, stopsSync: _stopsSync, message: cause, ...name } = failure;
  const isSame = (each: ObjectReport): boolean => identityKey(each) === identityKey(name);
  const message = `it failed, and has not been seen to succeed since${cause ? `: ${cause}` : ''}`;
  const failed = { ...name, sync: 'Current', ...objects.find(isSame), health: 'Degraded', message } as const;
  return [...objects.filter((each) => !isSame(each)), failed];
}
