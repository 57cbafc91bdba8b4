import { groupBy, mapValues, unique } from '../../../core/collections.js';
import { formatDuration } from '../../../core/duration.js';
import { isHook, mayBeGone } from '../../../core/kube/marks.js';
import { identityKey, identityOf, nameOf } from '../../../core/kube/object.js';
import type { ClusterReport, ObjectReport, Run, WorkloadReport } from '../../../core/model/reports.js';
import { formatTime } from '../../../core/time.js';
import { isToolUnit, isWorkloadUnit, NAMESPACES_UNIT } from '../../../output/layout.js';
import { type JudgeRules, judgeCluster, reportHead, type UnitState } from '../cluster.js';
import { type Application, judgeByApplication, unknownUnit } from './hub-unit.js';
import { describeTrouble } from './trouble.js';
import { type Evidence, type Unit, unitOf } from './unit.js';
import { causeAtRoot, chooseWitnesses, describeRivals } from './verdict.js';
import { type Witness, witnessesOf } from './witness.js';

// A cluster's report, made from the Applications of the Argo CD that syncs it and from nothing else.

export interface Claims {
  /** The Applications that sync the cluster's folders to the cluster. */
  readonly witnesses: readonly Witness[];
  /** Those that sync them to some other, or to one that cannot be told. */
  readonly astray: readonly Witness[];
}

export interface HubEvidence extends Evidence, Claims, JudgeRules {
  /** In milliseconds: when the Applications were read, and how long one may go without being refreshed. */
  readonly readAt: number;
  readonly staleAfter: number;
  /** The time to record, if the user gave one. */
  readonly now?: number;
}

/**
 * Sorts witnesses by cluster. Argo CD keeps its clusters' addresses in Secrets, which we do not read. So a destination
 * must be the cluster's name or context, or else an address that all of its Applications, and no others, have.
 */
export function claimsByCluster(
  witnesses: readonly Witness[],
  contextOf: (cluster: string) => string | undefined,
): Map<string, Claims> {
  // A root's destination is Argo CD's own cluster.
  const destinationOf = ({ unit = '', comparison }: Witness): string | undefined =>
    isToolUnit(unit) ? undefined : comparison?.destination;
  const users = mapValues(groupBy(witnesses, destinationOf), (all) => new Set(all.map(({ cluster }) => cluster)));
  return mapValues(
    groupBy(witnesses, ({ cluster }) => cluster),
    (all, cluster) => {
      const [only = '', another] = unique(all.flatMap((each) => destinationOf(each) ?? []));
      const isAddress = only.includes('://') || only === 'in-cluster';
      const address = isAddress && another === undefined && users.get(only)?.size === 1 ? only : undefined;
      const isRight = (each: Witness): boolean =>
        [undefined, cluster, contextOf(cluster), address].includes(destinationOf(each));
      return { witnesses: all.filter(isRight), astray: all.filter((each) => !isRight(each)) };
    },
  );
}

export function silentFromHub(cluster: string, message: string, time: number, rules: JudgeRules): ClusterReport {
  return { ...judgeCluster(cluster, { reachable: false, message }, formatTime(time), rules), from: 'argocd' };
}

export function judgeFromHub(cluster: string, evidence: HubEvidence): ClusterReport {
  const { published, earlier, readAt, now } = evidence;
  const { output } = published;
  const applications = evidence.witnesses.filter(isApplication).filter(({ unit = '' }) => !isToolUnit(unit));
  const silence = silenceOf(applications, evidence);
  if (silence !== undefined) return silentFromHub(cluster, silence, now ?? readAt, evidence);

  // A soak must not run on while Argo CD is stopped, so the report is dated at Argo CD's last sign of life.
  const signs = applications.map(({ comparison }) => comparison.activeAt);
  const lastSign = Math.max(...signs, Date.parse(earlier?.observedAt ?? '') || 0);
  const observedAt = formatTime(now ?? (signs.some(Boolean) ? Math.min(lastSign, readAt) : readAt));
  const revisionOf = (unit: string): { revision: string; since: string } => ({
    revision: output.revision(cluster, unit),
    since: observedAt,
  });
  const units = [...output.units(cluster).keys()].filter((name) => !isToolUnit(name));
  const workloads: Record<string, WorkloadReport> = {};
  const shared: ObjectReport[] = [];
  for (const name of units) {
    const unit = unitOf(cluster, name, evidence);
    const state = judgeUnit(cluster, unit, evidence);
    if (!isWorkloadUnit(name)) shared.push(...asShared(unit, state));
    else
      workloads[name] = { ...revisionOf(name), ...withStoredStatuses(unit, state, evidence), runs: expiringRuns(unit) };
  }
  return {
    ...reportHead(cluster, observedAt),
    from: 'argocd',
    reachable: true,
    facts: {},
    workloads,
    ...(units.includes(NAMESPACES_UNIT) && { namespaces: revisionOf(NAMESPACES_UNIT) }),
    ...(shared.length > 0 && { shared }),
  };
}

function isApplication(witness: Witness): witness is Application {
  return witness.comparison !== undefined;
}

/** Why nothing is known of the cluster, if every one of its Applications has the same trouble. */
function silenceOf(applications: readonly Application[], evidence: HubEvidence): string | undefined {
  const fault = applications[0]?.comparison.fault;
  if (fault && applications.every(({ comparison }) => comparison.fault?.isOfCluster)) return describeTrouble(fault);
  const isStopped = applications.length > 0 && applications.every((each) => isStale(each, evidence));
  return isStopped ? staleness(evidence) : undefined;
}

/** An Application keeps its last status for ever when the controller stops. */
function isStale({ comparison }: Application, { readAt, now = readAt, staleAfter }: HubEvidence): boolean {
  return comparison.fault === undefined && Math.min(readAt, now) - comparison.refreshedAt > staleAfter;
}

function staleness({ staleAfter }: HubEvidence): string {
  return `Argo CD has not refreshed it for more than ${formatDuration(staleAfter)}; check its controller and repo server`;
}

function judgeUnit(cluster: string, unit: Unit, evidence: HubEvidence): UnitState {
  const chosen = chooseWitnesses(unit, evidence.witnesses).filter(isApplication);
  const [application, rival] = chosen;
  if (application === undefined) {
    const [stray] = witnessesOf(unit.name, evidence.astray);
    const doubt = "the Application's destination is not this cluster, as far as its name and spec.context tell";
    if (stray) return unknownUnit(stray, doubt);
    const [root, cause] = causeAtRoot(unit, evidence.witnesses) ?? [];
    const missing = { name: { kind: 'Application', name: `${cluster}/${unit.name}` } };
    return unknownUnit(root ?? missing, cause ?? 'Argo CD has no Application for it');
  }
  if (rival) return unknownUnit(application, describeRivals(chosen));
  if (isStale(application, evidence)) return unknownUnit(application, staleness(evidence));
  const removals = evidence.published.removals.get(unit.name);
  const rules = { health: evidence.health, removals: removals?.unpruned?.includes(cluster) ? undefined : removals };
  return judgeByApplication(unit, application, rules);
}

/** Argo CD forgets a Job that has expired. A failure that was seen on the cluster stands until the Job changes. */
function expiringRuns({ objects }: Unit): Run[] {
  return objects
    .filter(({ object }) => mayBeGone(object) && !isHook(object))
    .map(({ object, digest }) => ({ ...nameOf(identityOf(object)), of: digest, outcome: 'open' }));
}

/** A rollout looks for a Namespace that is late, so the word on that unit is put in the name of one. */
function asShared({ name, objects }: Unit, state: UnitState): readonly ObjectReport[] {
  const first = objects[0]?.object;
  if (name !== NAMESPACES_UNIT || first === undefined) return state.objects;
  return state.objects.map((each) => {
    const { sync, health, message, witness } = each;
    return each.kind === 'Application' ? { ...nameOf(identityOf(first)), sync, health, message, witness } : each;
  });
}

/**
 * An Application holds no object's status. One that was read from the cluster stays for as long as the revision does,
 * or the copy that a singleton has in the source would be deleted.
 */
function withStoredStatuses(unit: Unit, state: UnitState, { published }: HubEvidence): UnitState {
  const wanted = new Set(unit.objects.flatMap(({ key }) => (published.wantsStatus(unit.name, key) ? key : [])));
  if (wanted.size === 0) return state;
  const { sync, health, objects } = state;
  // Such an object's own state is not known, so it is given the workload's, with the reason for that.
  const reason = objects[0] && { message: objects[0].message, witness: true };
  const stored = unit.objects.flatMap(({ object, key }) => {
    const { status } = unit.earlier.find((each) => each.status && identityKey(each) === key) ?? {};
    return status && wanted.has(key) ? { ...nameOf(identityOf(object)), sync, health, ...reason, status } : [];
  });
  const note = 'the status that a policy asks for is not renewed, as Argo CD does not hold it';
  return { ...state, objects: [...state.objects, ...stored], unconfirmed: [...(state.unconfirmed ?? []), note] };
}
