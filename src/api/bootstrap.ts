import type { BootstrapResult } from '../setup/bootstrap/connection.js';
import { type FluxOptions, fluxConnection } from '../setup/bootstrap/flux.js';
import { planFleet } from './plan-fleet.js';

export { type ArgoCdOptions, bootstrapArgoCd } from '../setup/bootstrap/argocd.js';
export { bootstrapCollector, type CollectorOptions } from '../setup/bootstrap/collector.js';
export type { BootstrapResult, FluxOptions };

/** A GitRepository, and the Kustomization that syncs the cluster's other Kustomizations. */
export function bootstrapFlux(options: FluxOptions): Promise<BootstrapResult> {
  return fluxConnection(options, planFleet);
}
