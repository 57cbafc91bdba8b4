import { getOrCreate } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import type { KnownKinds } from '../../core/kube/known-kinds.js';
import { isKubeObject, isNamespace, type KubeObject } from '../../core/kube/object.js';
import { limits } from '../../core/limits.js';
import { compileTarget } from '../../core/model/targets.js';
import { count } from '../../core/words.js';
import { accepted, matching } from './choose.js';
import { checkCompatible, checkPriorities } from './conflicts.js';
import { StepContext } from './context.js';
import { settleEmitted } from './emitted.js';
import { firstForm, type Item, type Lineage, nextForm } from './item.js';
import { withNamespace } from './namespaces.js';
import { settleProperties } from './properties.js';
import { reportRefusal, titleOf } from './refusals.js';
import type { Registry } from './registry.js';
import type { CompiledStep, CompiledUse } from './step.js';
import {
  isOutcome,
  isRefusal,
  type NestedUse,
  type Outcome,
  objectAfter,
  type Refusal,
  type TraitResult,
} from './trait.js';
import { refuseBulk } from './traits/shared/bulk.js';

type Results = Map<Item, readonly Item[]>;

/** One step under way. */
interface Turn {
  readonly step: CompiledStep;
  /** The use that the user wrote, which `step` may be nested in. */
  readonly root: CompiledUse;
  /** The objects that the root applies to. */
  readonly reached: readonly Item[];
  readonly context: StepContext;
  readonly problems: Diagnostics;
  /** How many traits it is nested in. */
  readonly depth: number;
  /** The workload's emitted objects, counted from when the step first emits. */
  readonly emitted: { readonly before: readonly Item[]; count?: number };
}

/** Applies steps to one workload's objects. What a step did to a shared object is done only once. */
export class Applier {
  private readonly results = new Map<CompiledStep, Results>();

  constructor(
    private readonly known: KnownKinds,
    private readonly traits: Registry['traits'],
    /** Whether several clusters take this very step. */
    private readonly isShared: (step: CompiledStep) => boolean,
    /** Collects the uses that have matched an object. */
    private readonly matched: Set<CompiledUse>,
  ) {}

  /** Gives `items` itself when the step matches nothing. */
  apply(items: readonly Item[], step: CompiledStep, problems: Diagnostics): readonly Item[] {
    const context = new StepContext(this.known, step, items);
    const matches = matching(items, step, context);
    const chosen = accepted(matches, step, context, problems);
    if (chosen.length < matches.length) this.matched.add(step.use);
    if (chosen.length === 0) return items;

    const turn = { step, root: step.use, reached: chosen, context, problems, depth: 0, emitted: { before: items } };
    const known = this.isShared(step) ? getOrCreate(this.results, step, () => new Map()) : undefined;
    const next: Item[] = [];
    let position = 0;
    for (const item of items) {
      if (item === chosen[position]) {
        position++;
        next.push(...(item.isShared && known ? this.changeShared(item, turn, known) : this.change(item, turn, false)));
      } else next.push(item);
    }
    return settleEmitted(items, next, step, this.known, problems);
  }

  /** Runs the steps that traits asked for and that have to come last. */
  applyDeferred(items: readonly Item[], problems: Diagnostics): readonly Item[] {
    let current = items;
    for (const { lineage, deferred } of items) {
      for (const step of deferred ?? []) {
        const { object } = current.find((item) => item.lineage === lineage) ?? {};
        current = this.apply(current, { ...step, use: { ...step.use, target: (each) => each === object } }, problems);
      }
    }
    return current;
  }

  private changeShared(item: Item, turn: Turn, known: Results): readonly Item[] {
    const remembered = known.get(item);
    if (remembered) return remembered;
    const { context, problems } = turn;
    const reported = problems.reports;
    context.lookedAround = false;
    const result = this.change(item, turn, true);
    if (!context.lookedAround && problems.reports === reported) known.set(item, result);
    return result;
  }

  /** The object's next form, followed by what was emitted for it. */
  private change(item: Item, turn: Turn, mayShare: boolean): readonly Item[] {
    const { step, context, problems } = turn;
    context.item = item;
    const outcome = checkCompatible(item, step, problems)
      ? outcomeOf(step.use.trait.apply(item.object, step.properties, context))
      : undefined;
    if (!outcome || !onlyDelegates(outcome, item)) this.matched.add(turn.root);
    if (!outcome) return [item];
    if ('refused' in outcome) return this.refuse(outcome, item, turn);
    const { object, emit, traits } = outcome;
    // A definition can feed on what it made before, so its results are measured.
    const bulk = turn.depth > 0 && object && object !== item.object && refuseBulk(object);
    if (bulk) return this.refuse(bulk, item, turn);
    if (emit && !admitsMore(emit.length, turn)) return [item];
    const isShared = mayShare && !context.lookedAround;
    if (object)
      checkPriorities(item, object, step, (earlier, on) => this.reapply(earlier, on, item, context.items), problems);

    let family: readonly Item[] = object ? [nextForm(item, object, step, isShared)] : [];
    if (emit) family = [...family, ...this.emit(outcome, item, step, isShared)];
    for (const use of traits ?? []) family = this.applyNested(use, family, item.lineage, turn, isShared);
    return family;
  }

  private refuse(refusal: Refusal, item: Item, { step, problems }: Turn): readonly Item[] {
    reportRefusal(refusal, step.use, item.object, problems);
    return [item];
  }

  private emit({ object, emit = [] }: Outcome, item: Item, step: CompiledStep, isShared: boolean): Item[] {
    const { origin, trait } = step.use;
    const owner = object && !trait.once ? item.lineage : undefined;
    const beside = object ?? item.object;
    const namespace = isNamespace(beside) ? beside.metadata.name : beside.metadata.namespace;
    return emit.map((emitted) => {
      const placed = withNamespace(emitted.object, namespace, this.known.catalogue);
      return firstForm(placed, { origin, flags: item.lineage.flags, owner }, isShared, { step, emitted });
    });
  }

  /** Without a target, a trait that another asks for applies to the same object; with one, also to what was emitted. */
  private applyNested(
    use: NestedUse,
    family: readonly Item[],
    head: Lineage,
    outer: Turn,
    mayShare: boolean,
  ): readonly Item[] {
    const step = this.nestedStep(use, outer);
    if (!step) return family;
    const { problems } = outer;
    const lineages = new Set([head, ...family.map(({ lineage }) => lineage)]);
    const others = outer.context.items.filter(({ lineage }) => !lineages.has(lineage));
    const candidates = step.use.target ? family : family.filter(({ lineage }) => lineage === head);
    // It runs on one object at a time, but one such as `namespace` must know which others it will run on.
    const peers = step.use.target ? [] : outer.reached.filter(({ lineage }) => !lineages.has(lineage));
    const context = new StepContext(this.known, step, [...others, ...family], [...peers, ...candidates]);
    const matches = matching(candidates, step, context);
    const chosen = accepted(matches, step, context, problems);
    // Those that `change` will not see.
    if (matches.length > (step.use.trait.last ? 0 : chosen.length)) this.matched.add(outer.root);
    const isChosen = new Set(chosen);
    const next = family.flatMap((item) => {
      if (!isChosen.has(item)) return item;
      if (step.use.trait.last) return { ...item, deferred: [...(item.deferred ?? []), step] };
      return this.change(item, { ...outer, step, context, depth: outer.depth + 1 }, mayShare);
    });
    outer.context.lookedAround ||= context.lookedAround;
    return settleEmitted(family, next, step, this.known, problems);
  }

  private nestedStep(use: NestedUse, { step, depth, problems }: Turn): CompiledStep | undefined {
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
    const properties = settleProperties(trait, use.properties ?? {}, origin, problems);
    return properties && { use: { trait, target, optional: true, origin, policy }, properties, scopes: step.scopes };
  }

  private reapply(step: CompiledStep, object: KubeObject, item: Item, items: readonly Item[]): KubeObject {
    const context = new StepContext(this.known, step, items);
    context.item = item;
    const { trait } = step.use;
    if (trait.suits?.(object, step.properties, context) === false) return object;
    return objectAfter(trait.apply(object, step.properties, context)) ?? object;
  }
}

/** A trait that emits for what it emitted doubles a workload with each use. */
function admitsMore(more: number, { step, emitted, problems }: Turn): boolean {
  emitted.count = (emitted.count ?? emitted.before.filter(({ emission }) => emission).length) + more;
  if (emitted.count <= limits.emittedObjects) return true;
  const message = `traits emit more than ${count(limits.emittedObjects, 'object')} for one workload`;
  problems.error(step.use.origin, message, 'Narrow the target, or split the workload.');
  return false;
}

/** A trait that only applies others has matched when one of them has. */
function onlyDelegates(outcome: Outcome | Refusal, { object }: Item): boolean {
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
