import type { Command } from 'commander';
import type { BuildOptions } from '../../api/build.js';
import { action, approveOption, jobsOption, keepGoingOption } from '../command.js';
import { exitCodes, guarded } from '../outcome.js';
import { runPlanning } from '../plan.js';

type Options = Pick<BuildOptions, 'dryRun' | 'afresh' | 'approve' | 'keepGoing' | 'jobs'> & {
  readonly check?: boolean;
};

export function addBuild(program: Command): void {
  program
    .command('build')
    .description('render one folder of plain manifests for each cluster')
    .option('--check', 'write nothing, and exit with 4 if the output is stale')
    .option('--dry-run', 'write nothing, and say what would change')
    .option('--afresh', 'go on although output was lost, which skips the waves that held it')
    .addOption(approveOption())
    .addOption(keepGoingOption().conflicts('check'))
    .addOption(jobsOption())
    .action(
      action<Options>(async ({ root }, { check, dryRun, afresh, approve, keepGoing, jobs }) => {
        const [result, { buildText }] = await Promise.all([
          runPlanning('build', { root, afresh, approve, keepGoing, jobs, dryRun: check || dryRun }),
          import('../../views/results.js'),
        ]);
        return {
          ...guarded(result, buildText(result)),
          ...(check && result.outcome === 'stale' && { exitCode: exitCodes.checkFailed }),
        };
      }),
    );
}
