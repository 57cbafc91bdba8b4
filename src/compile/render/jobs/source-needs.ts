import { getOrCreate } from '../../../core/collections.js';
import { Diagnostics } from '../../../core/diagnostics.js';
import type { Need } from '../../../core/model/sources.js';
import type { Prepared } from '../../compile.js';

/**
 * The charts and overlays that each workload would need on each cluster, whether or not it is placed there today.
 * Vendoring them all lets a workload move, as when a cluster is drained, without network access.
 */
export function needsOf({ fleet, placement, makeJob }: Prepared, diagnostics: Diagnostics): Need[] {
  const needs = new Map<string, Need>();
  for (const workload of fleet.workloads.filter(({ spec }) => spec.helm ?? spec.kustomize)) {
    for (const cluster of fleet.clusters) {
      const assignment = placement.assignments.get(workload.name)?.get(cluster.name);
      const problems = assignment ? diagnostics : new Diagnostics();
      const { requests } = makeJob(workload, cluster, assignment ?? { selections: [] }, problems);
      for (const request of requests.flatMap((each) =>
        each.type === 'chart' && each.overlay ? [each, each.overlay] : each,
      )) {
        if (request.type === 'file') continue;
        const key = `${workload.name} ${request.type} ${placeOf(request)}`;
        const need = getOrCreate(needs, key, () => ({ request, placedOn: [] }));
        if (assignment) need.placedOn.push(cluster.name);
      }
    }
  }
  return [...needs.values()];
}

function placeOf(request: Need['request']): string {
  const place = request.type === 'chart' ? request.chart : request;
  return 'path' in place ? place.path : JSON.stringify(place);
}
