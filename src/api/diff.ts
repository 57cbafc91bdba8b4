import { type DiffOptions, type DiffResult, reviewChanges } from '../views/diff/diff.js';
import { planPrepared, prepareFleet } from './plan-fleet.js';

export type { DiffOptions, DiffResult };

/** What a build would change. Writes nothing, and reports the guard's token instead of stopping at it. */
export function diff(options: DiffOptions): Promise<DiffResult> {
  return reviewChanges(options, { prepare: prepareFleet, plan: planPrepared });
}
