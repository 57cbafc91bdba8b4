import type { Command } from 'commander';
import type { RollbackOptions } from '../../api/rollback.js';
import { action, approveOption, jobsOption, repeated } from '../command.js';
import { guarded } from '../outcome.js';
import { runPlanning } from '../plan.js';

export interface RollbackFlags extends Pick<RollbackOptions, 'release' | 'to'> {
  readonly cluster?: string[];
}

export function addRollback(program: Command): void {
  const command = program
    .command('rollback')
    .description('reject a faulty release, and put every cluster that runs it back on the one before')
    .argument('<workload>', 'the workload')
    .option('--release <id>', 'the faulty release (default: the newest)');
  addRollbackOptions(command)
    .option('--dry-run', 'write nothing, and say what would go back')
    .addOption(approveOption())
    .addOption(jobsOption())
    .action(
      action<RollbackFlags & Pick<RollbackOptions, 'dryRun' | 'approve' | 'jobs'>>(
        async ({ root }, { cluster: clusters, ...options }, { args: [workload = ''] }) => {
          const [result, { rollbackText }] = await Promise.all([
            runPlanning('rollback', { ...options, root, workload, clusters }),
            import('../../views/results.js'),
          ]);
          return guarded(result, rollbackText(result));
        },
      ),
    );
}

/** The flags that `publish --rollback` shares. */
export function addRollbackOptions(command: Command): Command {
  return command
    .option('--to <id>', 'the release to go back to (default: on each cluster, the last one that it ran)')
    .option('--cluster <glob>', 'roll back only these clusters; may be repeated', repeated);
}
