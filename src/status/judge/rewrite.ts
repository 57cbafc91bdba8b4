import { canonicalJson, own } from '../../core/json.js';
import { amountIn, RESOURCES } from '../../core/kube/amounts.js';
import {
  type CheckResult,
  type ClusterReport,
  findLateNamespace,
  isWell,
  type WorkloadReport,
} from '../../core/model/reports.js';

export interface RewriteRules {
  /** In milliseconds. */
  readonly heartbeat: number;
  /** How many milliseconds a workload must have been well on a cluster before its rollout may go on. */
  readonly soakOf: (workload: string, cluster: string) => number | undefined;
  /** Whether a workload's releases are tracked, so that its report must remember more. */
  readonly isTracked?: (workload: string) => boolean;
}

export interface Rewrite {
  readonly report: ClusterReport;
  readonly reason: 'change' | 'soak' | 'heartbeat';
}

const TIMESTAMP = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?/g;

/** The report that replaces the stored one after a new observation. Undefined if the stored one is to stay. */
export function rewriteOf(
  stored: ClusterReport | undefined,
  fresh: ClusterReport,
  rules: RewriteRules,
): Rewrite | undefined {
  if (stored === undefined) return { report: fresh, reason: 'change' };
  const [then, now] = [Date.parse(stored.observedAt), Date.parse(fresh.observedAt)];
  if (now < then) return undefined;
  const report = carryOver(stored, fresh, rules);
  if (essenceOf(report) !== essenceOf(stored) || isResized(stored, report)) return { report, reason: 'change' };

  const hasSoaked = Object.entries(report.workloads).some(([workload, entry]) => {
    const soak = rules.soakOf(workload, report.metadata.name);
    const { checks = [] } = entry;
    if (soak === undefined || !isWell(entry) || checks.some(({ outcome }) => outcome !== 'passed')) return false;
    const endAfter = (parts: readonly { readonly since: string }[]): number =>
      Math.max(...parts.map(({ since }) => Date.parse(since))) + soak;
    const ends = [entry, report.namespaces ?? entry].map((part) => endAfter([part, entry, ...checks]));
    return ends.some((end) => then < end && end <= now);
  });
  if (hasSoaked) return { report, reason: 'soak' };
  return now - then >= rules.heartbeat ? { report, reason: 'heartbeat' } : undefined;
}

/** The fresh report, keeping each `since` whose state is unchanged, and the facts that could not be read this time. */
function carryOver(stored: ClusterReport, fresh: ClusterReport, { isTracked }: RewriteRules): ClusterReport {
  const workloads = Object.entries(fresh.workloads).map(([name, entry]) => {
    const earlier = own(stored.workloads, name);
    const checked = earlier?.revision === entry.revision ? withEarlierChecks(entry, earlier.checks ?? []) : entry;
    const dated = earlier && isSameState(earlier, entry) ? { ...checked, since: earlier.since } : checked;
    return [name, earlier && isTracked?.(name) ? withPast(dated, earlier, stored.observedAt) : dated] as const;
  });
  const keepsNamespaces =
    stored.namespaces?.revision === fresh.namespaces?.revision &&
    !findLateNamespace(stored) === !findLateNamespace(fresh);
  return {
    ...(stored.kinds && { kinds: stored.kinds }),
    ...fresh,
    ...(keepsNamespaces && stored.namespaces && { namespaces: stored.namespaces }),
    facts: { ...stored.facts, ...fresh.facts },
    workloads: Object.fromEntries(workloads),
  };
}

/** A check that failed stays failed until it is seen to pass: neither a lost answer nor an unwell workload clears it. */
function withEarlierChecks(entry: WorkloadReport, earlier: readonly CheckResult[]): WorkloadReport {
  const failed = earlier.filter(({ outcome }) => outcome === 'failed');
  if (entry.checks === undefined) return isWell(entry) || failed.length === 0 ? entry : { ...entry, checks: failed };
  const checks = entry.checks.map((check) => {
    const last = earlier.find(({ name, definition }) => name === check.name && definition === check.definition);
    if (last?.outcome === check.outcome) return { ...check, since: last.since };
    return last?.outcome === 'failed' && check.outcome === 'unknown' ? last : check;
  });
  return { ...entry, checks };
}

/** Adds what a rollout needs to know of earlier reports: how this revision began, and how the one before ended. */
function withPast(entry: WorkloadReport, earlier: WorkloadReport, until: string): WorkloadReport {
  const { revision, sync, health, suspendedAsRendered, since, checks, previous, firstSeen = since, wasWell } = earlier;
  const more = { ...(suspendedAsRendered !== undefined && { suspendedAsRendered }), ...(checks && { checks }) };
  if (revision !== entry.revision) return { ...entry, previous: { revision, sync, health, since, until, ...more } };
  return {
    ...entry,
    ...(firstSeen !== entry.since && { firstSeen }),
    ...(!isWell(entry) && (wasWell ?? isWell(earlier)) && { wasWell: true }),
    ...(previous && { previous }),
  };
}

function isSameState(a: WorkloadReport, b: WorkloadReport): boolean {
  return a.revision === b.revision && a.sync === b.sync && a.health === b.health && isWell(a) === isWell(b);
}

/** An autoscaler adds and removes nodes all day, so a change of less than a tenth waits for the next report. */
function isResized(stored: ClusterReport, fresh: ClusterReport): boolean {
  return RESOURCES.some((resource) => {
    const [old = 0, now = 0] = [stored, fresh].map(({ facts }) => amountIn(facts.capacity, resource));
    return Math.abs(now - old) > old / 10;
  });
}

/** Leaves out what varies even when nothing has changed: timestamps, the capacity, and the details in checks' messages. */
function essenceOf(report: ClusterReport): string {
  const workloads = Object.entries(report.workloads).map(([name, entry]) => {
    const checks = entry.checks?.map(({ message = '', ...check }) =>
      check.outcome === 'unknown' ? { ...check, message: message.replace(/:.*/, '') } : check,
    );
    return [name, checks ? { ...entry, checks } : entry] as const;
  });
  const { capacity: _capacity, ...facts } = report.facts;
  return canonicalJson({ ...report, facts, workloads: Object.fromEntries(workloads) }).replace(TIMESTAMP, '');
}
