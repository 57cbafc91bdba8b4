import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { Workload } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';
import { count } from '../../core/words.js';
import type { Binding, Destination } from '../../output/state/bindings.js';
import { seatsOf, shareOf } from './division.js';
import type { Share } from './placement.js';
import type { Policy } from './policy.js';
import type { Scheduler } from './scheduler.js';
import type { Site } from './sites.js';

/** Where one policy brings one workload. */
export interface Delivery {
  readonly policy: Policy;
  readonly sites: readonly Site[];
  /** For each of the policy's divisions, a share for each site. */
  readonly shares: readonly (readonly Share[])[];
}

export interface PolicyResult {
  readonly binding: Binding;
  readonly deliveries: ReadonlyMap<Workload, Delivery>;
}

export function deliver(policy: Policy, scheduler: Scheduler, diagnostics: Diagnostics): PolicyResult {
  const shortlist = policy.workloads.length === 0 ? [] : scheduler.shortlist(policy);
  const isBound = scheduler.history.bindingOf(policy) !== undefined;
  const withheld = new Map<Site, string[]>();
  const shared = new Map<readonly Site[], Delivery>();
  const deliveries = new Map<Workload, Delivery>();
  for (const workload of policy.workloads) {
    const reached = shortlist.filter((site) => {
      if (scheduler.barrier(policy, workload, site) === undefined) return true;
      getOrCreate(withheld, site, () => []).push(workload.name);
      return false;
    });
    const sites = reached.length === shortlist.length ? shortlist : reached;
    const delivery = getOrCreate(shared, sites, () => ({
      policy,
      sites,
      shares: divide(policy, sites, isBound, diagnostics),
    }));
    deliveries.set(workload, delivery);
  }
  const destinations = shortlist.flatMap((site): Destination | [] => {
    const without = withheld.get(site);
    if (without === undefined) return site.destination;
    return without.length === policy.workloads.length ? [] : { ...site.destination, without };
  });
  const workloads = policy.workloads.map(({ name }) => name);
  const binding = { policy: policy.name, workloads, destinations, pick: policy.pick?.terms, flags: policy.flags };
  return { binding, deliveries };
}

function divide(
  { name, divisions }: Policy,
  sites: readonly Site[],
  isBound: boolean,
  diagnostics: Diagnostics,
): Share[][] {
  if (sites.length === 0) return [];
  return divisions.flatMap(({ division, weightOf }) => {
    const { total, min, origin } = division;
    const weights = sites.map(weightOf);
    const cannot = `policy ${name} cannot divide ${count(total, 'replica')} among ${count(sites.length, 'cluster')}`;
    if (total < min * sites.length) {
      const remedy = `Raise the total to ${min * sites.length}, lower "min" (0 lets a cluster run none), or pick fewer clusters.`;
      diagnostics.error(at(origin, 'total'), `${cannot} with a min of ${min} each`, remedy);
      return [];
    }
    // An error would block the evacuation of the last cluster that has a weight.
    const isWeightless = weights.every((weight) => weight === 0);
    if (isWeightless) {
      const remedy = `Give one of its clusters a weight.${isBound ? ' Until then they get equal shares.' : ''}`;
      diagnostics[isBound ? 'warning' : 'error'](at(origin, 'weights'), `${cannot}: every weight is 0`, remedy);
    }
    return [
      seatsOf(isWeightless ? weights.map(() => 1) : weights).map((seat) => ({
        division,
        seat,
        replicas: shareOf(total, min, seat),
      })),
    ];
  });
}
