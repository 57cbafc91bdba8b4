import { equal, getIn, type Json, type Path } from '../../../core/json.js';
import type { KubeObject } from '../../../core/kube/object.js';
import type { Flags } from '../../../core/model/flags.js';
import type { SealedFile, SourceObject } from '../../../core/model/fleet.js';
import { at, type Origin } from '../../../core/origin.js';
import type { CompiledStep } from '../step.js';
import type { Doubt, Emitted } from '../trait.js';

/** An object as it is after one step, linked to its earlier states. */
export interface ObjectState {
  readonly object: KubeObject;
  readonly lineage: Lineage;
  /** The step that made this state, or that emitted the object. */
  readonly step: CompiledStep | undefined;
  readonly previous: ObjectState | undefined;
  /** Several clusters may reach this same state, so results computed from it are worth caching. */
  readonly isShared: boolean;
  /** Nested traits that are marked `last`, and have yet to run. */
  readonly deferred: readonly CompiledStep[] | undefined;
  /** How a trait last emitted it. */
  readonly emission: { readonly step: CompiledStep; readonly emitted: Emitted } | undefined;
  /** What traits have left in it, each with the trait's title and the field's value at the time. */
  readonly doubts?: readonly (Doubt & { readonly title: string; readonly value: Json | undefined })[];
}

/** What all the states of one object have in common. It also serves as the object's identity. */
export interface Lineage {
  readonly origin: Origin;
  readonly flags: Flags;
  readonly source?: SourceObject;
  readonly sealed?: SealedFile;
  /** It is the Namespace that Fanfold generated for the workload. */
  readonly created?: boolean;
  /** The object that it was emitted for. */
  readonly owner?: Lineage;
}

export function initialState(
  object: KubeObject,
  lineage: Lineage,
  isShared: boolean,
  emission?: ObjectState['emission'],
): ObjectState {
  return { object, lineage, step: emission?.step, previous: undefined, isShared, deferred: undefined, emission };
}

export function nextState(state: ObjectState, object: KubeObject, step: CompiledStep, isShared: boolean): ObjectState {
  const { lineage, deferred, emission, doubts } = state;
  return { object, lineage, step, previous: state, isShared, deferred, emission, doubts };
}

/** Oldest first. */
export function statesOf(state: ObjectState): ObjectState[] {
  const history: ObjectState[] = [];
  for (let past: ObjectState | undefined = state; past; past = past.previous) history.push(past);
  return history.reverse();
}

/** The line that gave a field its present value. */
export function originOfField(state: ObjectState, path: Path): Origin {
  return originOfFields(state, [path]);
}

/** The line that last changed any of some fields. If no trait did, that of the last of them in the source. */
export function originOfFields(state: ObjectState, paths: readonly Path[]): Origin {
  // A field that is missing from something that a trait added is missing because of that trait.
  const parents = paths.map((path) =>
    path.slice(
      0,
      path.findLastIndex((_, end) => getIn(state.object, path.slice(0, end)) !== undefined),
    ),
  );
  const isUnchanged = (now: KubeObject, before: KubeObject): boolean =>
    paths.every((path) => equal(getIn(now, path), getIn(before, path))) &&
    parents.every((path) => getIn(before, path) !== undefined);
  let past = state;
  while (past.previous && isUnchanged(past.object, past.previous.object)) past = past.previous;
  if (past.step) return past.step.use.origin;
  return past.lineage.source ? at(past.lineage.origin, ...(paths.at(-1) ?? [])) : past.lineage.origin;
}
