import { project, type Scope } from '../../core/model/expressions/expression.js';
import type { Step } from './step.js';
import type { Trait } from './trait.js';

/** The variables that an expression may read. */
export const VARIABLES = ['cluster', 'workload', 'parameters'];
/** Parameters cannot depend on each other. */
export const PARAMETER_VARIABLES = ['cluster', 'workload'];

/** The variables' values. `own` is for the workload's own expressions, and lacks what its Locations hide. */
export interface Scopes {
  readonly full: Scope;
  readonly own: Scope;
}

/** Only what the trait reads, so that clusters which differ elsewhere share its steps. */
export function scopesFor({ reads }: Trait, { full, own }: Scopes): Step['scopes'] {
  return reads?.length ? { full: project(full, reads), own: project(own, reads) } : undefined;
}
