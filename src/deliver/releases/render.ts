import type { renderAlone } from '../../compile/compile.js';
import { shareOf, weightingsOf } from '../../compile/place/division.js';
import type { Assignment, Share } from '../../compile/place/placement.js';
import { weigher } from '../../compile/place/policy.js';
import { inTurn } from '../../compile/place/turns.js';
import type { Bundle, NamespaceClaim } from '../../compile/render/bundle.js';
import { getOrCreate, groupBy, splitBy, unique } from '../../core/collections.js';
import { catchFailure, Diagnostics } from '../../core/diagnostics.js';
import { canonicalJson, own } from '../../core/json.js';
import { builtInKinds, type WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Cluster, Fleet } from '../../core/model/fleet.js';
import { compileSelector } from '../../core/model/selectors.js';
import type { SourceFiles } from '../../core/model/sources.js';
import type { Release, ReleaseStore } from '../../output/state/releases.js';
import type { Rollout } from '../../output/state/rollouts.js';
import { type ClusterEntry, type ClusterTable, clusterFrom, type Inputs, StoredSource } from './source.js';

/** `renderAlone`, with a way to run Helm and Kustomize on the given files. */
export type RenderStored = (
  fleet: Fleet,
  files: () => SourceFiles,
  assignments: ReadonlyMap<string, Assignment>,
  diagnostics: Diagnostics,
) => ReturnType<typeof renderAlone>;

/** One release on some clusters. */
export interface Rendering {
  readonly bundles: ReadonlyMap<string, Bundle>;
  readonly assignments: ReadonlyMap<string, Assignment>;
  readonly kinds: WorkloadKinds;
}

/** Renders tracked releases from the state alone. */
export class ReleaseRenderer {
  private readonly known = new Map<string, Promise<{ rendering: Rendering; problems: Diagnostics }>>();

  constructor(
    readonly store: ReleaseStore,
    private readonly place: Pick<Fleet, 'root' | 'settings'>,
    private readonly renderStored: RenderStored,
  ) {}

  /** Each of the workload's clusters as the release sees it. Without a release, as the newest one does. */
  tableOf(rollout: Pick<Rollout, 'clusters'>, release?: Release): ClusterTable {
    const read = (name: string | undefined): ClusterTable => (name ? this.store.value(name) : {});
    return release?.clusters ? { ...read(rollout.clusters), ...read(release.clusters) } : read(rollout.clusters);
  }

  /** The stored files that a workload's releases need. */
  namesIn({ clusters, releases }: Rollout): string[] {
    const ofRelease = ({ source, clusters }: Release): (string | undefined)[] => [
      ...(source ? [source, ...Object.values(this.store.value<Inputs>(source))] : []),
      ...[clusters, ...Object.values(this.tableOf({ clusters })).flatMap(({ inputs = {} }) => Object.values(inputs))],
    ];
    return [clusters, ...releases.flatMap(ofRelease)].flatMap((name) => name || []);
  }

  async render(
    rollout: Rollout,
    release: Release,
    clusters: readonly string[],
    diagnostics: Diagnostics,
  ): Promise<Rendering> {
    const key = [release.source, rollout.clusters, release.clusters, ...clusters].join();
    const { rendering, problems } = await getOrCreate(this.known, key, () => this.run(rollout, release, clusters));
    for (const problem of problems.list()) {
      diagnostics.add({
        ...problem,
        message: `release ${release.id} of ${rollout.workload} cannot be rendered as it was stored: ${problem.message}`,
        remedy: `${problem.remedy} A stored release does not see later edits. A new cluster brings its own files and policies only if the same build makes no new release.`,
      });
    }
    return rendering;
  }

  private async run(
    rollout: Rollout,
    release: Release,
    names: readonly string[],
  ): Promise<{ rendering: Rendering; problems: Diagnostics }> {
    const table = this.tableOf(rollout, release);
    const [inputs, newest] = [release, rollout.releases[0]].map((each) =>
      each?.source ? this.store.value<Inputs>(each.source) : {},
    );
    // A cluster may have come by a PlacementPolicy that is newer than the release.
    const placements = Object.entries(newest ?? {}).filter(([key]) => key.startsWith('placements/'));
    const problems = new Diagnostics();
    const rendering = { bundles: new Map<string, Bundle>(), assignments: new Map<string, Assignment>() };
    const older = new Map<Bundle, Bundle>();
    let kinds = builtInKinds;
    const entries = names.flatMap((name) => {
      const entry = own(table, name);
      return entry ? { name, entry } : [];
    });
    for (const alike of splitBy(entries, ({ entry }) => entry.inputs && canonicalJson(entry.inputs))) {
      const all = { ...Object.fromEntries(placements), ...inputs, ...alike[0].entry.inputs };
      const source = new StoredSource(all, this.place, this.store);
      const assignments = assignmentsFrom(table, source);
      const fleet = source.fleetOf(alike.map(({ name, entry }) => clusterFrom(name, entry)));
      const result = await catchFailure(problems, () =>
        this.renderStored(fleet, () => source.files(), assignments, problems),
      );
      for (const { name } of alike) {
        const [bundle, assignment] = [result?.bundles.get(name), assignments.get(name)];
        if (bundle)
          rendering.bundles.set(
            name,
            getOrCreate(older, bundle, () => asOlder(bundle)),
          );
        if (assignment) rendering.assignments.set(name, assignment);
      }
      kinds = result?.kinds ?? kinds;
    }
    return { rendering: { ...rendering, kinds }, problems };
  }
}

/** Bundles that shared a claim still do, so that clusters share their merged Namespaces. */
const yielding = new WeakMap<NamespaceClaim, NamespaceClaim>();

function asOlder(bundle: Bundle): Bundle {
  const namespaces = bundle.namespaces.map((claim) => getOrCreate(yielding, claim, () => ({ ...claim, yields: true })));
  return { ...bundle, namespaces };
}

/** The release's own totals and weights, divided among the clusters that the workload is on now. */
function assignmentsFrom(table: ClusterTable, source: StoredSource): Map<string, Assignment> {
  const entries = Object.entries(table).sort(([a], [b]) => (a < b ? -1 : 1));
  const policies = unique(entries.flatMap(([, entry]) => entry.policies));
  const shares = groupBy(
    policies.flatMap((policy) => sharesOf(policy, entries, source)),
    ({ cluster }) => cluster,
  );
  return new Map(
    entries.map(([cluster, { policies, visibleFacts, broughtApis }]) => {
      const selections = policies.flatMap((policy) => source.placement(policy)?.selection ?? []);
      return [cluster, { selections, visibleFacts, broughtApis, shares: shares.get(cluster) }];
    }),
  );
}

function sharesOf(
  policy: string,
  entries: readonly (readonly [string, ClusterEntry])[],
  source: StoredSource,
): (Share & { cluster: string })[] {
  const placement = source.placement(policy);
  if (placement === undefined || placement.replicas.length === 0) return [];
  const { replicas, origin } = placement;
  const members = entries.filter(([, { policies }]) => policies.includes(policy));
  const clusters: Cluster[] = members.map(([name, entry]) => clusterFrom(name, entry));
  return replicas.flatMap(({ total, min = 1, target, weights }) => {
    const weightOf = weigher(weights, (spec) => compileSelector(spec, 'cluster', clusters, origin, new Diagnostics()));
    const division = { policy, total, min, target, origin };
    const shares = weightingsOf(clusters.map(weightOf)).map((weighting) => ({
      ...{ division, weighting },
      // More clusters may have joined than the total of an older release has room for.
      replicas: shareOf(Math.max(total, min * clusters.length), min, weighting),
    }));
    return inTurn(shares, members[0]?.[1].turn).map((share, index) => ({
      ...share,
      cluster: clusters[index]?.name ?? '',
    }));
  });
}
