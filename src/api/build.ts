import type { BuildOptions } from '../deliver/plan/plan.js';
import type { BuildResult } from '../deliver/plan/result.js';
import { planAndWrite } from '../deliver/write.js';
import { planFleet } from './plan-fleet.js';

export type { BuildOptions, BuildResult };

/** Renders the fleet into its output folder. On any error, and when the guard stops it, nothing is written. */
export async function build({ root, dryRun, afresh, approve, traits, onProgress }: BuildOptions): Promise<BuildResult> {
  return (await planAndWrite({ root, dryRun, afresh, approve, traits, onProgress }, planFleet)).result;
}
