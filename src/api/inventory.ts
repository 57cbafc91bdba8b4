import { syncFromReports } from '../fleet/inventory/sync.js';
import type { InventoryOptions, InventoryResult } from '../fleet/inventory/update.js';
import { loadSettings } from '../fleet/settings.js';
import { readStatusTree } from '../status/find.js';
import { loadReports } from '../status/stored.js';
import { resolveRoot } from '../system/store/paths.js';

export { type ImportOptions, importInventory } from '../fleet/inventory/import.js';
export type { InventoryOptions, InventoryResult };

/** Writes what the clusters last reported of themselves into their Cluster files. It asks no cluster. */
export async function syncInventory(options: InventoryOptions): Promise<InventoryResult> {
  const status = await readStatusTree(resolveRoot(options.root), loadSettings(options.root));
  return syncFromReports(options, (folder, diagnostics) => loadReports(status, folder, diagnostics));
}
