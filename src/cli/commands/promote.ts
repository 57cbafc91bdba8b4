import type { Command } from 'commander';
import type { PromoteOptions } from '../../api/promote.js';
import { action, approveOption, jobsOption, keepGoingOption, timeArgument } from '../command.js';
import { guarded } from '../outcome.js';
import { runPlanning } from '../plan.js';

export function addPromote(program: Command): void {
  const command = program
    .command('promote')
    .description('open the waves, and complete the handovers, that the reports show to be due')
    .argument('[workload]', 'only this workload');
  addPromoteOptions(command, 'move this release of the workload, not the newest')
    .addOption(approveOption())
    .addOption(keepGoingOption())
    .addOption(jobsOption())
    .action(
      action<Omit<PromoteOptions, 'root'>>(async ({ root }, options, { args: [workload] }) => {
        const [result, { promoteText }] = await Promise.all([
          runPlanning('promote', { ...options, root, workload }),
          import('../../views/results.js'),
        ]);
        return guarded(result, promoteText(result));
      }),
    );
}

/** The flags that `publish --promote` shares. */
export function addPromoteOptions(command: Command, ofRelease: string): Command {
  return command
    .option('--wave <name>', 'open only this wave, even if it is manual, once its gates pass')
    .option('--release <id>', ofRelease)
    .option('--force', 'pass the gates, whatever the reports say; a Hold still holds')
    .option('--now <time>', 'judge the reports at this time', timeArgument);
}
