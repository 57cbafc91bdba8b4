import { type ExecFileException, execFile } from 'node:child_process';
import { scrub } from './git.js';
import type { Program } from './locate.js';

export interface RunOptions {
  readonly cwd?: string;
  /** Added to our own environment; `undefined` removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string | Buffer;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  readonly maxOutputBytes?: number;
}

export interface RunResult {
  /** `failed` is an exit code other than 0; `missing` means that there is no such program. */
  readonly outcome: 'ok' | 'failed' | 'missing' | 'timeout' | 'aborted' | 'overflow';
  readonly stdout: Buffer;
  readonly stderr: string;
}

const MAX_STDERR = 64 * 1024;
const OUTCOMES: Readonly<Record<string, RunResult['outcome']>> = {
  ENOENT: 'missing',
  ABORT_ERR: 'aborted',
  ERR_CHILD_PROCESS_STDIO_MAXBUFFER: 'overflow',
};

/** Runs a program with no shell in between, and reports how it ended. */
export function run(program: string, args: readonly string[], options: RunOptions): Promise<RunResult> {
  const { cwd, input, timeoutMs, signal, maxOutputBytes: maxBuffer = 256 * 1024 * 1024 } = options;
  // A timeout of 0 would mean none.
  const limits = { timeout: Math.max(Math.ceil(timeoutMs), 1), killSignal: 'SIGKILL', maxBuffer, signal } as const;
  const settings = { ...limits, cwd, env: { ...process.env, ...options.env }, windowsHide: true };
  return new Promise((resolve) => {
    const child = execFile(program, args, { ...settings, encoding: 'buffer' }, (error, stdout, stderr) => {
      // On an abort, execFile sends only SIGTERM, which a program may ignore.
      if (signal?.aborted) child.kill('SIGKILL');
      const didNotStart = error?.syscall !== undefined;
      resolve({
        outcome: outcomeOf(error),
        stdout,
        stderr: didNotStart ? error.message : stderr.toString('utf8', 0, MAX_STDERR),
      });
    });
    // A program that exits without reading its input tells why through its exit code.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

function outcomeOf(error: ExecFileException | null): RunResult['outcome'] {
  return error === null ? 'ok' : (OUTCOMES[`${error.code}`] ?? (error.killed ? 'timeout' : 'failed'));
}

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

/** For `env`. Go programs that run side by side, each for a moment, are a third faster on one core with less collecting. */
export const FOR_SHORT_RUNS = { GOMAXPROCS: process.env.GOMAXPROCS ?? '1', GOGC: process.env.GOGC ?? '400' };

/** Our message, followed by the program's own, quoted. */
export function quoting(cause: string, complaint: string): string {
  return [cause, ...complaint.split('\n').map((line) => `| ${line}`)].join('\n');
}

/** For `env`: removes each variable of ours whose name matches. */
export function unsetting(names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.keys(process.env).flatMap((key) => (names.test(key) ? [[key, undefined]] : [])));
}
