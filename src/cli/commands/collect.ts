import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../core/duration.js';
import { action, repeated, timeArgument } from '../command.js';
import type { CollectFlags } from '../run-collect.js';

/** A timer cannot wait much longer. */
const LONGEST_WAIT = 24 * 60 * 60 * 1000;

export function addCollect(program: Command): void {
  program
    .command('collect')
    .description('compare the clusters with the published output, and record their status')
    .option('--cluster <glob>', 'read only these clusters; may be repeated', repeated)
    .option('--from-dir <dir>', 'read <cluster>.json or .yaml dumps from this folder, and no cluster')
    .addOption(
      new Option('--from <tool>', 'read the Applications of one Argo CD, and no other cluster')
        .choices(['argocd'])
        .conflicts('fromDir'),
    )
    .option('--context <name>', "with --from: the context of Argo CD's cluster (default: the current one)")
    .option('--namespace <name>', 'with --from: where the Applications are (default: argocd)')
    .option(
      '--stale-after <duration>',
      'with --from: distrust an Application this long unrefreshed (default: 15m)',
      duration,
    )
    .option('--commit', 'commit what changed')
    .option('--push', "commit on the remote's newest tip, and push")
    .option('--watch', 'collect again and again, until stopped')
    .option('--interval <duration>', 'the pause between rounds of --watch (default: 1m)', duration)
    .option('--timeout <duration>', 'how long one call to a cluster or to Prometheus may take (default: 30s)', duration)
    .option('--parallel <count>', 'how many clusters are read at once (default: 16)', positive)
    .addOption(
      new Option('--now <time>', "record this time in place of the clock's").argParser(timeArgument).conflicts('watch'),
    )
    .action(
      action<CollectFlags>(async (context, flags, command) => {
        if (flags.interval !== undefined && !flags.watch) command.error('error: --interval needs --watch');
        const { runCollect } = await import('../run-collect.js');
        return runCollect(context, flags);
      }),
    );
}

function duration(text: string): number {
  const milliseconds = parseDuration(text) ?? 0;
  if (milliseconds > 0 && milliseconds <= LONGEST_WAIT) return milliseconds;
  throw new InvalidArgumentError('Write a duration of at most a day, such as 30s or 5m.');
}

function positive(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Write a whole number from 1 to 9999.');
}
