import type { PromoteResult } from '../api/promote.js';
import { printable } from '../core/words.js';
import { promotionLines } from '../deliver/rollouts/wording.js';
import { buildOutcome } from './build-report.js';
import type { Outcome } from './outcome.js';

/** The build's own report, less its list of what is held, of which the promotion has more to say. */
export function promoteOutcome(result: PromoteResult): Outcome {
  const outcome = buildOutcome(result);
  if (result.outcome === 'needsApproval') return outcome;
  const written = result.changes.length > 0 ? [buildOutcome({ ...result, held: [] }).text] : [];
  return { ...outcome, text: [...written, printable(promotionLines(result.promotion).join('\n'))].join('\n') };
}
