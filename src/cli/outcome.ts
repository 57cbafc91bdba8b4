import type { Diagnostic } from '../core/diagnostics.js';
import { printable } from '../core/words.js';

export const exitCodes = { done: 0, failed: 1, usage: 2, needsApproval: 3, checkFailed: 4 } as const;

/** A command's result. `execute` prints `text`, or `json` with the diagnostics added. */
export interface CommandResult {
  readonly json: object;
  readonly text: string;
  readonly diagnostics?: readonly Diagnostic[];
  readonly exitCode?: number;
}

/** The options that every command takes. */
export interface Context {
  /** The fleet's root, as an absolute path. */
  readonly root: string;
  readonly json: boolean;
  /** Whether standard output is a terminal that wants colour. */
  readonly colour: boolean;
}

/** The outcome of a command that writes the output, and that the guard can therefore stop. */
export function guarded(
  { diagnostics, ...json }: { readonly outcome: string; readonly diagnostics: readonly Diagnostic[] },
  text: string,
): CommandResult {
  const exitCode = json.outcome === 'needsApproval' ? exitCodes.needsApproval : exitCodes.done;
  return { json, diagnostics, text: printable(text), exitCode };
}
