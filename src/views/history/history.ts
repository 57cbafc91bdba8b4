import { sortBy } from '../../core/collections.js';
import { type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import { compileGlob } from '../../core/glob.js';
import { isName } from '../../core/model/names.js';
import { formatTime } from '../../core/time.js';
import { count } from '../../core/words.js';
import { loadSettings } from '../../fleet/settings.js';
import { isWorkloadUnit } from '../../output/layout.js';
import { resolveMoment } from '../../system/store/git/moment.js';
import { openRepository, type Repository } from '../../system/store/git/repository.js';
import { resolveRoot } from '../../system/store/paths.js';
import type { HistoryEvent, UnitChange } from './event.js';
import type { Commit } from './graph.js';
import { readHealth } from './health.js';
import { checkNames, readPast, unitOf } from './past.js';
import { type Delivery, RolloutHistory } from './rollouts.js';
import { readSources } from './sources.js';
import { type Past, signatureOf, stepsOf } from './steps.js';
import { summarise } from './summary.js';

export interface HistoryOptions {
  readonly root: string;
  /** Each is a name or a glob. Default: all. */
  readonly workload?: string;
  readonly cluster?: string;
  /** A string is a ref, a time with its zone, a day, or an age such as `12h`. Both ends count. */
  readonly since?: Date | string;
  readonly until?: Date | string;
  /** The most events to give. Default: 50,000. */
  readonly limit?: number;
  /** Also list every object and field that changed. */
  readonly details?: boolean;
}

export interface HistoryResult {
  /** Newest first, then by workload and cluster. */
  readonly events: readonly HistoryEvent[];
  /** Only in a shallow clone: the time before which it cannot see. */
  readonly visibleSince?: string;
  /** `limit` left out older events. */
  readonly truncated: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

interface Question extends Required<Pick<HistoryOptions, 'workload' | 'cluster' | 'limit'>> {
  readonly since: number;
  readonly until: number;
}

/** Lists the changes that reached clusters, from the commits of this clone. The source need not build. */
export async function history(options: HistoryOptions): Promise<HistoryResult> {
  const { workload = '*', cluster = '*', limit = 50_000, details = false } = options;
  const [root, diagnostics] = [resolveRoot(options.root), new Diagnostics()];
  const settings = loadSettings(root, diagnostics);
  const repository = await openRepository(root);
  const question = { workload, cluster, limit, ...(await spanOf(repository, options)) };
  const { cut, ...past } = await readPast(repository, settings, diagnostics);
  const found = await findChanges(past, question);
  if (found.length === 0) {
    await checkNames(past, question);
    checkNotTooEarly(past, question, cut);
  }
  const truncated = found.length > limit;
  if (truncated) {
    const remedy = 'Name a workload or a cluster, use --since and --until, or raise --limit.';
    diagnostics.warning(undefined, `this stops after the newest ${count(limit, 'event')}`, remedy);
  } else if (cut && cut.time >= question.since) {
    const message = `this shallow clone sees only what happened after ${formatTime(cut.time)}`;
    diagnostics.warning(undefined, message, 'For the rest, run `git fetch --unshallow`.');
  }
  const events = found.length === 0 ? [] : await eventsOf(past, found.slice(0, limit), details, diagnostics);
  return { events, ...(cut && { visibleSince: formatTime(cut.time) }), truncated, diagnostics: diagnostics.list() };
}

async function spanOf(repository: Repository, options: HistoryOptions): Promise<Pick<Question, 'since' | 'until'>> {
  const timeOf = async (moment: Date | string | undefined): Promise<number | undefined> => {
    const time = typeof moment === 'string' ? (await resolveMoment(repository, moment)).time : moment?.getTime();
    if (time === undefined || !Number.isNaN(new Date(time).getTime())) return time;
    throw failure(
      `"${String(moment)}" is not a time of the calendar`,
      'Give one such as 2026-01-31T22:00:00Z, or 12h.',
    );
  };
  const [since = -Infinity, until = Infinity] = [await timeOf(options.since), await timeOf(options.until)];
  if (since <= until) return { since, until };
  throw failure(`--since is ${formatTime(since)}, which is after --until, ${formatTime(until)}`, 'Swap them.');
}

function checkNotTooEarly({ graph }: Past, { until }: Question, cut: Commit | undefined): void {
  const first = cut?.time ?? [...graph.commits.values()].reduce((least, { time }) => Math.min(least, time), Infinity);
  if (until >= first) return;
  const [asked, start] = [formatTime(until), formatTime(first)];
  throw cut
    ? failure(`this shallow clone reaches back to ${start}, and not to ${asked}`, 'Run `git fetch --unshallow`.')
    : failure(`${asked} is before the first commit, which was made at ${start}`, 'Give --until a later time.');
}

/** Newest first. It stops once there are more than the limit. */
async function findChanges(past: Past, { workload, cluster, since, until, limit }: Question): Promise<UnitChange[]> {
  const [isCluster, isWorkload] = [compileGlob(cluster), compileGlob(workload)];
  const groupOf = (path: string): string | undefined => {
    const [top = '', unit = ''] = path.split('/');
    return isCluster(top) && isWorkload(unit) ? unitOf(path) : undefined;
  };
  const below = isName(cluster) ? (isName(workload) ? `${cluster}/${workload}` : cluster) : '';
  const found: UnitChange[] = [];
  const later = new Map<string, Commit>();
  for await (const { commit, changes, ...step } of stepsOf(past, { below, groupOf }, since)) {
    // At the edge of a shallow clone, every file seems to be new.
    if (past.graph.cuts.has(commit)) break;
    const all = changes.map(({ group, before, after }): UnitChange => {
      const [[cluster = '', workload = ''], key] = [group.split('/'), `${group} ${signatureOf(after)}`];
      const repeatedBy = later.get(key);
      later.set(key, commit);
      return { ...step, commit, cluster, workload, before, after, repeatedBy };
    });
    if (commit.time < since || commit.time > until) continue;
    // Our own units come and go with workloads, whose events say enough.
    const busy = new Set(all.filter((each) => isWorkloadUnit(each.workload)).map((each) => each.cluster));
    const telling = all.filter(
      (each) => isWorkloadUnit(each.workload) || !busy.has(each.cluster) || (each.before.size && each.after.size),
    );
    for (const each of sortBy(telling, ({ workload, cluster }) => `${workload} ${cluster}`)) found.push(each);
    if (found.length > limit) break;
  }
  return found;
}

async function eventsOf(
  past: Past,
  changes: readonly UnitChange[],
  details: boolean,
  diagnostics: Diagnostics,
): Promise<HistoryEvent[]> {
  const trace = async (): Promise<[Delivery[], Awaited<ReturnType<typeof readSources>>]> => {
    const [rollouts, deliveries] = [await RolloutHistory.read(past, changes), [] as Delivery[]];
    for (const change of changes) deliveries.push(await rollouts.deliveryOf(change));
    const builds = deliveries.flatMap(({ origin }) => origin ?? []);
    return [deliveries, await readSources(past, builds)];
  };
  const [summaries, healthOf, [deliveries, sourceOf]] = await Promise.all([
    summarise(past.graph.repository, changes, details),
    readHealth(past, changes, diagnostics),
    trace(),
  ]);
  return changes.flatMap((change, index) => {
    const { commit, cluster, workload, before, after } = change;
    const { revision = '', isEdited, summary = '', ...words } = summaries.get(change) ?? {};
    // A Namespace is marked with one of its workloads, and so may change for no reason of its own.
    if (summary === '' && !isWorkloadUnit(workload)) return [];
    const { origin, isRollback, ...release } = deliveries[index] ?? {};
    const action = after.size === 0 ? 'remove' : before.size === 0 ? 'install' : isRollback ? 'rollback' : 'update';
    return {
      ...{ time: formatTime(commit.time), cluster, workload, action },
      summary: `${isRollback ? 'rolled back: ' : ''}${summary || "only comments or Fanfold's own marks changed"}`,
      ...{ ...words, commit: commit.id, by: commit.author },
      ...(origin && !isEdited && sourceOf(origin, workload)),
      ...release,
      ...(isWorkloadUnit(workload) && after.size > 0 && { revision, ...healthOf(change, revision) }),
    };
  });
}
