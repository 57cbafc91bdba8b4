import { syncFromReports } from '../fleet/inventory/sync.js';
import type { InventoryOptions, InventoryResult } from '../fleet/inventory/update.js';
import { loadReports } from '../status/stored.js';

export { type ImportOptions, importInventory } from '../fleet/inventory/import.js';
export type { InventoryOptions, InventoryResult };

/** Writes what the clusters last reported of themselves into their Cluster files. It asks no cluster. */
export function syncInventory(options: InventoryOptions): Promise<InventoryResult> {
  return syncFromReports(options, loadReports);
}
