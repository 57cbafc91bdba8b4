import type { Command } from 'commander';
import type { RebalanceOptions, RebalanceResult } from '../../api/rebalance.js';
import { listSome } from '../../core/words.js';
import { action, approveOption, jobsOption } from '../command.js';
import { guarded } from '../outcome.js';
import { runPlanning } from '../plan.js';

export function addRebalance(program: Command): void {
  program
    .command('rebalance')
    .description('pick clusters and spread odd replicas afresh, and build')
    .argument('[policy]', 'default: every policy that has a pick or replicas')
    .option('--dry-run', 'write nothing, and say what would move')
    .addOption(approveOption())
    .addOption(jobsOption())
    .action(
      action<Pick<RebalanceOptions, 'dryRun' | 'approve' | 'jobs'>>(
        async ({ root }, { dryRun, approve, jobs }, { args: [policy] }) => {
          const [result, { buildText }] = await Promise.all([
            runPlanning('rebalance', { root, policy, approve, dryRun, jobs }),
            import('../../views/results.js'),
          ]);
          const moves = result.moves.length === 0 ? ['Nothing moves.'] : ['Moves:', ...result.moves.map(describeMove)];
          return guarded(result, [...moves, '', buildText(result)].join('\n'));
        },
      ),
    );
}

function describeMove({ policy, leaves, joins, stays, redivides = [] }: RebalanceResult['moves'][number]): string {
  const parts = Object.entries({ leaves, joins, 'stays on': stays, 'spreads the odd replicas of': redivides }).filter(
    ([, clusters]) => clusters.length > 0,
  );
  return `  ${policy}: ${parts.map(([verb, clusters]) => `${verb} ${listSome(clusters, 8)}`).join('; ')}`;
}
