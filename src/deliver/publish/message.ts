import { groupBy, unique } from '../../core/collections.js';
import { count, listSome } from '../../core/words.js';
import { SOURCE_TRAILER } from '../../output/find/trailer.js';
import { isWorkloadUnit, STATE_FOLDER } from '../../output/layout.js';
import type { ChangeSet, Plan } from '../plan/plan.js';
import { promotionSubject } from '../rollouts/wording.js';

const MOST_LINES = 50;
const MAX_SUBJECT = 72;
const VERBS = { create: 'added', update: 'updated', restore: 'restored', delete: 'removed' } as const;

/** Says what changed where, so that the log of the output reads as the history of the fleet. */
export function publishMessage(
  { changes, guard, promotion }: Pick<Plan, 'changes' | 'guard' | 'promotion'>,
  source: string,
  notes: readonly string[],
): string {
  const approved =
    guard.token === undefined ? [] : [`Approved ${count(guard.removals.length, 'removal')} (${guard.token}).`];
  return [
    [(promotion && promotionSubject(promotion)) ?? subject(changes)],
    [...notes, ...approved],
    changeSummary(changes, MOST_LINES),
    [`${SOURCE_TRAILER}: ${source}`],
  ]
    .filter((paragraph) => paragraph.length > 0)
    .map((paragraph) => paragraph.join('\n'))
    .join('\n\n');
}

/** One line for each sync unit and kind of change, with its clusters. */
export function changeSummary(changes: ChangeSet, most: number): string[] {
  const lines = [...groupBy(inUnits(changes), ({ unit, verb }) => `${unit}: ${verb}`)]
    .map(([what, alike]) => `${what} on ${listSome(unique(alike.map(({ cluster }) => cluster)))}`)
    .sort();
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : lines;
}

function inUnits(changes: ChangeSet): { cluster: string; unit: string; verb: string }[] {
  return changes.flatMap(({ path, action }) => {
    const [cluster = '', unit = '', file] = path.split('/');
    return cluster === STATE_FOLDER || file === undefined ? [] : [{ cluster, unit, verb: VERBS[action] }];
  });
}

function subject(changes: ChangeSet): string {
  const touched = inUnits(changes);
  const workloads = unique(touched.map(({ unit }) => unit).filter(isWorkloadUnit)).sort();
  if (workloads.length === 0) return "Publish the fleet's state";
  const where = count(unique(touched.map(({ cluster }) => cluster)).length, 'cluster');
  const named = `Publish ${listSome(workloads)} to ${where}`;
  return named.length <= MAX_SUBJECT ? named : `Publish ${count(workloads.length, 'workload')} to ${where}`;
}
