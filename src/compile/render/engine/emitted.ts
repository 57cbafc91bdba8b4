import { groupBy } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { equal, isObject, type Json, mergeDeep, own } from '../../../core/json.js';
import { describeObject, type KubeObject, keyOf } from '../../../core/kube/object.js';
import type { KnownKinds } from '../../../core/kube/workload-kinds.js';
import { fileAndLine } from '../../../core/origin.js';
import type { CompiledStep } from '../step.js';
import { isRefusal } from '../trait.js';
import { haveEqualPriority, reportPriorityConflict } from './conflicts.js';
import { StepContext } from './context.js';
import { type Lineage, nextState, type ObjectState } from './object-state.js';
import { reportRefusal, titleOf } from './refusals.js';

/** After a step, updates each emitted object to match its owner, and drops it if its owner is gone. */
export function updateEmitted(
  before: readonly ObjectState[],
  after: readonly ObjectState[],
  step: CompiledStep,
  known: KnownKinds,
  problems: Diagnostics,
): readonly ObjectState[] {
  if (!after.some(({ emission }) => emission)) return after;
  const old = new Map(before.map(({ lineage, object }) => [lineage, object]));
  const states = supersede(after, (state) => !old.has(state.lineage), step, problems);

  // An owner always comes before the objects emitted for it, so one pass handles a chain of owners.
  const now = new Map<Lineage, ObjectState>();
  return states.flatMap((state) => {
    const { lineage, emission } = state;
    const owner = lineage.owner && now.get(lineage.owner);
    const [was, is] = [lineage.owner && old.get(lineage.owner), owner?.object];
    if (was && !is) return [];
    let current = state;
    if (was && is && was !== is && emission && emission.step !== step && old.has(lineage)) {
      const context = new StepContext(known, emission.step, states);
      context.state = owner;
      const result = emission.emitted.follow?.(state.object, { before: was, after: is }, context) ?? state.object;
      if (isRefusal(result)) {
        const refused = `${describeObject(state.object)}, from ${fileAndLine(emission.step.use.origin)}, cannot follow it: ${result.refused}`;
        reportRefusal({ refused, remedy: result.remedy }, step.use, is, problems);
      } else if (result !== state.object) current = nextState(state, result, step, false);
    }
    now.set(lineage, current);
    return current;
  });
}

/** A trait that is used again, say with a higher priority, replaces what it emitted before instead of doubling it. */
function supersede(
  states: readonly ObjectState[],
  isNew: (state: ObjectState) => boolean,
  step: CompiledStep,
  problems: Diagnostics,
): readonly ObjectState[] {
  const earlier = groupBy(
    states.filter((state) => state.emission && !isNew(state)),
    ({ object }) => keyOf(object),
  );
  const replacements = new Map<ObjectState, ObjectState>();
  const absorbed = new Set<ObjectState>();
  for (const fresh of earlier.size === 0 ? [] : states.filter(isNew)) {
    const twin = earlier
      .get(keyOf(fresh.object))
      ?.find(
        ({ lineage, emission }) =>
          lineage.owner === fresh.lineage.owner && emission?.step.use.trait === fresh.emission?.step.use.trait,
      );
    const stale = twin && (replacements.get(twin) ?? twin);
    if (!twin || !stale?.emission) continue;
    const first = stale.emission.emitted.object;
    if (!equal(first, fresh.emission?.emitted.object))
      checkReplacement(stale.emission.step, step, fresh, states, problems);
    const metadata = mergeDeep(stale.object.metadata, fresh.object.metadata);
    const object = keepAdditions(first, stale.object, { ...fresh.object, metadata }) as KubeObject;
    replacements.set(twin, { ...nextState(stale, object, step, false), emission: fresh.emission });
    absorbed.add(fresh);
  }
  return states.filter((state) => !absorbed.has(state)).map((state) => replacements.get(state) ?? state);
}

/** Replacing is an error between policies of equal priority. Within one list, the user probably meant to keep both. */
function checkReplacement(
  earlier: CompiledStep,
  later: CompiledStep,
  { object }: ObjectState,
  states: readonly ObjectState[],
  problems: Diagnostics,
): void {
  const what = describeObject(object);
  if (haveEqualPriority(earlier, later))
    return reportPriorityConflict(earlier, later, `give ${what} different settings`, problems);
  if (earlier.use.policy?.name !== later.use.policy?.name) return;
  if (states.filter(({ emission }) => emission?.step === earlier).length > 1) return;
  problems.warning(
    later.use.origin,
    `${titleOf(later.use)} replaces ${what}, which ${fileAndLine(earlier.use.origin)} has just added`,
    'To keep both, give one a name of its own. Otherwise remove the first.',
  );
}

/** `fresh`, with the fields that other traits have added to `first` to make `current`. */
function keepAdditions(first: Json | undefined, current: Json | undefined, fresh: Json | undefined): Json | undefined {
  if (first === undefined) return fresh ?? current;
  if (first === current || !isObject(first) || !isObject(current) || !isObject(fresh)) return fresh;
  const fields = Object.keys({ ...fresh, ...current }).map(
    (key) => [key, keepAdditions(own(first, key), own(current, key), own(fresh, key))] as const,
  );
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}
