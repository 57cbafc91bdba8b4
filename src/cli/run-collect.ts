import { type CollectOptions, type CollectResult, collect, watch } from '../api/collect.js';
import { count } from '../core/words.js';
import { outcomeOfError, print } from './execute.js';
import type { CommandResult, Context } from './outcome.js';

export interface CollectFlags extends Omit<CollectOptions, 'root' | 'clusters' | 'signal' | `${string}Ms`> {
  readonly cluster?: string[];
  readonly watch?: boolean;
  readonly interval?: number;
  readonly timeout?: number;
  readonly staleAfter?: number;
}

const INTERVAL_MS = 60_000;
const MOST_CHANGES = 30;

export async function runCollect(context: Context, flags: CollectFlags): Promise<CommandResult> {
  const { cluster: clusters, timeout: timeoutMs, interval: intervalMs = INTERVAL_MS, staleAfter, ...rest } = flags;
  const options = { ...rest, root: context.root, clusters, timeoutMs, staleAfterMs: staleAfter };
  if (!flags.watch) return outcomeOf(await collect(options));

  // A second signal finds no handler, and ends the process at once.
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());
  let rounds = 0;
  for await (const round of watch({ ...options, intervalMs, signal: stop.signal })) {
    const isQuiet = rounds++ > 0 && 'result' in round && round.result.files.length === 0;
    if (!isQuiet) print('result' in round ? outcomeOf(round.result) : outcomeOfError(round.error), context);
  }
  return { json: { rounds }, text: `Stopped after ${count(rounds, 'round')}.` };
}

function outcomeOf({ diagnostics, ...result }: CollectResult): CommandResult {
  const { clusters, changes, files, commit, pushed } = result;
  const unreachable = clusters.filter(({ reachable }) => !reachable).length;
  const read = `Collected ${count(clusters.length, 'cluster')}${unreachable > 0 ? ` (${unreachable} unreachable)` : ''}`;
  const committed = commit === undefined ? '' : `, committed as ${commit.slice(0, 12)}${pushed ? ' and pushed' : ''}`;
  const written =
    files.length === 0
      ? `nothing changed${pushed ? '; pushed earlier commits' : ''}`
      : `${count(files.length, 'file')} changed${committed}`;
  const more = changes.length > MOST_CHANGES ? [`and ${count(changes.length - MOST_CHANGES, 'other change')}`] : [];
  return {
    json: result,
    text: [...changes.slice(0, MOST_CHANGES), ...more, `${read}: ${written}.`].join('\n'),
    diagnostics,
  };
}
