import { place } from '../compile/place/place.js';
import type { KeptBindings, Placement } from '../compile/place/placement.js';
import { contentsOf, definitionsIn } from '../compile/render/catalogues.js';
import { compileJobs, type Job, type JobMaker } from '../compile/render/jobs.js';
import { createRegistry, type Registry } from '../compile/render/registry.js';
import { render, trace } from '../compile/render/render.js';
import type { Trace } from '../compile/render/trace.js';
import type { Trait } from '../compile/render/trait.js';
import { getOrCreate } from '../core/collections.js';
import { Diagnostics } from '../core/diagnostics.js';
import { Catalogue } from '../core/kube/schemas/catalogue.js';
import type { Content, Fleet } from '../core/model/fleet.js';
import type { Sources } from '../core/model/sources.js';
import type { Tree } from '../core/model/tree.js';
import type { Progress } from '../core/progress.js';
import type { Plan } from '../deliver/plan/plan.js';
import { loadFleet } from '../fleet/load.js';
import { previousTree } from '../output/find/previous.js';
import { Output } from '../output/output.js';
import { readBindings } from '../output/state/bindings.js';
import { type PromotionInput, readPromotion } from './promote/request.js';

export interface PlanOptions {
  readonly root: string;
  /** Coded traits, beside the built-in and the defined ones. */
  readonly traits?: readonly Trait[];
  /** Approval tokens, or `all`. */
  readonly approve?: readonly string[];
  /** The previous output, in place of the one that the settings name. */
  readonly previous?: Tree;
  /** Picks afresh for one policy, or for all. */
  readonly rebalance?: true | string;
  /** Also lets through what the reports show to be due. Without it, no report and no clock is read. */
  readonly promote?: PromotionInput;
  readonly onProgress?: (progress: Progress) => void;
}

/** A fleet that is loaded and placed, and not yet rendered. Its errors so far wait in `diagnostics`. */
export interface Prepared {
  readonly fleet: Fleet;
  readonly previous: Output;
  readonly keptBindings: KeptBindings;
  readonly placement: Placement;
  readonly registry: Registry;
  readonly jobMaker: JobMaker;
  readonly diagnostics: Diagnostics;
  /** Renders one workload on one cluster alone; nothing when it is not placed there. */
  trace(workload: string, cluster: string): Promise<Trace | undefined>;
}

/** Works out what a build would do, and writes nothing. It throws a FanfoldError with every error that it finds. */
export async function planFleet(options: PlanOptions): Promise<Plan> {
  const { fleet, previous, keptBindings, placement, registry, jobMaker, diagnostics } = await prepareFleet(options);
  const clusters = new Map(fleet.clusters.map((cluster) => [cluster.name, cluster]));
  const jobs = fleet.workloads.flatMap((workload) =>
    [...(placement.assignments.get(workload.name) ?? [])].flatMap(([name, assignment]) => {
      const cluster = clusters.get(name);
      return cluster ? jobMaker.makeJob(workload, cluster, assignment, diagnostics) : [];
    }),
  );
  const sources = await sourcesFor(fleet, jobs, diagnostics);
  const onProgress = (done: number): void => options.onProgress?.({ stage: 'render', done, total: jobs.length });
  const wanted = render({ fleet, registry, sources, jobs, onProgress }, diagnostics);
  const promote = options.promote && (await readPromotion(options.promote, fleet, diagnostics));
  const { approve = [] } = options;
  // `explain` stops short of a plan, and starts sooner without its modules.
  const { makePlan } = await import('../deliver/plan/make-plan.js');
  return makePlan(
    { fleet, placement, keptBindings, wanted, kinds: registry.kinds, previous, approve, promote },
    diagnostics,
  );
}

export async function prepareFleet(options: PlanOptions): Promise<Prepared> {
  const diagnostics = new Diagnostics();
  const fleet = loadFleet(options.root, diagnostics);
  const previous = Output.read(
    options.previous ?? (await previousTree(fleet)),
    fleet.settings.paths.rendered,
    diagnostics,
  );
  const registry = createRegistry(fleet, options.traits ?? [], diagnostics);
  const jobMaker = compileJobs(fleet, registry, diagnostics);
  const kept = readBindings(previous, diagnostics);
  const bringsApis = await apisOfDependencies(fleet, jobMaker);
  const placement = place(fleet, { kept, rebalance: options.rebalance, bringsApis }, diagnostics);

  const traceOne: Prepared['trace'] = async (workloadName, clusterName) => {
    const workload = fleet.workloads.find(({ name }) => name === workloadName);
    const cluster = fleet.clusters.find(({ name }) => name === clusterName);
    const assignment = placement.assignments.get(workloadName)?.get(clusterName);
    if (!workload || !cluster || !assignment) return undefined;
    const job = jobMaker.makeJob(workload, cluster, assignment, diagnostics);
    return trace({ fleet, registry, sources: await sourcesFor(fleet, [job], diagnostics) }, job, diagnostics);
  };
  return { fleet, previous, keptBindings: kept, placement, registry, jobMaker, diagnostics, trace: traceOne };
}

async function sourcesFor(fleet: Fleet, jobs: readonly Job[], diagnostics: Diagnostics): Promise<Sources> {
  const demands = jobs.flatMap(({ requests, cluster }) =>
    requests.map((request) => ({ request, cluster: cluster.name })),
  );
  if (demands.length === 0) return new Map();
  const { readSources } = await import('../fleet/sources/sources.js');
  return readSources(fleet, demands, diagnostics);
}

/**
 * The APIs that each dependency's CRDs would bring to each cluster. A chart's CRDs are known only once it has run,
 * so dependencies are tried on every cluster; a failure counts only later, where the workload is really placed.
 */
async function apisOfDependencies(
  fleet: Fleet,
  jobMaker: JobMaker,
): Promise<(workload: string, cluster: string) => readonly string[]> {
  const needed = new Set(
    fleet.workloads.flatMap(({ spec }) => (spec.requires?.apis?.length ? (spec.dependsOn ?? []) : [])),
  );
  for (const name of needed)
    for (const next of fleet.workloads.find((each) => each.name === name)?.spec.dependsOn ?? []) needed.add(next);
  const ignored = new Diagnostics();
  const jobs = fleet.workloads
    .filter(({ name }) => needed.has(name))
    .flatMap((workload) =>
      fleet.clusters.map((cluster) => jobMaker.makeJob(workload, cluster, { claims: [] }, ignored)),
    );
  const sources = await sourcesFor(fleet, jobs, ignored);

  const known = new Map<Content, string[]>();
  const apisIn = (content: Content): string[] =>
    getOrCreate(known, content, () => {
      const builtIn = Catalogue.builtIn();
      return [...builtIn.withDefinitions(definitionsIn(content)).apis].filter((api) => !builtIn.apis.has(api));
    });
  const brought = new Map(
    jobs.map((job) => [
      `${job.workload.name}/${job.cluster.name}`,
      contentsOf(job, sources).flatMap((content) => (content ? apisIn(content) : [])),
    ]),
  );
  return (workload, cluster) => brought.get(`${workload}/${cluster}`) ?? [];
}
