import { firstResult, getOrCreate } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import type { Fleet, Workload } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';
import { count } from '../../core/words.js';
import { type ClusterView, Inventory, nameLocations } from './cluster-views.js';
import { admissionBlock, eviction, missingLabel, type Rejection } from './filters.js';
import { PlacementHistory } from './history.js';
import { ObjectSelections } from './object-selection.js';
import { emptyPick, type PickResult, type PriorPlacement, pickClusters } from './pick/pick.js';
import type { Placement, PlaceOptions } from './placement.js';
import { compilePlacementPolicy, type PickRule, type PlacementPolicy } from './policy.js';
import { Requirements } from './requirements.js';

/** One search for a workload's dependencies on a cluster. `assumedPick` is treated as having picked the cluster. */
interface DependencySearch {
  readonly assumedPick?: PlacementPolicy;
  present?: Map<Workload, boolean>;
}

/**
 * Decides whether a policy places a workload on a cluster. The build, `explain` and `diff` all get their answers from
 * this class, so they agree. It caches only the picks.
 */
export class Scheduler {
  readonly policies: readonly PlacementPolicy[];
  readonly inventory: Inventory;
  readonly history: PlacementHistory;
  private readonly requirements: Requirements;
  private readonly byWorkload = new Map<Workload, PlacementPolicy[]>();
  private readonly picks = new Map<PlacementPolicy, PickResult>();
  private readonly picking: PlacementPolicy[] = [];
  private readonly deadlocked = new Set<PlacementPolicy>();

  constructor(
    readonly fleet: Fleet,
    private readonly options: PlaceOptions,
    private readonly diagnostics: Diagnostics,
  ) {
    this.inventory = new Inventory(fleet, diagnostics);
    const lookups = { fleet, inventory: this.inventory, selections: new ObjectSelections(fleet) };
    this.policies = fleet.placementPolicies.map((each) => compilePlacementPolicy(each, lookups, diagnostics));
    this.requirements = new Requirements(fleet.workloads, options.providedApis, diagnostics);
    this.history = new PlacementHistory(options.kept, new Map(this.policies.map((policy) => [policy.name, policy])));
    for (const policy of this.policies) {
      for (const workload of policy.workloads) getOrCreate(this.byWorkload, workload, () => []).push(policy);
    }
  }

  /** The policies that select a workload, in name order. */
  policiesOf(workload: Workload): readonly PlacementPolicy[] {
    return this.byWorkload.get(workload) ?? [];
  }

  /** Whether an error has been reported that makes this policy's result meaningless. */
  isFaulty(policy: PlacementPolicy): boolean {
    return policy.faulty || this.deadlocked.has(policy);
  }

  /** Why a policy does not place one of its workloads on a cluster; undefined if it does. */
  rejection(policy: PlacementPolicy, workload: Workload, cluster: string): Rejection | undefined {
    const view = policy.visible.byName.get(cluster);
    const { locations = [] } = policy.visible;
    if (view === undefined)
      return {
        rule: 'location',
        reason: `is not in ${locations.length > 0 ? nameLocations(locations) : 'any Location'}`,
      };
    if (!policy.selector.matches(view)) return { rule: 'selector', reason: `does not match ${policy.selector.text}` };
    const { pick } = policy;
    const result = this.pickOf(policy);
    if (pick && !result.chosen.has(view)) {
      const reason = `is eligible, but the pick has its ${count(result.chosen.size, 'cluster')}`;
      return this.ineligibility(policy, pick, view) ?? { rule: 'pick', reason };
    }
    return this.workloadRejection(policy, workload, view);
  }

  /** The clusters that a policy selects or, if it has a pick, picks. In name order. */
  selectedViews(policy: PlacementPolicy): readonly ClusterView[] {
    if (policy.pick) return [...this.pickOf(policy).chosen.keys()];
    return policy.visible.views.filter((view) => policy.selector.matches(view));
  }

  /** What keeps one workload off a cluster that the policy has selected. */
  workloadRejection(
    policy: PlacementPolicy,
    workload: Workload,
    view: ClusterView,
    lookup: DependencySearch = {},
  ): Rejection | undefined {
    return (
      eviction(policy, view) ??
      this.admissionBlockFor(policy, workload, view) ??
      this.requirements.unmet(workload, view) ??
      this.missingDependency(workload, view.name, lookup)
    );
  }

  pickOf(policy: PlacementPolicy): PickResult {
    const { pick } = policy;
    if (pick === undefined || policy.faulty) return emptyPick;
    if (this.picking.includes(policy)) return this.reportCycle(policy);
    return getOrCreate(this.picks, policy, () => {
      this.picking.push(policy);
      const eligible = policy.visible.views.filter(
        (view) => policy.selector.matches(view) && this.ineligibility(policy, pick, view) === undefined,
      );
      this.picking.pop();
      return pickClusters(policy.name, pick, eligible, this.priorPlacementOf(policy));
    });
  }

  /** A picked cluster must suit all of the policy's workloads; if it is cordoned, only those that it already runs. */
  private ineligibility(policy: PlacementPolicy, pick: PickRule, view: ClusterView): Rejection | undefined {
    const evicted = eviction(policy, view);
    if (evicted) return evicted;
    const blocked = admissionBlock(policy, view);
    const admitted = blocked
      ? policy.workloads.filter((each) => this.history.runs(policy, each, view.name))
      : policy.workloads;
    if (blocked && admitted.length === 0) return blocked;
    const lookup = { assumedPick: policy };
    const deciding = policy.isShared ? admitted.filter(({ team }) => team === undefined) : admitted;
    return (
      firstResult(deciding, (workload) => this.requirements.unmet(workload, view)) ??
      firstResult(deciding, (workload) => this.missingDependency(workload, view.name, lookup)) ??
      missingLabel(pick.labels, view)
    );
  }

  private admissionBlockFor(policy: PlacementPolicy, workload: Workload, view: ClusterView): Rejection | undefined {
    const blocked = admissionBlock(policy, view);
    return blocked && !this.history.runs(policy, workload, view.name) ? blocked : undefined;
  }

  private missingDependency(workload: Workload, cluster: string, lookup: DependencySearch): Rejection | undefined {
    const missing = this.requirements.dependenciesOf(workload).find((each) => !this.isPresent(each, cluster, lookup));
    return missing && { rule: 'dependsOn', reason: `does not get ${missing.name}, which ${workload.name} depends on` };
  }

  private isPresent(workload: Workload, cluster: string, lookup: DependencySearch): boolean {
    const brings = (policy: PlacementPolicy): boolean => {
      const view = policy.visible.byName.get(cluster);
      if (view === undefined || !policy.selector.matches(view)) return false;
      if (policy === lookup.assumedPick) return this.admissionBlockFor(policy, workload, view) === undefined;
      if (this.workloadRejection(policy, workload, view, lookup)) return false;
      return policy.pick === undefined || this.pickOf(policy).chosen.has(view);
    };
    // Other policies' picks are checked last, because they may in turn depend on this one.
    const waits = (policy: PlacementPolicy): boolean => policy.pick !== undefined && policy !== lookup.assumedPick;
    const policies = this.policiesOf(workload);
    return getOrCreate(
      (lookup.present ??= new Map<Workload, boolean>()),
      workload,
      () =>
        policies.some((each) => !waits(each) && brings(each)) || policies.some((each) => waits(each) && brings(each)),
    );
  }

  private priorPlacementOf(policy: PlacementPolicy): PriorPlacement {
    const { rebalance } = this.options;
    if (rebalance === true || rebalance === policy.name) return {};
    const binding = this.history.bindingOf(policy);
    return binding ? { binding } : { initial: policy.pick?.initial, inherited: this.history.inheritedBy(policy) };
  }

  private reportCycle(policy: PlacementPolicy): PickResult {
    const cycle = [...this.picking.slice(this.picking.indexOf(policy)), policy];
    for (const each of cycle) this.deadlocked.add(each);
    this.diagnostics.error(
      at(policy.origin, 'spec', 'pick'),
      `through dependsOn, these policies each wait for the next one's pick: ${cycle.map(({ name }) => name).join(' -> ')}`,
      'Place their workloads with one policy, so that they travel together.',
    );
    return emptyPick;
  }
}

/** Rebuilds the scheduler that made a placement, to ask it for reasons. Its problems have been reported already. */
export function schedulerOf(fleet: Fleet, placement: Placement): Scheduler {
  return new Scheduler(fleet, placement, new Diagnostics());
}
