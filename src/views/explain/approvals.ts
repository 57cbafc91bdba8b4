import type { Prepared } from '../../compile/compile.js';
import { splitBy } from '../../core/collections.js';
import { type Position, positionOf } from '../../core/origin.js';
import { listSome } from '../../core/words.js';
import { openPermits } from '../../deliver/plan/approvals.js';
import { columns } from '../formats/columns.js';
import { fileLine, type Section } from './section.js';

/** A removal that an Approval still lets through. */
export interface ApprovalExplanation extends Position {
  readonly approval: string;
  /** Missing when the whole workload may go. */
  readonly object?: string;
  readonly clusters: readonly string[];
}

export function approvalsOf(prepared: Prepared, workload: string, cluster?: string): ApprovalExplanation[] {
  const { fleet, previous, diagnostics } = prepared;
  const permits = openPermits(fleet, previous, diagnostics).filter(
    (each) => each.workload === workload && each.cluster === (cluster ?? each.cluster),
  );
  return fleet.approvals.flatMap(({ name, origin }) =>
    splitBy(
      permits.filter(({ approval }) => approval === name),
      ({ object }) => object,
    ).map((alike) => {
      const { object } = alike[0];
      const clusters = alike.map((each) => each.cluster);
      return { ...positionOf(origin), approval: name, ...(object && { object }), clusters };
    }),
  );
}

export function approvalsSection(approvals: readonly ApprovalExplanation[]): Section {
  const rows = approvals.map((each) => [
    fileLine(each),
    each.object ?? 'the workload',
    `from ${listSome(each.clusters)}`,
  ]);
  return { heading: 'Approved removals that are still to come', lines: columns(rows) };
}
