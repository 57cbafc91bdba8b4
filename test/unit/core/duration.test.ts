import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatDuration, parseDuration } from '../../../src/core/duration.js';

it.each([
  ['0', 0],
  ['1h30m', 5_400_000],
  ['1.5h', 5_400_000],
  ['.5s', 500],
  ['2d', 172_800_000],
  ['250ms', 250],
  ['3000us', 3],
])('reads %s', (text, milliseconds) => {
  expect(parseDuration(text)).toBe(milliseconds);
});

it.each(['', '30', 'h', '-1h', '1h 30m', '1h30', '1w', '1H', '30min', '1e3s', '1constructor', `${'9'.repeat(400)}d`])(
  'refuses %j',
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
  },
);

it.each([
  [0, '0s'],
  [-5, '0s'],
  [5_400_000, '1h30m'],
  [86_401_001, '1d1s1ms'],
])('writes %d as %s', (milliseconds, text) => {
  expect(formatDuration(milliseconds)).toBe(text);
});

it('reads back what it writes', () => {
  const roundTrip = fc.property(fc.maxSafeNat(), (milliseconds) => {
    expect(parseDuration(formatDuration(milliseconds))).toBe(milliseconds);
  });
  fc.assert(roundTrip, { seed: 1, numRuns: 2000 });
});

it('refuses noise, or reads a duration that survives being written', () => {
  const survives = fc.property(fc.string({ unit: fc.constantFrom(...'019.dhmsn- ') }), (text) => {
    const milliseconds = parseDuration(text);
    if (milliseconds !== undefined) expect(parseDuration(formatDuration(milliseconds))).toBe(milliseconds);
  });
  fc.assert(survives, { seed: 1, numRuns: 5000 });
});
