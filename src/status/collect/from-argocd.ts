import { batchesOf } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import type { ClusterReport } from '../../core/model/reports.js';
import { listSome } from '../../core/words.js';
import { isToolUnit } from '../../output/layout.js';
import type { ApiFailure } from '../../system/programs/kubectl.js';
import { type Claims, claimsByCluster, judgeFromHub, silentFromHub } from '../judge/witness/hub.js';
import { observeApplications } from '../observe/sync-tools.js';
import type { ReadContext } from './options.js';
import { clustersToRead, kubectlFor } from './read.js';
import { openInterpreter } from './witnesses.js';

/** Argo CD refreshes an Application every three minutes by default, and a busy one falls behind. */
const STALE_AFTER_MS = 15 * 60_000;
/** So many clusters' folders are read from git at once. */
const BATCH = 50;
const NO_CLAIMS: Claims = { witnesses: [], astray: [] };

/** Reports from the Applications of one Argo CD. No other cluster is contacted. */
export async function reportsFromArgoCd(context: ReadContext): Promise<ClusterReport[]> {
  const { options, published, contextOf, diagnostics } = context;
  const { namespace = 'argocd', staleAfterMs: staleAfter = STALE_AFTER_MS } = options;
  const chosen = clustersToRead(context);
  const interpreter = await openInterpreter(context);
  if (!interpreter.isInRepository) {
    const remedy = 'Run the command in a clone of the repository that Argo CD syncs.';
    throw failure('Argo CD names commits, and the fleet is not in a git work tree to look them up in', remedy);
  }
  const [readAt, now] = [Date.now(), options.now?.getTime()];
  const answer = await observeApplications(kubectlFor(options.context, context), namespace, interpreter.witnessesIn);
  options.signal?.throwIfAborted();
  if ('problem' in answer) {
    const message = `Argo CD's Applications cannot be listed: ${answer.message}`;
    diagnostics.warning(undefined, message, `Every cluster counts as Unknown. ${remedyFor(answer)}`);
    return chosen.map((cluster) => silentFromHub(cluster, message, now ?? readAt, context));
  }

  const stored = await context.storedReports();
  const claims = claimsByCluster(answer.value, contextOf);
  const unclaimed = chosen.filter((cluster) => !claims.has(cluster) && published.output.units(cluster).size > 0);
  if (unclaimed.length > 0) {
    const remedy = `Check --context and --namespace. If something else syncs a cluster, leave it out with --cluster.`;
    diagnostics.warning(undefined, `the namespace ${namespace} has no Application for ${listSome(unclaimed)}`, remedy);
  }
  // Another collector looks after these, and Argo CD has nothing to add.
  const isOthers = (cluster: string): boolean =>
    !claims.has(cluster) && stored.has(cluster) && stored.get(cluster)?.from === undefined;
  const clusters = chosen.filter((cluster) => !isOthers(cluster));

  const reports: ClusterReport[] = [];
  for (const names of batchesOf(clusters, BATCH)) {
    const batch = names.map((name) => ({ name, ...(claims.get(name) ?? NO_CLAIMS) }));
    const history = await interpreter.historyOf(
      batch.flatMap(({ name, witnesses }) =>
        [...published.output.units(name).keys()].flatMap((unit) =>
          isToolUnit(unit) ? [] : [[unit, witnesses] as const],
        ),
      ),
    );
    for (const { name, ...claimed } of batch) {
      const evidence = { ...context, ...claimed, history, earlier: stored.get(name), readAt, now, staleAfter };
      reports.push(judgeFromHub(name, evidence));
    }
  }
  for (const { metadata, message } of reports.filter(({ reachable }) => !reachable)) {
    const remedy = 'Its workloads count as Unknown. Its Applications show the details.';
    diagnostics.warning(undefined, `unreachable: ${message}`, remedy, { cluster: metadata.name });
  }
  return reports;
}

function remedyFor({ problem }: ApiFailure): string {
  return problem === 'forbidden'
    ? '`fanfold bootstrap collector all --from argocd` prints the rights that are needed.'
    : 'Give the context of the cluster that Argo CD runs in with --context.';
}
