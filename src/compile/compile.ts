import { getOrCreate, groupBy, mapValues, type Store } from '../core/collections.js';
import { Diagnostics } from '../core/diagnostics.js';
import { fingerprinter } from '../core/fingerprint.js';
import type { WorkloadKinds } from '../core/kube/workload-kinds.js';
import type { Fleet, Workload } from '../core/model/fleet.js';
import type { Demand, Sources } from '../core/model/sources.js';
import type { Progress } from '../core/progress.js';
import type { Output } from '../output/output.js';
import { readBindings } from '../output/state/bindings.js';
import type { Rendering } from './admit/admit.js';
import { withBroughtApis } from './chart-apis.js';
import { place } from './place/place.js';
import type { Assignment, Placement, PlaceOptions } from './place/placement.js';
import { wasEvenIn } from './place/turns.js';
import type { Bundle, Bundles } from './render/bundle.js';
import { apisDefinedIn, catalogueOf, contentsOf, definitionsIn, schemasFor } from './render/catalogues.js';
import { compileJobs, type Job, type MakeJob } from './render/jobs/jobs.js';
import { makesRequests } from './render/jobs/requests.js';
import { locate } from './render/locate.js';
import type { Outcome, Outcomes } from './render/outcomes.js';
import { recallOr } from './render/recall.js';
import { createRegistry, type Registry } from './render/registry.js';
import {
  bundlesOf,
  outcomesOf,
  type RenderBatches,
  type RenderInput,
  render,
  type Trace,
  trace,
} from './render/render.js';
import type { Trait } from './render/trait.js';
import { checkSyncSettings } from './sync/settings.js';
import { withinBounds } from './teams/bounds.js';

export interface CompileInput {
  readonly fleet: Fleet;
  readonly previous: Output;
  /** Traits written in code, in addition to the built-in ones and the fleet's TraitDefinitions. */
  readonly traits?: readonly Trait[];
  /** Picks clusters again for one policy, or for all. */
  readonly rebalance?: true | string;
  /** Runs Helm and Kustomize, and reads the files that only some clusters get. This stage does no other I/O. */
  readonly readSources: (demands: readonly Demand[], diagnostics: Diagnostics) => Promise<Sources>;
  /** Default: one after another, on this thread. */
  readonly renderBatches?: RenderBatches;
  /** Keeps what whole workloads gave, so that an unchanged one needs no jobs. */
  readonly outcomes?: Store<string, Outcome>;
}

/** A fleet that is placed, and not yet rendered. The errors so far are in `diagnostics`. */
export interface Prepared {
  readonly fleet: Fleet;
  readonly previous: Output;
  readonly placement: Placement;
  readonly registry: Registry;
  readonly makeJob: MakeJob;
  readonly diagnostics: Diagnostics;
  /** What Helm, Kustomize and listed files give for all that is placed. It is worked out once. */
  sources(): Promise<Sources>;
  /** Renders every workload on each of its clusters, or `only` some workloads, on some clusters. */
  render(
    onProgress?: (progress: Progress) => void,
    only?: (workload: string, cluster?: string) => boolean,
  ): Promise<Bundles>;
  /** What admission needs to know of that rendering. */
  rendering(): Promise<Rendering>;
  /** Places again, with other clusters or another previous output, and without loading anything. */
  again(changes: Pick<CompileInput, 'fleet' | 'previous'>): Promise<Prepared>;
  /** Renders one workload on one cluster and keeps each step; undefined if it is not placed there. */
  trace(workload: Workload, cluster: string): Promise<Trace | undefined>;
}

type SourcesFor = (jobs: readonly Job[], diagnostics: Diagnostics) => Promise<Sources>;

export async function prepare(input: CompileInput, diagnostics: Diagnostics): Promise<Prepared> {
  const { fleet, previous, traits = [], rebalance, renderBatches } = input;
  const sourcesFor = sourcesWith(input.readSources);
  const registry = createRegistry(fleet, traits, diagnostics);
  const makeJob = compileJobs(fleet, registry, diagnostics);
  checkSyncSettings(fleet, diagnostics);
  const kept = readBindings(previous, diagnostics);
  const providedApis = await apisOfDependencies(fleet, makeJob, sourcesFor);
  const placed = place(fleet, { kept, rebalance, providedApis }, diagnostics, wasEvenIn(previous, registry.kinds));
  const placement = await withBroughtApis(placed, fleet, makeJob, sourcesFor);

  const clusters = new Map(fleet.clusters.map((cluster) => [cluster.name, cluster]));
  const jobsOf = (workload: Workload): Job[] => {
    const jobs: Job[] = [];
    for (const [name, assignment] of placement.assignments.get(workload.name) ?? []) {
      const cluster = clusters.get(name);
      if (cluster) jobs.push(makeJob(workload, cluster, assignment, diagnostics));
    }
    return jobs;
  };
  const made = new Map<Workload, readonly Job[]>();
  let read: Promise<Sources> | undefined;
  const jobsWhere = (isWanted: (workload: Workload) => boolean): readonly Job[] =>
    fleet.workloads.filter(isWanted).flatMap((each) => getOrCreate(made, each, () => jobsOf(each)));
  const sources = (): Promise<Sources> => (read ??= sourcesFor(jobsWhere(makesRequests), diagnostics));
  return {
    ...{ fleet, previous, placement, registry, makeJob, diagnostics, sources },
    again: (changes) => prepare({ ...input, ...changes }, new Diagnostics()),
    async render(report, isWanted) {
      const generated = await sources();
      // Charts and overlays bring their CRDs whether or not they are rendered.
      const isNeeded = (each: Workload): boolean => !isWanted || isWanted(each.name) || makesRequests(each);
      const definers = jobsWhere((each) => isNeeded(each) && mayHaveCrds(each));
      const schemasOf = schemasFor(fleet, definers, generated, diagnostics);
      const common = { fleet, registry, sources: generated, schemasOf, fingerprint: fingerprinter() };
      const only = isWanted && ((job: Job): boolean => isWanted(job.workload, job.cluster.name));
      const renderRest = (known: Outcomes): Promise<Outcomes> => {
        const jobs = jobsWhere((each) => isNeeded(each) && !known.has(each));
        const onProgress = (done: number): void => report?.({ stage: 'render', done, total: jobs.length });
        return outcomesOf({ ...common, jobs, only, onProgress }, diagnostics, renderBatches);
      };
      // Code cannot be part of a key.
      const store = only || registry.coded.length > 0 || diagnostics.hasErrors ? undefined : input.outcomes;
      const workloads = fleet.workloads.filter((each) => !made.has(each));
      const outcomes = await (store
        ? recallOr({ ...common, placement, store, workloads }, renderRest, diagnostics)
        : renderRest(new Map()));
      const bundles = bundlesOf({ fleet, registry, only }, outcomes, diagnostics);
      if (fleet.teams.length === 0) return bundles;
      const catalogueFor: Rendering['catalogueOf'] = (cluster) => catalogueOf(schemasOf(cluster));
      return withinBounds(bundles, { fleet, placement, catalogueOf: catalogueFor }, diagnostics);
    },
    async rendering() {
      const common = { fleet, registry, sources: await sources() };
      return {
        catalogueOf: cataloguesFor({ ...common, jobs: jobsWhere(mayHaveCrds) }),
        locate: (questions) => locate({ ...common, jobs: jobsWhere(() => true) }, questions),
      };
    },
    async trace(workload, name) {
      const [cluster, assignment] = [clusters.get(name), placement.assignments.get(workload.name)?.get(name)];
      const job = cluster && assignment && makeJob(workload, cluster, assignment, diagnostics);
      if (job === undefined) return undefined;
      let found: Trace | undefined;
      const alone = { fleet, registry, sources: await sourcesFor([job], diagnostics), jobs: [job] };
      trace(alone, diagnostics, (each) => (found = each));
      return found;
    },
  };
}

function mayHaveCrds(workload: Workload): boolean {
  return makesRequests(workload) || definitionsIn(workload.content).length > 0;
}

function cataloguesFor({ fleet, jobs, sources }: RenderInput): Rendering['catalogueOf'] {
  const schemasOf = schemasFor(fleet, jobs, sources, new Diagnostics());
  return (cluster) => catalogueOf(schemasOf(cluster));
}

/**
 * Renders a fleet that was cut down to one workload, on clusters that are already chosen. Its policies may name clusters
 * and objects that were cut away, so only the errors that leave a cluster without its result are reported.
 */
export async function renderAlone(
  { fleet, traits = [], readSources, renderBatches }: Omit<CompileInput, 'previous'>,
  assignments: ReadonlyMap<string, Assignment>,
  diagnostics: Diagnostics,
): Promise<{ bundles: ReadonlyMap<string, Bundle>; kinds: WorkloadKinds }> {
  const registry = createRegistry(fleet, traits, diagnostics);
  const found = new Diagnostics();
  const makeJob = compileJobs(fleet, registry, found);
  const jobs = fleet.workloads.flatMap((workload) =>
    fleet.clusters.map((each) => makeJob(workload, each, assignments.get(each.name) ?? { selections: [] }, found)),
  );
  const sources = await sourcesWith(readSources)(jobs, found);
  const [bundles = new Map<string, Bundle>()] = (
    await render({ fleet, registry, sources, jobs }, found, renderBatches)
  ).values();
  const errors = found.list().filter(({ severity }) => severity === 'error');
  const ofClusters = errors.filter(({ clusters }) => clusters !== undefined);
  const isBroken = ofClusters.length === 0 && jobs.some((job) => job.isBroken);
  for (const error of isBroken ? errors : ofClusters) diagnostics.add(error);
  return { bundles, kinds: registry.kinds };
}

function sourcesWith(readSources: CompileInput['readSources']): SourcesFor {
  return async (jobs, problems) => {
    const demands = jobs.flatMap(({ requests, cluster }) =>
      requests.map((request) => ({ request, cluster: cluster.name })),
    );
    return demands.length === 0 ? new Map() : readSources(demands, problems);
  };
}

/**
 * The APIs that each dependency's CRDs would add to each cluster. A chart's CRDs are known only after Helm has run, so
 * each dependency is tried on every cluster. Failures are ignored here, and reported where the workload is placed.
 */
async function apisOfDependencies(
  fleet: Fleet,
  makeJob: MakeJob,
  sourcesFor: SourcesFor,
): Promise<PlaceOptions['providedApis']> {
  const needed = new Set(
    fleet.workloads.flatMap(({ spec }) => (spec.requires?.apis?.length ? (spec.dependsOn ?? []) : [])),
  );
  const workloads = new Map(fleet.workloads.map((workload) => [workload.name, workload]));
  for (const name of needed) for (const next of workloads.get(name)?.spec.dependsOn ?? []) needed.add(next);
  const ignored = new Diagnostics();
  const dependencies = fleet.workloads.filter(({ name }) => needed.has(name));
  const jobs = dependencies.flatMap((workload) =>
    fleet.clusters.map((cluster) => makeJob(workload, cluster, { selections: [] }, ignored)),
  );
  const sources = await sourcesFor(jobs, ignored);

  const byWorkload = groupBy(jobs, (job) => job.workload);
  return mapValues(byWorkload, (own, name) => {
    const apisOf = (job: Job): string[] => contentsOf(workloads.get(name), job, sources).flatMap(apisDefinedIn);
    return new Map(own.map((job) => [job.cluster.name, apisOf(job)]));
  });
}
