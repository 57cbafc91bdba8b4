import type { Prepared } from '../../../compile/compile.js';
import { unique } from '../../../core/collections.js';
import { catchFailure, type Diagnostic, Diagnostics, FanfoldError } from '../../../core/diagnostics.js';
import type { Fleet } from '../../../core/model/fleet.js';
import { teamOfFile } from '../../../core/model/teams.js';
import type { Tree } from '../../../core/model/tree.js';
import { count, listSome } from '../../../core/words.js';
import { changesBetween, endState } from '../../../deliver/plan/end-state.js';
import { eventualRemovals } from '../../../deliver/plan/eventual.js';
import { guard, removalKey } from '../../../deliver/plan/guard.js';
import type { Guard, Plan, Planner, PlanOptions, Removal } from '../../../deliver/plan/plan.js';
import { serviceNotices } from '../../../deliver/services/notices.js';
import { loadSettings } from '../../../fleet/settings.js';
import { type PlannedFiles, plannedTree, sameText } from '../../../output/files.js';
import { renderedAt } from '../../../output/find/in-git.js';
import { renderedTree } from '../../../output/find/previous.js';
import { Output } from '../../../output/output.js';
import { scrub } from '../../../system/programs/git.js';
import { branchPoint, changedSince } from '../../../system/store/git/branch-point.js';
import { abbreviate, isWithin, openRepository } from '../../../system/store/git/repository.js';
import { resolveRoot } from '../../../system/store/paths.js';
import type { RawNotice } from '../review.js';
import { type Earlier, renderEarlier } from './earlier.js';
import { type RawSafeguard, safeguardChanges } from './safeguards.js';

export interface SinceOptions extends Pick<PlanOptions, 'root' | 'traits'> {
  readonly since: string;
  readonly fallBack?: boolean;
}

/** The two halves of a plan. */
export interface Stages {
  readonly prepare: (options: PlanOptions, diagnostics?: Diagnostics) => Promise<Prepared>;
  readonly plan: (prepared: Prepared, options: PlanOptions) => ReturnType<Planner>;
}

/** What a source's changes do: the outputs that the earlier and the present source lead to, once every wave is open. */
export interface Since extends Sides {
  readonly plan: Plan;
  readonly after: Output;
  /** Only the removals that these changes make, now or later. */
  readonly guard: Guard;
  readonly safeguards: readonly RawSafeguard[];
  readonly notices: readonly RawNotice[];
  /** The teams whose files or Team changed, and each workload's team on either side. */
  readonly teamsOf: (workloads: readonly string[]) => string[] | undefined;
}

interface Sides {
  readonly before: Output;
  /** The files that may differ. */
  readonly paths: readonly string[];
  readonly isOwn: (removal: Removal) => boolean;
}

export async function compareSince({ since, fallBack, ...options }: SinceOptions, stages: Stages): Promise<Since> {
  const root = resolveRoot(options.root);
  const [repository, settings] = [await openRepository(root), loadSettings(root)];
  const commit = await branchPoint(repository, since);
  const changed = await changedSince(repository, commit);
  // Output that was built since then already holds the changes, and the picks that they led to. Both sides start before it.
  const built =
    settings.output.branch === undefined ? changed.filter((path) => isWithin(settings.paths.rendered, path)) : [];
  const start = built.length > 0 ? await renderedAt(repository, commit, settings) : undefined;

  const planFrom = async (previous?: Tree): Promise<[Prepared, Awaited<ReturnType<Planner>>]> => {
    const prepared = await stages.prepare({ ...options, previous });
    return [prepared, await stages.plan(prepared, { ...options, skipsUpdates: true })];
  };
  // The change may be one that mends that output.
  const [now, plan] = (start && (await catchFailure(new Diagnostics(), () => planFrom(start)))) ?? (await planFrom());
  const { fleet, wanted, previous } = plan;
  const prepare = (snapshot: string, diagnostics: Diagnostics): Promise<Prepared> =>
    stages.prepare({ ...options, root: snapshot, cacheRoot: root, previous: previous.tree }, diagnostics);
  const earlier = await renderEarlier({ repository, commit, now, wanted, prepare });
  const source = `the source of ${scrub(since)} (${abbreviate(commit)})`;
  const isBroken = earlier.errors.length > 0;
  if (isBroken && !fallBack) throw doesNotBuild(source, earlier.errors);

  const files = plan.bundles === wanted ? plan.files : endState(fleet, wanted, previous);
  const after = outputOf(files, previous);
  const sides =
    earlier.fleet && !isBroken
      ? betweenSources(endState(earlier.fleet, earlier.wanted, previous), files, after)
      : sincePublished(earlier, plan, after);
  const places = unique(earlier.errors.map(({ file, line }) => (file ? `${file}:${line}` : 'an error')));
  const message = `${source} does not build (${listSome(places)}), so what it renders differently is compared with the published output, and what its broken files held is not known`;
  const standing = new Set(serviceNotices(sides.before, sides.before).map((each) => each.message));
  const safeguards = safeguardChanges(earlier, plan, previous);
  const fleets = [fleet, earlier.fleet ?? fleet];
  return {
    ...{ ...sides, plan, after, safeguards },
    guard: guardOf(eventualRemovals(plan, previous).filter(sides.isOwn), plan.guard),
    notices: [
      ...(isBroken ? [{ message }] : []),
      ...unexplained(built, plan),
      ...serviceNotices(sides.before, after).filter((each) => !standing.has(each.message)),
    ],
    teamsOf: (workloads) => teamsIn(fleets, { changed, safeguards, workloads }),
  };
}

function outputOf(files: PlannedFiles, { folder }: Output): Output {
  return Output.read(plannedTree(files), folder, new Diagnostics());
}

function betweenSources(old: PlannedFiles, files: PlannedFiles, after: Output): Sides {
  const [before, changes] = [outputOf(old, after), changesBetween(old, files)];
  let lost: ReadonlySet<string> | undefined;
  // Whether a workload's removal needs approval depends on what else goes, so the guard's view of these two cannot tell.
  const isOwn = (removal: Removal): boolean =>
    removal.type === 'workload'
      ? before.units(removal.cluster).has(removal.workload ?? '')
      : (lost ??= new Set(guard(before, after, changes, [], []).removals.map(removalKey))).has(removalKey(removal));
  return { before, paths: changes.map(({ path }) => path), isOwn };
}

/** For an earlier source that does not build. The workloads that it renders as the present one does are left out. */
function sincePublished(earlier: Earlier, { wanted, previous }: Awaited<ReturnType<Planner>>, after: Output): Sides {
  const same = [...wanted].filter(([name, now]) => {
    const old = earlier.wanted.get(name);
    return (
      now.size > 0 && old?.size === now.size && [...now].every(([on, each]) => old.get(on)?.revision === each.revision)
    );
  });
  const untouched = new Set(same.map(([name]) => name));
  const paths = unique([...previous.tree.paths, ...after.tree.paths]).sort();
  return {
    before: previous,
    paths: paths.filter((path) => !untouched.has(path.split('/')[1] ?? '')),
    isOwn: ({ workload = '' }) => !untouched.has(workload),
  };
}

function guardOf(removals: readonly Removal[], next: Guard): Guard {
  const asked = new Set(next.removals.map(removalKey));
  const isAsked = (removal: Removal): boolean => asked.has(removalKey(removal));
  return {
    removals,
    ...(removals.some(isAsked) && { token: next.token }),
    approved: removals.every((each) => each.approvedBy !== undefined || (next.approved && isAsked(each))),
  };
}

/** A promotion, a rollback, a rebalance or a hand edit that was committed reaches the clusters too. */
function unexplained(built: readonly string[], { fleet, files }: Plan): RawNotice[] {
  if (built.length === 0) return [];
  const { rendered } = fleet.settings.paths;
  const [onDisk, planned] = [renderedTree(fleet), plannedTree(files)];
  const odd = built
    .map((path) => path.slice(rendered.length + 1))
    .filter((path) => !sameText(onDisk.read(path) ?? '', planned.read(path) ?? ''));
  const message = `this change also leaves ${count(odd.length, 'file')} in ${rendered}/ other than one build of its source would, which is not shown: ${listSome(odd)}`;
  return odd.length > 0 ? [{ message }] : [];
}

function teamsIn(
  fleets: readonly Fleet[],
  touched: Pick<Since, 'safeguards'> & { readonly changed: readonly string[]; readonly workloads: readonly string[] },
): string[] | undefined {
  if (fleets.every(({ teams }) => teams.length === 0)) return undefined;
  const workloads = new Set([...touched.workloads, ...touched.safeguards.flatMap((each) => each.workloads ?? [])]);
  return unique([
    ...touched.safeguards.flatMap(({ kind, name }) => (kind === 'Team' ? name : [])),
    ...fleets.flatMap((fleet) => [
      ...touched.changed.flatMap((file) => teamOfFile(fleet, file)?.name ?? []),
      ...fleet.workloads.flatMap(({ name, team = [] }) => (workloads.has(name) ? team : [])),
    ]),
  ]).sort();
}

function doesNotBuild(source: string, errors: readonly Diagnostic[]): FanfoldError {
  return new FanfoldError([
    ...errors.map((each) => ({ ...each, message: `in ${source}: ${each.message}` })),
    {
      severity: 'error',
      message: `${source} does not build, so there is nothing to compare with`,
      remedy:
        'If your change mends it, add --fall-back to compare with the published output. Otherwise name a commit that builds.',
    },
  ]);
}
