import { type Diagnostics, FanfoldError } from '../../core/diagnostics.js';

/** Runs a task that may give up with a `failure`, and records that as a problem, so that the others go on. */
export async function catchFailure<T>(problems: Diagnostics, task: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await task();
  } catch (error) {
    if (!(error instanceof FanfoldError)) throw error;
    for (const diagnostic of error.diagnostics) problems.add(diagnostic);
    return undefined;
  }
}
