import { type FanfoldError, failure } from './diagnostics.js';

const permissions = 'Check the owner and permissions of that path, then run the command again.';
const space = 'Free some space, then run the command again.';
const explanations: Readonly<Record<string, readonly [cause: string, remedy: string]>> = {
  ENOSPC: ['the disk is full', space],
  EDQUOT: ['the disk quota is used up', space],
  EROFS: ['the file system is read-only', 'Run the command where the folder can be written.'],
  EACCES: ['permission was denied', permissions],
  EPERM: ['the operation is not permitted', permissions],
};

/** The code of an error that came from the operating system. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'syscall' in error ? (error as NodeJS.ErrnoException).code : undefined;
}

/** Turns an operating system error into a cause and a remedy, with no stack trace. */
export function explainSystemError(error: unknown): FanfoldError | undefined {
  const code = codeOf(error);
  if (code === undefined) return undefined;
  const { syscall, path, message } = error as NodeJS.ErrnoException;
  const known = explanations[code];
  if (known === undefined) return failure(message, 'Check that path, then run the command again.');
  return failure(`cannot ${syscall}${path === undefined ? '' : ` ${path}`}: ${known[0]}`, known[1]);
}

/** The result of `task`, or nothing if the operating system refuses it. */
export function ifPossible<T>(task: () => T): T | undefined {
  try {
    return task();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}
