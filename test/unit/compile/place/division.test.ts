import fc from 'fast-check';
import { expect, it } from 'vitest';
import { shareOf, weightingsOf } from '../../../../src/compile/place/division.js';

const divide = (total, min, weights) => weightingsOf(weights).map((weighting) => shareOf(total, min, weighting));

/** Webster's method as the textbook has it: one replica at a time. */
function oneByOne(total, min, weights) {
  const shares = weights.map(() => min);
  for (let left = total - min * weights.length; left > 0; left--) {
    const [next] = [...weights.keys()].sort(
      (a, b) => weights[b] * (2 * shares[a] + 1) - weights[a] * (2 * shares[b] + 1) || weights[a] - weights[b],
    );
    shares[next]++;
  }
  return shares;
}

it.each([
  ['evenly, the odd one to the first', 10, 1, [1, 1, 1], [4, 3, 3]],
  ['by weight', 100, 1, [2, 1, 1], [50, 25, 25]],
  ['with a floor for the light', 10, 2, [100, 1, 1], [6, 2, 2]],
  ['with none for some, when min is 0', 2, 0, [1, 1, 1], [1, 1, 0]],
  ['with only min for a weight of 0', 9, 1, [0, 1], [1, 8]],
  ['the largest numbers exactly', 1_000_000, 1, [100_000, 99_999, 1], [500_000, 499_995, 5]],
])('divides %s', (_name, total, min, weights, shares) => {
  expect(divide(total, min, weights)).toEqual(shares);
});

it('gives shares that are Webster’s, sum to the total, keep to min, and never shrink as the total grows', () => {
  const weights = fc.array(fc.nat(12), { minLength: 1, maxLength: 9 }).filter((all) => all.some((each) => each > 0));
  fc.assert(
    fc.property(weights, fc.nat(3), fc.nat(80), (all, min, spare) => {
      const total = min * all.length + spare;
      const shares = divide(total, min, all);
      expect(shares).toEqual(oneByOne(total, min, all));
      expect(shares.reduce((sum, each) => sum + each)).toBe(total);
      expect(Math.min(...shares)).toBeGreaterThanOrEqual(min);
      expect(divide(total + 1, min, all).filter((share, index) => share < shares[index])).toEqual([]);
    }),
    { seed: 4, numRuns: 2000 },
  );
});
