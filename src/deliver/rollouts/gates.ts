import { withFields } from '../../core/collections.js';
import { formatDuration } from '../../core/duration.js';
import { own } from '../../core/json.js';
import { describeIdentity } from '../../core/kube/object.js';
import {
  type ClusterReport,
  checkId,
  type Freshness,
  findLateNamespace,
  isWell,
  type Silence,
  silenceOf,
  type WorkloadReport,
} from '../../core/model/reports.js';
import { NAMESPACES_UNIT } from '../../output/layout.js';
import type { Output, StoredObject } from '../../output/output.js';
import { EMPTY_REVISION, revisionIn } from '../../output/revision.js';
import type { Rollout, Wave } from '../../output/state/rollouts.js';
import { isSuspendedAsRendered } from '../../output/suspension.js';

/** What a gate decides on. */
export interface GateInputs {
  /** The output that the reports describe. */
  readonly output: Output;
  /** By cluster. */
  readonly reports: ReadonlyMap<string, ClusterReport>;
  readonly freshness: Freshness;
  /** Whether this plan changes a cluster's files, in which case no report can be about them yet. */
  readonly isUnpublished?: (workload: string, cluster: string) => boolean;
  /** The one workload that may be promoted, so that all others stay where they are. */
  readonly only?: string;
}

/** Why one cluster keeps a later wave closed, or a handover from completing. */
export interface Blocker {
  readonly cluster: string;
  readonly reason:
    | (typeof FAULTS)[number]
    | 'held'
    | 'unreported'
    | 'silent'
    | 'future'
    | 'unwell'
    | 'unchecked'
    | 'soaking'
    | 'needed';
  readonly message: string;
  /** When its soak ends, or its Hold next lets go. */
  readonly until?: string;
}

/** Whether a wave has passed: it has when there are no blockers. */
export interface Gate {
  readonly blockers: readonly Blocker[];
  /** The clusters with no usable report that `maxUnknown` allows. */
  readonly tolerated: readonly string[];
  /** The clusters that a Hold keeps from the change, and that therefore do not count. */
  readonly skipped: readonly string[];
}

/** What a cluster is judged by. `revision` is for a release that it has left; the default is what is published. */
export type Terms = Pick<Wave, 'soak' | 'checks'> & { readonly revision?: string };

/** The reasons that make a release fail. The others only make it wait. */
const FAULTS = ['degraded', 'check', 'deadline'] as const;

export function isFault({ reason }: Pick<Blocker, 'reason'>): boolean {
  return FAULTS.some((fault) => fault === reason);
}

type BlockReason = Omit<Blocker, 'cluster'>;
/** The time since which a cluster has been well. */
type WellSince = { readonly since: number };

const SILENCES: Record<Silence, string> = {
  'no-report': 'never reported',
  unreachable: 'unreachable',
  stale: 'no report for more than two heartbeats',
  future: 'a report that is dated in the future',
};

export function silent(silence: Silence = 'no-report'): BlockReason {
  return { reason: silence === 'future' ? 'future' : 'silent', message: SILENCES[silence] };
}

/** Lets up to `most` silent clusters through. At least one of `all` must report, so no wave passes unseen. */
export function tolerate(blockers: readonly Blocker[], most: number, all: number): Omit<Gate, 'skipped'> {
  const quiet = blockers.filter(({ reason }) => reason === 'silent').map(({ cluster }) => cluster);
  if (quiet.length > most || quiet.length === all) return { blockers, tolerated: [] };
  return { blockers: blockers.filter(({ reason }) => reason !== 'silent'), tolerated: quiet };
}

/** Nothing if the cluster has run the revision, been well and passed its checks, for as long as the soak. */
export function blockerOn(cluster: string, rollout: Rollout, terms: Terms, inputs: GateInputs): Blocker | undefined {
  const reason = blockReasonOn(cluster, rollout, terms, inputs);
  return reason && { cluster, ...reason };
}

function blockReasonOn(cluster: string, rollout: Rollout, terms: Terms, inputs: GateInputs): BlockReason | undefined {
  const { workload } = rollout;
  const version = inputs.isUnpublished?.(workload, cluster) ? undefined : rollout.published.get(cluster);
  const revision = terms.revision ?? (version && revisionIn(version));
  if (revision === undefined) return { reason: 'unreported', message: 'only now given the update' };
  const report = inputs.reports.get(cluster);
  const silence = silenceOf(report, inputs.freshness);
  const seen = report && sightingIn(report, workload, revision, terms.revision !== undefined);
  // A failed check stands while the cluster drifts or cannot be reached.
  const checks = seen && seen.sync !== 'Behind' && silence !== 'future' ? checksOf(seen, terms) : [];
  // Checked first, so that `maxUnknown` never lets through a cluster that had failed and then stopped reporting.
  if (silence !== 'future' && seen?.sync === 'Current' && seen.health === 'Degraded')
    return { reason: 'degraded', message: `Degraded${detailOf(seen)}` };
  const failed = checks.find((each) => 'reason' in each && isFault(each));
  if (failed && 'reason' in failed) return failed;
  if (report === undefined || silence !== undefined) return silent(silence);

  const hasNewNamespaces = terms.revision === undefined && rollout.newNamespaces.has(cluster);
  const findings = [
    ...(revision === EMPTY_REVISION ? [] : [checkWorkload(seen, () => inputs.output.objects(cluster, workload))]),
    ...(hasNewNamespaces ? checkNamespaces(report, inputs) : []),
    ...checks,
  ];
  const fault = findings.find((each) => 'reason' in each);
  if (fault) return fault;
  const end = Math.max(0, ...findings.flatMap((each) => ('since' in each ? each.since : []))) + terms.soak;
  return Date.parse(seen?.until ?? report.observedAt) >= end ? undefined : soaking(end, terms.soak, inputs.freshness);
}

/** What a report says of a revision, and up to when. With `mayBePast`, that can be the one before its own. */
function sightingIn(
  report: ClusterReport,
  workload: string,
  revision: string,
  mayBePast: boolean,
): (WorkloadReport & { readonly until: string }) | undefined {
  const entry = own(report.workloads, workload);
  if (entry?.revision === revision) return withFields(entry, { until: report.observedAt });
  return mayBePast && entry?.previous?.revision === revision ? { ...entry.previous, objects: [] } : undefined;
}

function checksOf({ checks: results = [] }: WorkloadReport, { checks = [] }: Terms): (WellSince | BlockReason)[] {
  return checks.map((check) => {
    const { name } = check;
    const result = results.find((each) => each.name === name && (each.definition ?? checkId(check)) === checkId(check));
    if (result === undefined) return { reason: 'unchecked', message: `no result of check ${name} yet` };
    if (result.outcome === 'passed') return { since: Date.parse(result.since) };
    const why = result.message === undefined ? '' : `: ${result.message}`;
    return result.outcome === 'failed'
      ? { reason: 'check', message: `check ${name} failed${why}` }
      : { reason: 'unchecked', message: `check ${name} has no answer${why}` };
  });
}

function checkWorkload(entry: WorkloadReport | undefined, rendered: () => StoredObject[]): WellSince | BlockReason {
  if (entry === undefined) return { reason: 'unreported', message: 'no report on this revision yet' };
  if (isWell(entry) || isSuspendedAsRendered(entry, rendered)) return { since: Date.parse(entry.since) };
  return { reason: 'unwell', message: `${entry.sync === 'Current' ? entry.health : entry.sync}${detailOf(entry)}` };
}

/** A revision does not cover Namespaces, so a change to them needs its own confirmation in the report. */
function checkNamespaces(report: ClusterReport, { output }: GateInputs): (WellSince | BlockReason)[] {
  const { namespaces, kinds } = report;
  const late = findLateNamespace(report);
  if (late) return [{ reason: 'unwell', message: `${late.sync} (Namespace ${late.name})` }];
  const published = output.revision(report.metadata.name, NAMESPACES_UNIT);
  // A report without `kinds` is from a user's script, which never reports on Namespaces.
  if (namespaces === undefined && (published === '' || kinds === undefined)) return [];
  return namespaces !== undefined && namespaces.revision === published
    ? [{ since: Date.parse(namespaces.since) }]
    : [{ reason: 'unreported', message: 'no report on the changed Namespaces yet' }];
}

export function soaking(end: number, soak: number, { now }: Freshness): BlockReason {
  const message =
    end > now ? `soaking for ${formatDuration(soak)}` : `no report yet that covers the ${formatDuration(soak)} soak`;
  return { reason: 'soaking', message, until: new Date(Math.min(end, LAST_TIME)).toISOString().replace('.000', '') };
}

/** A soak can be longer than a Date can count. */
const LAST_TIME = 8.64e15;

function detailOf({ sync, health, objects }: WorkloadReport): string {
  const culprit = objects.find((each) => (sync === 'Current' ? each.health === health : each.sync === sync));
  if (culprit === undefined) return '';
  return ` (${describeIdentity(culprit)}${culprit.message === undefined ? '' : `: ${culprit.message}`})`;
}
