import { firstResult, getOrCreate } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet, Workload } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';
import { count } from '../../core/words.js';
import { Claims } from './claims.js';
import { History } from './history.js';
import { Needs } from './needs.js';
import { type Choice, choose, noChoice, type Past } from './pick/choose.js';
import type { Placement, PlaceOptions } from './placement.js';
import { compilePolicy, type PickRule, type Policy } from './policy.js';
import { closure, eviction, missingLabel, outsideLocations, type Rejection } from './rules.js';
import { Inventory, type Site } from './sites.js';

/** One search for a workload's dependencies on a cluster, perhaps supposing that a policy's pick falls there. */
interface Inquiry {
  readonly supposing?: Policy;
  present?: Map<Workload, boolean>;
}

/**
 * Decides whether a policy brings a workload to a cluster. It remembers only the picks: the build, `explain` and
 * `diff` all ask it the same questions, so they cannot disagree.
 */
export class Scheduler {
  readonly policies: readonly Policy[];
  readonly inventory: Inventory;
  readonly history: History;
  private readonly needs: Needs;
  private readonly byWorkload = new Map<Workload, Policy[]>();
  private readonly choices = new Map<Policy, Choice>();
  private readonly choosing: Policy[] = [];
  private readonly deadlocked = new Set<Policy>();

  constructor(
    readonly fleet: Fleet,
    private readonly options: PlaceOptions,
    private readonly diagnostics: Diagnostics,
  ) {
    this.inventory = new Inventory(fleet, diagnostics);
    const lookups = { fleet, inventory: this.inventory, claims: new Claims(fleet) };
    this.policies = fleet.placementPolicies.map((each) => compilePolicy(each, lookups, diagnostics));
    this.needs = new Needs(fleet.workloads, options.providedApis, diagnostics);
    this.history = new History(options.kept, new Map(this.policies.map((policy) => [policy.name, policy])));
    for (const policy of this.policies) {
      for (const workload of policy.workloads) getOrCreate(this.byWorkload, workload, () => []).push(policy);
    }
  }

  /** The policies that select a workload, in name order. */
  policiesOf(workload: Workload): readonly Policy[] {
    return this.byWorkload.get(workload) ?? [];
  }

  /** Whether an error has been reported that makes this policy's result meaningless. */
  isFaulty(policy: Policy): boolean {
    return policy.faulty || this.deadlocked.has(policy);
  }

  /** Why a policy does not bring one of its workloads to a cluster; nothing when it does. */
  rejection(policy: Policy, workload: Workload, cluster: string): Rejection | undefined {
    const site = policy.reach.byName.get(cluster);
    if (site === undefined) return outsideLocations(policy);
    if (!policy.selector.matches(site)) return { rule: 'selector', reason: `does not match ${policy.selector.text}` };
    const { pick } = policy;
    const choice = this.choiceOf(policy);
    if (pick && !choice.chosen.has(site)) {
      const reason = `is eligible, but the pick has its ${count(choice.chosen.size, 'cluster')}`;
      return this.ineligibility(policy, pick, site) ?? { rule: 'pick', reason };
    }
    return this.barrier(policy, workload, site);
  }

  /** The clusters that a policy selects, and picks if it does, in name order. */
  shortlist(policy: Policy): readonly Site[] {
    if (policy.pick) return [...this.choiceOf(policy).chosen.keys()];
    return policy.reach.sites.filter((site) => policy.selector.matches(site));
  }

  /** What keeps one workload off a cluster of the policy's shortlist. */
  barrier(policy: Policy, workload: Workload, site: Site, inquiry: Inquiry = {}): Rejection | undefined {
    return (
      eviction(policy, site) ??
      this.closureTo(policy, workload, site) ??
      this.needs.unmet(workload, site) ??
      this.missingDependency(workload, site.name, inquiry)
    );
  }

  choiceOf(policy: Policy): Choice {
    const { pick } = policy;
    if (pick === undefined || policy.faulty) return noChoice;
    if (this.choosing.includes(policy)) return this.refuseCircle(policy);
    return getOrCreate(this.choices, policy, () => {
      this.choosing.push(policy);
      const eligible = policy.reach.sites.filter(
        (site) => policy.selector.matches(site) && this.ineligibility(policy, pick, site) === undefined,
      );
      this.choosing.pop();
      return choose(policy.name, pick, eligible, this.pastOf(policy));
    });
  }

  /** A pick's workloads travel together, so a cluster must suit them all; but a cordon sends nothing away. */
  private ineligibility(policy: Policy, pick: PickRule, site: Site): Rejection | undefined {
    const evicted = eviction(policy, site);
    if (evicted) return evicted;
    const closed = closure(policy, site);
    const admitted = closed
      ? policy.workloads.filter((each) => this.history.runs(policy, each, site.name))
      : policy.workloads;
    if (closed && admitted.length === 0) return closed;
    const inquiry = { supposing: policy };
    return (
      firstResult(admitted, (workload) => this.needs.unmet(workload, site)) ??
      firstResult(admitted, (workload) => this.missingDependency(workload, site.name, inquiry)) ??
      missingLabel(pick.labels, site)
    );
  }

  private closureTo(policy: Policy, workload: Workload, site: Site): Rejection | undefined {
    const closed = closure(policy, site);
    return closed && !this.history.runs(policy, workload, site.name) ? closed : undefined;
  }

  private missingDependency(workload: Workload, cluster: string, inquiry: Inquiry): Rejection | undefined {
    const missing = this.needs.dependenciesOf(workload).find((each) => !this.isPresent(each, cluster, inquiry));
    return missing && { rule: 'dependsOn', reason: `does not get ${missing.name}, which ${workload.name} depends on` };
  }

  private isPresent(workload: Workload, cluster: string, inquiry: Inquiry): boolean {
    const brings = (policy: Policy): boolean => {
      const site = policy.reach.byName.get(cluster);
      if (site === undefined || !policy.selector.matches(site)) return false;
      if (policy === inquiry.supposing) return this.closureTo(policy, workload, site) === undefined;
      if (this.barrier(policy, workload, site, inquiry)) return false;
      return policy.pick === undefined || this.choiceOf(policy).chosen.has(site);
    };
    // Another policy's pick is asked last, as it may in turn wait for this one.
    const waits = (policy: Policy): boolean => policy.pick !== undefined && policy !== inquiry.supposing;
    const policies = this.policiesOf(workload);
    return getOrCreate(
      (inquiry.present ??= new Map<Workload, boolean>()),
      workload,
      () =>
        policies.some((each) => !waits(each) && brings(each)) || policies.some((each) => waits(each) && brings(each)),
    );
  }

  private pastOf(policy: Policy): Past {
    const { rebalance } = this.options;
    if (rebalance === true || rebalance === policy.name) return {};
    const binding = this.history.bindingOf(policy);
    return binding ? { binding } : { initial: policy.pick?.initial, inherited: this.history.inheritedBy(policy) };
  }

  private refuseCircle(policy: Policy): Choice {
    const circle = [...this.choosing.slice(this.choosing.indexOf(policy)), policy];
    for (const each of circle) this.deadlocked.add(each);
    this.diagnostics.error(
      at(policy.origin, 'spec', 'pick'),
      `through dependsOn, these policies each wait for the next one's pick: ${circle.map(({ name }) => name).join(' -> ')}`,
      'Place their workloads with one policy, so that they travel together.',
    );
    return noChoice;
  }
}

/** Rebuilds the scheduler that made a placement, to ask it for reasons. Its problems have been reported already. */
export function schedulerOf(fleet: Fleet, placement: Placement): Scheduler {
  return new Scheduler(fleet, placement, new Diagnostics());
}
