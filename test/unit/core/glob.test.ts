import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compileGlob } from '../../../src/core/glob.js';

it.each([
  ['eu-*', 'eu-1', true],
  ['eu-*', 'x-eu-1', false],
  ['eu', 'eu-1', false],
  ['eu-?', 'eu-10', false],
  ['a.b*', 'axb', false],
  ['[ab]*', 'a', false],
  ['*/web', 'example.com/team/web', true],
  ['ab*ba', 'aba', false],
  ['*', '', true],
])('%s on %s is %s', (pattern, text, expected) => {
  expect(compileGlob(pattern)(text)).toBe(expected);
});

it('agrees with a regular expression', () => {
  const from = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const agrees = fc.property(from('a', 'b', '*', '?'), from('a', 'b'), (pattern, text) => {
    const regex = new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`);
    expect(compileGlob(pattern)(text)).toBe(regex.test(text));
  });
  fc.assert(agrees, { seed: 1, numRuns: 5000 });
});

it('ends on a pattern that would make a backtracking matcher hang', () => {
  expect(compileGlob(`${'*a'.repeat(200)}*b*`)('a'.repeat(5000))).toBe(false);
});
