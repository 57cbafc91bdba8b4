import { groupBy } from '../../core/collections.js';
import { own } from '../../core/json.js';
import type { ClusterReport, WorkloadReport } from '../../core/model/reports.js';
import { count, listSome } from '../../core/words.js';
import type { Rewrite } from '../judge/rewrite.js';

/** Marks a commit as the collector's, for pipelines and for `git log --invert-grep`. */
const STATUS_TRAILER = 'Fanfold-Status';

const MOST_LINES = 50;
const WORST_FIRST = [
  /Degraded/,
  /unreachable/,
  /Unknown|Foreign|Missing|Drifted/,
  /Behind|Progressing|Suspended/,
  /Healthy/,
  /./,
];

export interface Rewritten extends Rewrite {
  readonly stored: ClusterReport | undefined;
}

/** One line for each thing that changed, worst first. It uses only our own names, never a cluster's words. */
export function newsOf(rewrites: readonly Rewritten[]): string[] {
  const events = rewrites.flatMap((rewrite) =>
    eventsOf(rewrite).map((event) => ({ ...event, cluster: rewrite.report.metadata.name })),
  );
  const rank = (state: string): number => WORST_FIRST.findIndex((pattern) => pattern.test(state));
  events.sort((a, b) => rank(a.state) - rank(b.state));
  return [...groupBy(events, ({ workload, state }) => `${workload}: ${state}`).values()].flatMap((alike) => {
    const clusters = listSome(alike.map(({ cluster }) => cluster));
    return alike
      .slice(0, 1)
      .map(({ workload, state }) => (workload ? `${workload}: ${state} on ${clusters}` : `${clusters}: ${state}`));
  });
}

export function commitMessage(news: readonly string[]): string {
  const [first = 'Update the derived status', ...rest] = news;
  const subject = rest.length === 0 ? first : `${first} (and ${count(rest.length, 'other change')})`;
  const more = news.length > MOST_LINES ? [`and ${news.length - MOST_LINES} more`] : [];
  const body = rest.length === 0 ? [] : [[...news.slice(0, MOST_LINES), ...more].join('\n')];
  return [subject, ...body, `${STATUS_TRAILER}: collect`].join('\n\n');
}

/** `Healthy`, `Behind`, or `Drifted and Degraded`. */
function describeState({ sync, health }: Pick<WorkloadReport, 'sync' | 'health'>): string {
  if (sync === 'Current') return health;
  return health === 'Degraded' ? `${sync} and ${health}` : sync;
}

function eventsOf({ stored, report, reason }: Rewritten): { workload?: string; state: string }[] {
  if (!report.reachable) return [{ state: stored?.reachable === false ? 'still unreachable' : 'unreachable' }];
  if (reason !== 'change') return [{ state: reason === 'soak' ? 'soak complete' : 'heartbeat' }];
  const changed = Object.entries(report.workloads).filter(([name, entry]) => {
    const earlier = own(stored?.workloads, name);
    return earlier?.revision !== entry.revision || describeState(earlier) !== describeState(entry);
  });
  const gone = Object.keys(stored?.workloads ?? {}).filter((name) => own(report.workloads, name) === undefined);
  const events = [
    ...changed.map(([workload, entry]) => ({ workload, state: describeState(entry) })),
    ...gone.map((workload) => ({ workload, state: 'no longer published' })),
  ];
  return events.length > 0 ? events : [{ state: stored ? 'details changed' : 'first report' }];
}
