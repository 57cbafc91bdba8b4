import { getOrCreate } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { isKubeObject, isNamespace, type KubeObject } from '../../../core/kube/object.js';
import type { KnownKinds } from '../../../core/kube/workload-kinds.js';
import { limits } from '../../../core/limits.js';
import { compileTarget } from '../../../core/model/targets.js';
import { count } from '../../../core/words.js';
import { withNamespace } from '../../namespaces.js';
import { resolveProperties } from '../properties.js';
import type { Registry } from '../registry.js';
import type { CompiledStep, CompiledUse } from '../step.js';
import {
  isOutcome,
  isRefusal,
  type NestedUse,
  type Outcome,
  objectAfter,
  type Refusal,
  type TraitResult,
} from '../trait.js';
import { refuseOversized } from '../traits/shared/size-limit.js';
import { checkCompatible, checkPriorities } from './conflicts.js';
import { StepContext } from './context.js';
import { reportDoubts, withDoubts } from './doubts.js';
import { updateEmitted } from './emitted.js';
import { matchingObjects, objectsToChange } from './match.js';
import { initialState, type Lineage, nextState, type ObjectState } from './object-state.js';
import { reportRefusal, titleOf } from './refusals.js';

type Results = Map<ObjectState, readonly ObjectState[]>;

/** One step while it is being applied. */
interface StepRun {
  readonly step: CompiledStep;
  /** The use that the user wrote. It differs from `step.use` in a nested trait. */
  readonly root: CompiledUse;
  /** The objects that the root applies to. */
  readonly reached: readonly ObjectState[];
  readonly context: StepContext;
  readonly problems: Diagnostics;
  /** How many traits it is nested in. */
  readonly depth: number;
  /** How many emitted objects the workload has. They are counted only once the step emits. */
  readonly emitted: { readonly before: readonly ObjectState[]; count?: number };
}

/** Applies steps to one workload's objects. The result for an object that clusters share is computed once. */
export class StepRunner {
  private readonly results = new Map<CompiledStep, Results>();

  constructor(
    private readonly known: KnownKinds,
    private readonly traits: Registry['traits'],
    /** Whether several clusters have this step. */
    private readonly isShared: (step: CompiledStep) => boolean,
    /** Collects the uses that have matched an object. */
    private readonly matched: Set<CompiledUse>,
  ) {}

  /** Returns `states` itself when the step matches nothing. */
  apply(states: readonly ObjectState[], step: CompiledStep, problems: Diagnostics): readonly ObjectState[] {
    const context = new StepContext(this.known, step, states);
    const matches = matchingObjects(states, step, context);
    const chosen = objectsToChange(matches, step, context, problems);
    if (chosen.length < matches.length) this.matched.add(step.use);
    if (chosen.length === 0) return matches.length > 0 ? states : withDoubts(states, step, context);

    const run = { step, root: step.use, reached: chosen, context, problems, depth: 0, emitted: { before: states } };
    const cache = this.isShared(step) ? getOrCreate(this.results, step, () => new Map()) : undefined;
    const next: ObjectState[] = [];
    let position = 0;
    for (const state of states) {
      if (state === chosen[position]) {
        position++;
        next.push(...(state.isShared && cache ? this.changeShared(state, run, cache) : this.change(state, run, false)));
      } else next.push(state);
    }
    return withDoubts(updateEmitted(states, next, step, this.known, problems), step, context);
  }

  /** Runs the nested traits that are marked `last`, and reports the doubts that are left. */
  applyDeferred(states: readonly ObjectState[], problems: Diagnostics): readonly ObjectState[] {
    let current = states;
    for (const { lineage, deferred } of states) {
      for (const step of deferred ?? []) {
        const { object } = current.find((state) => state.lineage === lineage) ?? {};
        current = this.apply(current, { ...step, use: { ...step.use, target: (each) => each === object } }, problems);
      }
    }
    for (const state of current) reportDoubts(state, problems);
    return current;
  }

  private changeShared(state: ObjectState, run: StepRun, cache: Results): readonly ObjectState[] {
    const remembered = cache.get(state);
    if (remembered) return remembered;
    const { context, problems } = run;
    const reported = problems.reports;
    context.readOtherObjects = false;
    const result = this.change(state, run, true);
    if (!context.readOtherObjects && problems.reports === reported) cache.set(state, result);
    return result;
  }

  /** The object's next state, followed by the objects that were emitted for it. */
  private change(state: ObjectState, run: StepRun, mayShare: boolean): readonly ObjectState[] {
    const { step, context, problems } = run;
    context.state = state;
    const outcome = checkCompatible(state, step, problems)
      ? outcomeOf(step.use.trait.apply(state.object, step.properties, context))
      : undefined;
    if (!outcome || !onlyDelegates(outcome, state)) this.matched.add(run.root);
    if (!outcome) return [state];
    if ('refused' in outcome) return this.refuse(outcome, state, run);
    const { object, emit, traits } = outcome;
    // Nested traits can grow an object exponentially, so its size is checked.
    const oversized = run.depth > 0 && object && object !== state.object && refuseOversized(object);
    if (oversized) return this.refuse(oversized, state, run);
    if (emit && !checkEmitLimit(emit.length, run)) return [state];
    const isShared = mayShare && !context.readOtherObjects;
    if (object) checkPriorities(state, object, step, (earlier, on) => this.reapply(earlier, on, context), problems);

    let related: readonly ObjectState[] = object ? [nextState(state, object, step, isShared)] : [];
    if (emit) related = [...related, ...this.emit(outcome, state, step, isShared)];
    for (const use of traits ?? []) related = this.applyNested(use, related, state.lineage, run, isShared);
    return related;
  }

  private refuse(refusal: Refusal, state: ObjectState, { step, problems }: StepRun): readonly ObjectState[] {
    reportRefusal(refusal, step.use, state.object, problems);
    return [state];
  }

  private emit(outcome: Outcome, state: ObjectState, step: CompiledStep, isShared: boolean): ObjectState[] {
    const { object, emit = [] } = outcome;
    const { origin, trait } = step.use;
    const owner = object && !trait.once ? state.lineage : undefined;
    const beside = object ?? state.object;
    const namespace = isNamespace(beside) ? beside.metadata.name : beside.metadata.namespace;
    return emit.map((emitted) => {
      const placed = withNamespace(emitted.object, namespace, this.known.catalogue);
      return initialState(placed, { origin, flags: state.lineage.flags, owner }, isShared, { step, emitted });
    });
  }

  /** Without a target, a nested trait applies to the same object; with one, also to the objects emitted for it. */
  private applyNested(
    use: NestedUse,
    related: readonly ObjectState[],
    head: Lineage,
    outer: StepRun,
    mayShare: boolean,
  ): readonly ObjectState[] {
    const step = this.nestedStep(use, outer);
    if (!step) return related;
    const { problems } = outer;
    const lineages = new Set([head, ...related.map(({ lineage }) => lineage)]);
    const others = outer.context.states.filter(({ lineage }) => !lineages.has(lineage));
    const candidates = step.use.target ? related : related.filter(({ lineage }) => lineage === head);
    // A nested trait runs on one object at a time, but some, such as `namespace`, must know all of their targets.
    const peers = step.use.target ? [] : outer.reached.filter(({ lineage }) => !lineages.has(lineage));
    const context = new StepContext(this.known, step, [...others, ...related], [...peers, ...candidates]);
    const matches = matchingObjects(candidates, step, context);
    const chosen = objectsToChange(matches, step, context, problems);
    // `change` records a match, but it never sees a refused or a deferred object.
    if (matches.length > (step.use.trait.last ? 0 : chosen.length)) this.matched.add(outer.root);
    const isChosen = new Set(chosen);
    const next = related.flatMap((state) => {
      if (!isChosen.has(state)) return state;
      if (step.use.trait.last) return { ...state, deferred: [...(state.deferred ?? []), step] };
      return this.change(state, { ...outer, step, context, depth: outer.depth + 1 }, mayShare);
    });
    outer.context.readOtherObjects ||= context.readOtherObjects;
    return withDoubts(updateEmitted(related, next, step, this.known, problems), step, context);
  }

  private nestedStep(use: NestedUse, { step, depth, problems }: StepRun): CompiledStep | undefined {
    const { origin, policy } = step.use;
    const trait = this.traits.get(use.type);
    if (!trait || depth >= limits.definitionDepth) {
      const cause = trait
        ? `nests traits more than ${limits.definitionDepth} deep`
        : `asks for the unknown trait "${use.type}"`;
      problems.error(origin, `${titleOf(step.use)} ${cause}`, 'Correct its definition.');
      return undefined;
    }
    const target = use.target && compileTarget(use.target, origin, problems);
    const properties = resolveProperties(trait, use.properties ?? {}, origin, problems);
    return properties && { use: { trait, target, optional: true, origin, policy }, properties, scopes: step.scopes };
  }

  private reapply(step: CompiledStep, object: KubeObject, { state, states }: StepContext): KubeObject {
    const context = new StepContext(this.known, step, states);
    context.state = state;
    const { trait } = step.use;
    if (trait.suits?.(object, step.properties, context) === false) return object;
    return objectAfter(trait.apply(object, step.properties, context)) ?? object;
  }
}

/** False past the limit. A trait that emits for its own emitted objects doubles the workload with each use. */
function checkEmitLimit(more: number, { step, emitted, problems }: StepRun): boolean {
  emitted.count = (emitted.count ?? emitted.before.filter(({ emission }) => emission).length) + more;
  if (emitted.count <= limits.emittedObjects) return true;
  const message = `traits emit more than ${count(limits.emittedObjects, 'object')} for one workload`;
  problems.error(step.use.origin, message, 'Narrow the target, or split the workload.');
  return false;
}

/** A trait that only applies other traits counts as matched when one of them matches. */
function onlyDelegates(outcome: Outcome | Refusal, { object }: ObjectState): boolean {
  return 'object' in outcome && outcome.object === object && !outcome.emit?.length && Boolean(outcome.traits?.length);
}

function outcomeOf(result: TraitResult): Outcome | Refusal {
  if (isRefusal(result)) return result;
  const outcome = isOutcome(result) ? result : { object: result };
  const isWhole =
    (outcome.object === null || isKubeObject(outcome.object)) &&
    (outcome.emit?.every(({ object }) => isKubeObject(object)) ?? true);
  return isWhole
    ? outcome
    : { refused: 'the result has no apiVersion, kind or name', remedy: 'Keep all three, as strings.' };
}
