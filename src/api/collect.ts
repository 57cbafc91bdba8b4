import { setTimeout as sleep } from 'node:timers/promises';
import { Diagnostics } from '../core/diagnostics.js';
import type { ClusterReport } from '../core/model/reports.js';
import { readRollouts, soaksIn } from '../output/state/rollouts.js';
import type { ClusterOutcome, CollectOptions, CollectResult } from '../status/collect/options.js';
import { folderStore, type Store } from '../status/collect/store.js';
import { visitClusters, visitDumps } from '../status/collect/visit.js';
import { record } from '../status/record/record.js';

export type { CollectOptions, CollectResult } from '../status/collect/options.js';

/** Compares each cluster with its published output, and records what has changed. An outage is a finding, not a failure. */
export async function collect(options: CollectOptions): Promise<CollectResult> {
  const diagnostics = new Diagnostics();
  const store = await openStore(options, diagnostics);
  const { knowledge } = store;
  const visit = { options, knowledge, published: store.published, diagnostics };
  const fresh =
    options.fromDir === undefined
      ? await visitClusters(await store.reports(), visit)
      : visitDumps(options.fromDir, visit);
  diagnostics.stopOnErrors();

  const {
    paths,
    collect: { heartbeat },
  } = knowledge.settings;
  const { recording, commit, pushed } = await store.save((ledger, published) => {
    const times = { clock: Date.now(), now: options.now?.getTime(), heartbeat };
    const soakOf = soaksIn(readRollouts(published.output, diagnostics));
    const recorded = record(fresh, ledger, { ...knowledge, ...times, paths, published, soakOf });
    diagnostics.stopOnErrors();
    return recorded;
  });
  return {
    clusters: fresh.map(outcomeOf),
    changes: recording.news,
    files: [...recording.files.keys()].sort(),
    ...(commit !== undefined && { commit }),
    pushed,
    diagnostics: diagnostics.list(),
  };
}

export type Round = { readonly result: CollectResult } | { readonly error: unknown };

/** Collects again and again, with a pause between rounds, until `signal` aborts. A failed round does not end it. */
export async function* watch(
  options: Omit<CollectOptions, 'now'> & { readonly signal: AbortSignal; readonly intervalMs: number },
): AsyncGenerator<Round> {
  const { signal, intervalMs } = options;
  while (!signal.aborted) {
    const round = await collect(options).then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
    if ('result' in round || !signal.aborted) yield round;
    await sleep(intervalMs, undefined, { signal }).catch(() => undefined);
  }
}

async function openStore(options: CollectOptions, diagnostics: Diagnostics): Promise<Store> {
  if (!options.commit && !options.push) return folderStore(options.root, diagnostics);
  const { branchStore } = await import('../status/collect/branch-store.js');
  return branchStore(options, diagnostics);
}

function outcomeOf({ metadata, reachable, message, workloads }: ClusterReport): ClusterOutcome {
  const states = Object.entries(workloads).map(([name, { sync, health }]) => [name, { sync, health }] as const);
  return {
    name: metadata.name,
    reachable,
    ...(message !== undefined && { message }),
    workloads: Object.fromEntries(states),
  };
}
