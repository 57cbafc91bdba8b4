import type { Band, Domain, Option, Problem } from './problem.js';

interface Gauge {
  readonly min: number;
  readonly max: number;
  held: number;
  /** Grows for as long as the domain is outside its band, which leads the search out of a rut. */
  urgency: number;
}

interface Piece<T> {
  readonly option: T;
  readonly gauges: readonly Gauge[];
  isTaken: boolean;
  /** The step at which it last went in or out. */
  moved: number;
}

const MOST_SWAPS = 100_000;

/**
 * Starts from the favourites, and swaps one for another until every band holds. It proves nothing when it fails, and
 * what it finds need not be the very best; but it solves in moments the puzzles that wear an exact search out.
 */
export function repair<T extends Option>(
  { count, options, required }: Problem<T>,
  bands: readonly Band[],
): T[] | undefined {
  const gauges = new Map<Domain, Gauge>(
    bands.flatMap(({ domains, min, max }) =>
      domains.map((domain) => [domain, { min, max, held: 0, urgency: 1 }] as const),
    ),
  );
  const pieces = options.map((option) => ({
    option,
    gauges: option.cell.domains.flatMap((domain) => gauges.get(domain) ?? []),
    isTaken: false,
    moved: -Infinity,
  }));
  for (const piece of pieces.slice(0, count)) flip(piece);
  const free = pieces.slice(required);

  for (let step = 0; step < MOST_SWAPS; step++) {
    const astray = [...gauges.values()].filter((gauge) => !holds(gauge));
    if (astray.length === 0) {
      favourTheBetter(free);
      return pieces.filter(({ isTaken }) => isTaken).map(({ option }) => option);
    }
    for (const gauge of astray) gauge.urgency++;
    for (const isTaken of [true, false]) {
      const piece = mostHelpful(free, isTaken, step);
      if (piece === undefined) return undefined;
      flip(piece);
      piece.moved = step;
    }
  }
  return undefined;
}

/** Of the pieces that did not move a moment ago; among equals, the one that has rested longest. */
function mostHelpful<T>(pieces: readonly Piece<T>[], isTaken: boolean, step: number): Piece<T> | undefined {
  let best: Piece<T> | undefined;
  let most = -Infinity;
  for (const piece of pieces) {
    if (piece.isTaken !== isTaken || piece.moved >= step - 1) continue;
    const gain = gainOf(piece);
    if (gain > most || (gain === most && best && piece.moved < best.moved)) [best, most] = [piece, gain];
  }
  return best;
}

function gainOf({ gauges, isTaken }: Piece<unknown>): number {
  let gain = 0;
  for (const { min, max, held, urgency } of gauges) {
    if (isTaken ? held > max : held < min) gain += urgency;
    else if (isTaken ? held <= min : held >= max) gain -= urgency;
  }
  return gain;
}

/** Makes each swap for a better option that leaves every band holding. */
function favourTheBetter(pieces: readonly Piece<unknown>[]): void {
  for (const [index, better] of pieces.entries()) {
    if (better.isTaken) continue;
    for (const worse of pieces.filter(({ isTaken }, place) => isTaken && place > index).reverse()) {
      const swap = [better, worse];
      swap.forEach(flip);
      if (swap.every(({ gauges }) => gauges.every(holds))) break;
      swap.forEach(flip);
    }
  }
}

function flip(piece: Piece<unknown>): void {
  piece.isTaken = !piece.isTaken;
  for (const gauge of piece.gauges) gauge.held += piece.isTaken ? 1 : -1;
}

function holds({ min, max, held }: Gauge): boolean {
  return min <= held && held <= max;
}
