import { firstResult } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { equal, formatPath, isList, isObject, type Json, own, type Path } from '../../../core/json.js';
import { describeObject, type KubeObject } from '../../../core/kube/object.js';
import { compareRanks } from '../../../core/model/teams.js';
import { fileAndLine } from '../../../core/origin.js';
import type { CompiledStep } from '../step.js';
import { entryName } from '../traits/shared/pods.js';
import type { ObjectState } from './object-state.js';

/** False, with an error, if `step`'s trait conflicts with one that was applied to this object before. */
export function checkCompatible(state: ObjectState, step: CompiledStep, diagnostics: Diagnostics): boolean {
  const { trait, origin } = step.use;
  for (let past = state; past.previous; past = past.previous) {
    const earlier = past.step?.use;
    if (!earlier || earlier === step.use) continue;
    if (!trait.conflictsWith?.includes(earlier.trait.type) && !earlier.trait.conflictsWith?.includes(trait.type))
      continue;
    diagnostics.error(
      origin,
      `trait ${trait.type} conflicts with trait ${earlier.trait.type} (${fileAndLine(earlier.origin)}) on ${describeObject(state.object)}`,
      'Use one or the other: narrow their targets, or the clusters that they reach.',
    );
    return false;
  }
  return true;
}

/**
 * Reports a field that `step` has just changed and that a policy of the same priority sets differently. Traits do not
 * declare what they set, and setting a field to its old value leaves no trace. So the earlier step is applied again,
 * twice. It sets the field if the first run changes it and the second does not. The second run tells setting from
 * appending, which two policies may both do.
 */
export function checkPriorities(
  state: ObjectState,
  after: KubeObject,
  step: CompiledStep,
  reapply: (step: CompiledStep, object: KubeObject) => KubeObject,
  diagnostics: Diagnostics,
): void {
  if (after === state.object) return;
  for (let past = state; past.previous; past = past.previous) {
    const earlier = past.step;
    if (!earlier || !haveEqualPriority(earlier, step)) continue;
    const again = reapply(earlier, after);
    const path =
      again === after ? undefined : conflictingField([state.object, after, again, reapply(earlier, again)], []);
    if (!path) continue;
    const conflict = `set ${formatPath(path)} of ${describeObject(after)} to different values`;
    reportPriorityConflict(earlier, step, conflict, diagnostics);
  }
}

/** True for different policies of equal priority. */
export function haveEqualPriority({ use: { policy: a } }: CompiledStep, { use: { policy: b } }: CompiledStep): boolean {
  return a !== undefined && b !== undefined && compareRanks(a, b) === 0 && a.name !== b.name;
}

export function reportPriorityConflict(
  { use: first }: CompiledStep,
  { use: second }: CompiledStep,
  conflict: string,
  diagnostics: Diagnostics,
): void {
  const both = [first, second].map(({ policy, origin }) => `${policy?.name} (${fileAndLine(origin)})`).join(' and ');
  const remedy = 'Raise the priority of the one that should win, or narrow one of them.';
  diagnostics.error(second.origin, `TraitPolicies ${both} have the same priority, and ${conflict}`, remedy);
}

type Value = Json | undefined;

function conflictingField(values: readonly Value[], path: Path): Path | undefined {
  const [before, after, again, twice] = values;
  if (equal(before, after) || equal(after, again)) return undefined;
  if (isObject(after) && isObject(again)) {
    return firstResult([...Object.keys(after), ...Object.keys(again)], (key) =>
      conflictingField(
        values.map((value) => (isObject(value) ? own(value, key) : undefined)),
        [...path, key],
      ),
    );
  }
  if (isList(after) && isList(again) && isKeyed(after) && isKeyed(again)) {
    return firstResult([...after.entries(), ...again.entries()], ([index, entry]) => {
      const sameName = (value: Value): Value =>
        isList(value) ? value.find((each) => entryName(each) === entryName(entry)) : undefined;
      return conflictingField(values.map(sameName), [...path, index]);
    });
  }
  return equal(again, twice) ? path : undefined;
}

function isKeyed(list: readonly Json[]): boolean {
  const names = new Set(list.map(entryName));
  return names.size === list.length && !names.has(undefined);
}
