import type { Diagnostics } from '../../core/diagnostics.js';
import { shortHash } from '../../core/hash.js';
import { canonicalJson } from '../../core/json.js';
import { shape, type TypeOf } from '../../core/shape.js';
import type { Output } from '../output.js';
import { type StateFile, stateFile, stateKind } from './state.js';

// `.fanfold/approvals/<approval>.<hash>.yaml` says what one build spent of one Approval. Such a file is never changed,
// so two branches cannot conflict in it. It outlives its Approval, so one that git brings back is still spent.

const spent = shape.stored(
  { removal: shape.integer("Its place in the Approval's list, from 0."), clusters: shape.strings('') },
  ['removal', 'clusters'],
);
const stored = shape.stored({ approval: shape.string(''), spent: shape.list('', spent) }, ['approval', 'spent']);
export const SPENDING = stateKind('Spending', 'approvals', stored, ({ approval }, name) =>
  name.startsWith(`${approval}.`),
);

export type Spending = TypeOf<typeof stored>;

export function readSpendings(output: Output, diagnostics: Diagnostics): Spending[] {
  return [...output.state(SPENDING, diagnostics).values()];
}

export function spendingFile(spending: Spending): StateFile {
  return stateFile(SPENDING, `${spending.approval}.${shortHash(canonicalJson(spending))}`, spending);
}
