import { sortBy, splitBy } from '../../core/collections.js';
import { count } from '../../core/words.js';
import { oneLine } from '../formats/lines.js';
import type { Board, BoardEntry } from '../formats/page.js';
import { type BoardCell, type BoardRow, WAVE_CONDITIONS, type WaveCondition } from './board.js';
import type { FleetStatus } from './fleet-status.js';
import { ageOf, lagText } from './wording.js';

const LOOKS: Readonly<Record<WaveCondition, Pick<BoardEntry, 'label' | 'symbol' | 'colour' | 'quiet'>>> = {
  failing: { label: 'Failing', symbol: '✕', colour: 'red' },
  passedBy: { label: 'Passed by', symbol: '»', colour: 'amber' },
  rolledBack: { label: 'Rolled back', symbol: '↩', colour: 'amber' },
  held: { label: 'Under a Hold', symbol: '‖', colour: 'purple' },
  manual: { label: 'Waits for a person', symbol: '▶', colour: 'teal' },
  moving: { label: 'Under way', symbol: '↻', colour: 'blue' },
  queued: { label: 'Queued', symbol: '…', colour: 'grey' },
  current: { label: 'Has the newest release', symbol: '✓', colour: 'green', quiet: true },
};

/** Each policy has waves of its own, and so boards of its own. The workloads at rest come after all the others. */
export function boardsOf(status: FleetStatus): Board[] {
  const urgency = ({ waves }: BoardRow): number =>
    Math.min(...waves.map(({ condition }) => WAVE_CONDITIONS.indexOf(condition)));
  const rows = sortBy(status.board, (row) => `${urgency(row)} ${row.workload}`);
  const isAtRest = ({ waves }: BoardRow): boolean => waves.every(({ condition }) => condition === 'current');
  return splitBy(rows, (row) => `${isAtRest(row)} ${row.policy}`).map((alike) => {
    const [{ policy }] = alike;
    const columns = columnsOf(alike);
    const entryIn = ({ waves }: BoardRow, name: string): BoardEntry | undefined => {
      const cell = waves.find((each) => each.name === name);
      return cell && entryOf(cell, status);
    };
    return {
      title: policy ?? 'no RolloutPolicy',
      columns,
      rows: alike.map((row) => ({ name: row.workload, cells: columns.map((name) => entryIn(row, name)) })),
    };
  });
}

/** A workload has only the waves in which it has clusters, so each wave is put in after the one that it follows. */
function columnsOf(rows: readonly BoardRow[]): string[] {
  const columns: string[] = [];
  for (const { waves } of rows.toSorted((a, b) => b.waves.length - a.waves.length)) {
    for (const [index, { name }] of waves.entries())
      if (!columns.includes(name)) columns.splice(columns.indexOf(waves[index - 1]?.name ?? '') + 1, 0, name);
  }
  return columns;
}

function entryOf(cell: BoardCell, status: FleetStatus): BoardEntry {
  const { condition, release, images, since, clusters, state = '' } = cell;
  const [first, ...others] = images;
  const lag = lagText(cell, status);
  const name = first?.replace(/^.*\//, '').replace(/(@sha256:.{8}).*/, '$1');
  return {
    ...LOOKS[condition],
    title: (name ?? release ?? 'not installed') + (others.length > 0 ? ` +${others.length}` : ''),
    facts: [name && release, since && `for ${ageOf(since, status)}`].filter(Boolean).join(' · '),
    note: oneLine([lag && `Behind by ${lag}`, state].filter(Boolean).join('; ')),
    details: [`${LOOKS[condition].label}, on ${count(clusters, 'cluster')}`, ...images].join('\n'),
  };
}
