import { setTimeout as sleep } from 'node:timers/promises';
import { Diagnostics } from '../../core/diagnostics.js';
import type { ClusterReport } from '../../core/model/reports.js';
import type { Settings } from '../../core/model/settings.js';
import { readRollouts, soaksIn } from '../../output/state/rollouts.js';
import { withLock } from '../../system/store/lock.js';
import type { Files, Saved } from '../../system/store/store.js';
import type { Reports } from '../fold/fleet-summary.js';
import { commitMessage } from '../record/news.js';
import { type Ledger, type Recording, record } from '../record/record.js';
import { loadReports, loadWorkloadStatuses } from '../stored.js';
import type { ClusterOutcome, CollectOptions, CollectResult } from './options.js';
import { inFolder, type Target } from './target.js';
import { visitClusters, visitDumps } from './visit.js';

/** Compares each cluster with its published output, and records what has changed. An outage is a finding, not a failure. */
export async function collect(options: CollectOptions): Promise<CollectResult> {
  const diagnostics = new Diagnostics();
  const target = await openTarget(options, diagnostics);
  const { config, published } = target;
  const { paths } = config.settings;
  const visit = { options, config, published, diagnostics };
  const storedReports = async (): Promise<Reports> =>
    loadReports(await (await target.files()).read(paths.status), paths.status, new Diagnostics());
  const fresh =
    options.fromDir === undefined
      ? await visitClusters(await storedReports(), visit)
      : visitDumps(options.fromDir, visit);
  diagnostics.stopOnErrors();

  const { recording, commit, pushed } = await withLock(options.root, () => save(fresh, target, options, diagnostics));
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

async function openTarget(options: CollectOptions, diagnostics: Diagnostics): Promise<Target> {
  if (!options.commit && !options.push) return inFolder(options.root, diagnostics);
  const { onBranch } = await import('./on-branch.js');
  return onBranch(options, diagnostics);
}

async function save(
  fresh: readonly ClusterReport[],
  target: Target,
  { now }: CollectOptions,
  diagnostics: Diagnostics,
): Promise<Saved & { readonly recording: Recording }> {
  const {
    paths,
    collect: { heartbeat },
  } = target.config.settings;
  let recording: Recording = { files: new Map(), news: [], editsOf: () => new Map() };
  const saved = await target.store.update(async (files) => {
    const published = (await target.publishedBeside?.(files.commit)) ?? target.published;
    const ledger = await readLedger(files, paths, diagnostics);
    const soakOf = soaksIn(readRollouts(published.output, diagnostics));
    const times = { clock: Date.now(), now: now?.getTime(), heartbeat };
    recording = record(fresh, ledger, { ...target.config, ...times, paths, published, soakOf });
    diagnostics.stopOnErrors();
    return { files: recording.files, message: commitMessage(recording.news) };
  });
  for (const warning of saved.warnings) diagnostics.add(warning);
  if (saved.commit !== undefined) await target.afterCommit?.(saved.commit, recording);
  return { ...saved, recording };
}

/** A damaged file counts as absent, so that collecting writes it again. */
async function readLedger(files: Files, paths: Settings['paths'], diagnostics: Diagnostics): Promise<Ledger> {
  const [status, templates] = await Promise.all([files.read(paths.status), files.read(paths.templates)]);
  const damage = new Diagnostics();
  const reports = loadReports(status, paths.status, damage);
  const statuses = loadWorkloadStatuses(status, paths.status, damage);
  const remedy = 'It was ignored. Collecting writes it again, if its cluster or workload still exists.';
  for (const problem of damage.list()) diagnostics.add({ ...problem, severity: 'warning', remedy });
  return { status, templates, reports, statuses };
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
