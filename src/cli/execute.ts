import { resolve } from 'node:path';
import { type Command, CommanderError } from 'commander';
import { type Diagnostic, FanfoldError } from '../core/diagnostics.js';
import { explainSystemError } from '../core/system-errors.js';
import { count, printable } from '../core/words.js';
import { type CommandResult, type Context, exitCodes } from './outcome.js';

/** Runs a command and prints what came of it: results to standard output, diagnostics to standard error. */
export async function execute(command: Command, perform: (context: Context) => Promise<CommandResult>): Promise<void> {
  const { directory = '.', json = false } = command.optsWithGlobals<{ directory?: string; json?: boolean }>();
  const context = { root: resolve(directory), json, colour: wantsColour(process.stdout) };
  const outcome = await perform(context).catch(outcomeOfError);
  print(outcome, context);
  process.exitCode = outcome.exitCode ?? exitCodes.done;
}

export function print(
  { json, text, diagnostics = [], exitCode = exitCodes.done }: CommandResult,
  context: Context,
): void {
  const colour = wantsColour(process.stderr);
  for (const diagnostic of diagnostics) process.stderr.write(formatDiagnostic(diagnostic, colour));
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  if (errors > 1) process.stderr.write(`${count(errors, 'error')}.\n`);

  const result = context.json ? toJson({ ok: exitCode === exitCodes.done, ...json, diagnostics }) : text;
  if (result !== '') process.stdout.write(result.endsWith('\n') ? result : `${result}\n`);
}

export function outcomeOfError(error: unknown): CommandResult {
  if (error instanceof CommanderError) throw error;
  const known = error instanceof FanfoldError ? error : explainSystemError(error);
  const diagnostics: readonly Diagnostic[] = known?.diagnostics ?? [
    {
      severity: 'error',
      message: `internal error: ${error instanceof Error ? error.stack : String(error)}`,
      remedy: 'This is a fault in Fanfold, not in your files. Please report it.',
    },
  ];
  return { json: {}, text: '', diagnostics, exitCode: exitCodes.failed };
}

function formatDiagnostic({ severity, file, line, column, message, remedy }: Diagnostic, colour: boolean): string {
  const place = file === undefined ? '' : printable(`${file}:${line}:${column}: `);
  const label = colour ? `\x1b[1;${severity === 'error' ? 31 : 33}m${severity}\x1b[0m` : severity;
  const indent = (text: string): string => printable(text).replaceAll('\n', '\n  ');
  return `${place}${label}: ${indent(message)}\n  ${indent(remedy)}\n`;
}

function wantsColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

/** An integer too big for a double is written as a string, because JSON readers would round it. */
function toJson(value: object): string {
  return JSON.stringify(value, (_key, each: unknown) => (typeof each === 'bigint' ? each.toString() : each), 2);
}
