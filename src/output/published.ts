import { mapValues } from '../core/collections.js';
import type { Diagnostics } from '../core/diagnostics.js';
import { appliedObjects } from './applied.js';
import type { Output, StoredObject } from './output.js';
import { type Removals, readRemovals } from './state/removals.js';
import { type Interests, readInterests } from './state/reporting.js';

/** The output that the clusters sync, with what the policies want reported of it. */
export interface Published {
  readonly output: Output;
  /** By workload. */
  readonly interests: ReadonlyMap<string, Interests>;
  readonly removals: ReadonlyMap<string, Removals>;
  /** All of a unit's objects. One that cannot be read is an error, or the unit would look well without it. */
  objects(cluster: string, unit: string): StoredObject[];
  /** Whether a policy asks for the status of the object that has this key in the output. */
  wantsStatus(workload: string, key: string): boolean;
}

export function publishedOf(output: Output, diagnostics: Diagnostics): Published {
  const interests = readInterests(output, diagnostics);
  const keys = mapValues(
    interests,
    (all) => new Set(Object.values(all).flatMap((each) => Object.keys(each.renderedAs))),
  );
  return {
    output,
    interests,
    removals: readRemovals(output, diagnostics),
    objects: appliedObjects(output, diagnostics),
    wantsStatus: (workload, key) => keys.get(workload)?.has(key) ?? false,
  };
}
