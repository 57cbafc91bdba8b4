import { count, listSome } from '../../../core/words.js';
import { eventualRemovals } from '../../../deliver/plan/eventual.js';
import { removalKey } from '../../../deliver/plan/guard.js';
import type { Guard, Plan, PlanOptions, Removal } from '../../../deliver/plan/plan.js';
import { serviceNotices } from '../../../deliver/services/notices.js';
import { loadSettings } from '../../../fleet/settings.js';
import { plannedTree, sameText } from '../../../output/files.js';
import { renderedAt } from '../../../output/find/in-git.js';
import { renderedTree } from '../../../output/find/previous.js';
import { Output } from '../../../output/output.js';
import { scrub } from '../../../system/programs/git.js';
import { branchPoint, changedSince } from '../../../system/store/git/branch-point.js';
import { abbreviate, isWithin, openRepository } from '../../../system/store/git/repository.js';
import { resolveRoot } from '../../../system/store/paths.js';
import type { RawNotice } from '../review.js';
import type { Stages } from './earlier.js';
import { type RawSafeguard, safeguardChanges } from './safeguards.js';
import { compareSources, type Sides } from './sources.js';
import { teamsIn } from './teams.js';

export interface SinceOptions extends Pick<PlanOptions, 'root' | 'traits' | 'jobs'> {
  readonly since: string;
  readonly fallBack?: boolean;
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

export async function compareSince({ since, fallBack, ...options }: SinceOptions, stages: Stages): Promise<Since> {
  const root = resolveRoot(options.root);
  const [repository, settings] = [await openRepository(root), loadSettings(root)];
  const commit = await branchPoint(repository, since);
  const changed = await changedSince(repository, commit);
  // Output that was built since then already holds the changes, and the picks that they led to. Both sides start before it.
  const built =
    settings.output.branch === undefined ? changed.filter((path) => isWithin(settings.paths.rendered, path)) : [];
  const start = built.length > 0 ? await renderedAt(repository, commit, settings) : undefined;

  const source = `the source of ${scrub(since)} (${abbreviate(commit)})`;
  const task = { repository, commit, source, fallBack, stages };
  const planning = { ...options, root, previous: start, skipsUpdates: true };
  const { plan, earlier, after, sides, caveats } = await compareSources(task, planning);
  const { fleet, previous } = plan;
  const standing = new Set(serviceNotices(sides.before, sides.before).map((each) => each.message));
  const safeguards = safeguardChanges(earlier, plan, previous);
  const fleets = [fleet, earlier.fleet ?? fleet];
  return {
    ...{ ...sides, plan, after, safeguards },
    guard: guardOf(eventualRemovals(plan, previous).filter(sides.isOwn), plan.guard),
    notices: [
      ...caveats.map((message) => ({ message })),
      ...unexplained(built, plan),
      ...serviceNotices(sides.before, after).filter((each) => !standing.has(each.message)),
    ],
    teamsOf: (workloads) => teamsIn(fleets, { ...sides, after, changed, safeguards, workloads }),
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
