import { type ImportRepositoryOptions, type ImportRepositoryResult, importFrom } from '../setup/import/import.js';
import type { SyncTool } from '../setup/import/model.js';
import { planFleet } from './plan-fleet.js';
import { vendor } from './vendor.js';

export type { ImportRepositoryOptions, ImportRepositoryResult };

const tools: Record<ImportRepositoryOptions['tool'], () => Promise<SyncTool>> = {
  argocd: async () => (await import('../setup/import/argocd/argocd.js')).argocd,
  flux: async () => (await import('../setup/import/flux/flux.js')).flux,
};

/** Writes a fleet from a working Flux or Argo CD repository, builds it, and compares the two. */
export async function importRepository(options: ImportRepositoryOptions): Promise<ImportRepositoryResult> {
  const builder = { plan: planFleet, ...(options.vendor && { vendor: (root: string) => vendor({ root }) }) };
  return importFrom(options, await tools[options.tool](), builder);
}
