import { getOrCreate } from '../../core/collections.js';
import { isPull } from '../../output/find/at.js';
import { SOURCE_TRAILER } from '../../output/find/trailer.js';
import { STATUS_TRAILER } from '../../status/record/changes.js';
import { git } from '../../system/programs/git.js';
import { readBlobs, splitAtNul } from '../../system/store/git/objects.js';
import type { Repository } from '../../system/store/git/repository.js';

export interface Commit {
  readonly id: string;
  readonly parents: readonly string[];
  /** When it was committed, in milliseconds. */
  readonly time: number;
  readonly author: string;
  readonly subject: string;
  /** The source that its trailer names, if `publish` made it. */
  readonly named: string | undefined;
  readonly isCollectors: boolean;
  /** The tip that it was found from, and its place among that tip's commits, of which the newest is 0. */
  readonly tip: string;
  readonly order: number;
}

/** A file that a commit changed. An id is missing where the file is. */
export interface FileChange {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

const trailer = (key: string): string => `%(trailers:key=${key},valueonly,separator=%x20)`;
const FORMAT = ['%H', '%P', '%ct', '%aN', '%s', trailer(SOURCE_TRAILER), trailer(STATUS_TRAILER)].join('%n');

/** The commits of some branches, read once, so that no question about them costs a process. */
export class Graph {
  readonly commits = new Map<string, Commit>();
  /** The commits at which a shallow clone ends. */
  readonly cuts = new Set<Commit>();
  private readonly tips: string[] = [];

  constructor(readonly repository: Repository) {}

  /** Reads the history of those commits that this clone has. */
  async add(...ids: readonly string[]): Promise<void> {
    const fresh = ids.filter((id) => !this.commits.has(id));
    const [tip] = fresh;
    if (tip === undefined) return;
    const flags = ['-z', '--date-order', '--no-show-signature', '--encoding=UTF-8', '--ignore-missing', '--stdin'];
    const input = `${[...fresh, ...this.tips.map((each) => `^${each}`)].join('\n')}\n`;
    const log = await git(this.repository.top, ['log', `--format=${FORMAT}`, ...flags], { input });
    const found = splitAtNul(log).map((record, order): Commit => {
      const [id = '', parents, seconds, author = '', subject = '', source = '', status] = record.split('\n');
      const [named, time] = [/[0-9a-f]{40,64}$/.exec(source)?.[0], Number(seconds) * 1000];
      const isCollectors = Boolean(status);
      return { id, parents: parents ? parents.split(' ') : [], time, author, subject, named, isCollectors, tip, order };
    });
    for (const commit of found) this.commits.set(commit.id, commit);
    this.tips.push(...fresh);
    // Git shows no parents at the edge of a shallow clone, but the commit itself still names them.
    const roots = found.filter(({ parents }) => parents.length === 0);
    const texts = await readBlobs(
      this.repository,
      roots.map(({ id }) => id),
    );
    for (const root of roots) if (/^tree \w+\nparent /.test(texts.get(root.id)?.toString() ?? '')) this.cuts.add(root);
  }

  /**
   * Where a branch has stood, newest first. That follows first parents, since a pull request arrives when it is merged.
   * After a `git pull`, though, what the branch held is the second parent.
   */
  lineOf(tip: string | undefined, branch?: string): Commit[] {
    const line: Commit[] = [];
    for (let commit = this.commits.get(tip ?? ''); commit; ) {
      line.push(commit);
      const [first = '', second]: readonly string[] = commit.parents;
      commit = this.commits.get(second && isPull(commit.subject, branch) ? second : first);
    }
    return line;
  }

  /** What each commit changed below `paths`, by its id. Each is given as its id, followed by that of its parent. */
  async changes(pairs: readonly string[], paths: readonly string[]): Promise<Map<string, FileChange[]>> {
    const changes = new Map<string, FileChange[]>();
    if (pairs.length === 0) return changes;
    const args = ['diff-tree', '--stdin', '-r', '-z', '--root', '--no-renames', '--', ...paths];
    const fields = splitAtNul(await git(this.repository.top, args, { input: `${pairs.join('\n')}\n` }));
    const present = (id = ''): string | undefined => (/[^0]/.test(id) ? id : undefined);
    for (let index = 0, commit = ''; index < fields.length; index++) {
      const [first = '', , before, after] = fields[index]?.split(' ') ?? [];
      if (!first.startsWith(':')) commit = first;
      else {
        const change = { path: fields[++index] ?? '', before: present(before), after: present(after) };
        getOrCreate(changes, commit, () => []).push(change);
      }
    }
    return changes;
  }
}

/** Negative if `a` came first. Commits of different branches have only their times to tell. */
export function compareAge(a: Commit, b: Commit): number {
  return a.tip === b.tip ? b.order - a.order : a.time - b.time;
}
