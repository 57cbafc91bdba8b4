import { scrub } from './git.js';
import type { Program } from './locate.js';
import { type RunOptions, run } from './run.js';

/** What a program printed, or its error message. */
export type Answer = { readonly output: string } | { readonly complaint: string };

export async function ask(program: Program, args: readonly string[], options: RunOptions): Promise<Answer> {
  const { outcome, stdout, stderr } = await run(program.path, args, options);
  if (outcome === 'ok') return { output: stdout.toString() };
  if (outcome === 'timeout')
    return { complaint: `${program.name} did not finish within ${options.timeoutMs / 1000} s, and was stopped` };
  if (outcome === 'overflow') return { complaint: `${program.name} printed without end, and was stopped` };
  const lines = stderr.split(/\r?\n/).filter((line) => line.trim() !== '' && !line.startsWith('Use --debug'));
  return { complaint: scrub(lines.slice(-20).join('\n')) || `${program.name} failed without a message` };
}

/** Our message, followed by the program's own, quoted. */
export function quoting(cause: string, complaint: string): string {
  return [cause, ...complaint.split('\n').map((line) => `| ${line}`)].join('\n');
}
