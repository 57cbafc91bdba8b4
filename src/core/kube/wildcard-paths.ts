import { getIn, type Json, keysOf, type Path } from '../json.js';

/** The paths in `value` that a pattern leads to. Its step `*` stands for every item of a list or map. */
export function pathsMatching(value: Json | undefined, pattern: Path): Path[] {
  if (value === undefined) return [];
  const [step, ...rest] = pattern;
  if (step === undefined) return [[]];
  const steps = step === '*' ? keysOf(value) : [step];
  return steps.flatMap((each) => pathsMatching(getIn(value, [each]), rest).map((path) => [each, ...path]));
}
