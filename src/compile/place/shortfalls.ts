import type { Diagnostics } from '../../core/diagnostics.js';
import type { Workload } from '../../core/model/fleet.js';
import { emptySelectionHint, select } from '../../core/model/selectors.js';
import { describeTarget } from '../../core/model/targets.js';
import { at, type Origin } from '../../core/origin.js';
import { count, listSome } from '../../core/words.js';
import type { Binding } from '../../output/state/bindings.js';
import { nameLocations } from './cluster-views.js';
import { nearestMisses } from './funnel.js';
import type { PickFailure, PickResult, SpreadTally } from './pick/pick.js';
import type { Placement } from './placement.js';
import type { PlacementPolicy } from './policy.js';
import type { Scheduler } from './scheduler.js';

const ALLOW_EMPTY = 'If that is intended, set "allowEmpty: true".';

/** Reports the policies that did not get what they ask for, and the workloads that go nowhere. */
export class Shortfalls {
  /** Policies that are empty or faulty. Their workloads get no further warning. */
  private readonly reported = new Set<PlacementPolicy>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly diagnostics: Diagnostics,
  ) {}

  checkPolicy(policy: PlacementPolicy, binding: Binding): void {
    const [workload] = policy.workloads;
    const isEmpty = workload === undefined || binding.destinations.length === 0;
    const isFaulty = this.scheduler.isFaulty(policy);
    if (isEmpty || isFaulty) this.reported.add(policy);
    if (isFaulty || (isEmpty && policy.spec.allowEmpty)) return;
    if (workload === undefined) this.reportNoWorkload(policy);
    else if (isEmpty) this.reportNoCluster(policy, workload);
    else if (policy.pick) this.checkPick(policy, workload, binding);
  }

  checkWorkloads(assignments: Placement['assignments']): void {
    for (const workload of this.scheduler.fleet.workloads) {
      if (assignments.get(workload.name)?.size) continue;
      const policies = this.scheduler.policiesOf(workload);
      const policy = policies.find((each) => !this.reported.has(each) && !each.spec.allowEmpty);
      const nowhere = `workload ${workload.name} goes nowhere`;
      if (policies.length === 0) {
        const remedy = 'Select it in a PlacementPolicy, or start its name with _ if it is a library.';
        this.diagnostics.warning(workload.origin, `${nowhere}: no policy selects it`, remedy, {
          absentFrom: 'policies',
        });
      } else if (policy) {
        const remedy = `Run "fanfold explain ${workload.name}" for every reason.${nearestMisses(this.scheduler, policy, workload)}`;
        this.diagnostics.warning(workload.origin, `${nowhere}: no cluster of its policies can take it`, remedy);
      }
    }
  }

  private reportNoWorkload({ name, spec, origin }: PlacementPolicy): void {
    const { workloads } = this.scheduler.fleet;
    const selector = at(origin, 'spec', 'workloads');
    const report = (where: Origin, what: string, hint: string): void =>
      this.diagnostics.error(where, `policy ${name} selects no ${what}`, hint, { absentFrom: 'workloads' });
    if (spec.rules) {
      report(
        at(origin, 'spec', 'rules'),
        'object',
        'No object of any workload meets its rules. Correct them, or remove it.',
      );
    } else if (spec.objects && select(spec.workloads, 'workload', workloads, selector, this.diagnostics).length > 0) {
      const hint = `Its workloads have nothing that matches ${describeTarget(spec.objects)}.`;
      report(at(origin, 'spec', 'objects'), 'object', `${hint} ${ALLOW_EMPTY}`);
    } else report(selector, 'workload', `${emptySelectionHint(spec.workloads, workloads)} ${ALLOW_EMPTY}`);
  }

  private reportNoCluster(policy: PlacementPolicy, workload: Workload): void {
    const { name, spec, origin, visible, selector } = policy;
    const report = (field: string, what: string, hint: string, more = ''): void =>
      this.diagnostics.error(
        at(origin, 'spec', field),
        `policy ${name} ${what}`,
        `${hint}${spec.rules ? '' : ` ${ALLOW_EMPTY}`}${more}`,
        { absentFrom: 'clusters' },
      );
    const selected = visible.views.filter((view) => selector.matches(view)).length;
    if (visible.locations?.length === 0) {
      report(
        'locations',
        'selects no location',
        emptySelectionHint(spec.locations, this.scheduler.inventory.locations),
      );
    } else if (visible.locations && visible.views.length === 0) {
      report('locations', 'selects no cluster', `There is none in ${nameLocations(visible.locations)}.`);
    } else if (selected === 0) {
      report('clusters', 'selects no cluster', emptySelectionHint(spec.clusters, visible.views));
    } else {
      const what = `selects no cluster that can take its workloads, of ${count(selected, 'cluster')} that it matches`;
      const field = spec.clusters ? 'clusters' : 'locations';
      report(field, what, 'Make one eligible, or select others.', nearestMisses(this.scheduler, policy, workload));
    }
  }

  private checkPick(policy: PlacementPolicy, workload: Workload, { destinations }: Binding): void {
    const result = this.scheduler.pickOf(policy);
    const origin = at(policy.origin, 'spec', 'pick');
    if (result.failure?.type === 'count') this.reportCount(policy, workload, result, result.failure);
    else if (result.failure) this.reportSpread(policy, workload, result, result.failure);
    else if (result.passedOver?.length) {
      this.diagnostics.warning(
        at(origin, 'initial'),
        `policy ${policy.name} passes over ${listSome(result.passedOver)} of its initial clusters, to spread as it asks`,
        'To adopt them as they are, build once with a plain count, and then add the spread or onePer.',
      );
    }
    for (const { name, without } of destinations) {
      if (without === undefined) continue;
      const [cause, remedy] = policy.isShared
        ? [
            `picks for several teams at once, and has a cluster that cannot take ${listSome(without)}`,
            `Run "fanfold explain ${without[0]}" for the reason. In a policy of its own team, its needs steer the pick.`,
          ]
        : [
            `keeps a cluster that takes nothing new, so ${listSome(without)} cannot join it`,
            'Lift the cordon or the taint, tolerate the taint, or drain the cluster with a NoExecute taint.',
          ];
      this.diagnostics.warning(origin, `policy ${policy.name} ${cause}`, remedy, { cluster: name });
    }
  }

  private reportCount(
    policy: PlacementPolicy,
    workload: Workload,
    { eligible }: PickResult,
    { isFleetChange }: PickFailure,
  ): void {
    const wanted = count(policy.pick?.terms.count ?? 0, 'cluster');
    const remedy = isFleetChange
      ? 'It keeps those, and fills the vacancy when another becomes eligible.'
      : 'Lower the count, or make more clusters eligible.';
    this.diagnostics[isFleetChange ? 'warning' : 'error'](
      at(policy.origin, 'spec', 'pick', 'count'),
      `policy ${policy.name} asks for a count of ${wanted}, but only ${eligible} ${eligible === 1 ? 'is' : 'are'} eligible`,
      remedy + nearestMisses(this.scheduler, policy, workload),
      { absentFrom: 'clusters' },
    );
  }

  private reportSpread(
    policy: PlacementPolicy,
    workload: Workload,
    { chosen }: PickResult,
    failure: PickFailure,
  ): void {
    const { name } = policy;
    const origin = at(policy.origin, 'spec', 'pick', 'spread');
    const rebalance = `"fanfold rebalance ${name}"`;
    const details = { absentFrom: 'clusters' } as const;
    if (failure.type === 'drift' || failure.isFleetChange) {
      const skewed = failure.spreads.filter((each) => each.skew > each.maxSkew);
      const skews = skewed.map((each) => `${describeSpread(each, 'chosen')}, a skew of ${each.skew}`).join('; ');
      const remedy =
        failure.type === 'drift'
          ? `Nothing moves by itself. Run ${rebalance} to pick afresh.`
          : `No choice is better today. Run ${rebalance} when more clusters are eligible.${nearestMisses(this.scheduler, policy, workload)}`;
      this.diagnostics.warning(origin, `the clusters of policy ${name} are out of skew: ${skews}`, remedy, details);
      return;
    }
    const what = `spread ${count(chosen.size, 'cluster')}`;
    const over = failure.spreads.map((each) => describeSpread(each, 'eligible')).join(' and ');
    const remedy = `Raise maxSkew, spread over fewer labels, or make more clusters eligible.${nearestMisses(this.scheduler, policy, workload)}`;
    const cause = failure.type === 'undecided' ? `gave up looking for a way to ${what}` : `cannot ${what}`;
    this.diagnostics.error(origin, `policy ${name} ${cause} over ${over}`, remedy, details);
  }
}

function describeSpread({ label, maxSkew, domains }: SpreadTally, which: 'eligible' | 'chosen'): string {
  const tallies = domains.map((each) => `${each.value} ${each[which]}`);
  return `${label} with maxSkew ${maxSkew} (${which}: ${listSome(tallies, 8)})`;
}
