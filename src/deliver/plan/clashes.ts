import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { teamOfWorkload } from '../../core/model/teams.js';
import type { Origin } from '../../core/origin.js';

/** Two workloads that cannot both have their way. */
export interface Clash {
  readonly workloads: readonly string[];
  readonly origin: Origin;
  readonly message: string;
  readonly remedy: string;
}

/** Reports a clash as an error of each of its workloads. Against the platform, it is the team's alone. */
export function reportClash(clash: Clash, fleet: Fleet | undefined, diagnostics: Diagnostics, cluster?: string): void {
  const { workloads, origin, message, remedy } = clash;
  const ofTeams = workloads.filter((name) => fleet && teamOfWorkload(fleet, name));
  for (const workload of ofTeams.length > 0 ? ofTeams : workloads)
    diagnostics.error(origin, message, remedy, { cluster, workload });
}
