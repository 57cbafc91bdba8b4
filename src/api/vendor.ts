import { compileJobs } from '../compile/render/jobs/jobs.js';
import { needsOf } from '../compile/render/jobs/source-needs.js';
import { createRegistry } from '../compile/render/registry.js';
import type { Trait } from '../compile/render/trait.js';
import { type VendorRequest, type VendorResult, vendorSources } from '../fleet/sources/vendor/vendor.js';
import { prepareFleet } from './plan-fleet.js';

export type { VendorResult };

export interface VendorOptions extends VendorRequest {
  /** Coded traits, which the fleet's policies may name. */
  readonly traits?: readonly Trait[];
}

/** Fetches remote charts, chart dependencies and Kustomize bases into the fleet. On any error nothing is written. */
export function vendor({ root, update, traits = [] }: VendorOptions): Promise<VendorResult> {
  return vendorSources(
    { root, update },
    {
      check: (fleet, diagnostics) => compileJobs(fleet, createRegistry(fleet, traits, diagnostics), diagnostics),
      needs: async (diagnostics) => needsOf(await prepareFleet({ root, traits }), diagnostics),
    },
  );
}
