import { sortBy, splitBy } from '../../core/collections.js';
import { Diagnostics } from '../../core/diagnostics.js';
import { plannedTree } from '../../output/files.js';
import { Output } from '../../output/output.js';
import { compare } from './changes.js';
import { guard, removalKey } from './guard.js';
import { afterAllWaves } from './make-plan.js';
import type { Plan, Removal } from './plan.js';

/** What the guard asks about in this plan, or will in a later wave or handover, or when a Hold ends. */
export function eventualRemovals(plan: Plan, previous: Output): readonly Removal[] {
  const whole = afterAllWaves(plan, previous);
  if (whole === plan) return plan.guard.removals;
  // A handover first adds clusters, so its last step may take a workload off most of them although the whole does not.
  const outputOf = ({ files }: typeof whole): Output =>
    Output.read(plannedTree(files), previous.folder, new Diagnostics());
  const [next, last] = [outputOf(plan), outputOf(whole)];
  const rest = guard(next, last, compare(next, plannedTree(whole.files)), [], plan.permits);
  const all = [...whole.guard.removals, ...plan.guard.removals, ...rest.removals];
  return sortBy(
    splitBy(all, removalKey).map(([first]) => first),
    removalKey,
  );
}
