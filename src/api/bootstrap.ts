import { type ArgoCdOptions, argoCdConnection } from '../setup/bootstrap/argocd.js';
import type { BootstrapResult } from '../setup/bootstrap/connection.js';
import { type FluxOptions, fluxConnection } from '../setup/bootstrap/flux.js';
import { planFleet } from './plan-fleet.js';

export { bootstrapCollector, type CollectorOptions } from '../setup/bootstrap/collector.js';
export type { ArgoCdOptions, BootstrapResult, FluxOptions };

/** The ApplicationSet that makes Argo CD sync one cluster, or all. */
export function bootstrapArgoCd(options: ArgoCdOptions): Promise<BootstrapResult> {
  return argoCdConnection(options, planFleet);
}

/** A GitRepository, and the Kustomization that syncs the cluster's other Kustomizations. */
export function bootstrapFlux(options: FluxOptions): Promise<BootstrapResult> {
  return fluxConnection(options, planFleet);
}
