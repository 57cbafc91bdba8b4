import { formatDuration } from '../../core/duration.js';
import { own } from '../../core/json.js';
import { describeIdentity } from '../../core/kube/object.js';
import {
  type ClusterReport,
  effectiveState,
  type Freshness,
  findLateNamespace,
  type Silence,
  silenceOf,
  type WorkloadReport,
} from '../../core/model/reports.js';
import { NAMESPACES_UNIT } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { EMPTY_REVISION, revisionIn } from '../../output/revision.js';
import type { Rollout } from '../../output/state/rollouts.js';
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
  readonly reason: 'held' | 'unreported' | 'silent' | 'future' | 'degraded' | 'unwell' | 'soaking' | 'needed';
  readonly message: string;
  /** When its soak ends. */
  readonly until?: string;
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

/** Nothing if the cluster has run its published version, and been well, for `soak` milliseconds. */
export function blockerOn(cluster: string, rollout: Rollout, soak: number, inputs: GateInputs): Blocker | undefined {
  const reason = blockReasonOn(cluster, rollout, soak, inputs);
  return reason && { cluster, ...reason };
}

function blockReasonOn(cluster: string, rollout: Rollout, soak: number, inputs: GateInputs): BlockReason | undefined {
  const { workload } = rollout;
  const [version, report] = [rollout.published.get(cluster), inputs.reports.get(cluster)];
  if (version === undefined || inputs.isUnpublished?.(workload, cluster))
    return { reason: 'unreported', message: 'only now given the update' };
  const revision = revisionIn(version);
  const silence = silenceOf(report, inputs.freshness);
  const last = own(report?.workloads, workload);
  // Checked first, so that `maxUnknown` never lets through a cluster that was Degraded and then stopped reporting.
  if (silence !== 'future' && last?.revision === revision && last.sync === 'Current' && last.health === 'Degraded')
    return { reason: 'degraded', message: `Degraded${detailOf(last)}` };
  if (report === undefined || silence !== undefined)
    return { reason: silence === 'future' ? 'future' : 'silent', message: SILENCES[silence ?? 'no-report'] };

  const isNewRevision = revision !== revisionIn(rollout.agreed.get(cluster) ?? version);
  const findings = [
    ...(revision === EMPTY_REVISION ? [] : [checkWorkload(report, { workload, revision }, inputs)]),
    ...(rollout.newNamespaces.has(cluster) ? checkNamespaces(report, isNewRevision, inputs) : []),
  ];
  const fault = findings.find((each) => 'reason' in each);
  if (fault) return fault;
  const end = Math.max(0, ...findings.flatMap((each) => ('since' in each ? each.since : []))) + soak;
  return Date.parse(report.observedAt) >= end ? undefined : soaking(end, soak, inputs.freshness);
}

function checkWorkload(
  report: ClusterReport,
  wanted: { readonly workload: string; readonly revision: string },
  { freshness, output }: GateInputs,
): WellSince | BlockReason {
  const { entry, well } = effectiveState(report, wanted, freshness);
  if (entry === undefined) return { reason: 'unreported', message: 'no report on this revision yet' };
  if (well || isSuspendedAsRendered(entry, () => output.objects(report.metadata.name, wanted.workload)))
    return { since: Date.parse(entry.since) };
  return { reason: 'unwell', message: `${entry.sync === 'Current' ? entry.health : entry.sync}${detailOf(entry)}` };
}

/** A revision does not cover Namespaces, so a change to them needs its own confirmation in the report. */
function checkNamespaces(
  report: ClusterReport,
  isNewRevision: boolean,
  { output }: GateInputs,
): (WellSince | BlockReason)[] {
  const { namespaces, kinds } = report;
  const late = findLateNamespace(report);
  if (late) return [{ reason: 'unwell', message: `${late.sync} (Namespace ${late.name})` }];
  const published = output.revision(report.metadata.name, NAMESPACES_UNIT);
  // Two kinds of report need not mention Namespaces. One on a new revision is later than the Namespaces published with
  // that revision. One without `kinds` is from a user's script, which never reports on them.
  if (namespaces === undefined && (published === '' || isNewRevision || kinds === undefined)) return [];
  return namespaces !== undefined && namespaces.revision === published
    ? [{ since: Date.parse(namespaces.since) }]
    : [{ reason: 'unreported', message: 'no report on the changed Namespaces yet' }];
}

function soaking(end: number, soak: number, { now }: Freshness): BlockReason {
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
