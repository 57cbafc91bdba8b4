import type { Diagnostics } from '../diagnostics.js';
import type { Path } from '../json.js';
import { at } from '../origin.js';
import { compileExpression, type Expression } from './expressions/expression.js';
import type { Declared } from './fleet.js';
import { type CombinedField, DEFAULT_ROW_LIMIT, type StatusCollectorSpec } from './kinds/status-collector.js';

const VARIABLES = ['obj', 'returned', 'inventory', 'propagation', 'cluster'];

/** A StatusCollector, ready to run. */
export interface StatusQuery {
  readonly filter?: Expression;
  /** Those of `select`, or those of `groupBy`. */
  readonly columns: readonly { readonly name: string; readonly def: Expression }[];
  /** Empty for a query that selects. */
  readonly combined: readonly (Omit<CombinedField, 'subject'> & { readonly subject?: Expression })[];
  readonly limit: number;
}

type Report = (path: Path, cause: string, remedy: string) => void;

export function compileQuery(
  { spec, origin }: Declared<StatusCollectorSpec>,
  diagnostics: Diagnostics,
): StatusQuery | undefined {
  let isValid = true;
  const report: Report = (path, cause, remedy) => {
    diagnostics.error(at(origin, 'spec', ...path), cause, remedy);
    isValid = false;
  };
  for (const check of [checkForm, checkSubjects, checkNames]) check(spec, report);
  const compile = (source: string | undefined, ...path: Path): Expression | undefined => {
    if (source === undefined) return undefined;
    const expression = compileExpression(source, VARIABLES, at(origin, 'spec', ...path), diagnostics);
    isValid &&= expression !== undefined;
    return expression;
  };
  const query = {
    filter: compile(spec.filter, 'filter'),
    columns: (['select', 'groupBy'] as const).flatMap((field) =>
      (spec[field] ?? []).flatMap((column, index) => {
        const def = compile(column.def, field, index, 'def');
        return def ? { name: column.name, def } : [];
      }),
    ),
    combined: (spec.combinedFields ?? []).map((field, index) => ({
      ...field,
      subject: compile(field.subject, 'combinedFields', index, 'subject'),
    })),
    limit: spec.limit ?? DEFAULT_ROW_LIMIT,
  };
  return isValid ? query : undefined;
}

function checkForm({ select = [], groupBy = [], combinedFields = [] }: StatusCollectorSpec, report: Report): void {
  if (select.length > 0 && groupBy.length + combinedFields.length > 0) {
    const remedy = 'Keep select for one row per cluster, or combinedFields for totals. For both, write two collectors.';
    report(['select'], 'select cannot be used with groupBy or combinedFields', remedy);
  } else if (select.length === 0 && combinedFields.length === 0) {
    const remedy = 'Add combinedFields, such as [{name: count, type: COUNT}]';
    if (groupBy.length > 0) report(['groupBy'], 'groupBy has nothing to combine', `${remedy}.`);
    else report([], 'this StatusCollector has no columns', `${remedy}, or select.`);
  }
}

function checkSubjects({ combinedFields = [] }: StatusCollectorSpec, report: Report): void {
  for (const [index, { type, subject }] of combinedFields.entries()) {
    const path = ['combinedFields', index];
    if (type === 'COUNT' && subject !== undefined) {
      report([...path, 'subject'], 'COUNT takes no subject', 'Remove it. To count only some rows, use filter.');
    } else if (type !== 'COUNT' && subject === undefined) {
      report(path, `${type} needs a subject`, 'Add one, such as returned.status.readyReplicas.');
    }
  }
}

function checkNames(spec: StatusCollectorSpec, report: Report): void {
  const seen = new Set<string>();
  for (const field of ['select', 'groupBy', 'combinedFields'] as const) {
    for (const [index, { name }] of (spec[field] ?? []).entries()) {
      if (seen.has(name)) report([field, index, 'name'], `two columns are named "${name}"`, 'Rename one of them.');
      seen.add(name);
    }
  }
}
