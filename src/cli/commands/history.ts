import { type Command, InvalidArgumentError } from 'commander';
import type { HistoryOptions } from '../../api/history.js';
import { action } from '../command.js';

export function addHistory(program: Command): void {
  program
    .command('history')
    .description('list the changes that reached clusters, with their source commits and the health that followed')
    .argument('[workload]', 'a name or a glob; without one, every workload')
    .argument('[cluster]', 'a name or a glob; without one, every cluster')
    .option('--cluster <glob>', 'the same as the second argument, for when there is no first')
    .option('--since <when>', 'only from this time, day or ref on, or for this long, such as 12h')
    .option('--until <when>', 'only up to this time, day, ref or age')
    .option('--limit <count>', 'stop after this many events (default: 50000)', countArgument)
    .option('--details', "also show the source's subject, every changed field, and what the reports said")
    .action(
      action<Omit<HistoryOptions, 'root'>>(
        async ({ root }, { cluster: flag, since, until, limit, details }, command) => {
          const [workload, cluster = flag] = command.args;
          if (flag !== undefined && flag !== cluster) command.error('error: name the cluster once, not twice');
          const { history } = await import('../../api/history.js');
          const { historyAsText } = await import('../../views/history/text.js');
          const { diagnostics, ...json } = await history({ root, workload, cluster, since, until, limit, details });
          return { json, diagnostics, text: historyAsText(json.events, details) };
        },
      ),
    );
}

function countArgument(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Write a whole number above 0.');
}
