import type { Diagnostics } from '../../../core/diagnostics.js';
import { equal } from '../../../core/json.js';
import { describeObject } from '../../../core/kube/object.js';
import { listSome } from '../../../core/words.js';
import type { CompiledStep } from '../step.js';
import { objectAfter } from '../trait.js';
import type { StepContext } from './context.js';
import type { ObjectState } from './object-state.js';
import { reportRefusal, titleOf } from './refusals.js';

/** The objects that match a step's target and suit its trait. Objects in SOPS files match only an explicit target. */
export function matchingObjects(
  states: readonly ObjectState[],
  { use, properties }: CompiledStep,
  context: StepContext,
): readonly ObjectState[] {
  const { trait, target } = use;
  return states.filter((state) => {
    if (target ? !target(state.object) : state.lineage.sealed) return false;
    context.state = state;
    return trait.suits?.(state.object, properties, context) ?? true;
  });
}

/** The matching objects that are to be changed. Empty if the step as a whole is refused. */
export function objectsToChange(
  matches: readonly ObjectState[],
  step: CompiledStep,
  context: StepContext,
  problems: Diagnostics,
): readonly ObjectState[] {
  const { use, properties } = step;
  const { trait, target, origin } = use;
  const open = matches.filter(({ lineage }) => !lineage.sealed);
  if (open.length < matches.length) for (const state of matches) checkSealed(state, step, context, problems);
  if (open.length === 0) return open;

  const objects = open.map(({ object }) => object);
  if (trait.single && !target && objects.length > 1) {
    const message = `${titleOf(use)} suits several objects: ${listSome(objects.map(describeObject))}`;
    problems.error(origin, message, `Say which with a target, such as {name: ${objects[0]?.metadata.name}}.`);
    return [];
  }
  const refusal = trait.check?.(objects, properties, context);
  if (refusal) reportRefusal(refusal, use, undefined, problems);
  return refusal ? [] : trait.once ? open.slice(0, 1) : open;
}

function checkSealed(
  state: ObjectState,
  { use, properties }: CompiledStep,
  context: StepContext,
  problems: Diagnostics,
): void {
  const { object, lineage } = state;
  context.state = state;
  if (!lineage.sealed || equal(objectAfter(use.trait.apply(object, properties, context)), object)) return;
  const message = `${titleOf(use)} would change ${describeObject(object)}, which is in the SOPS file ${lineage.sealed.file}`;
  problems.error(use.origin, message, 'Narrow the target, or make the change with `sops edit`.');
}
