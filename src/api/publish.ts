import { type PublishOptions, type PublishResult, publishFleet } from '../deliver/publish/publish.js';
import { loadSettings } from '../fleet/settings.js';
import { statusToPublish } from '../status/find-in-git.js';
import { planFleet } from './plan-fleet.js';

export type { PublishOptions, PublishResult };

/** Builds the committed source, and commits the output. When it fails, branches, index and files are as they were. */
export function publish(options: PublishOptions): Promise<PublishResult> {
  return publishFleet(options, { planner: planFleet, loadSettings, readStatus: statusToPublish });
}
