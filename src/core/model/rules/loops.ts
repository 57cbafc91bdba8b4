// The parts of a rule that decide what else is evaluated: `&&`, `||`, and the macros that bind a variable.
import { spend } from '../expressions/cost.js';
import { mapOf } from '../expressions/functions.js';
import { ExpressionError } from '../expressions/problem.js';
import type { Trail } from './fields.js';
import { fail, isMapping, isSequence, Optional, sortedBy, typeOf, Unknowable } from './values.js';

export interface Frame {
  readonly trail: Trail;
  /** The values of the loop variables, outermost first. */
  readonly locals: unknown[];
  variable(name: string): unknown;
}

export type Run = (frame: Frame) => unknown;

export function truthOf(value: unknown): boolean {
  return typeof value === 'boolean' ? value : fail(`uses ${typeOf(value)} where true or false is needed`);
}

/**
 * `decisive` if any of the tests gives that, whatever went wrong in the others. If what only the cluster knows may have
 * decided it, that comes before any error. With `forgets`, a test that does not decide is dropped from the causes.
 */
function anyGives(
  decisive: boolean,
  count: number,
  test: (index: number) => unknown,
  trail: Trail,
  forgets: boolean,
): boolean {
  const mark = trail.causes.length;
  let trouble: { error: Error; causes: Trail['causes'] } | undefined;
  for (let index = 0; index < count; index++) {
    const start = trail.causes.length;
    try {
      if (truthOf(test(index)) !== decisive) {
        if (forgets && index < count - 1) trail.causes.length = Math.min(start, trail.causes.length);
        continue;
      }
      trail.causes.splice(mark, start - mark);
      return decisive;
    } catch (error) {
      if (!(error instanceof ExpressionError || error instanceof Unknowable)) throw error;
      spend(20);
      const causes = trail.causes.splice(start);
      if (!trouble || error instanceof Unknowable) trouble = { error, causes };
    }
  }
  if (!trouble) return !decisive;
  trail.causes.splice(mark, Infinity, ...trouble.causes);
  throw trouble.error;
}

/** `||` or `&&`. Each side of a false `||` is a cause of that, but a true side of `&&` is none. */
export function either(isOr: boolean, sides: readonly Run[]): Run {
  return (frame) => anyGives(isOr, 2, (index) => sides[index]?.(frame), frame.trail, !isOr);
}

interface Macro {
  readonly range: Run;
  /** Where its first variable is among the locals. */
  readonly depth: number;
  readonly variables: number;
  readonly bodies: readonly Run[];
}

/** The keys or indexes of a loop's range, and a function that sets its variables for one of them. */
function start({ range, depth, variables }: Macro, frame: Frame): [readonly unknown[], (index: number) => void] {
  const all = range(frame);
  if (!isSequence(all) && !isMapping(all)) fail(`cannot loop over ${typeOf(all)}`);
  const keys = isSequence(all) ? (variables === 1 ? all : all.map((_, index) => BigInt(index))) : [...all.keys()];
  const enter = (index: number): void => {
    spend(1);
    frame.locals[depth] = keys[index];
    if (variables === 2) frame.locals[depth + 1] = isSequence(all) ? all[index] : all.get(keys[index]);
  };
  return [keys, enter];
}

const quantifier =
  (decisive: boolean) =>
  (macro: Macro): Run =>
  (frame) => {
    const [keys, enter] = start(macro, frame);
    const { causes } = frame.trail;
    const mark = causes.length;
    const test = (index: number): unknown => {
      enter(index);
      return macro.bodies[0]?.(frame);
    };
    const result = anyGives(decisive, keys.length, test, frame.trail, true);
    // When no item stands out, the range as a whole is the cause.
    if (result !== decisive) causes.length = Math.min(mark, causes.length);
    return result;
  };

type Kept = readonly (readonly [key: unknown, value: unknown])[];

/** A loop with a condition, a value, or both in that order. */
const collecting =
  (hasCondition: boolean, hasValue: boolean, finish: (kept: Kept) => unknown) =>
  (macro: Macro): Run =>
  (frame) => {
    const [keys, enter] = start(macro, frame);
    const { causes } = frame.trail;
    const kept: [unknown, unknown][] = [];
    for (const [index, key] of keys.entries()) {
      const mark = causes.length;
      enter(index);
      const isKept = !hasCondition || truthOf(macro.bodies[0]?.(frame));
      if (isKept) kept.push([key, hasValue ? macro.bodies.at(-1)?.(frame) : key]);
      if (!isKept || kept.length > 1 || !hasCondition) causes.length = Math.min(mark, causes.length);
    }
    return finish(kept);
  };

const asList = (kept: Kept): unknown[] => kept.map(([, value]) => value);
const asMap = (kept: Kept): unknown => mapOf(kept.flat(1));
const asEntries = (kept: Kept): unknown =>
  mapOf(
    asList(kept).flatMap((map) =>
      isMapping(map) ? [...map.keys()].flatMap((key) => [key, map.get(key)]) : fail('needs a map'),
    ),
  );
const justOne = collecting(true, false, (kept) => kept.length === 1);

/** Binds one value, if `unwrap` finds one. */
const binding =
  (unwrap: (value: unknown) => unknown, wrap: (result: unknown) => unknown) =>
  ({ range, depth, bodies }: Macro): Run =>
  (frame) => {
    const value = unwrap(range(frame));
    frame.locals[depth] = value;
    return value === undefined ? new Optional() : wrap(bodies[0]?.(frame));
  };
const asItIs = (value: unknown): unknown => value;
const inside = (value: unknown): unknown => (value instanceof Optional ? value.value : fail('needs an optional value'));

const MACROS: readonly (readonly [name: string, variables: number, bodies: number, (macro: Macro) => Run])[] = [
  ...[1, 2].flatMap((variables) => [
    ['all', variables, 1, quantifier(false)] as const,
    ['exists', variables, 1, quantifier(true)] as const,
    ['exists_one', variables, 1, justOne] as const,
    ['existsOne', variables, 1, justOne] as const,
  ]),
  ...[1, 2].flatMap((bodies) => [
    ['map', 1, bodies, collecting(bodies === 2, true, asList)] as const,
    ['transformList', 2, bodies, collecting(bodies === 2, true, asList)] as const,
    ['transformMap', 2, bodies, collecting(bodies === 2, true, asMap)] as const,
    ['transformMapEntry', 2, bodies, collecting(bodies === 2, true, asEntries)] as const,
  ]),
  ['filter', 1, 1, collecting(true, false, asList)],
  ['sortBy', 1, 1, collecting(false, true, (kept) => sortedBy(kept, ([, rank]) => rank).map(([item]) => item))],
  ['bind', 1, 1, binding(asItIs, asItIs)],
  ['optMap', 1, 1, binding(inside, (result) => new Optional(result))],
  ['optFlatMap', 1, 1, binding(inside, asItIs)],
];

/** By name and number of arguments, as in `all/2`. */
export const LOOPS = new Map(
  MACROS.map(([name, variables, bodies, compile]) => [`${name}/${variables + bodies}`, { variables, compile }]),
);
