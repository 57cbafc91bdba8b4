import type { BuildOptions } from '../deliver/plan/plan.js';
import type { BuildResult } from '../deliver/plan/result.js';
import { planAndWrite } from '../deliver/write.js';
import { planFleet } from './plan-fleet.js';

export type { BuildOptions, BuildResult };

/** Renders the fleet into its output folder. Without `keepGoing`, it writes nothing after an error or a guard's stop. */
export async function build(options: BuildOptions): Promise<BuildResult> {
  const { root, dryRun, afresh, approve, keepGoing, traits, jobs, onProgress } = options;
  return (await planAndWrite({ root, dryRun, afresh, approve, keepGoing, traits, jobs, onProgress }, planFleet)).result;
}
