import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { parseVersion } from '../../core/kube/version.js';
import type { Cluster, Workload } from '../../core/model/fleet.js';
import { at } from '../../core/origin.js';
import { semver } from '../../core/packages.js';
import { suggest } from '../../core/words.js';
import { type ClusterView, isReachedViaLocation } from './cluster-views.js';
import type { Rejection } from './filters.js';
import type { PlaceOptions } from './placement.js';

/** What workloads need of a cluster: `requires` and `dependsOn`. An invalid entry is reported, and counts as met. */
export class Requirements {
  private readonly byName: ReadonlyMap<string, Workload>;
  private readonly direct = new Map<Workload, Workload[]>();
  private readonly indirect = new Map<Workload, ReadonlySet<Workload>>();
  private readonly inRange = new Map<string, boolean>();

  constructor(
    workloads: readonly Workload[],
    private readonly providedApis: PlaceOptions['providedApis'],
    private readonly diagnostics: Diagnostics,
  ) {
    this.byName = new Map(workloads.map((workload) => [workload.name, workload]));
    for (const workload of workloads) {
      this.checkRange(workload);
      this.resolve(workload, []);
    }
  }

  /** Any dependency that would close a cycle is left out. */
  dependenciesOf(workload: Workload): readonly Workload[] {
    return this.direct.get(workload) ?? [];
  }

  /** The first thing under `requires` that the cluster lacks. */
  unmet(workload: Workload, view: ClusterView): Rejection | undefined {
    const { requires } = workload.spec;
    if (requires === undefined) return undefined;
    const { cluster } = view;
    const rejection = (what: string): Rejection => ({
      rule: 'requires',
      reason: `${what}, which ${workload.name} requires`,
    });
    const capability = requires.capabilities?.find((each) => !cluster.capabilities.includes(each));
    if (capability !== undefined) return rejection(`lacks the capability ${capability}`);
    const api = requires.apis?.find((each) => !this.serves(cluster, each, workload));
    if (api !== undefined) return rejection(`does not serve ${api}`);
    const range = requires.kubernetesVersion;
    const version = cluster.kubernetesVersion;
    if (range === undefined || this.isInRange(version, range)) return undefined;
    if (version === undefined) return rejection(`states no kubernetesVersion, so is not known to run ${range}`);
    return rejection(
      isReachedViaLocation(view) ? `does not run Kubernetes ${range}` : `runs Kubernetes ${version}, not ${range}`,
    );
  }

  private serves(cluster: Cluster, api: string, workload: Workload): boolean {
    const isAmong = (apis: readonly string[]): boolean => apis.some((each) => `${each}/`.startsWith(`${api}/`));
    return (
      isAmong(cluster.apis) ||
      Catalogue.builtIn(cluster.kubernetesVersion).apis.has(api) ||
      [...(this.indirect.get(workload) ?? [])].some(({ name }) =>
        isAmong(this.providedApis?.get(name)?.get(cluster.name) ?? []),
      )
    );
  }

  private isInRange(text: string | undefined, range: string): boolean {
    return getOrCreate(this.inRange, `${text} ${range}`, () => {
      if (semver().validRange(range) === null) return true;
      // A vendor's suffix, as in 1.34.3-eks-1, does not make a pre-release.
      const version = parseVersion(text ?? '');
      return (
        version !== undefined && semver().satisfies(`${version.major}.${version.minor}.${version.patch ?? 0}`, range)
      );
    });
  }

  private checkRange({ spec, origin }: Workload): void {
    const range = spec.requires?.kubernetesVersion;
    if (range === undefined || semver().validRange(range) !== null) return;
    const field = at(origin, 'spec', 'requires', 'kubernetesVersion');
    this.diagnostics.error(
      field,
      `"${range}" is not a range of versions`,
      'Write one such as ">=1.31" or ">=1.31 <1.35".',
    );
  }

  private resolve(workload: Workload, dependents: readonly Workload[]): void {
    if (this.direct.has(workload)) return;
    const chain = [...dependents, workload];
    const direct = (workload.spec.dependsOn ?? []).flatMap((name, index) => this.follow(chain, workload, name, index));
    for (const each of direct) this.resolve(each, chain);
    this.direct.set(workload, direct);
    this.indirect.set(workload, new Set(direct.flatMap((each) => [each, ...(this.indirect.get(each) ?? [])])));
  }

  private follow(chain: readonly Workload[], from: Workload, name: string, index: number): Workload[] {
    const origin = at(from.origin, 'spec', 'dependsOn', index);
    const dependency = this.byName.get(name);
    if (dependency === undefined) {
      const remedy = suggest(name, this.byName.keys(), 'Name a workload of this fleet, or remove the entry.');
      this.diagnostics.error(origin, `there is no workload named "${name}"`, remedy, {
        absentFrom: 'workloads',
        absentName: name,
      });
      return [];
    }
    if (!chain.includes(dependency)) return [dependency];
    const cycle = [...chain.slice(chain.indexOf(dependency)), dependency].map((each) => each.name).join(' -> ');
    const remedy = 'Remove one of these dependencies, or make the workloads one.';
    this.diagnostics.error(origin, `dependsOn forms a cycle: ${cycle}`, remedy);
    return [];
  }
}
