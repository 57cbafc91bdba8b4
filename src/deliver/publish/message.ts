import { unique } from '../../core/collections.js';
import type { ChangeSet } from '../../core/model/tree.js';
import { capLines, count, listSome } from '../../core/words.js';
import { SOURCE_TRAILER } from '../../output/find/trailer.js';
import { isWorkloadUnit } from '../../output/layout.js';
import type { Plan } from '../plan/plan.js';
import { inUnits, keptLines, unitChangeLines } from '../plan/wording.js';
import { openedLines, promotionSubject, rollbackLines } from '../rollouts/wording.js';

const MOST_LINES = 50;
const MAX_SUBJECT = 72;

/** Says what changed where, so that the log of the output reads as the history of the fleet. */
export function publishMessage(
  { changes, guard, kept, promotion, rollback }: Pick<Plan, 'changes' | 'guard' | 'kept' | 'promotion' | 'rollback'>,
  source: string,
  rebalance: true | string | undefined,
): string {
  const rebalanced = rebalance === undefined ? [] : [`Rebalanced ${rebalance === true ? 'every policy' : rebalance}.`];
  const approvers = unique(guard.removals.map(({ approvedBy }) => approvedBy ?? guard.token)).join(', ');
  const approved = approvers === '' ? [] : [`Approved ${count(guard.removals.length, 'removal')} (${approvers}).`];
  return [
    [rollback ? `Roll back ${rollback.workload}` : ((promotion && promotionSubject(promotion)) ?? subject(changes))],
    [
      ...rebalanced,
      ...(promotion ? openedLines(promotion) : []),
      ...(rollback ? rollbackLines(rollback) : []),
      ...approved,
      ...capLines(keptLines(kept), MOST_LINES),
    ],
    capLines(unitChangeLines(changes).sort(), MOST_LINES),
    [`${SOURCE_TRAILER}: ${source}`],
  ]
    .filter((paragraph) => paragraph.length > 0)
    .map((paragraph) => paragraph.join('\n'))
    .join('\n\n');
}

function subject(changes: ChangeSet): string {
  const touched = inUnits(changes);
  const workloads = unique(touched.map(({ unit }) => unit).filter(isWorkloadUnit)).sort();
  if (workloads.length === 0) return "Publish the fleet's state";
  const where = count(unique(touched.map(({ cluster }) => cluster)).length, 'cluster');
  const named = `Publish ${listSome(workloads)} to ${where}`;
  return named.length <= MAX_SUBJECT ? named : `Publish ${count(workloads.length, 'workload')} to ${where}`;
}
