import type { Diagnostics } from '../diagnostics.js';
import { at } from '../origin.js';
import { compileExpression, type Expression } from './expressions/expression.js';
import type { Declared } from './fleet.js';
import type { WorkloadDefinitionSpec } from './kinds/workload-definition.js';

/** Such as `Rollout.argoproj.io`, or `*.keda.sh` for a whole group. */
export function definedKind({ group, kind }: Pick<WorkloadDefinitionSpec, 'group' | 'kind'>): string {
  return group === '' ? kind : `${kind}.${group}`;
}

/** The expressions of a WorkloadDefinition's `health`, by field. Undefined if one has an error. */
export function compileHealth(
  { spec, origin }: Pick<Declared<WorkloadDefinitionSpec>, 'spec' | 'origin'>,
  diagnostics: Diagnostics,
): Map<string, Expression> | undefined {
  const sources = Object.entries(spec.health ?? {}).filter(
    (each): each is [string, string] => typeof each[1] === 'string',
  );
  const compiled = sources.flatMap(([field, source]) => {
    const place = at(origin, 'spec', 'health', field);
    const expression = compileExpression(source, ['object', 'conditions'], place, diagnostics);
    return expression ? [[field, expression] as const] : [];
  });
  return compiled.length === sources.length ? new Map(compiled) : undefined;
}
