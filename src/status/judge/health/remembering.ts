import { getOrCreate, RecentCache } from '../../../core/collections.js';
import { type Expression, project, type Scope } from '../../../core/model/expressions/expression.js';

const TRANSITION_TIME = /"lastTransitionTime":"[^"\\]*"/g;
const LONGEST_KEY = 4096;

/** The expression, evaluated once for all the objects that agree on what it reads, as most clusters' do. */
export function remembering(expression: Expression): Expression {
  const results = new RecentCache<string, ReturnType<Expression['evaluate']>>(256);
  // No two clusters' conditions changed at the same time.
  const ignoresTimes = !expression.source.includes('lastTransitionTime');
  const keyOf = (scope: Scope): string | undefined => {
    try {
      const text = JSON.stringify(project(scope, expression.reads));
      return ignoresTimes ? text.replace(TRANSITION_TIME, 'T') : text;
    } catch {
      // It is nested too deeply, or holds a bigint.
      return undefined;
    }
  };
  return {
    ...expression,
    evaluate(scope) {
      const key = keyOf(scope);
      if (key === undefined || key.length > LONGEST_KEY) return expression.evaluate(scope);
      return getOrCreate(results, key, () => expression.evaluate(scope));
    },
  };
}
