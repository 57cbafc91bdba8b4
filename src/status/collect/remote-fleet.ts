import { type Diagnostics, failure } from '../../core/diagnostics.js';
import { DEFAULT_BRANCH, type Settings } from '../../core/model/settings.js';
import { toPublished } from '../../output/find/published.js';
import type { Published } from '../../output/published.js';
import { askGit } from '../../system/programs/git.js';
import { readTree } from '../../system/store/git/objects.js';
import { fetchShallowIfNew, listBranches, requireRemote } from '../../system/store/git/remote.js';
import { checkBranchName, currentBranch, pathIn, type Repository } from '../../system/store/git/repository.js';

/** The fleet as its remote has it. Source, output and status may each have a branch of their own. */
export class RemoteFleet {
  private latest?: { readonly tree: string | undefined; readonly published: Published };

  private constructor(
    private readonly repository: Repository,
    readonly name: string,
    readonly branches: { readonly source: string; readonly status: string },
    private readonly diagnostics: Diagnostics,
  ) {}

  static async open(repository: Repository, { collect }: Settings, diagnostics: Diagnostics): Promise<RemoteFleet> {
    await checkBranchName(repository, collect.branch);
    const name = await requireRemote(repository, collect.branch);
    const [{ tips, defaultBranch }, current] = await Promise.all([
      listBranches(repository, name),
      currentBranch(repository),
    ]);
    const holdsSource = collect.branch === DEFAULT_BRANCH || collect.branch === current;
    const source = [holdsSource ? collect.branch : undefined, defaultBranch, current].find(
      (each) => each && tips.has(each),
    );
    if (source === undefined) {
      throw failure(
        `the remote ${name} does not hold the fleet`,
        'Push the fleet and its output first, or leave out --push.',
      );
    }
    const status = collect.branch === DEFAULT_BRANCH ? source : collect.branch;
    return new RemoteFleet(repository, name, { source, status }, diagnostics);
  }

  /** The tip of the status branch, given that of the source branch. */
  async fetchStatus(source: string | undefined): Promise<string | undefined> {
    return this.branches.source === this.branches.status ? source : this.fetch(this.branches.status);
  }

  /** The current output, given the tip of the status branch. */
  async publishedBeside(status: string | undefined, settings: Settings): Promise<Published> {
    const isInOtherBranch = this.branches.source !== this.branches.status && settings.output.branch === undefined;
    return this.published(settings, isInOtherBranch ? await this.fetch(this.branches.source) : status);
  }

  /** The output, given the tip of the source branch. It is read again only if it has changed. */
  async published(settings: Settings, source: string | undefined): Promise<Published> {
    const { repository } = this;
    const { branch } = settings.output;
    const commit = branch === undefined ? source : await this.fetch(branch);
    const folder = branch === undefined ? pathIn(repository, settings.paths.rendered) : '';
    const tree = commit && (await askGit(repository.top, ['rev-parse', '--verify', `${commit}:${folder}`]));
    if (this.latest === undefined || this.latest.tree !== tree) {
      const files = await readTree(repository, commit, folder);
      this.latest = { tree, published: toPublished(files, settings, this.diagnostics) };
    }
    return this.latest.published;
  }

  async fetch(branch: string): Promise<string | undefined> {
    await checkBranchName(this.repository, branch);
    return fetchShallowIfNew(this.repository, { remote: this.name, branch });
  }
}
