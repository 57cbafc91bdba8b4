import { catchFailure, type Diagnostic, Diagnostics, FanfoldError } from '../../../core/diagnostics.js';
import { planKeepingGoing } from '../../../deliver/keep-going/keep-going.js';
import type { Guard, PlanOptions } from '../../../deliver/plan/plan.js';
import { type Commit, inSnapshot, type Planned, type Stages } from './earlier.js';

/**
 * Plans both sources as `--keep-going` does, so that someone else's broken file does not hide a change.
 * It throws the errors that only the present source has. Undefined if an error stops everything.
 */
export async function planPastSharedErrors(
  commit: Commit,
  options: PlanOptions,
  stages: Stages,
): Promise<{ earlier: Planned; plan: Planned } | undefined> {
  const both = await catchFailure(new Diagnostics(), async () => {
    const plan = await planPastErrors(options, stages);
    const { fleet, previous } = plan;
    const earlier = await inSnapshot(commit, fleet.settings, (root) =>
      planPastErrors({ ...options, root, cacheRoot: fleet.root, previous: previous.tree }, stages),
    );
    return { earlier, plan };
  });
  if (both === undefined) return undefined;
  const { earlier, plan } = both;
  // An edit above an error changes its line.
  const keyOf = ({ file, message }: Diagnostic): string => `${file} ${message}`;
  const known = new Set(earlier.diagnostics.map(keyOf));
  const added = plan.diagnostics.filter((each) => each.severity === 'error' && !known.has(keyOf(each)));
  if (added.length > 0) throw new FanfoldError(added);
  const diagnostics = plan.diagnostics.map((each) => ({ ...each, severity: 'warning' as const }));
  return { earlier, plan: { ...plan, diagnostics } };
}

/** Keeps no workload for lack of approval, since a diff is there to show those removals. */
async function planPastErrors(options: PlanOptions, stages: Stages): Promise<Planned> {
  let guard: Guard = { removals: [], approved: true };
  const plan = await planKeepingGoing({
    prepare: (diagnostics, adjust) => stages.prepare(options, diagnostics, adjust),
    plan: async (prepared, kept) => {
      const attempt = await stages.plan(prepared, options, kept);
      guard = attempt.guard;
      return { ...attempt, guard: { ...guard, approved: true } };
    },
  });
  return { ...plan, guard };
}
