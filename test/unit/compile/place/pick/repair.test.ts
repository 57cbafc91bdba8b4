import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Grid } from '../../../../../src/compile/place/pick/grid.js';
import { repair } from '../../../../../src/compile/place/pick/repair.js';
import { isSpread } from '../../../../../src/compile/place/pick/spread.js';

it.each([1, 2, 3, 4, 5])(
  'finds a spread over four labels that was planted among the least favoured (seed %i)',
  (seed) => {
    const sizes = [4, 6, 8, 3];
    // The smaller of two draws makes the high values rare.
    const lopsided = sizes.map((size) =>
      fc.tuple(fc.nat(size - 1), fc.nat(size - 1)).map((draws) => Math.min(...draws)),
    );
    const noise = fc.sample(fc.noBias(fc.tuple(...lopsided)), { seed, numRuns: 200 });
    const planted = Array.from({ length: 24 }, (_, index) => sizes.map((size) => index % size));
    const grid = new Grid({ spread: sizes.map((_, label) => ({ label: `${label}`, maxSkew: 1 })) });
    const options = [...planted.slice(0, 2), ...noise, ...planted.slice(2)].map((row) => ({
      cell: grid.cellOf(row.map(String)),
    }));
    const { axes } = grid;
    const bands = axes.map(({ domains }) => ({ domains, min: 24 / domains.length, max: 24 / domains.length + 1 }));

    const found = repair({ count: 24, axes, options, required: 2 }, bands);
    expect([found.length, isSpread(found, axes)]).toEqual([24, true]);
    expect(found.slice(0, 2).map((option) => options.indexOf(option))).toEqual([0, 1]);
  },
);
