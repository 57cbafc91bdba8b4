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

type Fault = readonly [path: Path, cause: string, remedy: string];

export function compileQuery(
  { spec, origin }: Declared<StatusCollectorSpec>,
  diagnostics: Diagnostics,
): StatusQuery | undefined {
  const faults = [...formFaults(spec), ...subjectFaults(spec), ...nameFaults(spec)];
  for (const [path, cause, remedy] of faults) diagnostics.error(at(origin, 'spec', ...path), cause, remedy);

  let isSound = faults.length === 0;
  const compile = (source: string | undefined, ...path: Path): Expression | undefined => {
    if (source === undefined) return undefined;
    const expression = compileExpression(source, VARIABLES, at(origin, 'spec', ...path), diagnostics);
    isSound &&= expression !== undefined;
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
  return isSound ? query : undefined;
}

function formFaults({ select = [], groupBy = [], combinedFields = [] }: StatusCollectorSpec): Fault[] {
  if (select.length > 0) {
    if (groupBy.length + combinedFields.length === 0) return [];
    const remedy = 'Keep select for one row per cluster, or combinedFields for totals. For both, write two collectors.';
    return [[['select'], 'select cannot be used with groupBy or combinedFields', remedy]];
  }
  if (combinedFields.length > 0) return [];
  const remedy = 'Add combinedFields, such as [{name: count, type: COUNT}]';
  return groupBy.length > 0
    ? [[['groupBy'], 'groupBy has nothing to combine', `${remedy}.`]]
    : [[[], 'this StatusCollector has no columns', `${remedy}, or select.`]];
}

function subjectFaults({ combinedFields = [] }: StatusCollectorSpec): Fault[] {
  return combinedFields.flatMap(({ type, subject }, index): Fault[] => {
    if ((type === 'COUNT') === (subject === undefined)) return [];
    return type === 'COUNT'
      ? [
          [
            ['combinedFields', index, 'subject'],
            'COUNT takes no subject',
            'Remove it. To count only some rows, use filter.',
          ],
        ]
      : [[['combinedFields', index], `${type} needs a subject`, 'Add one, such as returned.status.readyReplicas.']];
  });
}

function nameFaults(spec: StatusCollectorSpec): Fault[] {
  const columns = (['select', 'groupBy', 'combinedFields'] as const).flatMap((field) =>
    (spec[field] ?? []).map(({ name }, index) => ({ name, path: [field, index, 'name'] })),
  );
  return columns
    .filter(({ name }, index) => columns.findIndex((other) => other.name === name) < index)
    .map(({ name, path }) => [path, `two columns are named "${name}"`, 'Rename one of them.']);
}
