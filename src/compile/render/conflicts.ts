import { firstResult } from '../../core/collections.js';
import type { Diagnostics } from '../../core/diagnostics.js';
import { equal, formatPath, isList, isObject, type Json, own, type Path } from '../../core/json.js';
import { describeObject, type KubeObject } from '../../core/kube/object.js';
import { fileAndLine } from '../../core/origin.js';
import type { Item } from './item.js';
import type { CompiledStep } from './step.js';
import { nameOf } from './traits/shared/pods.js';

/** Whether `step`'s trait can live with the earlier traits on this object; reports the one that it cannot. */
export function checkCompatible(item: Item, step: CompiledStep, diagnostics: Diagnostics): boolean {
  const { trait, origin } = step.use;
  for (let form = item; form.previous; form = form.previous) {
    const earlier = form.step?.use;
    if (!earlier || earlier === step.use) continue;
    if (!trait.conflictsWith?.includes(earlier.trait.type) && !earlier.trait.conflictsWith?.includes(trait.type))
      continue;
    diagnostics.error(
      origin,
      `trait ${trait.type} conflicts with trait ${earlier.trait.type} (${fileAndLine(earlier.origin)}) on ${describeObject(item.object)}`,
      'Use one or the other: narrow their targets, or the clusters that they reach.',
    );
    return false;
  }
  return true;
}

/**
 * Reports a field that `step` has just changed and that a policy of the same priority wants otherwise.
 *
 * Traits do not say what they set, and one that sets a field to the value it had leaves no trace. So the earlier
 * step is asked again: it cares about a field if it would change it back, and then leave it be. That last part
 * tells setting from appending, which two policies may both do.
 */
export function checkPriorities(
  item: Item,
  after: KubeObject,
  step: CompiledStep,
  reapply: (step: CompiledStep, object: KubeObject) => KubeObject,
  diagnostics: Diagnostics,
): void {
  if (after === item.object) return;
  for (let form = item; form.previous; form = form.previous) {
    const earlier = form.step;
    if (!earlier || !areRivals(earlier, step)) continue;
    const again = reapply(earlier, after);
    const path = again === after ? undefined : disputedField([item.object, after, again, reapply(earlier, again)], []);
    if (!path) continue;
    const dispute = `set ${formatPath(path)} of ${describeObject(after)} to different values`;
    reportRivals(earlier, step, dispute, diagnostics);
  }
}

/** Whether two steps come from different policies that nothing but their names puts in order. */
export function areRivals({ use: { policy: a } }: CompiledStep, { use: { policy: b } }: CompiledStep): boolean {
  return a !== undefined && a.priority === b?.priority && a.name !== b.name;
}

export function reportRivals(
  { use: first }: CompiledStep,
  { use: second }: CompiledStep,
  dispute: string,
  diagnostics: Diagnostics,
): void {
  const both = [first, second].map(({ policy, origin }) => `${policy?.name} (${fileAndLine(origin)})`).join(' and ');
  const remedy = 'Raise the priority of the one that should win, or narrow one of them.';
  diagnostics.error(second.origin, `TraitPolicies ${both} have the same priority, and ${dispute}`, remedy);
}

type Value = Json | undefined;

function disputedField(values: readonly Value[], path: Path): Path | undefined {
  const [before, after, again, twice] = values;
  if (equal(before, after) || equal(after, again)) return undefined;
  if (isObject(after) && isObject(again)) {
    return firstResult([...Object.keys(after), ...Object.keys(again)], (key) =>
      disputedField(
        values.map((value) => (isObject(value) ? own(value, key) : undefined)),
        [...path, key],
      ),
    );
  }
  if (isList(after) && isList(again) && isKeyed(after) && isKeyed(again)) {
    return firstResult([...after.entries(), ...again.entries()], ([index, entry]) => {
      const sameName = (value: Value): Value =>
        isList(value) ? value.find((each) => nameOf(each) === nameOf(entry)) : undefined;
      return disputedField(values.map(sameName), [...path, index]);
    });
  }
  return equal(again, twice) ? path : undefined;
}

function isKeyed(list: readonly Json[]): boolean {
  const names = new Set(list.map(nameOf));
  return names.size === list.length && !names.has(undefined);
}
