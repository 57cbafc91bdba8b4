import type { Command } from 'commander';
import { action } from '../command.js';

export function addDescribe(program: Command): void {
  program
    .command('describe')
    .description("list every kind and trait, the fleet's own included, or show one with its fields and an example")
    .argument('[name]', 'a kind or a trait')
    .action(
      action(async ({ root }, _options, { args: [name] }) => {
        const { describe } = await import('../../api/describe.js');
        const { formatDetails, formatOverview } = await import('../../views/describe/text.js');
        const { diagnostics, ...description } = describe({ root, name });
        const format = name === undefined ? formatOverview : formatDetails;
        return { json: description, text: format(description), diagnostics };
      }),
    );
}
