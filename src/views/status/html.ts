import { unique } from '../../core/collections.js';
import { rejectionLine } from '../../deliver/rollouts/waiting.js';
import { line, noticeLines, noticeText, ofClusters, oneLine } from '../formats/lines.js';
import { type Banner, type Card, pageAsHtml, type Tone } from '../formats/page.js';
import { CONDITIONS, type FleetStatus, type RowCondition, type StatusRow } from './fleet-status.js';
import { boardsOf } from './html-board.js';
import { unjudgedLines } from './unjudged.js';
import { ageOf, reportAge, statusHeadline, unwellClusters } from './wording.js';

const LOOKS: Readonly<Record<RowCondition, Omit<Tone, 'id' | 'amount'>>> = {
  degraded: { label: 'Degraded', symbol: '✕', colour: 'red' },
  silent: { label: 'Silent', symbol: '∅', colour: 'purple' },
  astray: { label: 'Not as rendered', symbol: '≠', colour: 'amber' },
  unknown: { label: 'Unknown', symbol: '?', colour: 'grey' },
  progressing: { label: 'Under way', symbol: '↻', colour: 'blue' },
  well: { label: 'Well', symbol: '✓', colour: 'green', quiet: true },
};

export function statusAsHtml(status: FleetStatus): string {
  return pageAsHtml({
    command: 'status',
    headline: statusHeadline(status),
    subtitle: `From the clusters' reports, as of ${status.now}`,
    banners: bannersOf(status),
    boards: boardsOf(status),
    tones: CONDITIONS.map((id) => ({ id, ...LOOKS[id], amount: clustersIn(id, status) })),
    words: { card: 'state', cards: 'states', calm: 'no match' },
    clusters: status.clusters,
    workloads: status.workloads.map(({ name, clusters }) => ({
      name,
      clusters: clusters.map(({ cluster }) => cluster),
    })),
    cards: status.rows.map((row) => cardOf(row, status)),
  });
}

/** A cluster counts as well only when everything on it is. */
function clustersIn(condition: RowCondition, status: FleetStatus): number {
  if (condition === 'well') return status.clusters.length - unwellClusters(status);
  return unique(status.rows.flatMap((row) => (row.condition === condition ? row.clusters.names : []))).length;
}

function bannersOf({ rollouts, board, rolledBack, notices, unjudged }: FleetStatus): Banner[] {
  const onBoard = new Set(board.flatMap(({ workload, waves }) => waves.map(({ name }) => `${workload} ${name}`)));
  const progress = rollouts
    .filter(({ workload, wave }) => !onBoard.has(`${workload} ${wave}`))
    .map((each) =>
      line(' ', 0, `${each.workload}, ${each.wave}: ${ofClusters(each.updated, each.clusters)} updated; ${each.state}`),
    );
  const banners: Banner[] = [
    {
      colour: 'amber',
      title: 'Rolled back',
      lines: rolledBack.map((each) => line(' ', 0, rejectionLine(each.workload, each))),
    },
    { colour: 'blue', title: 'Handovers and removals', lines: progress },
    { colour: 'grey', title: 'Notes', lines: noticeLines(notices) },
    {
      colour: 'grey',
      title: 'Kinds that need a health rule',
      lines: unjudged.flatMap(unjudgedLines).map((text) => line(' ', 0, text)),
    },
  ];
  return banners.filter(({ lines }) => lines.length > 0);
}

function cardOf(row: StatusRow, status: FleetStatus): Card {
  const { condition, workload, clusters, sync, health, since, reasons } = row;
  const lasting = since === undefined ? '' : ` for ${ageOf(since, status)}`;
  return {
    tone: condition,
    title: workload ?? 'Every workload',
    where: oneLine(`on ${clusters.description}`),
    workloads: workload === undefined ? [] : [workload],
    clusters: clusters.names,
    lines: [
      line(' ', 0, `sync ${sync}, health ${health}${lasting}; reported ${reportAge(row, status)}`, 'subject'),
      ...reasons.map((each) => line(' ', 1, noticeText(each))),
    ],
  };
}
