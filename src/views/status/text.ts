import { columns } from '../formats/columns.js';
import { clip, firstLines, note, noticeText, oneLine } from '../formats/lines.js';
import { type Paint, painter, paintLine, type Style } from '../formats/terminal.js';
import type { Condition, FleetStatus } from './fleet-status.js';
import { ageOf, headline, newsOf, updatedOf } from './outline.js';

const STYLES: Readonly<Record<Condition, Style[]>> = {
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
  const notices = status.notices.map((each) => note(0, noticeText(each)));
  const blocks = [
    [`${paint(headline(status), 'bold', status.well ? 'green' : 'red')}, as of ${status.now}.`],
    stateTable(status, paint),
    rolloutTable(status, paint),
    firstLines(notices, MOST_NOTICES).map(({ text }) => `${paint('Note:', 'bold')} ${text}`),
  ];
  return `${blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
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
      newsOf(row, status),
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

function rolloutTable({ rollouts }: FleetStatus, paint: Paint): string[] {
  if (rollouts.length === 0) return [];
  const [head = '', ...lines] = aligned([
    ['ROLLOUT', 'WAVE', 'UPDATED', 'STATE'],
    ...rollouts.map((each) => [each.workload, each.wave, updatedOf(each), each.state]),
  ]);
  return [paint(head, 'bold'), ...lines];
}

function aligned(table: readonly (readonly string[])[]): string[] {
  return columns(table.map((row) => row.map(oneLine)));
}
