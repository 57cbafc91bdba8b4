import { listSome } from '../../core/words.js';
import type { Rollouts } from '../../output/state/rollouts.js';

/** Clusters whose files for a workload stay as they are. */
export interface Hold {
  readonly workload: string;
  /** The wave that they wait for. Missing when they are departing, and wait for a handover. */
  readonly wave?: string;
  readonly clusters: readonly string[];
}

/** By workload, then in the order of the waves. */
export function holdsIn(rollouts: Rollouts): Hold[] {
  return [...rollouts.values()]
    .flatMap(({ workload, waves, waiting, handovers }) => [
      ...waves.map(({ name, clusters }) => ({
        workload,
        wave: name,
        clusters: clusters.filter((each) => waiting.has(each)),
      })),
      ...handovers.map(({ from }) => ({ workload, clusters: from })),
    ])
    .filter(({ clusters }) => clusters.length > 0);
}

export function holdLine({ workload, wave, clusters }: Hold): string {
  const until = wave === undefined ? 'its handover is done' : `wave ${wave} opens`;
  return `${workload}: held on ${listSome(clusters)} until ${until}`;
}

/** The wave that a cluster waits for, if it does. */
export function wavesIn(rollouts: Rollouts): (workload: string, cluster: string) => string | undefined {
  const waves = new Map(
    holdsIn(rollouts).flatMap(({ workload, wave, clusters }) => clusters.map((each) => [`${each}/${workload}`, wave])),
  );
  return (workload, cluster) => waves.get(`${cluster}/${workload}`);
}
