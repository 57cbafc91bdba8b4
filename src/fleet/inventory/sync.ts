import { chooseClusters } from '../../core/cluster-filter.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { compact, filterFields, type JsonObject, own } from '../../core/json.js';
import { minorOf } from '../../core/kube/version.js';
import type { Cluster } from '../../core/model/fleet.js';
import { type ClusterSpec, capacityFields } from '../../core/model/kinds/cluster.js';
import { type ClusterReport, type Facts, REPORTS_FOLDER } from '../../core/model/reports.js';
import { fileOrigin } from '../../core/origin.js';
import { resolveClusters } from '../clusters.js';
import { ofKind } from '../declarations.js';
import { declareEntry } from './declare.js';
import { type InventoryOptions, type InventoryResult, reportUnknownCluster, updateInventory } from './update.js';

export function syncFromReports(
  options: InventoryOptions,
  reportsIn: (folder: string, diagnostics: Diagnostics) => ReadonlyMap<string, ClusterReport>,
): Promise<InventoryResult> {
  return updateInventory(options, ({ settings: { paths }, declared }, diagnostics) => {
    const reports = reportsIn(paths.status, diagnostics);
    const written = ofKind<ClusterSpec>(declared, 'Cluster', diagnostics);
    const specs = new Map(written.map(({ name, spec }) => [name, spec]));
    const clusters = resolveClusters(written, ofKind(declared, 'ClusterDefaults', diagnostics), diagnostics);
    const chosen = chooseClusters(clusters, options.clusters, reportUnknownCluster(diagnostics), ({ name }) => [name]);

    return chosen.flatMap((cluster) => {
      const { name } = cluster;
      const report = reports.get(name);
      if (!report?.reachable) {
        const message = `nothing is synced, since ${report ? 'the last report says unreachable' : 'there is no report'}`;
        diagnostics.warning(undefined, message, 'Run `fanfold collect`, then sync again.', { cluster: name });
        return [];
      }
      const { labels = {} } = report.facts;
      const spec = specOf(report.facts, cluster, specs.get(name) ?? {});
      const origin = fileOrigin(`${paths.status}/${REPORTS_FOLDER}/${name}.yaml`);
      const wanted = declareEntry({ kind: 'Cluster', name, labels, spec, origin }, diagnostics);
      // A fact that is missing from the report could not be read, so it is not removed.
      const covers = (field: string): boolean =>
        field.startsWith('labels.')
          ? report.facts.labels !== undefined
          : Object.hasOwn(spec, field.slice('spec.'.length));
      return wanted ? { source: 'reports', declared: wanted, covers } : [];
    });
  });
}

/** Leaves out what ClusterDefaults already give, and the version if the file already has that minor version. */
function specOf(facts: Facts, cluster: Cluster, written: ClusterSpec): JsonObject {
  // Where the report lacks an API's kinds, those in the file stay.
  const kindsOf = (api: string): readonly string[] =>
    own(facts.kinds, api)?.map((kind) => `${api}/${kind}`) ??
    written.apis?.filter((each) => each.startsWith(`${api}/`)) ??
    [];
  const lists = { ...facts, apis: facts.apis?.flatMap((api) => [api, ...kindsOf(api)]) };
  const beyondDefaults = (list: 'apis' | 'capabilities'): string[] | undefined =>
    lists[list]?.filter((item) => written[list]?.includes(item) || !cluster[list].includes(item));
  const isKnown = minorOf(written.kubernetesVersion ?? '') === facts.kubernetesVersion;
  return compact({
    kubernetesVersion: isKnown ? undefined : facts.kubernetesVersion,
    capabilities: beyondDefaults('capabilities'),
    apis: beyondDefaults('apis'),
    capacity: facts.capacity && filterFields(facts.capacity, (key) => Object.hasOwn(capacityFields, key)),
  });
}
