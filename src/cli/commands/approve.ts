import { type Command, Option } from 'commander';
import type { ApproveOptions, ApproveResult } from '../../api/approve.js';
import { action } from '../command.js';
import { guarded } from '../outcome.js';
import { runPlanning } from '../plan.js';

export function addApprove(program: Command): void {
  program
    .command('approve')
    .description('write an Approval of the removals that the guard stops, now or in a later wave')
    .option('--clear', 'delete the Approvals that are spent, and approve nothing')
    .option('--dry-run', 'write nothing, and say what would change')
    .addOption(new Option('--keep-going', 'pass over workloads that have errors, and exit with 1').conflicts('clear'))
    .action(
      action<Pick<ApproveOptions, 'clear' | 'dryRun' | 'keepGoing'>>(async ({ root }, { clear, dryRun, keepGoing }) => {
        const result = await runPlanning('approve', { root, clear, dryRun, keepGoing });
        return guarded(result, await describe(result, { clear, dryRun }));
      }),
    );
}

async function describe(
  { file, removals, spent }: ApproveResult,
  { clear, dryRun }: Pick<ApproveOptions, 'clear' | 'dryRun'>,
): Promise<string> {
  if (clear) {
    const lines = spent.map((each) => `${dryRun ? 'Would delete' : 'Deleted'} ${each}`);
    return lines.join('\n') || 'No Approval is spent.';
  }
  if (file === undefined)
    return 'The source makes no removal that lacks an Approval. For one that a rollback or a rebalance makes, pass its token with --approve.';
  const { removalLines } = await import('../../views/results.js');
  const lead = `${dryRun ? 'Would write' : 'Wrote'} ${file}, which approves these removals:`;
  const advice = dryRun ? [] : ['', 'If all are meant, commit it with your change. If not, delete it.'];
  return [lead, ...removalLines(removals), ...advice].join('\n');
}
