import { groupBy, unique } from '../../../core/collections.js';
import { listAt } from '../../../core/json.js';
import { isCrd } from '../../../core/kube/object.js';
import { Catalogue } from '../../../core/kube/schemas/catalogue.js';
import { type Chart, withSubcharts } from '../../../fleet/sources/helm/chart.js';
import type { Clusters } from './clusters.js';
import type { Node } from './tree.js';
import { objectsOf } from './units.js';

/** Argo CD tells a chart of every API that its cluster serves. So a Cluster lists the custom ones that charts ask for. */
export function addApis(nodes: readonly Node[], clusters: Clusters): void {
  const made = nodes.flatMap((node) => node.made ?? []);
  const charts = unique(
    made.flatMap(({ sources }) => sources.flatMap(({ chart, inflated }) => chart ?? inflated ?? [])),
  );
  const questions = charts.flatMap(withSubcharts).flatMap(questionsIn).join();
  const byCluster = groupBy(made, ({ application }) => application.cluster.name);
  for (const { name, spec } of questions === '' ? [] : clusters.all) {
    const apis = Catalogue.apisAddedBy((byCluster.get(name) ?? []).flatMap(objectsOf).filter(isCrd));
    const asked = apis.filter((api) => questions.includes(`"${api}"`));
    if (asked.length > 0) clusters.addApis(name, unique([...listAt(spec, 'apis').map(String), ...asked]).sort());
  }
}

function questionsIn({ files }: Chart): string[] {
  return [...files.values()].flatMap((bytes) =>
    bytes.includes('APIVersions') ? (bytes.toString().match(/APIVersions.*/g) ?? []) : [],
  );
}
