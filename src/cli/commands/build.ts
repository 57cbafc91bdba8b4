import type { Command } from 'commander';
import { action, approveOption } from '../command.js';
import { exitCodes, guarded } from '../outcome.js';
import { withProgressBar } from '../progress-bar.js';

interface Options {
  readonly check?: boolean;
  readonly dryRun?: boolean;
  readonly approve?: string[];
}

export function addBuild(program: Command): void {
  program
    .command('build')
    .description('render one folder of plain manifests for each cluster')
    .option('--check', 'write nothing, and exit with 4 if the output is stale')
    .option('--dry-run', 'write nothing, and say what would change')
    .addOption(approveOption())
    .action(
      action<Options>(async ({ root }, { check, dryRun, approve }) => {
        const [{ build }, { buildText }] = await Promise.all([
          import('../../api/build.js'),
          import('../../views/results.js'),
        ]);
        const result = await withProgressBar((onProgress) =>
          build({ root, approve, dryRun: check || dryRun, onProgress }),
        );
        return {
          ...guarded(result, buildText(result)),
          ...(check && result.outcome === 'stale' && { exitCode: exitCodes.checkFailed }),
        };
      }),
    );
}
