import { resolve } from 'node:path';
import { chooseClusters } from '../../core/cluster-filter.js';
import { mapConcurrently } from '../../core/collections.js';
import { type Diagnostics, failure } from '../../core/diagnostics.js';
import { groupKindOf } from '../../core/kube/object.js';
import type { Observation } from '../../core/model/observation.js';
import type { ClusterReport } from '../../core/model/reports.js';
import { fileOrigin } from '../../core/origin.js';
import { formatTime } from '../../core/time.js';
import { listSome, suggest } from '../../core/words.js';
import { Kubectl } from '../../system/programs/kubectl.js';
import { expectedOn, judgeCluster, removedKindsOn } from '../judge/cluster.js';
import { findDumps, readDump } from '../observe/dumps.js';
import { observeCluster } from '../observe/live.js';
import { observeSyncTools } from '../observe/sync-tools.js';
import type { ReadContext } from './options.js';
import { questioner } from './witnesses.js';

const PARALLEL = 16;
export const TIMEOUT_MS = 30_000;
/** Limits a slow cluster's total time, as a multiple of the time-out for one call. */
const TIMEOUTS_PER_CLUSTER = 6;

/** Judges each dump as soon as it is read, so that only one is ever in memory. */
export async function reportsFromDumps(folder: string, context: ReadContext): Promise<ClusterReport[]> {
  const { published, diagnostics } = context;
  const dumps = findDumps(resolve(folder), diagnostics, folder);
  const chosen = clustersToRead(context);
  const known = new Set(published.output.clusters);
  for (const [name, { shown }] of dumps) {
    if (known.has(name)) continue;
    const remedy = suggest(name, known, 'Name each dump after its cluster. This one was skipped.');
    diagnostics.warning(fileOrigin(shown), `the output has no cluster named ${name}`, remedy);
  }
  const absent = chosen.filter((name) => !dumps.has(name));
  if (absent.length > 0) {
    const cause = `${folder} holds no dump of ${listSome(absent)}`;
    if (absent.length === chosen.length)
      diagnostics.error(undefined, cause, 'Name each dump <cluster>.json or <cluster>.yaml.');
    else diagnostics.warning(undefined, cause, 'A report that is not renewed for two heartbeats counts as Unknown.');
  }
  const observedAt = timeOf(context);
  const question = questioner(context);
  const reports: ClusterReport[] = [];
  for (const cluster of chosen) {
    const dump = dumps.get(cluster);
    const observation = dump && readDump(dump, diagnostics);
    if (observation === undefined) continue;
    const report = judgeCluster(cluster, observation, observedAt, context);
    reports.push(
      await question(report, (reduce) => Promise.resolve({ found: [...observation.objects.values()].flatMap(reduce) })),
    );
  }
  return reports;
}

export async function reportsFromClusters(context: ReadContext): Promise<ClusterReport[]> {
  const { options, contextOf, published, diagnostics } = context;
  const stored = await context.storedReports();
  const { parallel = PARALLEL } = options;
  const question = questioner(context);
  const reports = await mapConcurrently(clustersToRead(context), parallel, async (cluster) => {
    const kubeContext = contextOf(cluster);
    if (kubeContext === undefined) {
      diagnostics.warning(undefined, 'a Cluster did not load, so it was not visited', 'Mend its file.', { cluster });
      return [];
    }
    // Taken before the first call, so that nothing in the report is older than this time.
    const observedAt = timeOf(context);
    const kubectl = kubectlFor(kubeContext, context);
    const kinds = [...(stored.get(cluster)?.kinds ?? []), ...removedKindsOn(cluster, published)];
    const search = { expected: expectedOn(cluster, published), kinds };
    const observation = await observeCluster(kubectl, search);
    const judged = judgeCluster(cluster, observation, observedAt, context);
    const report = await question(judged, (reduce) => observeSyncTools(kubectl, judged.facts.apis, reduce));
    // An aborted read must not be recorded as an unreachable cluster.
    options.signal?.throwIfAborted();
    warnOfUnread(cluster, observation, search.expected.map(groupKindOf), diagnostics);
    return report;
  });
  return reports.flat();
}

export function kubectlFor(context: string | undefined, { options }: ReadContext): Kubectl {
  const { timeoutMs = TIMEOUT_MS, signal } = options;
  return new Kubectl({ context, timeoutMs, deadline: Date.now() + timeoutMs * TIMEOUTS_PER_CLUSTER, signal });
}

function warnOfUnread(
  cluster: string,
  observation: Observation,
  kinds: readonly string[],
  diagnostics: Diagnostics,
): void {
  if (!observation.reachable) {
    const remedy = 'Its workloads count as Unknown. `kubectl --context <its context> version` shows the details.';
    return diagnostics.warning(undefined, `unreachable: ${observation.message}`, remedy, { cluster });
  }
  for (const [kind, cause] of observation.unread) {
    if (!kinds.includes(kind)) continue;
    const remedy =
      'Objects of that kind count as Unknown. `fanfold bootstrap collector` prints the rights that are needed.';
    diagnostics.warning(undefined, `cannot list ${kind}: ${cause}`, remedy, { cluster });
  }
}

function timeOf({ options }: ReadContext): string {
  return formatTime(options.now?.getTime() ?? Date.now());
}

export function clustersToRead({ options, published }: ReadContext): readonly string[] {
  return chooseClusters(published.output.clusters, options.clusters, (glob, known) => {
    const remedy = suggest(glob, known, 'A new cluster can be collected once a build with it is published.');
    throw failure(`no cluster in the published output matches "${glob}"`, remedy);
  });
}
