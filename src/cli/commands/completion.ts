import { Argument, type Command } from 'commander';
import type { CompletionOptions } from '../../api/completion.js';
import { action } from '../command.js';

export function addCompletion(program: Command): void {
  program
    .command('completion')
    .description('print the script that lets a shell complete commands, flags and names')
    .addArgument(new Argument('<shell>', 'the shell to write it for').choices(['bash', 'zsh', 'fish']))
    .argument('[words...]', 'for the script: after --, the words typed so far; prints what can complete the last')
    .action(
      action(async (_context, _options, { args: [shell, ...words] }) => {
        if (words.length > 0) {
          const candidates = await (await import('../complete.js')).complete(program, words);
          return { json: { candidates }, text: candidates.join('\n') };
        }
        const { completion } = await import('../../api/completion.js');
        const result = await completion({ shell } as CompletionOptions);
        return { json: result, text: result.script };
      }),
    );
}
