import { availableParallelism } from 'node:os';
import { failure } from '../core/diagnostics.js';
import type { Cache } from './cache.js';

/** What a command may use to be faster. No result depends on it. */
export interface Resources {
  readonly cache: Cache;
  /** How many threads, and how many runs of Helm or Kustomize, may work at once. Default: one for each core. */
  readonly jobs?: number;
}

export function threadsFor(jobs = availableParallelism()): number {
  if (Number.isInteger(jobs) && jobs >= 1) return jobs;
  throw failure(`jobs cannot be ${jobs}`, 'Give a whole number from 1, or leave it out to use every core.');
}
