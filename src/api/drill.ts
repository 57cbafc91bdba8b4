import { type DrillOptions, type DrillResult, runDrills } from '../views/drill/drill.js';
import { planPrepared, prepareFleet } from './plan-fleet.js';

export type { DrillOptions, DrillResult };

/** Plans the fleet as if some clusters had gone, and tells what would move, be lost or not fit. It writes nothing. */
export function drill(options: DrillOptions): Promise<DrillResult> {
  return runDrills(options, { prepare: prepareFleet, plan: planPrepared });
}
