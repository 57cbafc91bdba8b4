import type { Band, Domain, Option, SpreadProblem } from './problem.js';

interface DomainCount {
  readonly min: number;
  readonly max: number;
  held: number;
  /** Grows while the count is outside its band, which gets the search out of a local minimum. */
  penalty: number;
}

interface Selectable<T> {
  readonly option: T;
  readonly counters: readonly DomainCount[];
  isTaken: boolean;
  /** The step at which it was last taken or dropped. */
  moved: number;
}

const MOST_SWAPS = 100_000;

/**
 * Local search: starts from the top-ranked options, and swaps one at a time until every band holds. It may miss a
 * solution or find a worse one, but it is fast on problems that are too large for the exact search.
 */
export function repair<T extends Option>(
  { count, options, required }: SpreadProblem<T>,
  bands: readonly Band[],
): T[] | undefined {
  const counters = new Map<Domain, DomainCount>(
    bands.flatMap(({ domains, min, max }) =>
      domains.map((domain) => [domain, { min, max, held: 0, penalty: 1 }] as const),
    ),
  );
  const candidates = options.map((option) => ({
    option,
    counters: option.cell.domains.flatMap((domain) => counters.get(domain) ?? []),
    isTaken: false,
    moved: -Infinity,
  }));
  for (const candidate of candidates.slice(0, count)) flip(candidate);
  const free = candidates.slice(required);

  for (let step = 0; step < MOST_SWAPS; step++) {
    const violated = [...counters.values()].filter((counter) => !holds(counter));
    if (violated.length === 0) {
      improveRanking(free);
      return candidates.filter(({ isTaken }) => isTaken).map(({ option }) => option);
    }
    for (const counter of violated) counter.penalty++;
    for (const isTaken of [true, false]) {
      const candidate = mostHelpful(free, isTaken, step);
      if (candidate === undefined) return undefined;
      flip(candidate);
      candidate.moved = step;
    }
  }
  return undefined;
}

/** The best one to flip, among those that did not just move. A tie goes to the one that moved longest ago. */
function mostHelpful<T>(
  candidates: readonly Selectable<T>[],
  isTaken: boolean,
  step: number,
): Selectable<T> | undefined {
  let best: Selectable<T> | undefined;
  let most = -Infinity;
  for (const candidate of candidates) {
    if (candidate.isTaken !== isTaken || candidate.moved >= step - 1) continue;
    const gain = gainOf(candidate);
    if (gain > most || (gain === most && best && candidate.moved < best.moved)) [best, most] = [candidate, gain];
  }
  return best;
}

function gainOf({ counters, isTaken }: Selectable<unknown>): number {
  let gain = 0;
  for (const { min, max, held, penalty } of counters) {
    if (isTaken ? held > max : held < min) gain += penalty;
    else if (isTaken ? held <= min : held >= max) gain -= penalty;
  }
  return gain;
}

/** Swaps in better-ranked options wherever every band still holds. */
function improveRanking(candidates: readonly Selectable<unknown>[]): void {
  for (const [index, better] of candidates.entries()) {
    if (better.isTaken) continue;
    for (const worse of candidates.filter(({ isTaken }, place) => isTaken && place > index).reverse()) {
      const swap = [better, worse];
      swap.forEach(flip);
      if (swap.every(({ counters }) => counters.every(holds))) break;
      swap.forEach(flip);
    }
  }
}

function flip(candidate: Selectable<unknown>): void {
  candidate.isTaken = !candidate.isTaken;
  for (const counter of candidate.counters) counter.held += candidate.isTaken ? 1 : -1;
}

function holds({ min, max, held }: DomainCount): boolean {
  return min <= held && held <= max;
}
