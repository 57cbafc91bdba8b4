import { splitBy, unique } from '../../core/collections.js';
import { formatDuration } from '../../core/duration.js';
import { listSome } from '../../core/words.js';
import { abbreviate } from '../../system/store/git/repository.js';
import { columns } from '../formats/columns.js';
import { oneLine } from '../formats/lines.js';
import type { HistoryEvent, ReportedState } from './event.js';

const MOST_STATES = 4;

/** A row is one change, on all the clusters where the same followed. What changed is on the line below it. */
export function historyAsText(events: readonly HistoryEvent[], withDetails = false): string {
  if (events.length === 0) return 'No committed change matches.';
  const groups = splitBy(events, ({ commit, workload, source, summary, details, reports = [] }) =>
    [commit, workload, source, summary, details?.join(), ...reports.map(nameOf)].join('\n'),
  );
  const rows = groups.map((alike) => {
    const [{ time, workload, source, author = '-', otherAuthors, by }] = alike;
    const authors = otherAuthors ? `${author} (or ${listSome(otherAuthors, 1)})` : author;
    const clusters = listSome(alike.map(({ cluster }) => cluster));
    return [time, workload, clusters, abbreviate(source ?? '-'), source ? authors : by, healthText(alike)];
  });
  const [head = '', ...lines] = columns([
    ['TIME', 'WORKLOAD', 'CLUSTERS', 'SOURCE', 'AUTHOR', 'HEALTH'],
    ...rows.map((row) => row.map(oneLine)),
  ]);
  const below = (alike: readonly HistoryEvent[]): string[] =>
    [alike[0]?.summary, ...(withDetails ? detailsOf(alike) : [])].map((text = '') => `  ${oneLine(text)}`);
  return [head, ...groups.flatMap((alike, index) => [lines[index], ...below(alike)])].join('\n');
}

function nameOf({ sync, health, failedChecks }: ReportedState): string {
  const state = sync === 'Current' ? health : health === 'Degraded' ? `${sync} and ${health}` : sync;
  return failedChecks ? `${state} with ${listSome(failedChecks)} failing` : state;
}

/** Such as `Healthy after 2m, Degraded after 3h`, with the time of the slowest cluster. */
function healthText(alike: readonly HistoryEvent[]): string {
  const reports = alike[0]?.reports;
  if (!reports?.length) return reports ? 'not seen' : '-';
  const states = reports.map((state, index) => {
    const waits = alike.map((each) => Date.parse(each.reports?.[index]?.time ?? '') - Date.parse(each.time));
    const minutes = Math.round(waits.reduce((a, b) => Math.max(a, b)) / 60_000);
    return minutes > 0 ? `${nameOf(state)} after ${formatDuration(minutes * 60_000)}` : nameOf(state);
  });
  if (states.length <= MOST_STATES) return states.join(', ');
  // Of a long list, the first fault stays.
  const fault = reports.findIndex(({ health, failedChecks }) => health === 'Degraded' || failedChecks);
  const shown = states.map((text, index) => ([0, fault, states.length - 1].includes(index) ? text : '…'));
  return shown.filter((text, index) => text !== shown[index - 1]).join(', ');
}

function detailsOf(alike: readonly HistoryEvent[]): string[] {
  return alike.slice(0, 1).flatMap(({ subject, commit, by, release, details = [], reports = [] }) => {
    const waves = unique(alike.flatMap(({ wave }) => wave ?? []));
    return [
      ...(subject ? [`source: ${subject}`] : []),
      `output: ${abbreviate(commit)} by ${by}${release ? `, release ${release}` : ''}${waves.length > 0 ? ` in wave ${listSome(waves)}` : ''}`,
      ...details,
      ...reports.map((each) => `${each.time} ${nameOf(each)}${each.message ? `: ${each.message}` : ''}`),
    ].map((text) => `  ${text}`);
  });
}
