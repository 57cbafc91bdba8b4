import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseTime } from '../core/time.js';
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

export function keepGoingOption(): Option {
  return new Option('--keep-going', 'let a workload with an error keep its files, send out the rest, and exit with 1');
}

export function jobsOption(): Option {
  const description =
    'how many threads, and runs of Helm or Kustomize, work at once (default: up to one for each core)';
  return new Option('-j, --jobs <count>', description).argParser((text) => {
    if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
    throw new InvalidArgumentError('Give a whole number from 1 to 999.');
  });
}

/** Reads the value of `--now`. */
export function timeArgument(text: string): Date {
  const milliseconds = parseTime(text);
  if (milliseconds !== undefined) return new Date(milliseconds);
  throw new InvalidArgumentError('Write a time with its zone, such as 2026-01-01T00:00:00Z.');
}
