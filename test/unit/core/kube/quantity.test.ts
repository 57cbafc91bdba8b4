import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isStoredAs, parseQuantity } from '../../../../src/core/kube/quantity.js';

describe('isStoredAs', () => {
  it.each([
    [0.5, '500m'],
    ['1Gi', '1024Mi'],
    ['1.5Ki', 1536],
    ['1e3', '1k'],
    ['1E', '1E18'],
    ['+.5', '0.50'],
    ['5.', '5'],
    ['0', '-0Gi'],
    [1e-7, '100n'],
    [9007199254740993n, '9007199254740993'],
    ['10e999999999999999999999', '1e1000000000000000000000'],
  ])('finds %s equal to %s', (a, b) => {
    expect(isStoredAs(a, b)).toBe(true);
  });

  it.each([
    ['1G', '1Gi'],
    ['1m', '1M'],
    ['1', '-1'],
    ['9007199254740993', '9007199254740992'],
    ['1e999999999', '1e999999998'],
    ['much', 'much'],
    [undefined, undefined],
  ])('tells %s from %s', (a, b) => {
    expect(isStoredAs(a, b)).toBe(false);
  });

  it('goes by the amount, however it is written', () => {
    const thousandths = { m: 1n, '': 1000n, k: 10n ** 6n, e4: 10n ** 7n, Ki: 1024_000n, Mi: 1024n * 1024_000n };
    const written = fc
      .tuple(fc.bigInt(-(10n ** 25n), 10n ** 25n), fc.constantFrom(...Object.keys(thousandths)))
      .map(([amount, suffix]) => ({ text: `${amount}${suffix}`, amount: amount * thousandths[suffix] }));
    const property = fc.property(written, ({ text, amount }) => {
      expect(isStoredAs(text, `${amount}m`)).toBe(true);
      expect(isStoredAs(text, `${amount}000.0u`)).toBe(true);
      expect(isStoredAs(text, `${amount + 1n}m`)).toBe(false);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe('parseQuantity', () => {
  it.each(['', '.', 'Gi', '1K', '1GB', '1gi', '1 Gi', '1e', '1e1.5', '1e3k', '--1', '1,5', '0x10', true, null, NaN])(
    'refuses %j',
    (value) => {
      expect(parseQuantity(value)).toBeUndefined();
    },
  );

  it('gives, for any text, nothing or an amount that reads back the same', () => {
    const text = fc.string({ unit: fc.constantFrom(...'0019999.+-eEiKMm'), maxLength: 12 });
    const property = fc.property(text, (each) => {
      const quantity = parseQuantity(each);
      fc.pre(quantity !== undefined);
      expect(parseQuantity(`${quantity.digits}e${quantity.exponent}`)).toEqual(quantity);
    });
    fc.assert(property, { seed: 2, numRuns: 1000 });
  });
});
