import { splitBy } from '../core/collections.js';
import { capLines, count, listSome } from '../core/words.js';
import type { Removal } from '../deliver/plan/plan.js';
import type { BuildResult } from '../deliver/plan/result.js';
import { keptLines, unitChangeLines, VERBS } from '../deliver/plan/wording.js';
import type { PublishResult } from '../deliver/publish/publish.js';
import type { Rollback } from '../deliver/releases/rollback.js';
import type { Promotion } from '../deliver/rollouts/promotion.js';
import { heldLine } from '../deliver/rollouts/waiting.js';
import { promotionLines, rollbackLines } from '../deliver/rollouts/wording.js';
import { heldTypeLine } from '../deliver/services/decide.js';
import { abbreviate } from '../system/store/git/repository.js';

// What `build`, `promote`, `rollback` and `publish` print.

const MOST_LINES = 20;
const STOPPED = 'Stopped before writing anything. ';

export function buildText(result: BuildResult): string {
  return [changesText(result), ...setbackLines(result)].join('\n');
}

function changesText(result: BuildResult): string {
  const { outcome, clusters, workloads, objects, folder, changes } = result;
  if (outcome === 'needsApproval') return guardText(result, STOPPED, !('moves' in result));
  const fleet = `${count(workloads, 'workload')} on ${count(clusters, 'cluster')}, ${count(objects, 'object')}`;
  if (changes.length === 0) return [...heldLines(result), `${fleet}: ${folder}/ is ${upToDate(result)}.`].join('\n');
  const tally = Object.entries(VERBS).flatMap(([action, verb]) => {
    const files = changes.filter((change) => change.action === action).length;
    return files === 0 ? [] : `${count(files, 'file')} ${verb}`;
  });
  const edited = changes.filter(({ action }) => action === 'restore').map(({ path }) => `${folder}/${path}`);
  const done = outcome === 'written';
  return [
    ...indented(unitChangeLines(changes)),
    ...heldLines(result),
    ...(edited.length > 0
      ? [`${done ? 'Restored' : 'Would restore'} what was edited by hand: ${listSome(edited, 8)}.`]
      : []),
    done
      ? `${fleet}: ${tally.join(', ')} in ${folder}/.`
      : `${fleet}: ${folder}/ is stale. A build would leave ${tally.join(', ')}.`,
  ].join('\n');
}

/** Leaves out the build's list of held updates, because the promotion's lines cover them in more detail. */
export function promoteText(result: BuildResult & { readonly promotion: Promotion }): string {
  if (result.outcome === 'needsApproval') return guardText(result);
  const written = result.changes.length > 0 ? [changesText({ ...result, held: [] })] : [];
  return [...written, ...promotionLines(result.promotion), ...setbackLines(result)].join('\n');
}

export function rollbackText(
  result: Omit<BuildResult, 'clusters' | 'workloads' | 'objects'> & { readonly rollback: Rollback },
): string {
  const { outcome, rollback, changes, folder } = result;
  if (outcome === 'needsApproval') return guardText(result, STOPPED, false);
  const files = `${count(changes.length, 'file')} in ${folder}/`;
  const ending = {
    written: `Changed ${files}. Commit and push them.`,
    stale: `A dry run. It would change ${files}.`,
    unchanged: 'Nothing changed.',
  };
  return [...rollbackLines(rollback), ...rejectionLines(result, rollback), ending[outcome]].join('\n');
}

function rejectionLines({ held }: Pick<BuildResult, 'held'>, { workload }: Rollback): string[] {
  return held.filter((each) => each.workload === workload && each.rejected !== undefined).map(heldLine);
}

export function publishText(result: PublishResult): string {
  const { outcome, changes, source, commit, branch, pushed, attempts, promotion, rollback } = result;
  if (outcome === 'needsApproval') return guardText(result, STOPPED, rollback === undefined);
  const where = branch ?? 'the detached HEAD';
  const from = `source ${abbreviate(source)}`;
  const sent = pushed ? `Pushed${attempts > 1 ? ` at attempt ${attempts}` : ''}.` : 'Not pushed.';
  return [
    ...(commit === undefined ? [] : indented(unitChangeLines(changes).sort())),
    ...heldLines((promotion ?? rollback) ? { ...result, held: [] } : result),
    commit === undefined
      ? `The output on ${where} is ${upToDate(result)} with ${from}.${pushed ? ' Pushed the commits that were waiting.' : ''}`
      : `Committed ${count(changes.length, 'file')} to ${where} as ${abbreviate(commit)}, from ${from}. ${sent}`,
    ...(promotion ? promotionLines(promotion) : []),
    ...(rollback ? [...rollbackLines(rollback), ...rejectionLines(result, rollback)] : []),
    ...setbackLines(result),
  ].join('\n');
}

function upToDate({ kept = [] }: Pick<BuildResult, 'kept'>): string {
  return kept.length > 0 ? 'otherwise up to date' : 'up to date';
}

/** What `--keep-going` went past. */
function setbackLines(
  result: Pick<BuildResult, 'kept' | 'removals' | 'approval'> & { readonly outcome: string },
): string[] {
  const { outcome, kept = [] } = result;
  if (outcome === 'needsApproval') return [];
  const isRefused = kept.some(({ reason }) => reason === 'approval');
  return [...keptLines(kept), ...(isRefused ? [guardText(result, '')] : [])];
}

/** `isOfSource` is false for removals that the source does not ask for, which `approve` therefore cannot list. */
function guardText(
  { removals, approval }: Pick<BuildResult, 'removals' | 'approval'>,
  lead = STOPPED,
  isOfSource = true,
): string {
  return [
    `${lead}These removals need approval:`,
    ...removalLines(removals.filter(({ approvedBy }) => approvedBy === undefined)),
    '',
    isOfSource
      ? `If they are meant, run \`fanfold approve\` and commit the file that it writes. For this run alone, add --approve ${approval}.`
      : `If they are meant, run again with --approve ${approval}.`,
  ].join('\n');
}

/** One line for each thing that is removed, with its clusters. */
export function removalLines(removals: readonly Removal[]): string[] {
  const what = ({ type, cluster, workload, object }: Removal): string => {
    if (type === 'object') return workload === undefined ? `${object}` : `${object} of ${workload}`;
    return type === 'cluster' ? `cluster ${cluster}` : `workload ${workload}`;
  };
  return splitBy(removals, (removal) => `${what(removal)}\n${removal.reason}`).map((alike) => {
    const [first] = alike;
    const clusters = alike.map(({ cluster }) => cluster);
    return `  - ${what(first)}${first.type === 'cluster' ? '' : ` from ${listSome(clusters, 8)}`}: ${first.reason}`;
  });
}

function heldLines({ held, heldTypes }: Pick<BuildResult, 'held' | 'heldTypes'>): string[] {
  return [...indented(held.map(heldLine)), ...heldTypes.map(heldTypeLine)];
}

function indented(lines: readonly string[]): string[] {
  return capLines(lines, MOST_LINES).map((line) => `  ${line}`);
}
