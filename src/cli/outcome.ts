import type { BuildResult } from '../api/build.js';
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
  { diagnostics, ...json }: Pick<BuildResult, 'kept' | 'diagnostics'> & { readonly outcome?: string },
  text: string,
): CommandResult {
  const hasErrors = diagnostics.some(({ severity }) => severity === 'error');
  const isRefused = json.outcome === 'needsApproval' || json.kept?.some(({ reason }) => reason === 'approval');
  const exitCode = hasErrors ? exitCodes.failed : isRefused ? exitCodes.needsApproval : exitCodes.done;
  return { json, diagnostics, text: printable(text), exitCode };
}
