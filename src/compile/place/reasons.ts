import { unique } from '../../core/collections.js';
import { own } from '../../core/json.js';
import type { Workload } from '../../core/model/fleet.js';
import { listSome } from '../../core/words.js';
import type { Standing } from './pick/choose.js';
import type { Placement } from './placement.js';
import type { Policy } from './policy.js';
import { type RuleName, ruleNames } from './rules.js';
import type { Scheduler } from './scheduler.js';
import { isVeiled, nameLocations, type Site } from './sites.js';

/** What one policy makes of one workload and one cluster. */
export interface Verdict {
  readonly policy: string;
  readonly placed: boolean;
  /** The rule that kept it away. */
  readonly rule?: RuleName;
  /** Reads on from the cluster's name. */
  readonly reason: string;
}

const STANDINGS: Readonly<Record<Standing, string>> = {
  kept: 'was picked earlier, and stays while it is eligible',
  initial: 'is picked as one of the initial clusters',
  inherited: 'is picked because a policy that is gone had the workload there',
  new: 'is picked',
};

export function verdictOf(scheduler: Scheduler, policy: Policy, workload: Workload, cluster: string): Verdict {
  const rejection = scheduler.rejection(policy, workload, cluster);
  const site = policy.reach.byName.get(cluster);
  if (rejection === undefined && site) {
    return { policy: policy.name, placed: true, reason: acceptance(scheduler, policy, site) };
  }
  return { policy: policy.name, placed: false, reason: '', ...rejection };
}

/** One short line on why a workload is on a cluster, or is not. Either may be gone from the fleet. */
export function reasonFor(scheduler: Scheduler, workloadName: string, cluster: string): string {
  const workload = scheduler.fleet.workloads.find(({ name }) => name === workloadName);
  if (workload === undefined) return 'the workload is no longer in the fleet';
  if (!scheduler.inventory.direct.byName.has(cluster)) return 'the cluster is no longer in the fleet';
  const verdicts = scheduler.policiesOf(workload).map((policy) => verdictOf(scheduler, policy, workload, cluster));
  // The policy that came closest says the most.
  const closeness = ({ rule }: Verdict): number => (rule === undefined ? ruleNames.length : ruleNames.indexOf(rule));
  const [closest] = verdicts.sort((a, b) => closeness(b) - closeness(a));
  return closest ? `policy ${closest.policy}: the cluster ${closest.reason}` : 'no policy selects the workload';
}

function acceptance(scheduler: Scheduler, policy: Policy, site: Site): string {
  const { pick, spec, selector } = policy;
  const standing = scheduler.choiceOf(policy).chosen.get(site);
  if (pick === undefined || standing === undefined) {
    const matches = spec.clusters === undefined ? [] : [`matches ${selector.text}`];
    const inLocations = isVeiled(site) ? [`is in ${nameLocations(site.locations)}`] : [];
    return [...inLocations, ...matches]
      .join(' and ')
      .replace('matches every cluster', 'is selected, as every cluster is');
  }
  const preference = pick.preferenceOf(site);
  const domains = pick.labels.map((label) => `${label}=${site.labels[label]}`);
  if (standing !== 'new') return STANDINGS[standing] + (domains.length > 0 ? ` (${domains.join(', ')})` : '');
  const place = domains.length > 0 ? ` for ${listSome(domains)}` : '';
  return `${STANDINGS.new}${place} by ${preference > 0 ? `its preference of ${preference}` : 'stable hash'}`;
}

/** The keys of the labels that a workload's locations hide, on the clusters that no policy brings it to directly. */
export function labelsHiddenFrom(scheduler: Scheduler, { assignments }: Placement, name: string): string[] {
  const workload = scheduler.fleet.workloads.find((each) => each.name === name);
  if (workload === undefined) return [];
  const isSeenWhole = (cluster: string): boolean => {
    const assignment = assignments.get(name)?.get(cluster);
    return assignment !== undefined && assignment.view === undefined;
  };
  const sites = unique(scheduler.policiesOf(workload).map(({ reach }) => reach))
    .flatMap((reach) => (reach.locations ? reach.sites : []))
    .filter((site) => !isSeenWhole(site.name));
  return unique(
    sites.flatMap(({ cluster, labels }) => Object.keys(cluster.labels).filter((key) => own(labels, key) === undefined)),
  );
}
