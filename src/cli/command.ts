import { type Command, Option } from 'commander';
import type { CommandResult, Context } from './outcome.js';

/**
 * Makes a command's action. `perform` imports its code when it runs, so that no command loads another's. It reads its
 * arguments from `command.args`, and reports wrong usage through `command.error`.
 */
export function action<Options>(
  perform: (context: Context, options: Options, command: Command) => Promise<CommandResult>,
): (this: Command) => Promise<void> {
  return async function () {
    const { execute } = await import('./execute.js');
    await execute(this, (context) => perform(context, this.opts() as Options, this));
  };
}

/** For an option that may be given several times. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function approveOption(): Option {
  const description = 'let through what this token stands for; "all" skips the guard (repeatable)';
  return new Option('--approve <token>', description).argParser<string[]>(repeated);
}
