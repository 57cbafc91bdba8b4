import type { Command } from 'commander';
import type { Move } from '../../api/rebalance.js';
import { listSome } from '../../core/words.js';
import { action, approveOption } from '../command.js';

interface Options {
  readonly dryRun?: boolean;
  readonly approve?: string[];
}

export function addRebalance(program: Command): void {
  program
    .command('rebalance')
    .description('pick clusters afresh, and build')
    .argument('[policy]', 'default: every policy that has a pick')
    .option('--dry-run', 'write nothing, and say what would move')
    .addOption(approveOption())
    .action(
      action<Options>(async ({ root }, { dryRun, approve }, { args: [policy] }) => {
        const [{ rebalance }, { buildOutcome }, { withProgressBar }] = await Promise.all([
          import('../../api/rebalance.js'),
          import('../build-report.js'),
          import('../progress-bar.js'),
        ]);
        const result = await withProgressBar((onProgress) => rebalance({ root, policy, approve, dryRun, onProgress }));
        const outcome = buildOutcome(result);
        const moves = result.moves.length === 0 ? ['Nothing moves.'] : ['Moves:', ...result.moves.map(describeMove)];
        return { ...outcome, text: [...moves, '', outcome.text].join('\n') };
      }),
    );
}

function describeMove({ policy, leaves, joins, stays }: Move): string {
  const parts = Object.entries({ leaves, joins, 'stays on': stays }).filter(([, clusters]) => clusters.length > 0);
  return `  ${policy}: ${parts.map(([verb, clusters]) => `${verb} ${listSome(clusters, 8)}`).join('; ')}`;
}
