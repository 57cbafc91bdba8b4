import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Grid } from '../../../../../src/compile/place/pick/grid.js';
import { solve } from '../../../../../src/compile/place/pick/spread.js';

function problemOf(rows, skews, count, required = 0) {
  const grid = new Grid({ spread: skews.map((maxSkew, label) => ({ label: `${label}`, maxSkew })) });
  const options = rows.map((row, index) => ({ index, cell: grid.cellOf(row.map(String)) }));
  return { count, axes: grid.axes, options, required };
}

function meets(chosen, { axes }) {
  return axes.every(({ domains, maxSkew }, axis) => {
    const held = domains.map((domain) => chosen.filter(({ cell }) => cell.domains[axis] === domain).length);
    return Math.max(...held) - Math.min(...held) <= maxSkew;
  });
}

/** In lexicographic order. */
function* subsets(items, size) {
  if (size === 0) return yield [];
  for (const [index, item] of items.entries()) {
    for (const rest of subsets(items.slice(index + 1), size - 1)) yield [item, ...rest];
  }
}

it('gives the very choice that brute force finds first, or none when there is none', () => {
  const value = fc.nat(2);
  const rows = fc.array(fc.tuple(value, value, value, value), { minLength: 4, maxLength: 11, size: 'max' });
  const skews = fc.array(fc.constantFrom(1, 1, 1, 2), { minLength: 1, maxLength: 4 });
  const outcomes = { possible: 0, impossible: 0 };
  fc.assert(
    fc.property(rows, skews, fc.nat(), fc.nat(2), (all, maxSkews, size, required) => {
      const count = 2 + (size % (all.length - 1));
      const problem = problemOf(all, maxSkews, count, required);
      const expected = [...subsets(problem.options, count)].find(
        (each) => each.slice(0, required).every(({ index }, place) => index === place) && meets(each, problem),
      );
      outcomes[expected ? 'possible' : 'impossible']++;
      const found = solve(problem);
      expect(typeof found === 'string' ? found : found.map(({ index }) => index)).toEqual(
        expected?.map(({ index }) => index) ?? 'impossible',
      );
    }),
    { seed: 4, numRuns: 3000 },
  );
  expect(Math.min(outcomes.possible, outcomes.impossible)).toBeGreaterThan(500);
});

it('settles two labels on a large fleet, where the favourites lead astray', () => {
  // Each row can use its own column or the next, but the last row only its own.
  const size = 300;
  const rows = [
    ...Array.from({ length: size - 1 }, (_, row) => [row, row + 1]),
    ...Array.from({ length: size }, (_, row) => [row, row]),
  ];
  expect(solve(problemOf(rows, [1, 1], size)).map(({ index }) => rows[index])).toEqual(rows.slice(size - 1));
});

it('finds a spread over three labels that lies hidden among a thousand clusters', () => {
  const noise = fc.sample(fc.noBias(fc.tuple(fc.nat(11), fc.nat(11), fc.nat(11))), { seed: 4, numRuns: 1000 });
  const problem = problemOf(noise, [1, 1, 1], 120);
  const found = solve(problem);
  expect(found).toHaveLength(120);
  expect(meets(found, problem)).toBe(true);
});

it('finds an exactly even spread over four labels', () => {
  const sizes = [12, 8, 24, 12];
  const noise = fc.sample(fc.noBias(fc.tuple(...sizes.map((size) => fc.nat(size - 1)))), { seed: 4, numRuns: 120 });
  const planted = Array.from({ length: 24 }, (_, index) => sizes.map((size, axis) => (index + axis) % size));
  const problem = problemOf([...noise, ...planted], [1, 1, 1, 1], 24);
  const found = solve(problem);
  expect([found.length, meets(found, problem)]).toEqual([24, true]);
});

it('gives up, and says so, on a puzzle that only exhaustion would settle', () => {
  // In an addition table of even order, no cells take each row, column and sum once.
  const order = 14;
  const rows = Array.from({ length: order ** 2 }, (_, cell) => [Math.floor(cell / order), cell % order]);
  const table = rows.map(([row, column]) => [row, column, (row + column) % order]);
  expect(solve(problemOf(table, [1, 1, 1], order))).toBe('undecided');
});
