import { formatDuration } from '../../core/duration.js';
import { own } from '../../core/json.js';
import { describeIdentity } from '../../core/kube/object.js';
import {
  type ClusterReport,
  effectiveState,
  type Freshness,
  type Silence,
  silenceOf,
  type WorkloadReport,
} from '../../core/model/reports.js';
import { NAMESPACES_UNIT } from '../../output/layout.js';
import type { Output } from '../../output/output.js';
import { EMPTY_REVISION, revisionIn } from '../../output/revision.js';
import type { Rollout } from '../../output/state/rollouts.js';
import { isSuspendedAsRendered } from '../../output/suspension.js';

/** All that a gate may look at. */
export interface Evidence {
  /** What the reports were compared with. */
  readonly output: Output;
  /** By cluster. */
  readonly reports: ReadonlyMap<string, ClusterReport>;
  readonly freshness: Freshness;
  /** Whether a cluster's files change in the plan at hand, so that no report can have seen them. */
  readonly isUnpublished?: (workload: string, cluster: string) => boolean;
  /** The one workload that may be promoted, so that all others stay where they are. */
  readonly only?: string;
}

/** Why one cluster holds up what comes after it. */
export interface Blocker {
  readonly cluster: string;
  readonly reason: 'held' | 'unreported' | 'silent' | 'future' | 'degraded' | 'unwell' | 'soaking' | 'needed';
  readonly message: string;
  /** When its soak ends. */
  readonly until?: string;
}

type Verdict = Omit<Blocker, 'cluster'>;
/** A cluster that is well, and the time from which it has been seen so. */
type Proof = { readonly since: number };

const SILENCES: Record<Silence, string> = {
  'no-report': 'never reported',
  unreachable: 'unreachable',
  stale: 'no report for more than two heartbeats',
  future: 'a report that is dated in the future',
};

/** Nothing when the cluster has been seen to run what its files hold, and to be well, for `soak` milliseconds. */
export function blockerOn(cluster: string, rollout: Rollout, soak: number, evidence: Evidence): Blocker | undefined {
  const verdict = verdictOn(cluster, rollout, soak, evidence);
  return verdict && { cluster, ...verdict };
}

function verdictOn(cluster: string, rollout: Rollout, soak: number, evidence: Evidence): Verdict | undefined {
  const { workload } = rollout;
  const [version, report] = [rollout.published.get(cluster), evidence.reports.get(cluster)];
  if (version === undefined || evidence.isUnpublished?.(workload, cluster))
    return { reason: 'unreported', message: 'only now given the update' };
  const revision = revisionIn(version);
  const silence = silenceOf(report, evidence.freshness);
  const last = own(report?.workloads, workload);
  // Before silence, so that a cluster that fell ill and then fell silent is never let through as merely unknown.
  if (silence !== 'future' && last?.revision === revision && last.sync === 'Current' && last.health === 'Degraded')
    return { reason: 'degraded', message: `Degraded${detailOf(last)}` };
  if (report === undefined || silence !== undefined)
    return { reason: silence === 'future' ? 'future' : 'silent', message: SILENCES[silence ?? 'no-report'] };

  const isNewRevision = revision !== revisionIn(rollout.agreed.get(cluster) ?? version);
  const findings = [
    ...(revision === EMPTY_REVISION ? [] : [workloadProof(report, { workload, revision }, evidence)]),
    ...(rollout.newNamespaces.has(cluster) ? namespaceProof(report, isNewRevision, evidence) : []),
  ];
  const fault = findings.find((each) => 'reason' in each);
  if (fault) return fault;
  const end = Math.max(0, ...findings.flatMap((each) => ('since' in each ? each.since : []))) + soak;
  return Date.parse(report.observedAt) >= end ? undefined : soaking(end, soak, evidence.freshness);
}

function workloadProof(
  report: ClusterReport,
  wanted: { readonly workload: string; readonly revision: string },
  { freshness, output }: Evidence,
): Proof | Verdict {
  const { entry, well } = effectiveState(report, wanted, freshness);
  if (entry === undefined) return { reason: 'unreported', message: 'no report on this revision yet' };
  if (well || isSuspendedAsRendered(entry, () => output.objects(report.metadata.name, wanted.workload)))
    return { since: Date.parse(entry.since) };
  return { reason: 'unwell', message: `${entry.sync === 'Current' ? entry.health : entry.sync}${detailOf(entry)}` };
}

/** A revision says nothing of Namespaces, so an update that changes them must be seen to have arrived by itself. */
function namespaceProof(report: ClusterReport, isNewRevision: boolean, { output }: Evidence): (Proof | Verdict)[] {
  const { namespaces, shared = [], kinds } = report;
  const late = shared.find(({ kind, sync }) => kind === 'Namespace' && (sync === 'Behind' || sync === 'Missing'));
  if (late) return [{ reason: 'unwell', message: `${late.sync} (Namespace ${late.name})` }];
  const published = output.revision(report.metadata.name, NAMESPACES_UNIT);
  // A report on a new revision was made after the Namespaces that were published with it. And one without `kinds` is
  // from a user's script, which will never speak of Namespaces.
  if (namespaces === undefined && (published === '' || isNewRevision || kinds === undefined)) return [];
  return namespaces !== undefined && namespaces.revision === published
    ? [{ since: Date.parse(namespaces.since) }]
    : [{ reason: 'unreported', message: 'no report on the changed Namespaces yet' }];
}

function soaking(end: number, soak: number, { now }: Freshness): Verdict {
  const message =
    end > now ? `soaking for ${formatDuration(soak)}` : `no report yet that covers the ${formatDuration(soak)} soak`;
  return { reason: 'soaking', message, until: new Date(Math.min(end, LAST_TIME)).toISOString().replace('.000', '') };
}

/** A soak can be longer than a Date can count. */
const LAST_TIME = 8.64e15;

function detailOf({ sync, health, objects }: WorkloadReport): string {
  const culprit = objects.find((each) => (sync === 'Current' ? each.health === health : each.sync === sync));
  if (culprit === undefined) return '';
  const name = describeIdentity({ ...culprit, namespace: culprit.namespace ?? '' });
  return ` (${name}${culprit.message === undefined ? '' : `: ${culprit.message}`})`;
}
