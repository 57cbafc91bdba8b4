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
import { turnsOf, type WasEven } from './turns.js';

/** Decides which workloads go to which clusters. */
export function place(
  fleet: Fleet,
  options: PlaceOptions,
  diagnostics: Diagnostics,
  wasEven: WasEven = () => false,
): Placement {
  const scheduler = new Scheduler(fleet, options, diagnostics);
  if (typeof options.rebalance === 'string') checkRebalanced(options.rebalance, scheduler.policies, diagnostics);
  const results = new Map(scheduler.policies.map((policy) => [policy, bindPolicy(policy, scheduler, diagnostics)]));
  const turns = turnsOf([...results.values()], options, wasEven);
  const assignments = new Map(
    fleet.workloads.map((workload) => {
      const policies = scheduler.policiesOf(workload);
      const allocations = policies.flatMap((each) => results.get(each)?.allocations.get(workload) ?? []);
      return [workload.name, assign(allocations, turns.get(workload.name))];
    }),
  );
  const bindings = [...results].map(([{ divisions }, { binding }]) => {
    const own = divisions.length > 0 ? binding.workloads.map((name) => [name, turns.get(name) ?? 0] as const) : [];
    return { ...binding, turns: new Map(own.filter(([, turn]) => turn > 0)) };
  });

  const shortfalls = new Shortfalls(scheduler, diagnostics);
  for (const [policy, { binding }] of results) shortfalls.checkPolicy(policy, binding);
  shortfalls.checkWorkloads(assignments);
  checkCordons(scheduler, assignments, diagnostics);
  return { ...options, bindings, assignments };
}

function checkRebalanced(name: string, policies: readonly PlacementPolicy[], diagnostics: Diagnostics): void {
  const policy = policies.find((each) => each.name === name);
  if (policy === undefined) {
    const known = policies.map((each) => each.name);
    const remedy = suggest(name, known, 'Name a policy that has a pick or replicas, or none to rebalance them all.');
    diagnostics.error(undefined, `there is no PlacementPolicy named "${name}"`, remedy, { absentFrom: 'policies' });
  } else if (policy.pick === undefined && policy.divisions.length === 0) {
    const remedy = 'It already takes every eligible cluster on each build.';
    diagnostics.warning(policy.origin, `policy ${name} has no pick, so there is nothing to rebalance`, remedy);
  }
}
