import { groupBy } from '../../core/collections.js';
import { failure } from '../../core/diagnostics.js';
import { listSome } from '../../core/words.js';
import type { Release } from '../../output/state/releases.js';
import type { Rollout } from '../../output/state/rollouts.js';
import { lastComplete, reject, releaseOf, releaseOn, withWave } from './ledger.js';

export interface RollbackRequest {
  readonly faulty: Release;
  /** Default: for each cluster, the last release that it ran and that is not rejected. */
  readonly to?: Release;
  /** Default: all that run the faulty release. */
  readonly clusters?: readonly string[];
  /** The failure, when it is `promote` that rolls back. */
  readonly cause?: string;
}

/** What a rollback did. */
export interface Rollback {
  readonly workload: string;
  /** The release that it rejected. */
  readonly release: string;
  /** The failure, when no person asked for it. */
  readonly cause?: string;
  /** The clusters that went back, by the release that they now have. */
  readonly moves: readonly { readonly to: string; readonly clusters: readonly string[] }[];
  /** The clusters that still have the rejected release. */
  readonly remaining: readonly string[];
}

/** Rejects a release, and puts its clusters back. It throws if one of them has nowhere to go. */
export function rollBack(before: Rollout, request: RollbackRequest): { rollout: Rollout; rollback: Rollback } {
  const { faulty, to, clusters: chosen, cause } = request;
  const { workload } = before;
  const running = [...before.runs.keys()].filter((cluster) => releaseOn(before, cluster)?.id === faulty.id).sort();
  const members = new Set(before.waves.flatMap(({ clusters }) => clusters));
  const moving = running.filter((cluster) => members.has(cluster) && (chosen?.includes(cluster) ?? true));
  let rollout = reject(before, faulty, cause === undefined ? 'rolled back' : `rolled back after it failed: ${cause}`);
  if (to) checkTarget(rollout, to, moving);
  const targets = groupBy(moving, (cluster) => to ?? targetOn(rollout, cluster, faulty));

  const runs = new Map(rollout.runs);
  const moves = [...targets].map(([target, clusters]) => {
    if (!target?.source) throw nowhereToGo(workload, faulty, target, clusters);
    for (const cluster of clusters) {
      const { history = [] } = runs.get(cluster) ?? {};
      const older = history.filter((id) => (releaseOf(rollout, id)?.number ?? 0) < target.number && id !== faulty.id);
      runs.set(cluster, { history: [target.id, ...older] });
    }
    return { to: target.id, clusters };
  });
  rollout = { ...rollout, runs };

  // A person's rollback stays until the source makes a new release. One that is automatic lets newer releases try.
  const barred = cause === undefined ? (before.releases[0]?.number ?? 0) : faulty.number;
  const moved = new Set(moving);
  for (const { name, clusters } of rollout.waves) {
    const now = new Set(clusters.flatMap((each) => (moved.has(each) && runs.get(each)?.history[0]) || []));
    const oldest = rollout.releases.findLast(({ id }) => now.has(id));
    if (oldest) rollout = withWave(rollout, name, { release: oldest.id, barred, done: true, since: undefined });
  }
  const remaining = running.filter((cluster) => !moved.has(cluster));
  return { rollout, rollback: { workload, release: faulty.id, ...(cause && { cause }), moves, remaining } };
}

/** A cluster that joined while the faulty release ran has no past of its own, and takes the last complete one. */
function targetOn(rollout: Rollout, cluster: string, faulty: Release): Release | undefined {
  const ran = (rollout.runs.get(cluster)?.history ?? []).flatMap((id) => releaseOf(rollout, id) ?? []);
  return ran.find(({ rejected }) => rejected === undefined) ?? lastComplete(rollout, faulty.number);
}

function checkTarget(rollout: Rollout, { id }: Release, moving: readonly string[]): void {
  const { workload, waves, runs } = rollout;
  const { rejected, complete, passed = [] } = releaseOf(rollout, id) ?? {};
  if (rejected !== undefined) {
    const remedy = `Name another with --to: \`fanfold releases ${workload}\` lists them.`;
    throw failure(`release ${id} of ${workload} is rejected, or is the one to be rolled back`, remedy);
  }
  for (const [index, { clusters }] of complete ? [] : waves.entries()) {
    const unpassed = waves.slice(0, index).find(({ name }) => !passed.includes(name));
    const strangers = clusters.filter((each) => moving.includes(each) && !runs.get(each)?.history.includes(id));
    if (unpassed === undefined || strangers.length === 0) continue;
    throw failure(
      `release ${id} of ${workload} has not passed wave ${unpassed.name}, so it cannot go to ${listSome(strangers)}`,
      'Leave out --to, and each cluster gets the last release that it ran. Or limit the rollback with --cluster.',
    );
  }
}

function nowhereToGo(workload: string, faulty: Release, target: Release | undefined, clusters: string[]): Error {
  const where = listSome(clusters);
  return target
    ? failure(
        `${where} ran release ${target.id} of ${workload} before its releases were tracked, so its source is not stored`,
        'Revert the change in the source instead (git revert), and build or publish.',
      )
    : failure(
        `there is no release of ${workload} before ${faulty.id} for ${where} to go back to`,
        'Correct the source, or take the workload off those clusters.',
      );
}
