import type { Placement } from '../../compile/place/placement.js';
import { unique } from '../../core/collections.js';
import type { Fleet } from '../../core/model/fleet.js';
import { teamOfWorkload } from '../../core/model/teams.js';
import type { Output } from '../../output/output.js';
import type { Kept } from '../plan/plan.js';

/** What one attempt at a plan knows before it renders. */
export interface Situation {
  readonly fleet: Fleet;
  readonly placement: Placement;
  readonly previous: Output;
}

/** The workloads that keep their published files so far, each for the first reason that was found. */
export class KeptWorkloads extends Map<string, Kept> {
  keep(workloads: Iterable<string>, reason: Kept['reason'], cause: string, fleet: Fleet): void {
    for (const workload of workloads) {
      const team = teamOfWorkload(fleet, workload)?.name;
      if (!this.has(workload)) this.set(workload, { workload, ...(team !== undefined && { team }), reason, cause });
    }
  }

  /** Adds the workloads that cannot safely go out without those. */
  widen(situation: Situation): void {
    const { fleet } = situation;
    const published = publishedWorkloads(situation);
    const present = new Set(fleet.workloads.map(({ name }) => name));
    const added = [...present].filter((name) => !published.has(name));
    const deleted = [...published].filter((name) => !present.has(name));
    // A Map's iterator also visits the entries that are added meanwhile.
    for (const { workload, team, reason } of this.values()) {
      const dependants = fleet.workloads.filter(({ spec }) => spec.dependsOn?.includes(workload));
      const names = dependants.map(({ name }) => name);
      this.keep(names, 'dependency', `it depends on ${workload}`, fleet);
      this.keep(movingWith(workload, situation), 'pick', `it would move to other clusters without ${workload}`, fleet);
      // Half of a rename would delete the old workload, or run the new one beside it.
      const isHalf = reason === 'error' || (reason !== 'rename' && !published.has(workload));
      const others = !isHalf ? [] : !published.has(workload) ? deleted : present.has(workload) ? [] : added;
      const own = others.filter((name) => teamOfWorkload(fleet, name)?.name === team);
      this.keep(own, 'rename', `it may be ${workload} under another name`, fleet);
    }
  }
}

/** Those that have files or state, or that a Binding places. */
export function publishedWorkloads({ previous, placement }: Omit<Situation, 'fleet'>): Set<string> {
  const bound = [...placement.kept.keys()].flatMap((policy) => boundBy(policy, placement));
  return new Set([...bound, ...previous.rollouts, ...previous.clusters.flatMap((name) => previous.workloadsOn(name))]);
}

/** The workloads that a policy placed in the previous output. */
export function boundBy(policy: string, { kept }: Placement): string[] {
  return unique([...(kept.get(policy)?.clusters.values() ?? [])].flat());
}

/** The workloads that share a pick with this one, if that pick now chooses other clusters. */
function movingWith(workload: string, { placement }: Situation): string[] {
  return placement.bindings.flatMap(({ policy, pick, destinations, workloads }) => {
    const before = placement.kept.get(policy)?.clusters;
    if (!pick || !before || !boundBy(policy, placement).includes(workload)) return [];
    return before.size === destinations.length && destinations.every(({ name }) => before.has(name)) ? [] : workloads;
  });
}
