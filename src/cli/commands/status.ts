import { type Command, Option } from 'commander';
import type { FleetStatus } from '../../views/status/fleet-status.js';
import { action, timeArgument } from '../command.js';
import { type Context, exitCodes } from '../outcome.js';

const formats = {
  text: async (status: FleetStatus, { colour }: Context) =>
    (await import('../../views/status/text.js')).statusAsText(status, colour),
  html: async (status: FleetStatus) => (await import('../../views/status/html.js')).statusAsHtml(status),
};

interface Options {
  readonly check?: boolean;
  readonly format: keyof typeof formats;
  readonly now?: Date;
}

export function addStatus(program: Command): void {
  program
    .command('status')
    .description("show the fleet at a glance, from the clusters' reports")
    .argument('[workload]', 'only this workload')
    .option('--check', 'exit with 4 unless all is well')
    .addOption(new Option('--format <format>', 'how to show it').choices(Object.keys(formats)).default('text'))
    .option('--now <time>', 'judge the age of the reports at this time', timeArgument)
    .action(
      action<Options>(async (context, { check, format, now }, command) => {
        const api = await import('../../api/status.js');
        const { status, diagnostics } = await api.status({ root: context.root, workload: command.args[0], now });
        const formatted = context.json && format === 'text' ? undefined : await formats[format](status, context);
        return {
          json: { ...status, formatted },
          text: formatted ?? '',
          diagnostics,
          exitCode: check && !status.well ? exitCodes.checkFailed : exitCodes.done,
        };
      }),
    );
}
