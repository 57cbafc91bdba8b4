import { groupBy } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { equal, isObject, type Json, mergeDeep, own } from '../../core/json.js';
import type { KnownKinds } from '../../core/kube/known-kinds.js';
import { describeObject, type KubeObject, keyOf } from '../../core/kube/object.js';
import { fileAndLine } from '../../core/origin.js';
import { areRivals, reportRivals } from './conflicts.js';
import { StepContext } from './context.js';
import { type Item, type Lineage, nextForm } from './item.js';
import { reportRefusal, titleOf } from './refusals.js';
import type { CompiledStep } from './step.js';
import { isRefusal } from './trait.js';

/** After a step, brings the objects that traits emitted into line with the objects that they were emitted for. */
export function settleEmitted(
  before: readonly Item[],
  after: readonly Item[],
  step: CompiledStep,
  known: KnownKinds,
  problems: Diagnostics,
): readonly Item[] {
  if (!after.some(({ emission }) => emission)) return after;
  const old = new Map(before.map(({ lineage, object }) => [lineage, object]));
  const items = supersede(after, (item) => !old.has(item.lineage), step, problems);

  // An owner always comes before its followers, so one pass serves a chain of them.
  const now = new Map<Lineage, Item>();
  return items.flatMap((item) => {
    const { lineage, emission } = item;
    const owner = lineage.owner && now.get(lineage.owner);
    const [was, is] = [lineage.owner && old.get(lineage.owner), owner?.object];
    if (was && !is) return [];
    let current = item;
    if (was && is && was !== is && emission && emission.step !== step && old.has(lineage)) {
      const context = new StepContext(known, emission.step, items);
      context.item = owner;
      const result = emission.emitted.follow?.(item.object, { before: was, after: is }, context) ?? item.object;
      if (isRefusal(result)) {
        const refused = `${describeObject(item.object)}, from ${fileAndLine(emission.step.use.origin)}, cannot follow it: ${result.refused}`;
        reportRefusal({ refused, remedy: result.remedy }, step.use, is, problems);
      } else if (result !== item.object) current = nextForm(item, result, step, false);
    }
    now.set(lineage, current);
    return current;
  });
}

/** A trait that is used again, say with a higher priority, replaces what it emitted before instead of doubling it. */
function supersede(
  items: readonly Item[],
  isNew: (item: Item) => boolean,
  step: CompiledStep,
  problems: Diagnostics,
): readonly Item[] {
  const earlier = groupBy(
    items.filter((item) => item.emission && !isNew(item)),
    ({ object }) => keyOf(object),
  );
  const replacements = new Map<Item, Item>();
  const absorbed = new Set<Item>();
  for (const fresh of earlier.size === 0 ? [] : items.filter(isNew)) {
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
      checkReplacement(stale.emission.step, step, fresh, items, problems);
    const metadata = mergeDeep(stale.object.metadata, fresh.object.metadata);
    const object = keepAdditions(first, stale.object, { ...fresh.object, metadata }) as KubeObject;
    replacements.set(twin, { ...nextForm(stale, object, step, false), emission: fresh.emission });
    absorbed.add(fresh);
  }
  return items.filter((item) => !absorbed.has(item)).map((item) => replacements.get(item) ?? item);
}

/** Policies may not do it to their equals. Within one list, a line that is left with no effect was meant to add. */
function checkReplacement(
  earlier: CompiledStep,
  later: CompiledStep,
  { object }: Item,
  items: readonly Item[],
  problems: Diagnostics,
): void {
  const what = describeObject(object);
  if (areRivals(earlier, later)) return reportRivals(earlier, later, `give ${what} different settings`, problems);
  if (earlier.use.policy?.name !== later.use.policy?.name) return;
  if (items.filter(({ emission }) => emission?.step === earlier).length > 1) return;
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
