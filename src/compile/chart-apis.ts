import { getOrCreate, groupBy, mapValues, unique } from '../core/collections.js';
import { Diagnostics } from '../core/diagnostics.js';
import { stringAt } from '../core/json.js';
import { groupKindOf } from '../core/kube/object.js';
import type { Content, Fleet, Workload } from '../core/model/fleet.js';
import type { Sources } from '../core/model/sources.js';
import type { Placement } from './place/placement.js';
import { apisDefinedIn, contentsOf } from './render/catalogues.js';
import type { Job, MakeJob } from './render/jobs/jobs.js';

/**
 * Tells each chart of the APIs that its dependencies, at any depth, bring to its cluster. A dependency may itself be
 * such a chart, so they are read in rounds. Their errors are reported when they are rendered.
 */
export async function withBroughtApis(
  placement: Placement,
  fleet: Fleet,
  makeJob: MakeJob,
  sourcesFor: (jobs: readonly Job[], diagnostics: Diagnostics) => Promise<Sources>,
): Promise<Placement> {
  const workloads = new Map(fleet.workloads.map((workload) => [workload.name, workload]));
  const below = (workload: Workload): Workload[] => {
    const names = new Set(workload.spec.dependsOn);
    for (const name of names) for (const next of workloads.get(name)?.spec.dependsOn ?? []) names.add(next);
    return [...names].flatMap((name) => workloads.get(name) ?? []);
  };
  const needs = new Map(
    fleet.workloads
      .filter(({ spec, mayInflate }) => (spec.helm || mayInflate) && spec.dependsOn)
      .map((each) => [each, below(each)]),
  );
  const assignments = new Map(placement.assignments);
  const clusters = new Map(fleet.clusters.map((cluster) => [cluster.name, cluster]));
  const brought = new Map<string, Map<string, readonly string[]>>();
  const ignored = new Diagnostics();

  // A chart needs more workloads than any chart that it needs, so this order puts dependencies first.
  for (const [, round] of [...groupBy(needs, ([, all]) => all.length)].sort(([a], [b]) => a - b)) {
    const unread = unique(round.flatMap(([, all]) => all)).filter(({ name }) => !brought.has(name));
    const jobs = unread.flatMap((workload) => {
      brought.set(workload.name, new Map());
      return [...(assignments.get(workload.name) ?? [])].flatMap(([name, assignment]) => {
        const cluster = clusters.get(name);
        return cluster ? makeJob(workload, cluster, assignment, ignored) : [];
      });
    });
    const sources = await sourcesFor(jobs, ignored);
    for (const job of jobs) {
      const apis = contentsOf(workloads.get(job.workload), job, sources).flatMap(apisBroughtBy);
      getOrCreate(brought, job.workload, () => new Map()).set(job.cluster.name, apis);
    }
    for (const [{ name }, all] of round) {
      const own = assignments.get(name);
      if (!own) continue;
      const told = mapValues(own, (assignment, cluster) => {
        const broughtApis = unique(all.flatMap((each) => brought.get(each.name)?.get(cluster) ?? [])).sort();
        return broughtApis.length > 0 ? { ...assignment, broughtApis } : assignment;
      });
      assignments.set(name, told);
    }
  }
  return { ...placement, assignments };
}

function apisBroughtBy(content: Content): string[] {
  const aggregated = content.objects
    .filter(({ object }) => groupKindOf(object) === 'APIService.apiregistration.k8s.io')
    .map(({ object }) => `${stringAt(object, 'spec', 'group')}/${stringAt(object, 'spec', 'version')}`);
  return [...apisDefinedIn(content), ...aggregated];
}
