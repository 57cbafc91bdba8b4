import { canonicalJson, own } from '../../core/json.js';
import { type ClusterReport, isWell, type WorkloadReport } from '../../core/model/reports.js';

export interface RewriteRules {
  /** In milliseconds, as is a soak. */
  readonly heartbeat: number;
  /** How long a workload must have been well on a cluster before its rollout may go on. */
  readonly soakOf: (workload: string, cluster: string) => number | undefined;
}

export interface Rewrite {
  readonly report: ClusterReport;
  readonly reason: 'change' | 'soak' | 'heartbeat';
}

const TIMESTAMP = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?/g;

/** What replaces a cluster's stored report after a new observation, or nothing when the stored one stands. */
export function rewriteOf(
  stored: ClusterReport | undefined,
  fresh: ClusterReport,
  rules: RewriteRules,
): Rewrite | undefined {
  if (stored === undefined) return { report: fresh, reason: 'change' };
  const [then, now] = [Date.parse(stored.observedAt), Date.parse(fresh.observedAt)];
  if (now < then) return undefined;
  const report = continued(stored, fresh);
  if (meaningOf(report) !== meaningOf(stored)) return { report, reason: 'change' };

  const hasSoaked = Object.entries(report.workloads).some(([workload, entry]) => {
    const soak = rules.soakOf(workload, report.metadata.name);
    if (soak === undefined || !isWell(entry)) return false;
    const ends = [entry, report.namespaces ?? entry].map(({ since }) => Date.parse(since) + soak);
    return ends.some((end) => then < end && end <= now);
  });
  if (hasSoaked) return { report, reason: 'soak' };
  return now - then >= rules.heartbeat ? { report, reason: 'heartbeat' } : undefined;
}

/** The fresh report with what outlasts one observation: each `since`, and the facts that could not be read again. */
function continued(stored: ClusterReport, fresh: ClusterReport): ClusterReport {
  const workloads = Object.entries(fresh.workloads).map(([name, entry]) => {
    const earlier = own(stored.workloads, name);
    return [name, earlier && isSameState(earlier, entry) ? { ...entry, since: earlier.since } : entry] as const;
  });
  const keepsNamespaces =
    stored.namespaces?.revision === fresh.namespaces?.revision && lacksNamespaces(stored) === lacksNamespaces(fresh);
  return {
    ...(stored.kinds && { kinds: stored.kinds }),
    ...fresh,
    ...(keepsNamespaces && stored.namespaces && { namespaces: stored.namespaces }),
    facts: { ...stored.facts, ...fresh.facts },
    workloads: Object.fromEntries(workloads),
  };
}

function lacksNamespaces({ shared = [] }: ClusterReport): boolean {
  return shared.some(({ kind, sync }) => kind === 'Namespace' && (sync === 'Behind' || sync === 'Missing'));
}

function isSameState(a: WorkloadReport, b: WorkloadReport): boolean {
  return a.revision === b.revision && a.sync === b.sync && a.health === b.health && isWell(a) === isWell(b);
}

/** Controllers touch the times in a status without anything having happened. */
function meaningOf(report: ClusterReport): string {
  return canonicalJson(report).replace(TIMESTAMP, '');
}
