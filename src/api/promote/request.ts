import { type Diagnostic, Diagnostics, failure } from '../../core/diagnostics.js';
import type { Fleet } from '../../core/model/fleet.js';
import type { ClusterReport } from '../../core/model/reports.js';
import type { Tree } from '../../core/model/tree.js';
import type { PromotionRequest } from '../../deliver/rollouts/promotion.js';
import { readStatusTree } from '../../status/find.js';
import { loadReports } from '../../status/stored.js';

export interface PromotionOptions extends Pick<PromotionRequest, 'workload' | 'wave' | 'force'> {
  /** The time at which the reports are judged. Default: the clock's. */
  readonly now?: Date;
}

export interface PromotionInput extends PromotionOptions {
  /** The status folder, in place of the one that the settings name. */
  readonly status?: Tree;
}

/** Reads the clock and the reports, after which a promotion is a pure decision. */
export async function readPromotion(
  options: PromotionInput,
  fleet: Fleet,
  diagnostics: Diagnostics,
): Promise<PromotionRequest> {
  const { workload, wave, force, status } = options;
  const now = options.now?.getTime() ?? Date.now();
  if (Number.isNaN(now)) throw failure('"now" is not a time', 'Give a valid Date, or none for the clock.');
  // Force is the way out when reports cannot be had, so a damaged one must not bar it.
  const reports = await readReports(fleet, { status, severity: force ? 'warning' : 'error' }, diagnostics);
  return { workload, wave, force, now, reports };
}

/** By cluster. A damaged one is left out, and told of with this severity. */
export async function readReports(
  { root, settings }: Fleet,
  { status, severity }: Pick<PromotionInput, 'status'> & Pick<Diagnostic, 'severity'>,
  diagnostics: Diagnostics,
): Promise<Map<string, ClusterReport>> {
  const found = new Diagnostics();
  const reports = loadReports(status ?? (await readStatusTree(root, settings)), settings.paths.status, found);
  for (const each of found.list()) diagnostics.add({ ...each, severity });
  return reports;
}
