import { groupBy, sortBy, splitBy } from '../../core/collections.js';
import { canonicalJson, type Json, type JsonObject } from '../../core/json.js';
import type { Expression, Scope } from '../../core/model/expressions/expression.js';
import type { CombinedField } from '../../core/model/kinds/status-collector.js';
import type { CollectorError, CollectorResult } from '../../core/model/reports.js';
import type { StatusQuery } from '../../core/model/status-query.js';
import { boundedLine } from '../judge/bounds.js';

const MOST_ERRORS = 10;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export interface QueryRow {
  readonly cluster: string;
  readonly scope: Scope;
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** With no rows, AVG, MIN and MAX are not finite, and are written as null. */
const COMBINERS: Record<CombinedField['type'], (values: readonly number[]) => number> = {
  COUNT: (values) => values.length,
  SUM: sum,
  AVG: (values) => sum(values) / values.length,
  MIN: (values) => Math.min(...values),
  MAX: (values) => Math.max(...values),
};

/** Runs a StatusCollector. Each expression that fails on a row is reported in `errors`. */
export function runQuery(query: StatusQuery, rows: readonly QueryRow[]): Omit<CollectorResult, 'name'> {
  const run = new QueryRun(query);
  const kept = rows.filter((row) => run.passes(row));
  const result = query.combined.length === 0 ? kept.map((row) => run.select(row)) : run.combine(kept);
  const errors = run.errors();
  return {
    rows: result.slice(0, query.limit),
    ...(result.length > query.limit && { omitted: result.length - query.limit }),
    ...(errors.length > 0 && { errors }),
  };
}

class QueryRun {
  private readonly failures: { cluster: string; column: string | undefined; message: string }[] = [];

  constructor(private readonly query: StatusQuery) {}

  passes(row: QueryRow): boolean {
    const value = this.query.filter ? this.evaluate(this.query.filter, row) : true;
    if (value !== undefined && value !== null && typeof value !== 'boolean') {
      this.fail(row, undefined, 'the filter gives neither true nor false');
    }
    return value === true;
  }

  select(row: QueryRow): JsonObject {
    return Object.fromEntries(this.query.columns.map(({ name, def }) => [name, this.evaluate(def, row, name) ?? null]));
  }

  combine(rows: readonly QueryRow[]): JsonObject[] {
    const { columns, combined } = this.query;
    const inputs = rows.flatMap((row) => {
      const keys = columns.map(({ name, def }) => this.scalar(def, row, name));
      const numbers = combined.map(({ name, subject }) => (subject ? this.number(subject, row, name) : 1));
      return keys.includes(undefined) || numbers.includes(undefined) ? [] : { keys: keys as Json[], numbers };
    });
    const groups = columns.length === 0 ? new Map([['', inputs]]) : groupBy(inputs, ({ keys }) => canonicalJson(keys));
    return sortBy(groups, ([key]) => key).map(([, members]) => {
      const keys = columns.map(({ name }, index) => [name, members[0]?.keys[index] ?? null] as const);
      const totals = combined.map(({ name, type }, index) => {
        const total = COMBINERS[type](members.flatMap(({ numbers }) => numbers[index] ?? []));
        return [name, Number.isFinite(total) ? total : null] as const;
      });
      return Object.fromEntries([...keys, ...totals]);
    });
  }

  errors(): CollectorError[] {
    const groups = splitBy(this.failures, ({ column, message }) => `${column}\n${message}`).slice(0, MOST_ERRORS);
    return groups.map((failures) => {
      const [{ cluster, column, message }] = failures;
      return { ...(column !== undefined && { column }), message, clusters: failures.length, cluster };
    });
  }

  private scalar(expression: Expression, row: QueryRow, column: string): Json | undefined {
    const value = this.evaluate(expression, row, column);
    if (typeof value !== 'object' || value === null) return value;
    return this.fail(row, column, 'a map or a list cannot name a group');
  }

  /** Null leaves the row out of this column alone, as in SQL. */
  private number(expression: Expression, row: QueryRow, column: string): number | null | undefined {
    const value = this.evaluate(expression, row, column);
    if (value === undefined || value === null) return value;
    if (typeof value !== 'object' && NUMBER.test(String(value))) return Number(value);
    return this.fail(row, column, 'the subject is not a number') ?? null;
  }

  private evaluate(expression: Expression, row: QueryRow, column?: string): Json | undefined {
    const result = expression.evaluate(row.scope);
    return 'value' in result ? result.value : this.fail(row, column, result.problem);
  }

  private fail({ cluster }: QueryRow, column: string | undefined, message: string): undefined {
    this.failures.push({ cluster, column, message: boundedLine(message) });
  }
}
