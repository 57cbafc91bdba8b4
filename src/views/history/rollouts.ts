import { getOrCreate, unique } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { releaseOf, releaseOn } from '../../deliver/releases/ledger.js';
import { indexFile, Output } from '../../output/output.js';
import { ROLLOUT, type Rollout, readRollouts } from '../../output/state/rollouts.js';
import { statePath } from '../../output/state/state.js';
import { readBlobs } from '../../system/store/git/objects.js';
import type { UnitChange } from './event.js';
import { type Past, ROLLOUTS_FOLDER, type Step, stepsOf } from './steps.js';

/** A commit that changed the output. */
export type Written = Pick<Step, 'commit' | 'home'>;

/** What the state of its rollout says of a change. */
export interface Delivery {
  /** The commit whose build first asked for the change. Missing if that is beyond what git or the state holds. */
  readonly origin: Written | undefined;
  readonly release?: string;
  readonly wave?: string;
  readonly isRollback?: boolean;
}

/** One version of a workload's state file. It has no id where the file was deleted. */
interface Version extends Written {
  readonly id: string | undefined;
}

const VERSIONS_AT_ONCE = 100;

/** The past of the rollouts' state files. A version is read only when it is asked for. */
export class RolloutHistory {
  private readonly states = new Map<Version, Rollout | undefined>();
  private readonly origins = new Map<string, Promise<Written | undefined>>();

  private constructor(
    private readonly past: Past,
    /** By workload, newest first. */
    private readonly versions: ReadonlyMap<string, readonly Version[]>,
  ) {}

  static async read(past: Past, changes: readonly UnitChange[]): Promise<RolloutHistory> {
    const workloads = new Map(
      unique(changes.map(({ workload }) => workload)).map((each) => [statePath(ROLLOUT, each), each]),
    );
    const versions = new Map<string, Version[]>();
    if (!changes.some(({ movesRollout }) => movesRollout)) return new RolloutHistory(past, versions);
    for await (const step of stepsOf(past, { below: ROLLOUTS_FOLDER, groupOf: (path) => workloads.get(path) })) {
      for (const { group, after } of step.changes)
        getOrCreate(versions, group, () => []).push({
          commit: step.commit,
          home: step.home,
          id: [...after.values()][0],
        });
    }
    return new RolloutHistory(past, versions);
  }

  async deliveryOf(change: UnitChange): Promise<Delivery> {
    const { workload, cluster, commit, after } = change;
    // The state lists each cluster's version, so a build that changes a tracked workload changes that too.
    const index = this.versions.get(workload)?.findIndex((each) => each.commit === commit) ?? -1;
    if (index < 0) return { origin: change };
    const [now, earlier] = [await this.stateAt(workload, index), await this.stateAt(workload, index + 1)];
    if (after.size === 0) {
      const isLeaving = (state: Rollout | undefined): boolean =>
        state !== undefined &&
        (state.removals.some(({ clusters }) => clusters.includes(cluster)) ||
          state.handovers.some(({ from }) => from.includes(cluster)));
      return { origin: isLeaving(earlier) ? await this.startOf(workload, index + 1, isLeaving) : change };
    }
    const [release, former] = [now && releaseOn(now, cluster), earlier && releaseOn(earlier, cluster)];
    if (!now || !release) return { origin: change };
    const wave = now.policy && now.waves.find(({ clusters }) => clusters.includes(cluster))?.name;
    const known = { release: release.id, ...(wave && { wave }) };
    // A newcomer's install and a new share of replicas come from the commit at hand, not from their release.
    if (release.id === former?.id || !(former ?? earlier?.waiting.has(cluster))) return { ...known, origin: change };
    const left = releaseOf(now, former?.id);
    const isRollback = left?.rejected !== undefined && release.number < left.number;
    const origin = await getOrCreate(this.origins, `${workload} ${index} ${release.id}`, () =>
      this.startOf(workload, index, (state) => state?.releases[0]?.id === release.id),
    );
    return { ...known, isRollback, origin };
  }

  /** Going back from `index`, finds the last stretch of versions that pass a test, and gives its oldest. */
  private async startOf(
    workload: string,
    index: number,
    test: (state: Rollout | undefined) => boolean,
  ): Promise<Written | undefined> {
    const versions = this.versions.get(workload) ?? [];
    let start: Version | undefined;
    for (let at = index; at < versions.length; at++) {
      if (test(await this.stateAt(workload, at))) start = versions[at];
      else if (start) break;
    }
    return start && !this.past.graph.cuts.has(start.commit) ? start : undefined;
  }

  private async stateAt(workload: string, index: number): Promise<Rollout | undefined> {
    const versions = this.versions.get(workload) ?? [];
    const version = versions[index];
    if (version && !this.states.has(version)) {
      const batch = versions.slice(index, index + VERSIONS_AT_ONCE).filter((each) => !this.states.has(each));
      const blobs = await readBlobs(
        this.past.graph.repository,
        batch.flatMap(({ id }) => id ?? []),
      );
      for (const each of batch) this.states.set(each, parseRollout(workload, blobs.get(each.id ?? '')));
    }
    return version && this.states.get(version);
  }
}

function parseRollout(workload: string, bytes: Buffer | undefined): Rollout | undefined {
  if (bytes === undefined) return undefined;
  const files = new Map([indexFile([], [], [], false), [statePath(ROLLOUT, workload), bytes.toString()]]);
  const tree = { paths: [...files.keys()], read: (path: string) => files.get(path) };
  return readRollouts(Output.read(tree, '', new Diagnostics()), new Diagnostics()).get(workload);
}
