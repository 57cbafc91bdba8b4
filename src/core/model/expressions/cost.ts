import { limits } from '../../limits.js';
import { count } from '../../words.js';
import { ExpressionError } from './problem.js';

export const charactersPerStep = 16;

/** Created once, since one evaluation may throw it many times. */
const exhausted = new ExpressionError(
  `the expression takes more than ${count(limits.expressionCost, 'step')}`,
  'Loop over less, or build a smaller value. Each operation, each item and every 16 characters count as a step.',
);

/** Evaluation is synchronous and never nested, so one budget serves all expressions. */
let remaining = 0;
let spent = 0;

export function resetBudget(): void {
  remaining = limits.expressionCost;
}

/** The steps of every evaluation so far. The difference between two readings is the cost of what came between. */
export function stepsSpent(): number {
  return spent;
}

export function spend(steps: number): void {
  remaining -= steps;
  spent += steps;
  if (remaining < 0) throw exhausted;
}

/** Charges for a value's whole size, which limits both the work done on it and the size of the result. */
export function spendOn(value: unknown): void {
  if (typeof value === 'string' || value instanceof Uint8Array) {
    spend(value.length / charactersPerStep);
  } else if (Array.isArray(value)) {
    spend(value.length);
    for (const item of value) spendOn(item);
  } else if (value instanceof Map) {
    spend(value.size);
    for (const entry of value) entry.forEach(spendOn);
  } else if (isOptional(value) && value.hasValue()) {
    spendOn(value.value());
  }
}

export function isOptional(value: unknown): value is { hasValue(): boolean; value(): unknown } {
  return typeof value === 'object' && value !== null && 'hasValue' in value;
}
