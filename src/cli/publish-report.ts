import type { PublishResult } from '../api/publish.js';
import { count, printable } from '../core/words.js';
import { changeSummary } from '../deliver/publish/message.js';
import { promotionLines } from '../deliver/rollouts/wording.js';
import { abbreviate } from '../system/store/git/repository.js';
import { guardText, heldLines } from './build-report.js';
import { exitCodes, type Outcome } from './outcome.js';

const MOST_LINES = 20;

export function publishOutcome(result: PublishResult): Outcome {
  const { diagnostics, ...json } = result;
  if (result.outcome === 'needsApproval')
    return { json, diagnostics, text: guardText(result), exitCode: exitCodes.needsApproval };
  const promoted = result.promotion ? promotionLines(result.promotion) : [];
  const held = heldLines(result.promotion ? { ...result, held: [] } : result);
  return { json, diagnostics, text: printable([...publishLines(result, held), ...promoted].join('\n')) };
}

function publishLines(result: PublishResult, held: readonly string[]): string[] {
  const { changes, source, commit, branch, pushed, attempts } = result;
  const where = branch ?? 'the detached HEAD';
  const from = `source ${abbreviate(source)}`;
  if (commit === undefined) {
    const late = pushed ? ' Pushed the commits that were waiting.' : '';
    return [...held, `The output on ${where} is up to date with ${from}.${late}`];
  }
  const sent = pushed ? `Pushed${attempts > 1 ? ` at attempt ${attempts}` : ''}.` : 'Not pushed.';
  return [
    ...changeSummary(changes, MOST_LINES).map((line) => `  ${line}`),
    ...held,
    `Committed ${count(changes.length, 'file')} to ${where} as ${abbreviate(commit)}, from ${from}. ${sent}`,
  ];
}
