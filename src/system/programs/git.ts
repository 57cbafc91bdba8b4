import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { type FanfoldError, failure } from '../../core/diagnostics.js';

export interface GitOptions {
  /** Must not be empty: git would wait for more. */
  readonly input?: string | Buffer;
  /** Settings for this call alone, as `key=value`. */
  readonly config?: readonly string[];
}

export interface GitResult {
  readonly exitCode: number;
  readonly stdout: Buffer;
  /** With credentials removed. */
  readonly stderr: string;
}

const PUT_RIGHT = 'Put right what git reports, then run the command again.';
const SILENCE_LIMIT_MS = 10 * 60_000;

/** A git hook or alias sets these for its own repository. We want the repository that holds the folder. */
const NOT_INHERITED = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|\w+_PATHSPECS)$/;

/** Runs git in `folder`, and resolves however it exits. */
export async function tryGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  if (!existsSync(folder)) throw failure(`there is no folder ${folder}`, 'Check the path.');
  const { simpleGit } = await import('simple-git');
  const { input, config = [] } = options;
  let result: GitResult | undefined;
  const client = simpleGit({
    baseDir: folder,
    config: [...config],
    allowConfig: config.map((setting) => setting.slice(0, setting.indexOf('='))),
    // simple-git drops GIT_* unless told otherwise, and CI passes its keys, certificates and identity that way.
    allowEnvironment: Object.keys(process.env).filter((key) => !NOT_INHERITED.test(key)),
    input: () => input,
    timeout: { block: SILENCE_LIMIT_MS },
    // By default it stops reading 50 ms after the exit, which can cut a long answer short on a busy machine.
    completion: { onClose: true, onExit: false },
    // simple-git treats a failure with no message as success, and returns text where we need bytes.
    errors: (error, { exitCode, stdOut, stdErr }) => {
      const stderr = error instanceof Error && stdErr.length === 0 ? error.message : Buffer.concat(stdErr).toString();
      result = { exitCode: exitCode ?? 1, stdout: Buffer.concat(stdOut.splice(0)), stderr: scrub(stderr).trim() };
      return undefined;
    },
  });
  // simple-git waits 50 ms after a command that has printed nothing. An empty chunk tells it that there is no need.
  client.outputHandler((_command, stdout) => stdout.once('end', () => stdout.emit('data', Buffer.alloc(0))));
  await client.raw(['--literal-pathspecs', '--no-optional-locks', ...args]).catch((error: unknown) => {
    result ??= { exitCode: 1, stdout: Buffer.alloc(0), stderr: scrub(String(error)) };
  });
  if (result === undefined || (result.exitCode < 0 && result.stderr.includes('spawn git'))) {
    throw failure('git could not be started', 'Install git 2.31 or later, and put it on PATH.');
  }
  return result;
}

/** Runs git, and gives what it printed. A failure stops the command, with git's message. */
export async function gitBytes(folder: string, args: readonly string[], options?: GitOptions): Promise<Buffer> {
  const result = await tryGit(folder, args, options);
  if (result.exitCode === 0) return result.stdout;
  throw gitFailure(`git ${args[0]} failed`, PUT_RIGHT, result);
}

/** The same, for a caller that cannot wait. simple-git has no such call. */
export function gitBytesNow(folder: string, args: readonly string[], input: string): Buffer {
  const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !NOT_INHERITED.test(key)));
  const { status, stdout, stderr, error } = spawnSync('git', args, { cwd: folder, env, input, maxBuffer: Infinity });
  if (status === 0) return stdout;
  throw gitFailure(`git ${args[0]} failed`, PUT_RIGHT, { stderr: error?.message ?? stderr.toString() });
}

/** The same as text, without its last newline. */
export async function git(folder: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return textOf(await gitBytes(folder, args, options));
}

/** For commands whose failure only means "no" or "not found". */
export async function askGit(
  folder: string,
  args: readonly string[],
  options?: GitOptions,
): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(folder, args, options);
  return exitCode === 0 ? textOf(stdout) : undefined;
}

/** Our message, followed by git's. Its hints are dropped, as they are about commands that the user did not run. */
export function gitFailure(cause: string, remedy: string, { stderr }: Pick<GitResult, 'stderr'>): FanfoldError {
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.trimEnd())
    .filter((line) => line !== '' && line !== 'remote:' && !line.startsWith('hint:'));
  return failure(scrub([cause, ...lines.slice(-12).map((line) => `| ${line}`)].join('\n')), remedy);
}

/** Hides the user, password and query of every URL in a text; a token may stand in any of them. */
export function scrub(text: string): string {
  return text.replace(/(:\/\/)\S*@/g, '$1***@').replace(/(:\/\/[^\s?]*\?)[^\s'"]+/g, '$1***');
}

function textOf(bytes: Buffer): string {
  return bytes.toString().replace(/\n$/, '');
}
