import { spawn } from 'node:child_process';

export interface RunOptions {
  readonly cwd?: string;
  /** Laid over our own environment; `undefined` removes a variable. */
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

/** Runs a program with no shell in between, and reports how it ended. It never rejects. */
export function run(program: string, args: readonly string[], options: RunOptions): Promise<RunResult> {
  const { cwd, input, timeoutMs, signal, maxOutputBytes = 256 * 1024 * 1024 } = options;
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...options.env }, windowsHide: true });
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = '';
    const finish = (outcome: RunResult['outcome']): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      resolve({ outcome, stdout: Buffer.concat(chunks), stderr });
    };
    // A grandchild may keep the pipes open, so a stopped program is not waited for.
    const stop = (outcome: RunResult['outcome']): void => {
      child.kill('SIGKILL');
      child.stdout.destroy();
      child.stderr.destroy();
      finish(outcome);
    };
    const abort = (): void => stop('aborted');
    const timer = setTimeout(stop, timeoutMs, 'timeout');

    child.stdout.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > maxOutputBytes) stop('overflow');
      else chunks.push(chunk);
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      if (stderr.length < MAX_STDERR) stderr += text;
    });
    child.on('error', (error: NodeJS.ErrnoException) => {
      stderr = error.message;
      finish(error.code === 'ENOENT' ? 'missing' : 'failed');
    });
    child.on('close', (code) => finish(code === 0 ? 'ok' : 'failed'));
    // A program that exits without reading its input tells why through its exit code.
    child.stdin.on('error', () => undefined).end(input);
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort);
  });
}
