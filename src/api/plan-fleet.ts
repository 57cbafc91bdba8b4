import { type CompileInput, type Prepared, prepare, renderAlone } from '../compile/compile.js';
import { Diagnostics, failure } from '../core/diagnostics.js';
import type { Fleet } from '../core/model/fleet.js';
import type { Tree } from '../core/model/tree.js';
import type { Planner, PlanOptions } from '../deliver/plan/plan.js';
import type { RenderStored } from '../deliver/releases/render.js';
import type { PromotionRequest } from '../deliver/rollouts/promotion.js';
import { loadFleet } from '../fleet/load.js';
import { previousTree } from '../output/find/previous.js';
import { Output } from '../output/output.js';
import { readTeams } from '../output/state/teams.js';
import { readReports } from '../status/find.js';
import { Cache } from '../system/cache.js';
import { startThreads } from '../system/pool.js';
import { type Resources, threadsFor } from '../system/resources.js';
import { withMemory } from '../system/store/memory.js';
import { batchRenderer, outcomesIn } from './render-batches.js';

/** Works out what a build would do, and writes nothing. It throws a FanfoldError with every error that it finds. */
export async function planFleet(options: PlanOptions): ReturnType<Planner> {
  if (options.rollback) return planRollback(options, options.rollback);
  const whole = { ...options, readsAll: true };
  if (!options.keepGoing) return planPrepared(await prepareFleet(whole), options);
  return (await import('../deliver/keep-going/keep-going.js')).planKeepingGoing({
    prepare: (diagnostics, adjust) => prepareFleet(whole, diagnostics, adjust),
    plan: (prepared, kept) => planPrepared(prepared, { ...options, onFiles: undefined }, kept),
  });
}

/** The second half of a plan: renders, and decides what goes out. */
export async function planPrepared(
  prepared: Prepared,
  options: PlanOptions,
  keeping?: ReadonlySet<string>,
): ReturnType<Planner> {
  const { fleet, previous, placement, registry, diagnostics } = prepared;
  const resources = resourcesOf.get(fleet.settings) ?? resourcesFor(options);
  const [, wanted] = await Promise.all([getAhead(prepared, resources), prepared.render(options.onProgress)]);
  const promote = options.promote && (await readPromotion(options.promote, fleet, diagnostics));
  const { approve = [], skipsUpdates, skipsFiles, onFiles } = options;
  // Imported late, so that `explain`, which needs no plan, starts sooner.
  const { makePlan } = await import('../deliver/plan/make-plan.js');
  const [sources, renderStored] = [await prepared.sources(), storedRenderer(options.traits, resources)];
  const input = { fleet, placement, sources, wanted, kinds: registry.kinds, previous, approve, promote, renderStored };
  try {
    const plan = await makePlan(
      { ...input, keeping, skipsUpdates, skipsFiles, onFiles, ...(await prepared.rendering()) },
      diagnostics,
    );
    return { ...plan, previous };
  } finally {
    previous.tree.memory?.save();
    resources.cache.prune();
  }
}

/** For a large fleet, a second thread starts, and lists the output, while this one works out what to render. */
async function getAhead({ fleet, previous }: Prepared, { jobs }: Resources): Promise<void> {
  if (threadsFor(jobs) === 1) return;
  if (fleet.clusters.length * fleet.workloads.length >= 4000) startThreads(1);
  await previous.tree.lookAhead?.();
}

async function planRollback(options: PlanOptions, choice: NonNullable<PlanOptions['rollback']>): ReturnType<Planner> {
  const { root, cacheRoot, traits, jobs, approve = [], onProgress } = options;
  const diagnostics = new Diagnostics();
  const fleet = loadFleet(root, diagnostics, { only: [] });
  const previous = Output.read(
    options.previous ?? (await previousTree(fleet)),
    fleet.settings.paths.rendered,
    diagnostics,
  );
  const build = choice.isSourceOld
    ? undefined
    : (tree: Tree) => planFleet({ root, cacheRoot, traits, jobs, onProgress, previous: tree });
  const renderStored = storedRenderer(traits, resourcesFor(options));
  const input = { choice, fleet, previous, approve, build, renderStored };
  return { ...(await (await import('../deliver/plan/roll-back.js')).planRollback(input, diagnostics)), previous };
}

/** Renders a stored release, running Helm and Kustomize on its own files. */
export function storedRenderer(traits: PlanOptions['traits'], resources: Resources): RenderStored {
  return (fleet, files, assignments, diagnostics) => {
    const readSources: CompileInput['readSources'] = async (demands, problems) =>
      (await import('../fleet/sources/sources.js')).readStoredSources(fleet, files(), demands, problems, resources);
    return renderAlone(
      { fleet, traits, readSources, renderBatches: batchRenderer(resources) },
      assignments,
      diagnostics,
    );
  };
}

/**
 * The first half of a plan: loads the fleet and the previous output, and places the workloads. With `readsAll`,
 * another thread starts to list the output at once.
 */
export async function prepareFleet(
  options: PlanOptions & { readonly readsAll?: boolean },
  diagnostics = new Diagnostics(),
  adjust?: (fleet: Fleet, previous: Output) => Fleet,
): Promise<Prepared> {
  const { root, cacheRoot, traits, rebalance } = options;
  // Kept apart until the source is loaded, which would stop at any earlier error.
  const damage = new Diagnostics();
  const place = loadFleet(root, new Diagnostics(), { only: [] });
  const resources = resourcesFor(options);
  const tree = withMemory(options.previous ?? (await previousTree(place)), resources.cache);
  if (options.readsAll && threadsFor(resources.jobs) > 1) void tree.lookAhead?.();
  const previous = Output.read(tree, place.settings.paths.rendered, damage);
  const teamFiles = readTeams(previous, damage).teams.map(({ file }) => file);
  const loaded = loadFleet(root, diagnostics, { teamFiles });
  diagnostics.include(damage);
  const fleet = adjust?.(loaded, previous) ?? loaded;
  resourcesOf.set(fleet.settings, resources);
  const readSources: CompileInput['readSources'] = async (demands, problems) =>
    (await import('../fleet/sources/sources.js')).readSources(
      { ...fleet, root: cacheRoot ?? fleet.root },
      demands,
      problems,
      resources,
      fleet.root,
    );
  return prepare(
    {
      fleet,
      previous,
      traits,
      rebalance,
      readSources,
      renderBatches: batchRenderer(resources),
      outcomes: outcomesIn(resources),
    },
    diagnostics,
  );
}

/** By the settings of a loaded fleet, which every plan for it has. */
const resourcesOf = new WeakMap<Fleet['settings'], Resources>();

function resourcesFor({ root, cacheRoot = root, jobs }: PlanOptions): Resources {
  return { cache: new Cache(cacheRoot ?? undefined), jobs };
}

/** Reads the clock and the reports, so that the promotion itself is a pure decision. */
async function readPromotion(
  { status, now: time, workload, wave, release, force }: NonNullable<PlanOptions['promote']>,
  fleet: Fleet,
  diagnostics: Diagnostics,
): Promise<PromotionRequest> {
  const now = time?.getTime() ?? Date.now();
  if (Number.isNaN(now)) throw failure('"now" is not a time', 'Give a valid Date, or none for the clock.');
  // People use --force when reports cannot be had, so a damaged report must not stop it.
  const reports = await readReports(fleet, { status, severity: force ? 'warning' : 'error' }, diagnostics);
  return { workload, wave, release, force, now, reports };
}
