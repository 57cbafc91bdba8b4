import { groupBy } from '../../core/collections.js';
import { listSome } from '../../core/words.js';
import type { Rollout, Rollouts } from '../../output/state/rollouts.js';
import { isWaiting } from '../releases/ledger.js';
import { heldClusters } from './holds.js';

/** Clusters whose files for a workload are not what the source asks for. With none of the causes, a handover waits. */
export interface Held {
  readonly workload: string;
  readonly clusters: readonly string[];
  /** The wave that they wait for. */
  readonly wave?: string;
  /** The Hold that keeps them as they are, and its reason. */
  readonly hold?: string;
  readonly reason?: string;
  /** The source's release, when that is rejected or a rollback keeps it out. `reason` then says why. */
  readonly rejected?: string;
  /** Missing for an update. */
  readonly change?: 'install' | 'removal';
}

/** The source's release is kept off these clusters until the source makes a new one. */
export interface Rejection {
  readonly release: string;
  readonly reason: string;
  readonly clusters: readonly string[];
}

export function rejectionIn(rollout: Rollout): Rejection | undefined {
  const [newest] = rollout.releases;
  if (newest === undefined) return undefined;
  const clusters = rollout.waves
    .filter(({ barred = 0 }) => newest.rejected !== undefined || barred >= newest.number)
    .flatMap((wave) => wave.clusters.filter((cluster) => isWaiting(rollout, cluster)));
  const reason = newest.rejected ?? 'stopped by the rollback of an earlier release';
  return clusters.length > 0 ? { release: newest.id, reason, clusters: clusters.sort() } : undefined;
}

/** By workload, then in the order of the waves. */
export function heldIn(rollouts: Rollouts): Held[] {
  return [...rollouts.values()].flatMap((rollout) => {
    const { workload, policy, runs } = rollout;
    const [rejection, holds] = [rejectionIn(rollout), heldClusters(rollout.holds)];
    const rejected = new Set(rejection?.clusters);
    const entries = (wave: string, clusters: readonly string[], change?: Held['change']): Held[] =>
      [...groupBy(clusters, (cluster) => holds.get(cluster)?.name)].flatMap(([hold, alike]) => {
        const { reason } = holds.get(alike[0] ?? '') ?? {};
        const causes = { ...(policy !== undefined && { wave }), ...(hold !== undefined && { hold, reason }) };
        return { workload, ...causes, clusters: alike, ...(change && { change }) };
      });
    return [
      ...(rejection
        ? [{ workload, clusters: rejection.clusters, rejected: rejection.release, reason: rejection.reason }]
        : []),
      ...rollout.waves.flatMap(({ name, clusters }) => {
        const waiting = clusters.filter((cluster) => isWaiting(rollout, cluster) && !rejected.has(cluster));
        const byPresence = groupBy(waiting, (cluster) => runs.has(cluster));
        return [...entries(name, byPresence.get(true) ?? []), ...entries(name, byPresence.get(false) ?? [], 'install')];
      }),
      ...rollout.removals.flatMap(({ name, clusters }) => {
        const staying = clusters.filter((cluster) => runs.has(cluster));
        return entries(name, staying, 'removal');
      }),
      ...rollout.handovers.map(({ from }) => ({ workload, clusters: from })),
    ];
  });
}

export function heldLine({ workload, wave, clusters, hold, reason, rejected, change }: Held): string {
  if (rejected !== undefined) return rejectionLine(workload, { release: rejected, reason: reason ?? '', clusters });
  const what = { update: 'held on', install: 'not installed on', removal: 'not removed from' }[change ?? 'update'];
  const until =
    wave !== undefined ? `wave ${wave} opens` : change ? 'another cluster can take over' : 'its handover is done';
  const why = hold === undefined ? ` until ${until}` : `, because of Hold ${hold} (${reason})`;
  return `${workload}: ${what} ${listSome(clusters)}${why}`;
}

export function rejectionLine(workload: string, { release, reason, clusters }: Rejection): string {
  const differ = `${listSome(clusters)} ${clusters.length === 1 ? 'differs' : 'differ'} from the source`;
  return `${workload}: ${differ}, whose release ${release} was ${reason.split(':')[0]}. This ends when you revert or correct the source, or run: fanfold promote ${workload} --release ${release}`;
}

/** The wave that a cluster waits for, if it does. */
export function wavesIn(rollouts: Rollouts): (workload: string, cluster: string) => string | undefined {
  const waves = new Map(
    heldIn(rollouts).flatMap(({ workload, wave, clusters }) => clusters.map((each) => [`${each}/${workload}`, wave])),
  );
  return (workload, cluster) => waves.get(`${cluster}/${workload}`);
}
