import { type ApproveOptions, type ApproveResult, approveRemovals } from '../setup/approve.js';
import { planFleet } from './plan-fleet.js';

export type { ApproveOptions, ApproveResult };

/** Writes an Approval of the removals that the guard stops, now or in a later wave. With `clear`, deletes spent ones. */
export async function approve(options: ApproveOptions): Promise<ApproveResult> {
  return approveRemovals(options, planFleet);
}
