import { unique } from '../../../core/collections.js';
import { isCreateOnly, isObserved, mayBeGone } from '../../../core/kube/marks.js';
import { groupKindOf, identityOf, isSecret, type KubeObject, nameOf, nameOfKey } from '../../../core/kube/object.js';
import { HEALTH_STATES, type Health, type ObjectReport, type Sync, worst } from '../../../core/model/reports.js';
import { listSome } from '../../../core/words.js';
import { asObject, type Removals } from '../../../output/state/removals.js';
import { boundedLine } from '../bounds.js';
import type { UnitState } from '../cluster.js';
import type { DefinedRules } from '../health/defined.js';
import { isBuiltIn } from '../health/result.js';
import { asksForSuspension, ignoresHealth } from '../health/rules.js';
import { describeTrouble } from './trouble.js';
import { findCompared, type Unit } from './unit.js';
import { causeOf, hasFailedHook, isInPlace, statement, verdictOn } from './verdict.js';
import type { Comparison, Witness } from './witness.js';

// The state of one unit according to its Application alone.

export type Application = Witness & { readonly comparison: Comparison };

export interface UnitRules {
  readonly health: DefinedRules;
  /** Undefined where removed objects may stay. */
  readonly removals: Removals | undefined;
}

const MOST_OBJECTS = 20;
/** The built-in kinds that Argo CD can call Suspended, whatever its release. */
const CAN_PAUSE = ['Deployment.apps', 'Job.batch'];

export function unknownUnit(witness: Pick<Witness, 'name'>, message: string): UnitState {
  return { sync: 'Unknown', health: 'Unknown', objects: [statement(witness, 'Unknown', message)] };
}

export function judgeByApplication(unit: Unit, application: Application, rules: UnitRules): UnitState {
  const { fault, commit } = application.comparison;
  if (fault) return unknownUnit(application, describeTrouble(fault, application.unit ? unit.objects : undefined));
  if (unit.at(application, commit) === undefined)
    return unknownUnit(application, 'Argo CD compared a commit that is not in this clone, and could not be fetched');
  const ofHealth = healthOf(unit, application, rules);
  const isHookAtFault = hasFailedHook(unit, application);
  const ofSync = syncOf(unit, application, rules, isHookAtFault || ofHealth.health === 'Degraded');
  const [word] = ofSync.objects;
  if (isHookAtFault && word)
    return { sync: ofSync.sync, health: 'Degraded', objects: [{ ...word, health: 'Degraded' }] };
  const unconfirmed = [...(ofSync.unconfirmed ?? []), ...(ofHealth.unconfirmed ?? [])];
  // An object's health is worth listing beside the state of the whole, and is no statement on its own sync.
  const objects = [...ofSync.objects, ...ofHealth.objects.map((each) => ({ ...each, sync: ofSync.sync }))];
  return { ...ofSync, ...ofHealth, objects, ...(unconfirmed.length > 0 && { unconfirmed }) };
}

function syncOf(
  unit: Unit,
  application: Application,
  { removals }: UnitRules,
  isDegraded: boolean,
): Pick<UnitState, 'sync' | 'objects' | 'unconfirmed'> {
  const { comparison } = application;
  const not = (sync: Sync, message: string, objects: readonly ObjectReport[] = []): ReturnType<typeof syncOf> => ({
    sync,
    objects: [statement(application, sync, message), ...objects.slice(0, MOST_OBJECTS)],
  });
  const cause = causeOf(unit, application);
  if (unit.at(application, comparison.commit) !== 'same')
    return not('Behind', cause ?? 'Argo CD has not yet applied this revision');
  const verdict = verdictOn(unit, application);
  if (typeof verdict === 'object') {
    // Once every object is this revision's, a fault is too, although it keeps the sync from ever ending well.
    const hasReached = (application.isBusy || application.failure) && isInPlace(unit, application);
    return not(hasReached && isDegraded ? 'Current' : 'Behind', verdict.objection);
  }

  const compared = unit.objects
    .map(({ object }) => object)
    .filter((object) => !mayBeGone(object) && (isObserved(object) || isSecret(object)));
  const inState = (sync: Sync, isIn: (state: string | undefined, object: KubeObject) => boolean): ObjectReport[] =>
    compared
      .filter((object) => isIn(findCompared(comparison, object)?.state, object))
      .map((object) => ({ ...nameOf(identityOf(object)), sync, health: 'Healthy' }));
  const unlisted = inState('Missing', (state) => state === undefined || state === 'extra');
  if (unlisted.length > 0) return not('Missing', 'Argo CD leaves out a part of the folder', unlisted);
  const missing = inState('Missing', (state) => state === 'missing');
  const changed = inState('Drifted', (state, object) => state === 'differs' && !isCreateOnly(object));
  if (missing.length + changed.length > 0) {
    if (verdict === 'unrecorded' || comparison.isBeforeSync)
      return not('Behind', cause ?? 'Argo CD has not yet applied this revision');
    const message = cause ?? 'Argo CD applied this revision, and now finds it OutOfSync';
    return not(missing.length > 0 ? 'Missing' : 'Drifted', message, [...missing, ...changed]);
  }
  const unpruned = unprunedIn(unit, application, removals);
  if (unpruned.length > 0) return not('Behind', cause ?? `Argo CD has yet to delete ${listSome(unpruned)}`);

  if (verdict === 'applied') return { sync: 'Current', objects: [] };
  // With a server-side diff, Argo CD can say Synced of a release that the server has refused.
  if (comparison.comparesOnServer)
    return not('Unknown', 'Argo CD says Synced, but records no sync; sync the Application');
  const hasHooks = unit.objects.some(({ object }) => mayBeGone(object));
  const unconfirmed = ['hooks were not confirmed, as Argo CD records no sync of a commit that this clone has'];
  return { sync: 'Current', objects: [], ...(hasHooks && { unconfirmed }) };
}

/** The output lists only some removed objects. Any other that is left may be one that is kept, once a sync has run. */
function unprunedIn(unit: Unit, application: Application, removals: Removals | undefined): string[] {
  const { comparison, applied, mended } = application;
  const describe = ({ kind, name }: { kind: string; name: string }): string => `${kind} ${name}`;
  const listed = (removals?.objects ?? []).filter(
    (each) => findCompared(comparison, asObject(each))?.state === 'extra',
  );
  const hasSynced = [applied, mended].some((commit) => unit.at(application, commit) === 'same');
  if (hasSynced || comparison.isSynced || !comparison.prunes || !isDedicated(application)) return listed.map(describe);
  const extra = [...comparison.objects].flatMap(([key, { state }]) => (state === 'extra' ? nameOfKey(key) : []));
  return extra.filter(({ kind }) => kind !== 'Namespace').map(describe);
}

function isDedicated({ unit, comparison }: Application): boolean {
  return unit !== undefined && !comparison.hasOtherSources;
}

function healthOf(unit: Unit, application: Application, rules: UnitRules): Omit<UnitState, 'sync'> {
  const { comparison } = application;
  const judged = unit.objects
    .map(({ object }) => object)
    .filter((object) => isObserved(object) && !mayBeGone(object) && !ignoresHealth(object));
  const asks = (object: KubeObject): boolean => asksForSuspension(object, rules.health);
  const word = (health: Health, message: string, object?: KubeObject): ObjectReport =>
    statement(object ? { name: nameOf(identityOf(object)) } : application, 'Current', message, health);

  const unjudged = judged.filter((object) => !isBuiltIn(object) && !findCompared(comparison, object)?.health);
  const unwell = judged.flatMap((object) => {
    const { health = 'Healthy', message: detail } = findCompared(comparison, object) ?? {};
    const trouble = { summary: `Argo CD says ${health}`, object: nameOf(identityOf(object)), detail };
    if (health !== 'Healthy') return { object, report: word(health, describeTrouble(trouble, unit.objects), object) };
    // We know that this kind can be unwell, and that nobody has looked.
    const rule = comparison.hasObjectHealth && unjudged.includes(object) ? rules.health(object) : undefined;
    const isBlind = rule !== undefined && rule.isStatusOptional(object) !== true;
    return isBlind ? { object, report: word('Unknown', `Argo CD has no health check for ${object.kind}`, object) } : [];
  });
  const objects = unwell.map(({ report }) => report);
  const isExplained = objects.some(({ health }) => health === comparison.health);
  if (comparison.health !== 'Healthy' && !isExplained && (isDedicated(application) || !comparison.hasObjectHealth)) {
    // A fault that may be another workload's must not be laid at this one's door.
    const health = comparison.health === 'Degraded' && !isDedicated(application) ? 'Unknown' : comparison.health;
    const scope = isDedicated(application)
      ? 'the Application'
      : 'the Application, which syncs more than this workload,';
    objects.push(word(health, `Argo CD says that ${scope} is ${comparison.health}`));
  }
  const health = worst(
    HEALTH_STATES,
    objects.map((each) => each.health),
  );
  // Without each object's health, a suspension is as rendered only if nothing else could be the one that has paused.
  const suspects = isExplained
    ? unwell.map(({ object }) => object)
    : judged.filter((object) => asks(object) || !isBuiltIn(object) || CAN_PAUSE.includes(groupKindOf(object)));
  const isAsRendered = (isExplained || isDedicated(application)) && suspects.length > 0 && suspects.every(asks);
  const kinds = listSome(unique(unjudged.map(({ kind }) => kind)).sort());
  const doubt = comparison.hasObjectHealth ? 'has no' : 'may have no';
  return {
    health,
    ...(health === 'Suspended' && isAsRendered && { suspendedAsRendered: true }),
    objects: objects.slice(0, MOST_OBJECTS),
    ...(kinds !== '' && { unconfirmed: [boundedLine(`Argo CD ${doubt} health check for ${kinds}`)] }),
  };
}
