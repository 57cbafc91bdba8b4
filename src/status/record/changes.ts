import { splitBy } from '../../core/collections.js';
import { own } from '../../core/json.js';
import type { ClusterReport, WorkloadReport } from '../../core/model/reports.js';
import { capLines, count, listSome } from '../../core/words.js';
import type { Rewrite } from '../judge/rewrite.js';

/** Marks a commit as the collector's, for pipelines and for `git log --invert-grep`. */
export const STATUS_TRAILER = 'Fanfold-Status';

const MOST_LINES = 50;
/** Changes are listed in this order, the lowest first. */
const RANKS = {
  Degraded: 0,
  unreachable: 1,
  Unknown: 2,
  Foreign: 2,
  Missing: 2,
  Drifted: 2,
  Behind: 3,
  Progressing: 3,
  Suspended: 3,
  Healthy: 4,
  other: 5,
} as const;

const OUTCOMES = {
  failed: { text: 'failed', category: 'Degraded' },
  unknown: { text: 'has no answer', category: 'Unknown' },
  passed: { text: 'passed', category: 'Healthy' },
} as const;

interface StateChange {
  readonly workload?: string;
  readonly text: string;
  readonly category: keyof typeof RANKS;
}

export interface Rewritten extends Rewrite {
  readonly stored: ClusterReport | undefined;
}

/** One line for each thing that changed, the worst first. No text from a cluster goes into them. */
export function describeChanges(rewrites: readonly Rewritten[]): string[] {
  const changes = rewrites
    .flatMap((rewrite) => changesOf(rewrite).map((change) => ({ ...change, cluster: rewrite.report.metadata.name })))
    .sort((a, b) => RANKS[a.category] - RANKS[b.category]);
  return splitBy(changes, ({ workload, text }) => `${workload}: ${text}`).map((alike) => {
    const [{ workload, text }] = alike;
    const clusters = listSome(alike.map(({ cluster }) => cluster));
    return workload ? `${workload}: ${text} on ${clusters}` : `${clusters}: ${text}`;
  });
}

export function commitMessage(changes: readonly string[]): string {
  const [first = 'Update the derived status', ...rest] = changes;
  const subject = rest.length === 0 ? first : `${first} (and ${count(rest.length, 'other change')})`;
  const body = rest.length === 0 ? [] : [capLines(changes, MOST_LINES).join('\n')];
  return [subject, ...body, `${STATUS_TRAILER}: collect`].join('\n\n');
}

/** `Healthy`, `Behind`, or `Drifted and Degraded`. */
function stateOf({ sync, health }: WorkloadReport): StateChange {
  if (sync === 'Current') return { text: health, category: health };
  return health === 'Degraded' ? { text: `${sync} and ${health}`, category: health } : { text: sync, category: sync };
}

function changedChecks({ checks = [] }: WorkloadReport, before: WorkloadReport | undefined): StateChange[] {
  return checks
    .filter(({ name, outcome }) => !before?.checks?.some((each) => each.name === name && each.outcome === outcome))
    .map(({ name, outcome }) => ({ ...OUTCOMES[outcome], text: `check ${name} ${OUTCOMES[outcome].text}` }));
}

function changesOf({ stored, report, reason }: Rewritten): StateChange[] {
  if (!report.reachable)
    return [{ text: stored?.reachable === false ? 'still unreachable' : 'unreachable', category: 'unreachable' }];
  if (reason !== 'change') return [{ text: reason === 'soak' ? 'soak complete' : 'heartbeat', category: 'other' }];
  const changes = Object.entries(report.workloads).flatMap(([workload, entry]): StateChange[] => {
    const [earlier, state] = [own(stored?.workloads, workload), stateOf(entry)];
    const before = earlier?.revision === entry.revision ? earlier : undefined;
    const isSame = before !== undefined && stateOf(before).text === state.text;
    return [...(isSame ? [] : [state]), ...changedChecks(entry, before)].map((change) => ({ workload, ...change }));
  });
  for (const workload of Object.keys(stored?.workloads ?? {})) {
    if (!own(report.workloads, workload)) changes.push({ workload, text: 'no longer published', category: 'other' });
  }
  return changes.length > 0 ? changes : [{ text: stored ? 'details changed' : 'first report', category: 'other' }];
}
