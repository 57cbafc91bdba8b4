import { getOrCreate } from '../../core/collections.js';
import { equal } from '../../core/json.js';
import type { Workload } from '../../core/model/fleet.js';
import type { KeptBinding, KeptBindings } from '../../output/state/bindings.js';
import type { PlacementPolicy } from './policy.js';

/** What the previous build placed. Work passes from a policy that lets go of it, so renaming one moves nothing. */
export class PlacementHistory {
  private readonly released = new Map<string, ReadonlySet<string>>();
  private readonly former = new Map<PlacementPolicy, KeptBinding | undefined>();
  private readonly orphans: readonly KeptBinding[];

  constructor(
    private readonly kept: KeptBindings,
    private readonly policies: ReadonlyMap<string, PlacementPolicy>,
  ) {
    this.orphans = [...kept].flatMap(([name, binding]) => (policies.has(name) ? [] : binding));
  }

  /** Its own, or the one that it had under a former name. */
  bindingOf(policy: PlacementPolicy): KeptBinding | undefined {
    return this.kept.get(policy.name) ?? getOrCreate(this.former, policy, () => this.formerBindingOf(policy));
  }

  /**
   * Whether the workload is nothing new on the cluster, for this policy. What another policy still brings does not
   * count: one policy's toleration would otherwise let all the others in, one build later.
   */
  runs(policy: PlacementPolicy, { name }: Workload, cluster: string): boolean {
    return this.bindingOf(policy)?.clusters.get(cluster)?.includes(name) === true || this.releasedOn(cluster).has(name);
  }

  /** The clusters on which policies that are gone had any of this one's workloads. */
  inheritedBy(policy: PlacementPolicy): ReadonlySet<string> {
    const own = new Set(policy.workloads.map(({ name }) => name));
    const placed = this.orphans.flatMap(({ clusters }) => [...clusters]);
    return new Set(placed.flatMap(([cluster, workloads]) => (workloads.some((each) => own.has(each)) ? cluster : [])));
  }

  /** A pick that is out of skew, or short of clusters, would not be made afresh; so a rename must not start afresh. */
  private formerBindingOf(policy: PlacementPolicy): KeptBinding | undefined {
    const { pick } = policy;
    if (pick === undefined || pick.initial) return undefined;
    const [only, another] = this.orphans.filter(
      (binding) =>
        equal(binding.pick, pick.terms) &&
        [...binding.clusters].some(([cluster, workloads]) => workloads.some((each) => selects(policy, each, cluster))),
    );
    return another ? undefined : only;
  }

  private releasedOn(cluster: string): ReadonlySet<string> {
    return getOrCreate(this.released, cluster, () => {
      const released = [...this.kept].flatMap(([policy, { clusters }]) =>
        (clusters.get(cluster) ?? []).filter((workload) => !selects(this.policies.get(policy), workload, cluster)),
      );
      return new Set(released);
    });
  }
}

function selects(policy: PlacementPolicy | undefined, workload: string, cluster: string): boolean {
  const view = policy?.visible.byName.get(cluster);
  if (policy === undefined || view === undefined) return false;
  return policy.selector.matches(view) && policy.workloads.some(({ name }) => name === workload);
}
