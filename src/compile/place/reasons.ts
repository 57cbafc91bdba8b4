import { unique } from '../../core/collections.js';
import { own } from '../../core/json.js';
import type { Workload } from '../../core/model/fleet.js';
import { listSome } from '../../core/words.js';
import { type ClusterView, isReachedViaLocation, nameLocations } from './cluster-views.js';
import { type RuleName, ruleNames } from './filters.js';
import type { Precedence } from './pick/pick.js';
import type { Placement } from './placement.js';
import type { PlacementPolicy } from './policy.js';
import type { Scheduler } from './scheduler.js';

/** Whether one policy places one workload on one cluster, and why. */
export interface PolicyDecision {
  readonly policy: string;
  readonly placed: boolean;
  /** The rule that rejected the cluster. */
  readonly rule?: RuleName;
  /** Follows the cluster's name in a sentence. */
  readonly reason: string;
}

const PICK_REASONS: Readonly<Record<Precedence, string>> = {
  kept: 'was picked earlier, and stays while it is eligible',
  initial: 'is picked as one of the initial clusters',
  inherited: 'is picked because a policy that is gone had the workload there',
  new: 'is picked',
};

export function decisionOf(
  scheduler: Scheduler,
  policy: PlacementPolicy,
  workload: Workload,
  cluster: string,
): PolicyDecision {
  const rejection = scheduler.rejection(policy, workload, cluster);
  const view = policy.visible.byName.get(cluster);
  if (rejection === undefined && view) {
    return { policy: policy.name, placed: true, reason: acceptance(scheduler, policy, view) };
  }
  return { policy: policy.name, placed: false, reason: '', ...rejection };
}

/** One line on why a workload is on a cluster, or is not. Either may have been removed from the fleet. */
export function reasonFor(scheduler: Scheduler, workloadName: string, cluster: string): string {
  const workload = scheduler.fleet.workloads.find(({ name }) => name === workloadName);
  if (workload === undefined) return 'the workload is no longer in the fleet';
  if (!scheduler.inventory.direct.byName.has(cluster)) return 'the cluster is no longer in the fleet';
  const decisions = scheduler.policiesOf(workload).map((policy) => decisionOf(scheduler, policy, workload, cluster));
  // The policy that passed the most rules gives the most useful reason.
  const closeness = ({ rule }: PolicyDecision): number =>
    rule === undefined ? ruleNames.length : ruleNames.indexOf(rule);
  const [closest] = decisions.sort((a, b) => closeness(b) - closeness(a));
  return closest ? `policy ${closest.policy}: the cluster ${closest.reason}` : 'no policy selects the workload';
}

function acceptance(scheduler: Scheduler, policy: PlacementPolicy, view: ClusterView): string {
  const { pick, spec, selector } = policy;
  const precedence = scheduler.pickOf(policy).chosen.get(view);
  if (pick === undefined || precedence === undefined) {
    const match = selector.isUnconditional ? 'is selected, as every cluster is' : `matches ${selector.text}`;
    const inLocations = isReachedViaLocation(view) ? [`is in ${nameLocations(view.locations)}`] : [];
    return [...inLocations, ...(spec.clusters === undefined ? [] : [match])].join(' and ');
  }
  const preference = pick.preferenceOf(view);
  const domains = pick.labels.map((label) => `${label}=${view.labels[label]}`);
  if (precedence !== 'new') return PICK_REASONS[precedence] + (domains.length > 0 ? ` (${domains.join(', ')})` : '');
  const place = domains.length > 0 ? ` for ${listSome(domains)}` : '';
  return `${PICK_REASONS.new}${place} by ${preference > 0 ? `its preference of ${preference}` : 'stable hash'}`;
}

/** The label keys that Locations hide from a workload, on clusters where no policy places it directly. */
export function labelsHiddenFrom(scheduler: Scheduler, { assignments }: Placement, name: string): string[] {
  const workload = scheduler.fleet.workloads.find((each) => each.name === name);
  if (workload === undefined) return [];
  const isSeenWhole = (cluster: string): boolean => {
    const assignment = assignments.get(name)?.get(cluster);
    return assignment !== undefined && assignment.visibleFacts === undefined;
  };
  const views = unique(scheduler.policiesOf(workload).map(({ visible }) => visible))
    .flatMap((visible) => (visible.locations ? visible.views : []))
    .filter((view) => !isSeenWhole(view.name));
  return unique(
    views.flatMap(({ cluster, labels }) => Object.keys(cluster.labels).filter((key) => own(labels, key) === undefined)),
  );
}
