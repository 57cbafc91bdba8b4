import { groupBy } from '../../../core/collections.js';
import type { Diagnostics } from '../../../core/diagnostics.js';
import { pathsMatching } from '../../../core/field-path.js';
import { equal, formatPath, getIn } from '../../../core/json.js';
import { listSome } from '../../../core/words.js';
import type { CompiledStep } from '../step.js';
import type { StepContext } from './context.js';
import { type ObjectState, originOfField } from './object-state.js';
import { titleOf } from './refusals.js';

/** Notes on each object what a step has left in it. Returns `states` itself when there is nothing. */
export function withDoubts(
  states: readonly ObjectState[],
  { use, properties }: CompiledStep,
  context: StepContext,
): readonly ObjectState[] {
  const { trait, target } = use;
  if (!trait.doubts) return states;
  const noted = states.map((state) => {
    const { object, lineage } = state;
    const found = lineage.sealed ? [] : (trait.doubts?.(object, properties, context, target?.(object) ?? true) ?? []);
    if (found.length === 0) return state;
    const doubts = found.map((doubt) => ({ ...doubt, title: titleOf(use), value: getIn(object, doubt.path) }));
    return { ...state, isShared: false, doubts: [...(state.doubts ?? []), ...doubts] };
  });
  return noted.some((state, index) => state !== states[index]) ? noted : states;
}

/** One warning for each object and cause, unless a later trait has changed the field. */
export function reportDoubts(state: ObjectState, problems: Diagnostics): void {
  const { object, doubts } = state;
  if (!doubts) return;
  const open = doubts.filter(({ path, value }) => {
    // A later trait may have put an item before this one.
    const pattern = path.map((step) => (typeof step === 'number' ? '*' : step));
    return [path, ...pathsMatching(object, pattern)].some((each) => equal(getIn(object, each), value));
  });
  for (const alike of groupBy(open, ({ title, doubt }) => title + doubt).values()) {
    const [first] = alike;
    if (!first) continue;
    const fields = listSome([...new Set(alike.map(({ path }) => formatPath(path)))]);
    const message = `${first.title} on ${object.kind} ${object.metadata.name}: ${fields} ${first.doubt}`;
    problems.warning(originOfField(state, first.path), message, first.remedy);
  }
}
