import { compileWorkloadDefinitions } from '../../compile/render/definitions/workload-definitions.js';
import { requireClusters } from '../../core/cluster-filter.js';
import { getOrCreate } from '../../core/collections.js';
import { type Diagnostic, Diagnostics, type FleetPart, failure } from '../../core/diagnostics.js';
import type { WorkloadKinds } from '../../core/kube/workload-kinds.js';
import type { Cluster, Fleet } from '../../core/model/fleet.js';
import type { ClusterReport } from '../../core/model/reports.js';
import { DEFAULT_BRANCH } from '../../core/model/settings.js';
import { loadFleet } from '../../fleet/load.js';
import { previousTree } from '../../output/find/previous.js';
import { INDEX_FILE } from '../../output/layout.js';
import { Output } from '../../output/output.js';
import { readStatusTree, warnOfNoReports } from '../../status/find.js';
import { loadReports } from '../../status/stored.js';
import { ClusterDescriber } from '../cluster-groups.js';
import type { Past } from './past.js';
import { type Unconfirmed, unconfirmedIn } from './unconfirmed.js';

export interface GetOptions {
  readonly root: string;
  /** Globs that limit the answer to some clusters. */
  readonly clusters?: readonly string[];
  /** Asks about the past: a git ref, a time with its zone, a day, or an age such as `12h`. */
  readonly at?: string;
}

/** What every answer has. */
export interface Answer<Row> {
  readonly rows: readonly Row[];
  /** With `at`: the commit whose output was read, and when that was made. */
  readonly at?: Past['at'];
  /** Whether any cluster has a report. If none has, nothing is confirmed. */
  readonly reported: boolean;
  /** Where a cluster's last report does not show that it runs what is published. */
  readonly unconfirmed: readonly Unconfirmed[];
  readonly diagnostics: readonly Diagnostic[];
}

/** What a question is asked of. The output and the reports may be past ones; the fleet is always today's. */
export interface Survey {
  readonly fleet: Fleet;
  readonly inventory: ReadonlyMap<string, Cluster>;
  readonly kinds: WorkloadKinds;
  readonly output: Output;
  /** Those of the output's that were asked about. */
  readonly clusters: readonly string[];
  readonly reports: ReadonlyMap<string, ClusterReport>;
  readonly unconfirmed: readonly Unconfirmed[];
  readonly past?: Past;
  readonly diagnostics: Diagnostics;
  isUnconfirmed(cluster: string, workload: string): boolean;
  /** Some clusters in few words. */
  describe(clusters: readonly string[]): string;
  /** Throws if there were errors. */
  answer<Row>(rows: readonly Row[]): Answer<Row>;
}

export async function survey(
  { root, clusters: globs, at }: GetOptions,
  more: readonly FleetPart[] = [],
): Promise<Survey> {
  // An answer is needed most when something is broken, so a fault in the source or a report only warns.
  const [diagnostics, faults] = [new Diagnostics(), new Diagnostics()];
  const fleet = loadFleet(root, faults, { only: ['clusters', 'policies', ...more] });
  const { kinds } = compileWorkloadDefinitions(fleet.workloadDefinitions, faults);
  const { paths, collect, output: home } = fleet.settings;
  const past = at === undefined ? undefined : await (await import('./past.js')).readPast(fleet, at);
  const output = Output.read(past?.output ?? (await previousTree(fleet)), paths.rendered, diagnostics);
  diagnostics.stopOnErrors();
  if (output.tree.read(INDEX_FILE) === undefined) {
    throw home.branch === undefined
      ? failure(
          `there is no output in ${paths.rendered} to ask about`,
          "Run `fanfold build`, or give the fleet's root with -C.",
        )
      : failure(
          `nothing has been published to the branch ${home.branch}`,
          'Fetch that branch, or run `fanfold publish --init`.',
        );
  }
  const reports = loadReports(past?.status ?? (await readStatusTree(fleet.root, fleet.settings)), paths.status, faults);
  if (reports.size === 0 && collect.branch !== DEFAULT_BRANCH && !past) warnOfNoReports(fleet.settings, diagnostics);
  for (const fault of faults.list()) if (fault.severity === 'error') diagnostics.add({ ...fault, severity: 'warning' });

  const inventory = new Map(fleet.clusters.map((cluster) => [cluster.name, cluster]));
  const clusters = requireClusters(output.clusters, globs);
  const describer = new ClusterDescriber(output.clusters.map((name) => inventory.get(name) ?? { name, labels: {} }));
  const described = new Map<string, string>();
  const describe = (names: readonly string[]): string =>
    getOrCreate(described, names.join(), () => describer.of(names).description);
  const unconfirmed = unconfirmedIn(output, clusters, reports).map((each) => ({
    ...each,
    where: describe(each.clusters),
  }));
  const doubted = new Map(unconfirmed.map((each) => [each.workload, new Set(each.clusters)]));
  return {
    ...{ fleet, inventory, kinds, output, clusters, reports, unconfirmed, past, diagnostics, describe },
    isUnconfirmed: (cluster, workload) => doubted.get(workload)?.has(cluster) === true,
    answer(rows) {
      diagnostics.stopOnErrors();
      return {
        rows,
        ...(past && { at: past.at }),
        reported: reports.size > 0,
        unconfirmed,
        diagnostics: diagnostics.list(),
      };
    },
  };
}
