import type { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import { suggest } from '../../core/words.js';
import { assign } from './assignments.js';
import { bindPolicy } from './bind.js';
import { checkCordons } from './cordons.js';
import type { Placement, PlaceOptions } from './placement.js';
import type { PlacementPolicy } from './policy.js';
import { Scheduler } from './scheduler.js';
import { Shortfalls } from './shortfalls.js';

/** Decides which workloads go to which clusters. */
export function place(fleet: Fleet, options: PlaceOptions, diagnostics: Diagnostics): Placement {
  const scheduler = new Scheduler(fleet, options, diagnostics);
  if (typeof options.rebalance === 'string') checkRebalanced(options.rebalance, scheduler.policies, diagnostics);
  const results = new Map(scheduler.policies.map((policy) => [policy, bindPolicy(policy, scheduler, diagnostics)]));
  const assignments = new Map(
    fleet.workloads.map((workload) => {
      const policies = scheduler.policiesOf(workload);
      return [workload.name, assign(policies.flatMap((each) => results.get(each)?.allocations.get(workload) ?? []))];
    }),
  );

  const shortfalls = new Shortfalls(scheduler, diagnostics);
  for (const [policy, { binding }] of results) shortfalls.checkPolicy(policy, binding);
  shortfalls.checkWorkloads(assignments);
  checkCordons(scheduler, assignments, diagnostics);
  return { ...options, bindings: [...results.values()].map(({ binding }) => binding), assignments };
}

function checkRebalanced(name: string, policies: readonly PlacementPolicy[], diagnostics: Diagnostics): void {
  const policy = policies.find((each) => each.name === name);
  if (policy === undefined) {
    const known = policies.map((each) => each.name);
    const remedy = suggest(name, known, 'Name a policy that has a pick, or none to rebalance them all.');
    diagnostics.error(undefined, `there is no PlacementPolicy named "${name}"`, remedy, { absentFrom: 'policies' });
  } else if (policy.pick === undefined) {
    const remedy = 'It already takes every eligible cluster on each build.';
    diagnostics.warning(policy.origin, `policy ${name} has no pick, so there is nothing to rebalance`, remedy);
  }
}
