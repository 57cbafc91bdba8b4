import type { Diagnostics } from '../../core/diagnostics.js';

export const SEEN_THROUGH_LOCATION =
  "The workload arrives through a Location, so it sees only the cluster's name, exposed labels and advertised capabilities.";

/**
 * Rewrites the remedy for a missing attribute: the cluster may have it, hidden by a Location, so "set it" would be
 * wrong. Call this before including `problems`, because Diagnostics keeps the first wording of each problem.
 */
export function explainHiddenAttributes(problems: Diagnostics, templates: string, diagnostics: Diagnostics): void {
  if (!problems.hasErrors) return;
  for (const problem of problems.unsetAttributesOf('cluster')) {
    if (!problem.file?.startsWith(`${templates}/`)) continue;
    diagnostics.add({ ...problem, remedy: `${SEEN_THROUGH_LOCATION} Expose it there, or use a TraitPolicy.` });
  }
}
