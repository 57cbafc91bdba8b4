import type { Diagnostics } from '../../diagnostics.js';
import type { Json, Path } from '../../json.js';
import { limits } from '../../limits.js';
import type { Origin } from '../../origin.js';
import { count } from '../../words.js';
import { type CelProgram, compileProgram } from './engine.js';
import { explainFailure, explainSource } from './explain.js';
import { ExpressionError, type ExpressionProblem } from './problem.js';
import { distinctReads, type Mask, maskOf, readsOf, type Scope } from './reads.js';
import { fromCel, toCel } from './values.js';

export { project, type Scope } from './reads.js';

export interface Expression {
  readonly source: string;
  /** The paths of all that it may read. `project` cuts a scope down to them. */
  readonly reads: readonly Path[];
  /** Never throws, and a problem never quotes a value from the scope. */
  evaluate(scope: Scope): { value: Json } | ExpressionProblem;
}

/** Compiles CEL that may use `variables`, or reports why it cannot be. */
export function compileExpression(
  source: string,
  variables: readonly string[],
  origin: Origin,
  diagnostics: Diagnostics,
): Expression | undefined {
  try {
    checkLength(source);
    const program = compileProgram(source, variables);
    const reads = distinctReads(readsOf(program.ast, variables));
    const mask = maskOf(reads);
    return { source, reads, evaluate: (scope) => evaluate(program, scope, mask) };
  } catch (error) {
    const { problem, remedy } = explainSource(error, source, variables);
    diagnostics.error(origin, problem, remedy);
    return undefined;
  }
}

function checkLength(source: string): void {
  if (source.trim() === '') throw new ExpressionError('the expression is empty', 'Write one, or remove it.');
  if (source.length <= limits.expressionLength) return;
  throw new ExpressionError(
    `the expression is longer than ${count(limits.expressionLength, 'character')}`,
    "Split it up, or move its data into the clusters' properties.",
  );
}

function evaluate(program: CelProgram, scope: Scope, mask: Mask): { value: Json } | ExpressionProblem {
  try {
    return { value: fromCel(program.run(toCel(scope, mask) as Map<string, unknown>)) };
  } catch (error) {
    return explainFailure(error, program, scope);
  }
}
