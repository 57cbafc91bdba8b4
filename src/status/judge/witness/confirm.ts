import { getOrCreate, unique } from '../../../core/collections.js';
import { isHook, isObserved, mayBeGone } from '../../../core/kube/marks.js';
import { isSecret, type KubeObject } from '../../../core/kube/object.js';
import { type ClusterReport, type ObjectReport, type WorkloadReport, worstState } from '../../../core/model/reports.js';
import { listSome } from '../../../core/words.js';
import { IMPORTS_UNIT, NAMESPACES_UNIT } from '../../../output/layout.js';
import type { Published } from '../../../output/published.js';
import { withHooksPassed } from '../runs.js';
import { type Evidence, type Unit, unitOf } from './unit.js';
import {
  causeAtRoot,
  causeOf,
  chooseWitnesses,
  describeRivals,
  hasFailedHook,
  statement,
  verdictOn,
} from './verdict.js';
import { witnessesOf } from './witness.js';

// Adds the sync tool's word to a report that was made from the cluster's objects. It can only make a report worse.

export interface ClusterEvidence extends Evidence {
  /** A kind of witness that the cluster has, and that could not be listed. */
  readonly unread?: { readonly kind: string; readonly message: string; readonly isForbidden: boolean };
}

/** By workload, what it has that the collector cannot see, such as `Secrets and hooks`. */
export type Unproved = ReadonlyMap<string, string>;

/** Gives a function that finds the workloads that look Current, but have such objects. */
export function needingProof(published: Published): (report: ClusterReport) => Unproved {
  const byRevision = new Map<string, string>();
  return ({ metadata, workloads }) => {
    const unseenIn = (name: string): string =>
      listSome(unique(published.objects(metadata.name, name).flatMap(({ object }) => unseenAs(object) ?? [])).sort());
    const found = Object.entries(workloads)
      .filter(([, { sync }]) => sync === 'Current')
      .map(([name, { revision }]) => [name, getOrCreate(byRevision, revision, () => unseenIn(name))] as const);
    return new Map(found.filter(([, unseen]) => unseen !== ''));
  };
}

export function isOutOfSync({ workloads, shared = [] }: ClusterReport): boolean {
  return [...Object.values(workloads), ...shared].some(({ sync }) => sync !== 'Current');
}

export function withWitnesses(report: ClusterReport, unproved: Unproved, evidence: ClusterEvidence): ClusterReport {
  const unit = (name: string): Unit => unitOf(report.metadata.name, name, evidence);
  const causes = (name: string, { sync }: Pick<ObjectReport, 'sync'>): ObjectReport[] =>
    sync === 'Current' || evidence.witnesses.length === 0 ? [] : causesOf(unit(name), sync, evidence);
  const workloads = Object.entries(report.workloads).map(([name, entry]): [string, WorkloadReport] => [
    name,
    unproved.has(name)
      ? confirmed(entry, unit(name), unproved.get(name) ?? '', evidence)
      : { ...entry, objects: [...causes(name, entry), ...entry.objects] },
  ]);
  const { shared } = report;
  const ofShared = (name: string, isNamespace: boolean): ObjectReport[] =>
    causes(name, worstState(shared?.filter(({ kind }) => (kind === 'Namespace') === isNamespace) ?? []));
  return {
    ...report,
    workloads: Object.fromEntries(workloads),
    ...(shared && { shared: [...ofShared(NAMESPACES_UNIT, true), ...ofShared(IMPORTS_UNIT, false), ...shared] }),
  };
}

function causesOf(unit: Unit, sync: ObjectReport['sync'], { witnesses }: Evidence): ObjectReport[] {
  const own = witnessesOf(unit.name, witnesses).map((each) => [each, causeOf(unit, each)] as const);
  const atRoot = own.length === 0 ? causeAtRoot(unit, witnesses) : undefined;
  return (atRoot ? [atRoot] : own).flatMap(([witness, cause]) => (cause ? statement(witness, sync, cause) : []));
}

function confirmed(
  entry: WorkloadReport,
  unit: Unit,
  unseen: string,
  { witnesses, unread }: ClusterEvidence,
): WorkloadReport {
  const held = (word: ObjectReport): WorkloadReport => ({
    ...entry,
    sync: word.sync,
    objects: [word, ...entry.objects],
  });
  // A doubt qualifies good news. Beside a known fault it is only noise.
  const unconfirmed = (why: string): WorkloadReport =>
    entry.health === 'Degraded' ? entry : { ...entry, unconfirmed: [`${unseen} were not confirmed, as ${why}`] };
  const chosen = chooseWitnesses(unit, witnesses);
  const [witness, rival] = chosen;
  if (witness === undefined) {
    if (unread === undefined) return unconfirmed('no Argo CD Application or Flux Kustomization was found for them');
    const { kind, message, isForbidden } = unread;
    // An older collector was never given the right, and must keep working. But losing it must not lift an objection.
    const hadObjected = unit.earlier.some(
      (each) => each.witness && (each.sync !== 'Current' || each.health === 'Degraded'),
    );
    if (isForbidden && !hadObjected) return unconfirmed(`the collector may not list ${kind}s`);
    return held(statement({ name: { kind, name: unit.name } }, 'Unknown', `${kind}s cannot be listed: ${message}`));
  }
  if (rival) return held(statement(witness, 'Unknown', describeRivals(chosen)));
  const verdict = verdictOn(unit, witness);
  if (verdict === 'applied') return witness.tool === 'Argo CD' && !witness.failure ? withHooksPassed(entry) : entry;
  if (verdict === 'unrecorded') return unconfirmed(`${witness.tool} records no sync of a commit that this clone has`);
  if (entry.health !== 'Degraded' && !hasFailedHook(unit, witness))
    return held(statement(witness, 'Behind', verdict.objection));
  // Every object is this revision's, so the fault is too. Behind would pass it off as the fault of the one before.
  const word = statement(witness, 'Current', verdict.objection, hasFailedHook(unit, witness) ? 'Degraded' : 'Healthy');
  const { suspendedAsRendered: _, ...rest } = held(word);
  return { ...rest, health: 'Degraded' };
}

function unseenAs(object: KubeObject): string | undefined {
  if (isSecret(object)) return 'Secrets';
  if (!isObserved(object)) return 'unobserved objects';
  return isHook(object) ? 'hooks' : mayBeGone(object) ? 'Jobs with a TTL' : undefined;
}
