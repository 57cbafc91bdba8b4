import { getOrCreate } from '../../core/collections.js';
import { equal } from '../../core/json.js';
import type { Workload } from '../../core/model/fleet.js';
import type { KeptBinding, KeptBindings } from '../../output/state/bindings.js';
import type { PlacementPolicy } from './policy.js';

/** What the previous build placed. A deleted policy hands its clusters on, so renaming a policy moves nothing. */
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

  /** The policy's previous Binding, under its present name or a former one. */
  bindingOf(policy: PlacementPolicy): KeptBinding | undefined {
    return this.kept.get(policy.name) ?? getOrCreate(this.former, policy, () => this.formerBindingOf(policy));
  }

  /**
   * True if this policy had the workload on the cluster, or another policy had and no longer selects it. What another
   * policy still places does not count, or one policy's toleration would let all others in on the next build.
   */
  runs(policy: PlacementPolicy, { name }: Workload, cluster: string): boolean {
    return this.bindingOf(policy)?.clusters.get(cluster)?.includes(name) === true || this.releasedOn(cluster).has(name);
  }

  /** The clusters on which deleted policies had any of this policy's workloads. */
  inheritedBy(policy: PlacementPolicy): ReadonlySet<string> {
    const own = new Set(policy.workloads.map(({ name }) => name));
    const placed = this.orphans.flatMap(({ clusters }) => [...clusters]);
    return new Set(placed.flatMap(([cluster, workloads]) => (workloads.some((each) => own.has(each)) ? cluster : [])));
  }

  /** Detects a rename. Picking again would fail if the existing pick is out of skew or short of clusters. */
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
