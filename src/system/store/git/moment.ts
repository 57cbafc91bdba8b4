import { failure } from '../../../core/diagnostics.js';
import { parseDuration } from '../../../core/duration.js';
import { parseTime } from '../../../core/time.js';
import { git, scrub } from '../../programs/git.js';
import { findCommit, type Repository } from './repository.js';

/** A point in a repository's history, as a user names it. */
export interface Moment {
  /** In milliseconds. For a ref, when its commit was made. */
  readonly time: number;
  /** Only for a ref. */
  readonly commit?: string;
}

/** Reads a ref, a time with its zone, a day (its start, in UTC), or an age such as `12h`. A ref of that name wins. */
export async function resolveMoment(repository: Repository, text: string, now = Date.now()): Promise<Moment> {
  const commit = await findCommit(repository, text);
  if (commit !== undefined) return { commit, time: await timeOfCommit(repository, commit) };
  const age = parseDuration(text.replace(/ ago$/, ''));
  const time = age === undefined ? (parseTime(text) ?? parseTime(`${text}T00:00Z`)) : now - age;
  if (time !== undefined) return { time };
  throw failure(
    `"${scrub(text)}" is neither a commit, branch or tag of this repository, nor a time`,
    /^\d{4}-\d/.test(text)
      ? 'Write a real day, such as 2026-01-31, or a time with its zone, such as 2026-01-31T22:00:00Z.'
      : 'Check the name; a shallow or single-branch clone may have to fetch it first. A time is written as 2026-01-31T22:00:00Z, or as an age such as 12h.',
  );
}

/** When it was committed, in milliseconds. */
export async function timeOfCommit({ top }: Repository, commit: string): Promise<number> {
  return Number.parseInt(await git(top, ['rev-list', '-1', '--timestamp', commit, '--']), 10) * 1000;
}

/**
 * Where a branch stood at a time; nothing if this clone has no commit that old. It follows first parents, because a
 * commit of a pull request reaches the branch only when that is merged.
 */
export async function commitAt({ top }: Repository, tip: string, time: number): Promise<string | undefined> {
  const until = `--min-age=${Math.max(0, Math.floor(time / 1000))}`;
  return (await git(top, ['rev-list', '-1', '--first-parent', until, tip, '--'])) || undefined;
}
