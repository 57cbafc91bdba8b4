import { resolve } from 'node:path';
import { labelsHiddenFrom, reasonFor } from '../../compile/place/reasons.js';
import { type Scheduler, schedulerOf } from '../../compile/place/scheduler.js';
import { definitionsIn } from '../../compile/render/catalogues.js';
import { createRegistry } from '../../compile/render/registry.js';
import { requireClusters } from '../../core/cluster-filter.js';
import { getOrCreate, groupBy } from '../../core/collections.js';
import { type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import type { KnownKinds } from '../../core/kube/workload-kinds.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { ChangeSet } from '../../core/model/tree.js';
import { count, listSome } from '../../core/words.js';
import { removalKey } from '../../deliver/plan/guard.js';
import { afterAllWaves } from '../../deliver/plan/make-plan.js';
import type { BuildOptions, Guard, Plan } from '../../deliver/plan/plan.js';
import { heldIn, heldLine, wavesIn } from '../../deliver/rollouts/waiting.js';
import { serviceNotices } from '../../deliver/services/notices.js';
import { plannedTree } from '../../output/files.js';
import { Output } from '../../output/output.js';
import { type Compared, makeReview, type ReviewInput } from './make-review.js';
import { compareOutputs, type DiffContext } from './outputs.js';
import { requestNotices } from './requests.js';
import type { RawNotice, Review } from './review.js';
import type { Stages } from './since/earlier.js';
import type { SinceOptions } from './since/since.js';
import { changedClusters, stopsOf } from './since/stops.js';

export interface DiffOptions extends Pick<BuildOptions, 'root' | 'traits' | 'jobs'> {
  /** Compares with the output that goes with this git ref, instead of the previous output. */
  readonly base?: string;
  /** Compares with the dumps in this folder, `<cluster>.json` or `.yaml`, instead of the previous output. */
  readonly live?: string;
  /** Shows only what the source's changes do, since the last commit that it shares with this git ref. */
  readonly since?: string;
  /** With `since`: if the source of that commit does not build, shows what can still be compared instead of failing. */
  readonly fallBack?: boolean;
  /** Globs that limit the diff to some clusters. */
  readonly clusters?: readonly string[];
}

export interface DiffResult {
  readonly review: Review;
  readonly diagnostics: readonly Diagnostic[];
}

export async function reviewChanges(options: DiffOptions, stages: Stages): Promise<DiffResult> {
  const { root, traits, jobs, base, live, since, fallBack, clusters = [] } = options;
  if ([base, live, since].filter((each) => each !== undefined).length > 1) {
    throw failure('a diff has one thing to compare with', 'Give only one of base, live and since.');
  }
  if (since !== undefined) return reviewSince({ root, traits, jobs, since, fallBack }, clusters, stages);
  const plan = await stages.plan(await stages.prepare({ root, traits, jobs }), { root, traits, jobs });
  const { fleet, previous } = plan;
  const diagnostics = new Diagnostics();
  for (const warning of plan.diagnostics) diagnostics.add(warning);
  // The review shows the whole change, not only the first wave's part.
  const whole = afterAllWaves(plan, previous);
  const after = Output.read(plannedTree(whole.files), fleet.settings.paths.rendered, diagnostics);
  const before = base === undefined ? previous : await outputAt(base, plan);
  const { context, common } = setUp(plan, { before, after, guarded: whole.guard.removals }, clusters);

  let compared: Compared;
  if (live !== undefined) {
    const { compareWithLive } = await import('./live.js');
    compared = compareWithLive({ path: resolve(live), shown: live }, context, diagnostics);
  } else if (base !== undefined) {
    const findings = compareOutputs({ ...context, before });
    compared = { against: base, findings, includes: context.includes };
  } else compared = compareWithPrevious(previous, plan, whole.changes, context);
  diagnostics.stopOnErrors();

  const notices = [...(compared.notices ?? []), ...serviceNotices(before, after), ...rolloutNotices(plan, whole.guard)];
  if (live === undefined)
    notices.push(...requestNotices(compared.findings, fleet.clusters, { before, after, ...context.known }));
  return {
    review: makeReview({ ...compared, ...common, notices, guard: plan.guard }),
    diagnostics: diagnostics.list(),
  };
}

async function reviewSince(options: SinceOptions, clusters: readonly string[], stages: Stages): Promise<DiffResult> {
  const { compareSince } = await import('./since/since.js');
  const { plan, before, after, paths, guard, safeguards, notices, teamsOf } = await compareSince(options, stages);
  const { context, common } = setUp(plan, { before, after, guarded: guard.removals }, clusters);
  const findings = compareOutputs({ ...context, before, paths });
  const review = makeReview({
    ...{ ...common, findings, guard, safeguards, includes: context.includes },
    notices: [...notices, ...requestNotices(findings, plan.fleet.clusters, { before, after, ...context.known })],
    against: `the source of ${options.since}`,
    teams: teamsOf([...changedClusters(findings).keys()]),
    schedule: stopsOf(findings, plan.rollouts),
  });
  return { review, diagnostics: plan.diagnostics };
}

/** What every comparison needs of the plan, and what every review does. */
function setUp(
  { fleet, placement, rollouts }: Plan,
  { before, after, guarded }: Pick<DiffContext, 'after' | 'guarded'> & { readonly before: Output },
  clusters: readonly string[],
): { context: DiffContext; common: Omit<ReviewInput, keyof Compared | 'guard'> } {
  let rebuilt: Scheduler | undefined;
  const scheduler = (): Scheduler => (rebuilt ??= schedulerOf(fleet, placement));
  const hidden = new Map<string, string[]>();
  return {
    context: {
      after,
      includes: clusterFilter(clusters, [...before.clusters, ...after.clusters]),
      guarded,
      reasonFor: (workload, cluster) => reasonFor(scheduler(), workload, cluster),
      known: knownKindsOf(fleet),
    },
    common: {
      only: clusters.length > 0 ? clusters.join(', ') : undefined,
      after,
      inventory: fleet.clusters,
      hiddenFrom: (workload) => getOrCreate(hidden, workload, () => labelsHiddenFrom(scheduler(), placement, workload)),
      waveOf: wavesIn(rollouts),
      waveNames: (workload) => rollouts.get(workload)?.waves.map(({ name }) => name) ?? [],
    },
  };
}

function compareWithPrevious(previous: Output, { fleet }: Plan, changes: ChangeSet, context: DiffContext): Compared {
  const { includes } = context;
  const { output, paths } = fleet.settings;
  const findings = compareOutputs({ ...context, before: previous, paths: changes.map(({ path }) => path) });
  const included = changes.filter(({ path }) => includes(path.split('/')[0] ?? ''));
  const restored = included.filter(({ action }) => action === 'restore');
  // Without this notice, the diff could say "no changes" while `build --check` fails.
  const unexplained = findings.list().length === 0 ? included.filter(({ action }) => action !== 'restore') : [];
  return {
    against: output.branch === undefined ? `${paths.rendered}/` : `the branch ${output.branch}`,
    findings,
    includes,
    notices: [
      ...fileNotice('undoes hand edits in', restored),
      ...fileNotice('alters no object, but changes', unexplained),
    ],
  };
}

function fileNotice(verb: string, changes: ChangeSet): RawNotice[] {
  const files = `${count(changes.length, 'file')}: ${listSome(changes.map(({ path }) => path))}`;
  return changes.length > 0 ? [{ message: `a build ${verb} ${files}` }] : [];
}

function rolloutNotices({ rollouts, guard }: Plan, eventual: Guard): RawNotice[] {
  // A change that only waits for its wave is marked where it is shown.
  const waits = heldIn(rollouts).flatMap((held): RawNotice | [] => {
    const { workload, clusters, wave, hold, reason, rejected, change } = held;
    if (rejected !== undefined) return { message: heldLine(held) };
    if (hold !== undefined) return { message: `${workload} stays as it is under Hold ${hold} (${reason})`, clusters };
    const until = change ? 'another cluster can take over' : 'its handover is done';
    return wave === undefined ? { message: `${workload} stays until ${until}`, clusters } : [];
  });
  const asked = new Set(guard.removals.map(removalKey));
  const later = groupBy(
    eventual.removals.filter((removal) => removal.approvedBy === undefined && !asked.has(removalKey(removal))),
    ({ object, workload }) => object ?? workload,
  );
  const approvals = [...later].map(([what, removals]) => ({
    message: `promote will ask for approval before it removes ${what}`,
    clusters: removals.map(({ cluster }) => cluster),
  }));
  return [...waits, ...approvals];
}

async function outputAt(ref: string, { fleet }: Plan): Promise<Output> {
  const { baseTree } = await import('../../output/find/in-git.js');
  const found = new Diagnostics();
  const output = Output.read(await baseTree(fleet.root, fleet.settings, ref), fleet.settings.paths.rendered, found);
  const [damage] = found.list();
  if (damage === undefined) return output;
  throw failure(`${damage.file} in ${ref}: ${damage.message}`, 'Compare with another commit.');
}

function clusterFilter(globs: readonly string[], known: readonly string[]): (cluster: string) => boolean {
  const chosen = new Set(requireClusters(known, globs));
  return (cluster) => globs.length === 0 || chosen.has(cluster);
}

function knownKindsOf(fleet: Fleet): KnownKinds {
  const definitions = [...fleet.pulledSchemas, ...fleet.workloads.flatMap(({ content }) => definitionsIn(content))];
  return {
    catalogue: Catalogue.builtIn().withDefinitions(definitions),
    // The plan has reported whatever is wrong with the definitions.
    kinds: createRegistry({ ...fleet, traitDefinitions: [] }, [], new Diagnostics()).kinds,
  };
}
