import type { Diagnostics } from '../../core/diagnostics.js';

export const SEEN_THROUGH_LOCATION =
  "The workload arrives through a Location, so it sees only the cluster's name, exposed labels and advertised capabilities.";

/**
 * A cluster may well have what a workload's own expression misses, so "set it" would be the wrong advice. Call this
 * before `problems` are included: the first wording of a problem is the one that stays.
 */
export function explainHiddenAttributes(problems: Diagnostics, templates: string, diagnostics: Diagnostics): void {
  if (!problems.hasErrors) return;
  for (const problem of problems.unsetAttributesOf('cluster')) {
    if (!problem.file?.startsWith(`${templates}/`)) continue;
    diagnostics.add({ ...problem, remedy: `${SEEN_THROUGH_LOCATION} Expose it there, or use a TraitPolicy.` });
  }
}
