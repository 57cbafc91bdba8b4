import { isHook, mayBeGone } from '../../../core/kube/marks.js';
import { describeIdentity, type KubeObject } from '../../../core/kube/object.js';
import type { Health, ObjectReport, Sync } from '../../../core/model/reports.js';
import { listSome } from '../../../core/words.js';
import { ARGOCD_UNIT, FLUX_UNIT } from '../../../output/layout.js';
import { boundedLine } from '../bounds.js';
import { describeTrouble } from './trouble.js';
import { findCompared, type Unit } from './unit.js';
import { commitsOf, type Witness, witnessesOf } from './witness.js';

/** `unrecorded`: nothing speaks against this revision, but no sync that we can place speaks for it. */
export type Verdict = 'applied' | 'unrecorded' | { readonly objection: string };

/** Whether the published revision of a unit was applied whole, according to the syncs that its witness records. */
export function verdictOn(unit: Unit, witness: Witness): Verdict {
  const { tool, failure, isBusy, comparison } = witness;
  // To Flux a hook is an ordinary object.
  const hasHooks = tool === 'Argo CD' && unit.objects.some(({ object }) => isHook(object));
  // A change that only removes a kept object starts no sync, so a commit that holds more than is published will do.
  const covers = (commit: string | undefined): boolean => ['same', 'more'].includes(unit.at(witness, commit) ?? '');
  const isCovered = covers(witness.applied) || (!hasHooks && covers(witness.mended));
  const objection = (otherwise: string): Verdict => ({ objection: causeOf(unit, witness) ?? otherwise });

  // A failure is no objection once it has been reverted, or if it is that of another workload in the same folder.
  const isReverted = !isBusy && unit.at(witness, failure?.commit) === 'other';
  const isUnharmed = isCovered && isInPlace(unit, witness) && (!hasHooks || isReverted);
  if (failure && !isUnharmed) return objection(failure.summary);
  if (isBusy && (hasHooks || !isCovered)) return objection(`${tool} is still syncing`);
  if (isCovered) return 'applied';
  if (unit.at(witness, witness.applied) === undefined) return 'unrecorded';
  if (covers(witness.mended)) return objection('Argo CD applied this revision without its hooks; sync the Application');
  if (comparison?.isSynced && unit.at(witness, comparison.commit) === 'same')
    return objection('Argo CD says Synced, but has not applied this revision; sync the Application');
  return objection(`${tool} has not yet applied this revision`);
}

/** Whether one of this revision's hooks has failed. That stands while Argo CD tries it again. */
export function hasFailedHook(unit: Unit, witness: Witness): boolean {
  const { failure, isBusy } = witness;
  if (failure === undefined) return isBusy && earlierFailure(unit, witness)?.health === 'Degraded';
  const { kind, name } = failure.object ?? {};
  const isCulprit = (object: KubeObject): boolean => object.kind === kind && object.metadata.name === name;
  return (
    unit.at(witness, failure.commit) === 'same' &&
    unit.objects.some(({ object }) => isHook(object) && isCulprit(object))
  );
}

export function isInPlace({ objects }: Unit, { comparison, unit }: Witness): boolean {
  if (comparison === undefined) return unit === undefined;
  return objects.every(({ object }) => mayBeGone(object) || findCompared(comparison, object)?.state === 'synced');
}

/** Why the tool is not getting on, if it says. */
export function causeOf(unit: Unit, witness: Witness): string | undefined {
  const { failure, obstacle, isBusy } = witness;
  const trouble = failure ?? obstacle;
  // Of the objects in a cluster's whole folder, we have only this unit's at hand.
  const isKnown = witness.unit === unit.name || trouble?.object !== undefined;
  if (trouble) return describeTrouble(trouble, isKnown ? unit.objects : undefined);
  return isBusy ? earlierFailure(unit, witness)?.message : undefined;
}

/** Each new try wipes the last one's error. A report that followed suit would be rewritten at every try. */
function earlierFailure({ earlier }: Unit, { tool }: Witness): ObjectReport | undefined {
  return earlier.find(({ witness, message }) => witness && message?.startsWith(`${tool}'s last sync failed`));
}

/** A unit that has no witness may be waiting for the root that makes one. */
export function causeAtRoot(unit: Unit, witnesses: readonly Witness[]): [Witness, string] | undefined {
  const root = witnesses.find((each) => each.unit === ARGOCD_UNIT || each.unit === FLUX_UNIT);
  const cause = root && causeOf({ ...unit, name: root.unit ?? '', objects: [] }, root);
  return root && cause !== undefined ? [root, cause] : undefined;
}

/** Of several, those that name a commit of ours: another fleet's repository can have the same paths. */
export function chooseWitnesses(unit: Unit, all: readonly Witness[]): Witness[] {
  const candidates = witnessesOf(unit.name, all);
  const ours = candidates.filter((each) => commitsOf(each).some((commit) => unit.at(each, commit) !== undefined));
  return ours.length > 0 ? ours : candidates;
}

export function describeRivals(witnesses: readonly Witness[]): string {
  return `its folder is synced more than once, by ${listSome(witnesses.map(({ name }) => describeIdentity(name)).sort())}`;
}

/** A witness's word, as a report lists it among the objects. */
export function statement(
  { name }: Pick<Witness, 'name'>,
  sync: Sync,
  message: string,
  health: Health = 'Healthy',
): ObjectReport {
  return { ...name, sync, health, message: boundedLine(message), witness: true };
}
