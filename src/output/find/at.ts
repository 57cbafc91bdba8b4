import { posix } from 'node:path';
import { failure } from '../../core/diagnostics.js';
import type { Settings } from '../../core/model/settings.js';
import { formatTime } from '../../core/time.js';
import { git, scrub } from '../../system/programs/git.js';
import { commitAt, type Moment, resolveMoment, timeOfCommit } from '../../system/store/git/moment.js';
import { hasFile } from '../../system/store/git/objects.js';
import { currentBranch, findCommit, isShallow, pathIn, type Repository } from '../../system/store/git/repository.js';
import { INDEX_FILE } from '../layout.js';
import { knownOutputTip, type OutputInGit, outputOfRef } from './in-git.js';

/** The output that was published at a ref or a time. That there was none is an error, which says when it began. */
export async function outputAt(
  repository: Repository,
  settings: Settings,
  at: string,
  now?: number,
): Promise<OutputInGit & { readonly moment: Moment }> {
  const tip = await knownOutputTip(repository, settings);
  // A clone may have the output's branch only as origin/<name>.
  const moment = await resolveMoment(repository, at === settings.output.branch ? (tip ?? at) : at, now);
  const [head, branch] = await Promise.all([findCommit(repository, 'HEAD'), currentBranch(repository)]);
  // Before the output had a branch of its own, it may have been beside the source.
  const tips = [
    ...(tip === undefined ? [] : [{ commit: tip, folder: '', branch: settings.output.branch }]),
    ...(head === undefined ? [] : [{ commit: head, folder: pathIn(repository, settings.paths.rendered), branch }]),
  ];
  const candidates = moment.commit
    ? [await outputOfRef(repository, settings, moment.commit)]
    : await Promise.all(tips.map(async (each) => ({ ...each, commit: await stoodAt(repository, each, moment.time) })));
  const shallow = await isShallow(repository);
  // A shallow clone cannot tell that the branch had not begun yet.
  for (const { commit, folder } of shallow ? candidates.slice(0, 1) : candidates) {
    if (commit && (await hasFile(repository, commit, posix.join(folder, INDEX_FILE))))
      return { commit, folder, moment };
  }

  const when = moment.commit ? `"${scrub(at)}"` : formatTime(moment.time);
  const first = tips[0] && (await firstOutput(repository, tips[0]));
  if (first === undefined) {
    throw failure(`git holds no output at ${when}, nor at any other time`, 'Commit or publish the output first.');
  }
  const since = formatTime(first);
  throw shallow
    ? failure(
        `this shallow clone has no output at ${when}: it reaches back to ${since}`,
        'Run `git fetch --unshallow`.',
      )
    : failure(`there was no output at ${when}: the first was committed at ${since}`, 'Name a later commit or time.');
}

/** Whether git's own message says that a merge brought a branch's newer commits into a copy of it, as `git pull` does. */
export function isPull(subject: string, branch: string | undefined): boolean {
  return (
    branch !== undefined &&
    /^Merge (?:branch '|remote-tracking branch '[^/]+\/)([^']+)'(?: of | into |$)/.exec(subject)?.[1] === branch
  );
}

/** Where a branch stood at a time. Before a `git pull`, that is on the side which was pulled. */
export async function stoodAt(
  repository: Repository,
  { commit, branch }: { readonly commit: string; readonly branch: string | undefined },
  time: number,
): Promise<string | undefined> {
  const later = `--max-age=${Math.max(0, Math.floor(time / 1000) + 1)}`;
  const flags = ['--first-parent', '--merges', '--no-show-signature', '--format=%P%x09%s', later];
  const merges = (await git(repository.top, ['log', ...flags, commit, '--']))
    .split('\n')
    .map((line) => line.split('\t'));
  const pulled = merges.find(([, subject = '']) => isPull(subject, branch))?.[0]?.split(' ')[1];
  return pulled ? stoodAt(repository, { commit: pulled, branch }, time) : commitAt(repository, commit, time);
}

async function firstOutput(repository: Repository, { commit, folder }: OutputInGit): Promise<number | undefined> {
  const commits = await git(repository.top, [
    'rev-list',
    '--first-parent',
    commit,
    '--',
    posix.join(folder, INDEX_FILE),
  ]);
  return commits === '' ? undefined : timeOfCommit(repository, commits.slice(commits.lastIndexOf('\n') + 1));
}
