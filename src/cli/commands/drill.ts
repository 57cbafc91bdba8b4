import type { Command } from 'commander';
import { action, repeated } from '../command.js';
import { exitCodes } from '../outcome.js';

interface Flags {
  readonly without?: readonly string[];
  readonly each?: string;
  readonly mayLose?: readonly string[];
  readonly check?: boolean;
}

export function addDrill(program: Command): void {
  program
    .command('drill')
    .description('show what would move, be lost or not fit if some clusters went; writes nothing')
    .option(
      '--without <cluster-selector>',
      "a cluster's name, or a label selector such as region=eu; may be repeated",
      repeated,
    )
    .option('--each <label>', 'lose each value of this label in turn')
    .option('--check', 'exit with 4 unless the fleet survives')
    .option('--may-lose <workload>', 'the fleet survives without this workload; a glob, and may be repeated', repeated)
    .action(
      action<Flags>(async ({ root }, { without, each, mayLose, check }, command) => {
        if (without === undefined && each === undefined) command.error('error: give --without, --each or both');
        const { drill } = await import('../../api/drill.js');
        const { drillsAsText } = await import('../../views/drill/text.js');
        const { diagnostics, ...json } = await drill({ root, without, each, mayLose });
        const exitCode = check && !json.passed ? exitCodes.checkFailed : exitCodes.done;
        return { json, diagnostics, exitCode, text: drillsAsText(json, each !== undefined) };
      }),
    );
}
