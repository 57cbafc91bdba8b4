import type { Axis, Band, Domain, Option, Solution, SpreadProblem } from './problem.js';
import { repair } from './repair.js';
import { search } from './search.js';

/** A large `maxSkew` allows many bandings. Once one is solved, only this many more are tried for a better result. */
const MOST_EXTRA_BANDINGS = 100;
/** The search stops after this many bandings that could be neither solved nor ruled out. */
const MOST_UNDECIDED = 8;

/**
 * Of all the picks that meet the spread, the one with the best first option, then the best second, and so on. With
 * three axes or more that is NP-hard, so a large problem may get a worse pick, or stay undecided.
 */
export function solve<T extends Option>(problem: SpreadProblem<T>): Solution<T> {
  const topRanked = problem.options.slice(0, problem.count);
  if (topRanked.length === problem.count && isSpread(topRanked, problem.axes)) return topRanked;
  let best: readonly T[] | undefined;
  let [undecided, extra] = [0, 0];
  for (const bands of bandings(problem.axes, problem.count)) {
    const found = solveWithin(problem, bands);
    if (typeof found !== 'string' && (best === undefined || isBetter(found, best, problem.options))) best = found;
    if (found === 'undecided' && ++undecided === MOST_UNDECIDED) break;
    if (best && extra++ === MOST_EXTRA_BANDINGS) break;
  }
  return best ?? (undecided > 0 ? 'undecided' : 'impossible');
}

function solveWithin<T extends Option>(problem: SpreadProblem<T>, bands: readonly Band[]): Solution<T> {
  const found = takeGreedily(problem, bands) ?? (bands.length > 1 ? search(problem, bands) : 'impossible');
  return found === 'undecided' ? (repair(problem, bands) ?? found) : found;
}

/** For a spread that cannot be met: fills each place from the emptiest domains. A skew of 0 still holds. */
export function evenOut<T extends Option>({ count, axes, options, required }: SpreadProblem<T>): T[] {
  const taken = new Set(options.slice(0, required));
  const tally = tallyOf(taken);
  const crowding = ({ cell }: T): number =>
    cell.domains.reduce((sum, domain, axis) => {
      const held = tally.get(domain) ?? 0;
      return sum + (held > 0 && axes[axis]?.maxSkew === 0 ? Infinity : held);
    }, 0);
  while (taken.size < Math.min(count, options.length)) {
    const rest = options.filter((option) => !taken.has(option));
    const next = rest.reduce((best, option) => (crowding(option) < crowding(best) ? option : best));
    taken.add(next);
    addTo(tally, next);
  }
  return [...taken];
}

export function isSpread(chosen: readonly Option[], axes: readonly Axis[]): boolean {
  const tally = tallyOf(chosen);
  return axes.every(({ domains, maxSkew }) => skewOf(domains.map((domain) => tally.get(domain) ?? 0)) <= maxSkew);
}

export function skewOf(amounts: readonly number[]): number {
  return Math.max(...amounts) - Math.min(...amounts);
}

export function tallyOf(options: Iterable<Option>): Map<Domain, number> {
  const tally = new Map<Domain, number>();
  for (const option of options) addTo(tally, option);
  return tally;
}

function addTo(tally: Map<Domain, number>, { cell }: Option): void {
  for (const domain of cell.domains) tally.set(domain, (tally.get(domain) ?? 0) + 1);
}

/** A banding is one band for each axis. A pick meets the spread if and only if it fits one of these. */
function* bandings([axis, ...others]: readonly Axis[], count: number): Generator<Band[]> {
  if (axis === undefined) {
    yield [];
    return;
  }
  const { domains, maxSkew } = axis;
  const even = count / domains.length;
  // A band whose maximum is the even share allows only the even split, which the first band covers too.
  const lowest = Math.max(0, Math.floor(even) + Math.min(0, 1 - maxSkew));
  for (let min = Math.floor(even); min >= lowest; min--) {
    const max = Math.min(min + maxSkew, count - min * (domains.length - 1));
    for (const rest of bandings(others, count)) yield [{ domains, min, max }, ...rest];
  }
}

/**
 * Takes each option in turn unless a single axis forbids it. That is exact for one axis. With more axes it can fail,
 * though rarely, and any pick that it does find is the best.
 */
function takeGreedily<T extends Option>(
  { count, options, required }: SpreadProblem<T>,
  bands: readonly Band[],
): T[] | undefined {
  const taken: T[] = [];
  const tally = new Map<Domain, number>();
  // `spare` counts the places that are not reserved for a domain below its minimum.
  const axes = bands.map(({ domains, min, max }) => ({ min, max, spare: count - min * domains.length }));
  for (const [index, option] of options.entries()) {
    const held = option.cell.domains.map((domain) => tally.get(domain) ?? 0);
    const isExtra = (min: number, axis: number): boolean => (held[axis] ?? 0) >= min;
    if (axes.some(({ min, max, spare }, axis) => held[axis] === max || (isExtra(min, axis) && spare === 0))) {
      if (index < required) return undefined;
      continue;
    }
    for (const [axis, each] of axes.entries()) if (isExtra(each.min, axis)) each.spare--;
    addTo(tally, option);
    if (taken.push(option) === count) return taken;
  }
  return undefined;
}

function isBetter<T>(found: readonly T[], best: readonly T[], options: readonly T[]): boolean {
  const differs = found.findIndex((option, index) => option !== best[index]);
  return differs >= 0 && options.find((each) => each === found[differs] || each === best[differs]) === found[differs];
}
