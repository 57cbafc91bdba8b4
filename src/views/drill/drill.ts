import type { Prepared } from '../../compile/compile.js';
import { movesOf } from '../../compile/place/moves.js';
import { unique } from '../../core/collections.js';
import { catchFailure, type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import { compileGlob } from '../../core/glob.js';
import type { Taint } from '../../core/model/kinds/cluster.js';
import { type Position, positionOf } from '../../core/origin.js';
import { suggest } from '../../core/words.js';
import type { BuildOptions, PlanOptions } from '../../deliver/plan/plan.js';
import { plannedTree } from '../../output/files.js';
import { Output } from '../../output/output.js';
import type { Stages } from '../diff/since/earlier.js';
import { type Loss, lossesOf } from './losses.js';
import { isDivided, type Outcome, outcomeOf } from './outcome.js';

export interface DrillOptions extends Pick<BuildOptions, 'root' | 'traits'> {
  /** The clusters that go. Each is a cluster's name, a glob, or a label selector as kubectl writes it. */
  readonly without?: string | readonly string[];
  /** A label. Each of its values goes in turn, beside the clusters of `without`. */
  readonly each?: string;
  /** Globs for the workloads whose loss, and that of their services, does not fail a drill. */
  readonly mayLose?: readonly string[];
}

/** What would come of losing some clusters. */
export interface Drill extends Outcome {
  readonly without: string;
  /** Those clusters, each with the place of its document. */
  readonly clusters: readonly (Position & { readonly name: string })[];
  /** What evacuates them, when it is added to each one's `spec.taints`. */
  readonly taint: Taint;
  /** The workloads whose policies tolerate that taint, so that it would not move them. */
  readonly tolerating: readonly string[];
  /** What the build that evacuates them would newly report. An error would stop it. */
  readonly problems: readonly Diagnostic[];
  /** Nothing is lost but what may be, no cluster is overloaded, and the evacuation would build. */
  readonly passed: boolean;
}

/** The lists are those of all the drills together. */
export interface DrillResult extends Pick<Drill, 'moves' | 'lost' | 'overloaded' | 'passed'> {
  readonly drills: readonly Drill[];
  readonly diagnostics: readonly Diagnostic[];
}

const TAINT: Taint = { key: 'evacuated', effect: 'NoExecute' };

export async function runDrills(options: DrillOptions, stages: Stages): Promise<DrillResult> {
  const { root, traits, each, mayLose = [] } = options;
  const without = [options.without ?? []].flat();
  if (without.length === 0 && each === undefined)
    throw failure('a drill needs clusters to lose', 'Give without, each or both.');
  const planning = { root, traits, skipsFiles: true };
  const base = await asBuilt(await stages.prepare(planning), planning, stages);
  const diagnostics = new Diagnostics();
  const isExpendable = compileWorkloads(mayLose, base);

  const drills: Drill[] = [];
  for (const loss of lossesOf(base.fleet.clusters, { without, each }, diagnostics)) {
    const drill = await runDrill(base, loss, planning, stages);
    const needed = [...drill.lost, ...drill.services.flatMap(({ workloads }) => workloads)].filter(
      (name) => !isExpendable(name),
    );
    drills.push({ ...drill, passed: needed.length + drill.overloaded.length === 0 && !drill.problems.some(isError) });
  }
  // A fleet that does not build as it is throws here, so that its own errors are not blamed on a loss.
  if (drills.some(({ problems }) => problems.some(isError)))
    await stages.plan(await base.again({ fleet: base.fleet, previous: base.previous }), planning);
  const all = (list: 'lost' | 'overloaded'): string[] => unique(drills.flatMap((drill) => drill[list])).sort();
  return {
    ...{ moves: drills.flatMap(({ moves }) => moves), lost: all('lost'), overloaded: all('overloaded') },
    ...{ passed: drills.every(({ passed }) => passed), drills, diagnostics: diagnostics.list() },
  };
}

/** A policy keeps its picks, so a source that places otherwise than the output does is first built in memory. */
async function asBuilt(prepared: Prepared, planning: PlanOptions, stages: Stages): Promise<Prepared> {
  const { fleet, placement, previous, diagnostics } = prepared;
  diagnostics.stopOnErrors();
  if (movesOf(placement).length === 0) return prepared;
  const { files } = await stages.plan(prepared, { ...planning, skipsFiles: false, skipsUpdates: true });
  return prepared.again({ fleet, previous: Output.read(plannedTree(files), previous.folder, diagnostics) });
}

async function runDrill(
  base: Prepared,
  loss: Loss,
  planning: PlanOptions,
  stages: Stages,
): Promise<Omit<Drill, 'passed'>> {
  const gone = new Set(loss.clusters.map(({ name }) => name));
  const divided = new Set(base.fleet.workloads.map(({ name }) => name).filter((name) => isDivided(base, name)));
  const before = await base.render(
    undefined,
    (workload, cluster) => cluster === undefined || gone.has(cluster) || divided.has(workload),
  );
  base.diagnostics.stopOnErrors();

  const clusters = base.fleet.clusters.map((each) =>
    gone.has(each.name) ? { ...each, taints: [...each.taints, TAINT] } : each,
  );
  const tainted = await base.again({ fleet: { ...base.fleet, clusters }, previous: base.previous });
  const standing = new Set(base.diagnostics.list().map(({ message }) => message));
  const shortfalls = tainted.diagnostics.list().filter((each) => !isError(each) && !standing.has(each.message));
  // Where the plan fails, what the source asks for is the nearest answer.
  const wanted = await tainted.render();
  const refusal = new Diagnostics();
  const plan = await catchFailure(refusal, () =>
    stages.plan({ ...tainted, render: () => Promise.resolve(wanted) }, planning),
  );
  const outcome = outcomeOf({ base, before, gone, after: plan ?? { wanted, bundles: wanted } });
  return {
    ...{ without: loss.without, ...outcome, taint: TAINT },
    clusters: loss.clusters.map(({ name, origin }) => ({ name, ...positionOf(origin) })),
    tolerating: [...wanted]
      .filter(([, byCluster]) => [...gone].some((name) => byCluster.has(name)))
      .map(([name]) => name),
    problems: [...refusal.list().filter(isError), ...shortfalls],
  };
}

function isError({ severity }: Diagnostic): boolean {
  return severity === 'error';
}

function compileWorkloads(globs: readonly string[], { fleet }: Prepared): (workload: string) => boolean {
  const known = fleet.workloads.map(({ name }) => name);
  const unknown = globs.find((glob) => !known.some(compileGlob(glob)));
  if (unknown !== undefined)
    throw failure(`no workload matches "${unknown}"`, suggest(unknown, known, 'Correct it, or leave it out.'));
  return (workload) => globs.some((glob) => compileGlob(glob)(workload));
}
