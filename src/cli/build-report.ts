import type { BuildResult } from '../api/build.js';
import { groupBy, unique } from '../core/collections.js';
import { count, listSome, printable } from '../core/words.js';
import type { Change, ChangeSet, Removal } from '../deliver/plan/plan.js';
import { holdLine } from '../deliver/rollouts/holds.js';
import { heldTypeLine } from '../deliver/services/wording.js';
import { STATE_FOLDER } from '../output/layout.js';
import { exitCodes, type Outcome } from './outcome.js';

const MOST_LINES = 20;
const VERBS = { create: 'added', update: 'updated', restore: 'restored', delete: 'removed' } as const;

/** What a build, or a command that is one, prints, and how it exits. */
export function buildOutcome(result: BuildResult): Outcome {
  const { diagnostics, ...json } = result;
  if (result.outcome === 'needsApproval')
    return { json, diagnostics, text: guardText(result), exitCode: exitCodes.needsApproval };
  return { json, diagnostics, text: printable(buildText(result)) };
}

export function guardText({ removals, approval }: Pick<BuildResult, 'removals' | 'approval'>): string {
  return printable(
    [
      'Stopped before writing anything. These removals need approval:',
      ...removalLines(removals),
      '',
      `If they are meant, run again with --approve ${approval}, or add "${approval}" to approvals in fanfold.yaml.`,
    ].join('\n'),
  );
}

/** One line for each thing that goes, with its clusters. */
export function removalLines(removals: readonly Removal[]): string[] {
  const what = ({ type, cluster, workload, object }: Removal): string => {
    if (type === 'object') return workload === undefined ? `${object}` : `${object} of ${workload}`;
    return type === 'cluster' ? `cluster ${cluster}` : `workload ${workload}`;
  };
  return [...groupBy(removals, (removal) => `${what(removal)}\n${removal.reason}`)].map(([key, alike]) => {
    const [subject, reason] = key.split('\n');
    const where =
      alike[0]?.type === 'cluster'
        ? ''
        : ` from ${listSome(
            alike.map(({ cluster }) => cluster),
            8,
          )}`;
    return `  - ${subject}${where}: ${reason}`;
  });
}

function buildText(result: BuildResult): string {
  const { outcome, clusters, workloads, objects, folder, changes } = result;
  const fleet = `${count(workloads, 'workload')} on ${count(clusters, 'cluster')}, ${count(objects, 'object')}`;
  if (changes.length === 0) return [...heldLines(result), `${fleet}: ${folder}/ is up to date.`].join('\n');
  const tally = Object.entries(VERBS).flatMap(([action, verb]) => {
    const files = changes.filter((change) => change.action === action).length;
    return files === 0 ? [] : `${count(files, 'file')} ${verb}`;
  });
  const edited = changes.filter(({ action }) => action === 'restore').map(({ path }) => `${folder}/${path}`);
  const done = outcome === 'written';
  return [
    ...changeLines(changes),
    ...heldLines(result),
    ...(edited.length > 0
      ? [`${done ? 'Restored' : 'Would restore'} what was edited by hand: ${listSome(edited, 8)}.`]
      : []),
    done
      ? `${fleet}: ${tally.join(', ')} in ${folder}/.`
      : `${fleet}: ${folder}/ is stale. A build would leave ${tally.join(', ')}.`,
  ].join('\n');
}

/** One line for each workload and kind of change, with its clusters. */
function changeLines(changes: ChangeSet): string[] {
  const inUnits = changes.filter(({ path }) => !path.startsWith(`${STATE_FOLDER}/`) && path.split('/').length > 2);
  const groups = groupBy(inUnits, ({ path, action }: Change) => `${path.split('/')[1]} ${VERBS[action]}`);
  const lines = [...groups.keys()].sort().map((key) => {
    const clusters = unique((groups.get(key) ?? []).map(({ path }) => path.split('/')[0] ?? ''));
    return `  ${key.replace(' ', ': ')} on ${listSome(clusters)}`;
  });
  return capped(lines);
}

export function heldLines({ held, heldTypes }: Pick<BuildResult, 'held' | 'heldTypes'>): string[] {
  return [...capped(held.map((hold) => `  ${holdLine(hold)}`)), ...heldTypes.map(heldTypeLine)];
}

function capped(lines: string[]): string[] {
  return lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), `  and ${lines.length - MOST_LINES} more`] : lines;
}
