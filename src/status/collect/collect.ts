import { setTimeout as sleep } from 'node:timers/promises';
import { Diagnostics, failure } from '../../core/diagnostics.js';
import type { ClusterReport } from '../../core/model/reports.js';
import type { Settings } from '../../core/model/settings.js';
import { readRollouts, soaksIn } from '../../output/state/rollouts.js';
import { withLock } from '../../system/store/lock.js';
import type { Files, Saved } from '../../system/store/store.js';
import { withChecks } from '../checks/run.js';
import type { Reports } from '../fold/fleet-summary.js';
import { commitMessage } from '../record/changes.js';
import { type Recording, record, type StoredStatus } from '../record/record.js';
import { loadReports, loadStatuses } from '../stored.js';
import { reportsFromArgoCd } from './from-argocd.js';
import type { ClusterOutcome, CollectOptions, CollectResult, ReadContext } from './options.js';
import { reportsFromClusters, reportsFromDumps, TIMEOUT_MS } from './read.js';
import { type CollectTarget, inFolder } from './target.js';

/** Compares each cluster with the published output, and records what changed. An unreachable cluster is no error. */
export async function collect(options: CollectOptions): Promise<CollectResult> {
  checkOptions(options);
  const diagnostics = new Diagnostics();
  const target = await openTarget(options, diagnostics);
  const { paths } = target.config.settings;
  const load = async (): Promise<Reports> =>
    loadReports(await (await target.files()).read(paths.status), paths.status, new Diagnostics());
  let loading: Promise<Reports> | undefined;
  const storedReports = (): Promise<Reports> => (loading ??= load());
  const context = { ...target.config, published: target.published, storedReports, options, diagnostics };
  const seen = await readReports(context);
  diagnostics.stopOnErrors();
  const fresh = await runChecks(seen, context);

  const { recording, commit, pushed } = await withLock(options.root, () => save(fresh, target, options, diagnostics));
  return {
    clusters: recording.reports.map(outcomeOf),
    changes: recording.changes,
    files: [...recording.files.keys()].sort(),
    ...(commit !== undefined && { commit }),
    pushed,
    diagnostics: diagnostics.list(),
  };
}

export type Round = { readonly result: CollectResult } | { readonly error: unknown };

/** Collects in rounds, with a pause between them, until `signal` aborts. It carries on after a failed round. */
export async function* watch(
  options: Omit<CollectOptions, 'now'> & { readonly signal: AbortSignal; readonly intervalMs: number },
): AsyncGenerator<Round> {
  const { signal, intervalMs } = options;
  checkOptions(options);
  while (!signal.aborted) {
    const round = await collect(options).then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
    if ('result' in round || !signal.aborted) yield round;
    await sleep(intervalMs, undefined, { signal }).catch(() => undefined);
  }
}

function checkOptions({ from, fromDir, context, namespace, staleAfterMs }: CollectOptions): void {
  if (from !== undefined && (String(from) !== 'argocd' || fromDir !== undefined))
    throw failure('status is collected from the clusters, from dumps or from argocd', 'Choose one of them.');
  if (from === undefined && (context ?? namespace ?? staleAfterMs) !== undefined) {
    const remedy = "Add --from argocd. A cluster's own context goes in its Cluster's spec.context.";
    throw failure('--context, --namespace and --stale-after describe an Argo CD', remedy);
  }
}

function readReports(context: ReadContext): Promise<ClusterReport[]> {
  const { from, fromDir } = context.options;
  if (from !== undefined) return reportsFromArgoCd(context);
  return fromDir === undefined ? reportsFromClusters(context) : reportsFromDumps(fromDir, context);
}

function runChecks(reports: readonly ClusterReport[], context: ReadContext): Promise<ClusterReport[]> {
  const { options, published, inventory, factsOf, diagnostics } = context;
  return withChecks(reports, {
    // Damaged state is reported when the reports are saved.
    rollouts: readRollouts(published.output, new Diagnostics()),
    factsOf: (cluster) => (inventory.has(cluster) ? factsOf(cluster) : undefined),
    timeoutMs: options.timeoutMs ?? TIMEOUT_MS,
    signal: options.signal,
    diagnostics,
  });
}

async function openTarget(options: CollectOptions, diagnostics: Diagnostics): Promise<CollectTarget> {
  if (!options.commit && !options.push) return inFolder(options.root, diagnostics);
  const { onBranch } = await import('./on-branch.js');
  return onBranch(options, diagnostics);
}

async function save(
  fresh: readonly ClusterReport[],
  target: CollectTarget,
  { now }: CollectOptions,
  diagnostics: Diagnostics,
): Promise<Saved & { readonly recording: Recording }> {
  const { paths, collect } = target.config.settings;
  let recording: Recording = { reports: fresh, files: new Map(), changes: [], editsOf: () => new Map() };
  const saved = await target.store.update(async (files) => {
    const published = (await target.publishedBeside?.(files.commit)) ?? target.published;
    const stored = await readStoredStatus(files, paths, diagnostics);
    const rollouts = readRollouts(published.output, diagnostics);
    const tracking = { soakOf: soaksIn(rollouts), isTracked: (name: string) => rollouts.get(name)?.isTracked === true };
    const times = { clock: Date.now(), now: now?.getTime(), heartbeat: collect.heartbeat };
    recording = record(fresh, stored, { ...target.config, ...times, ...tracking, paths, published });
    diagnostics.stopOnErrors();
    return { files: recording.files, message: commitMessage(recording.changes) };
  });
  for (const warning of saved.warnings) diagnostics.add(warning);
  if (saved.commit !== undefined) await target.afterCommit?.(saved.commit, recording);
  return { ...saved, recording };
}

/** A damaged file counts as absent, so that collecting writes it again. */
async function readStoredStatus(
  files: Files,
  paths: Settings['paths'],
  diagnostics: Diagnostics,
): Promise<StoredStatus> {
  const [status, templates] = await Promise.all([files.read(paths.status), files.read(paths.templates)]);
  const damage = new Diagnostics();
  const reports = loadReports(status, paths.status, damage);
  const statuses = loadStatuses(status, paths.status, damage);
  const remedy = 'It was ignored. Collecting writes it again, if its cluster or workload still exists.';
  for (const problem of damage.list()) diagnostics.add({ ...problem, severity: 'warning', remedy });
  return { status, templates, reports, statuses };
}

function outcomeOf({ metadata, reachable, message, workloads }: ClusterReport): ClusterOutcome {
  const states = Object.entries(workloads).map(([name, { sync, health, checks }]) => {
    const outcomes = checks && { checks: Object.fromEntries(checks.map((each) => [each.name, each.outcome])) };
    return [name, { sync, health, ...outcomes }] as const;
  });
  return {
    name: metadata.name,
    reachable,
    ...(message !== undefined && { message }),
    workloads: Object.fromEntries(states),
  };
}
