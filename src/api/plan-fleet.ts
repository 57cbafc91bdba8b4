import { type CompileInput, type Prepared, prepare } from '../compile/compile.js';
import { Diagnostics, failure } from '../core/diagnostics.js';
import type { Fleet } from '../core/model/fleet.js';
import type { Planner, PlanOptions } from '../deliver/plan/plan.js';
import type { PromotionRequest } from '../deliver/rollouts/promotion.js';
import { loadFleet } from '../fleet/load.js';
import { previousTree } from '../output/find/previous.js';
import { Output } from '../output/output.js';
import { readReports } from '../status/find.js';

/** Works out what a build would do, and writes nothing. It throws a FanfoldError with every error that it finds. */
export async function planFleet(options: PlanOptions): ReturnType<Planner> {
  const prepared = await prepareFleet(options);
  const { fleet, previous, placement, registry, diagnostics } = prepared;
  const wanted = await prepared.render(options.onProgress);
  const promote = options.promote && (await readPromotion(options.promote, fleet, diagnostics));
  const { approve = [] } = options;
  // Imported late, so that `explain`, which needs no plan, starts sooner.
  const { makePlan } = await import('../deliver/plan/make-plan.js');
  const input = { fleet, placement, wanted, kinds: registry.kinds, previous, approve, promote };
  return { ...makePlan(input, diagnostics), previous };
}

/** The first half of that: loads the fleet and the previous output, and places the workloads. */
export async function prepareFleet({ root, previous: tree, traits, rebalance }: PlanOptions): Promise<Prepared> {
  const diagnostics = new Diagnostics();
  const fleet = loadFleet(root, diagnostics);
  const previous = Output.read(tree ?? (await previousTree(fleet)), fleet.settings.paths.rendered, diagnostics);
  const readSources: CompileInput['readSources'] = async (demands, problems) =>
    (await import('../fleet/sources/sources.js')).readSources(fleet, demands, problems);
  return prepare({ fleet, previous, traits, rebalance, readSources }, diagnostics);
}

/** Reads the clock and the reports, so that the promotion itself is a pure decision. */
async function readPromotion(
  { status, now: time, workload, wave, force }: NonNullable<PlanOptions['promote']>,
  fleet: Fleet,
  diagnostics: Diagnostics,
): Promise<PromotionRequest> {
  const now = time?.getTime() ?? Date.now();
  if (Number.isNaN(now)) throw failure('"now" is not a time', 'Give a valid Date, or none for the clock.');
  // People use --force when reports cannot be had, so a damaged report must not stop it.
  const reports = await readReports(fleet, { status, severity: force ? 'warning' : 'error' }, diagnostics);
  return { workload, wave, force, now, reports };
}
