import { type ExplainOptions, type ExplainResult, explainWorkload } from '../views/explain/explain.js';
import { planFleet, prepareFleet } from './plan-fleet.js';

export type { ExplainOptions, ExplainResult };

/** Tells what the next build would do with a workload, and why. It renders no more than it shows, and writes nothing. */
export function explain(options: ExplainOptions): Promise<ExplainResult> {
  return explainWorkload(options, { prepare: prepareFleet, plan: planFleet });
}
