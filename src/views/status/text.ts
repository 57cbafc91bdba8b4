import { rejectionLine } from '../../deliver/rollouts/waiting.js';
import { columns } from '../formats/columns.js';
import { clip, firstLines, note, noticeLines, noticeText, ofClusters, oneLine } from '../formats/lines.js';
import { joinBlocks, type Paint, painter, paintLine, type Style } from '../formats/terminal.js';
import type { FleetStatus, RowCondition } from './fleet-status.js';
import { unjudgedLines } from './unjudged.js';
import { ageOf, lagText, reportAge, statusHeadline } from './wording.js';

const STYLES: Readonly<Record<RowCondition, Style[]>> = {
  degraded: ['red', 'bold'],
  silent: ['magenta'],
  astray: ['yellow'],
  unknown: ['magenta'],
  progressing: ['blue'],
  well: ['green'],
};
const MOST_REASONS = 5;
const MOST_NOTICES = 10;
const WIDEST = 300;

export function statusAsText(status: FleetStatus, colour = false): string {
  const paint = painter(colour);
  return joinBlocks([
    [`${paint(statusHeadline(status), 'bold', status.well ? 'green' : 'red')}, as of ${status.now}.`],
    stateTable(status, paint),
    rolloutTable(status, paint),
    status.rolledBack.map((each) => oneLine(rejectionLine(each.workload, each))),
    firstLines(noticeLines(status.notices), MOST_NOTICES).map(({ text }) => `${paint('Note:', 'bold')} ${text}`),
    ...status.unjudged.slice(0, MOST_NOTICES).map(unjudgedLines),
  ]);
}

function stateTable(status: FleetStatus, paint: Paint): string[] {
  if (status.rows.length === 0) return [];
  const [head = '', ...lines] = aligned([
    ['WORKLOAD', 'SYNC', 'HEALTH', 'FOR', 'REPORTED', 'CLUSTERS'],
    ...status.rows.map((row) => [
      row.workload ?? '*',
      row.sync,
      row.health,
      row.since === undefined ? '-' : ageOf(row.since, status),
      reportAge(row, status),
      row.clusters.description,
    ]),
  ]);
  return [
    paint(head, 'bold'),
    ...status.rows.flatMap(({ condition, reasons }, index) => {
      const why = reasons.map((each) => note(0, clip(noticeText(each), WIDEST)));
      const below = firstLines(why, MOST_REASONS).map((each) => paintLine(each, paint, 0));
      return [paint(lines[index] ?? '', ...STYLES[condition]), ...below];
    }),
  ];
}

function rolloutTable(status: FleetStatus, paint: Paint): string[] {
  const { rollouts } = status;
  if (rollouts.length === 0) return [];
  const [head = '', ...lines] = aligned([
    ['ROLLOUT', 'WAVE', 'RELEASE', 'BEHIND', 'UPDATED', 'STATE'],
    ...rollouts.map((each) => [
      each.workload,
      each.wave,
      each.release ?? '-',
      lagText(each, status) || '-',
      ofClusters(each.updated, each.clusters),
      each.state,
    ]),
  ]);
  return [paint(head, 'bold'), ...lines.map((text, index) => (rollouts[index]?.well ? text : paint(text, 'red')))];
}

function aligned(table: readonly (readonly string[])[]): string[] {
  return columns(table.map((row) => row.map(oneLine)));
}
