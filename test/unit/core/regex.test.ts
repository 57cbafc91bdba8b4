import { expect, it } from 'vitest';
import { compileRegex } from '../../../src/core/regex.js';

it.each([
  ['anywhere in the text', 'b', 'abc', true],
  ['a flag', '(?i)^ABC$', 'abc', true],
  ['a POSIX class', '^[[:alpha:]]+$', 'abc', true],
  ['no line end before the end', '^a$', 'a\n', false],
  ['a host name', '^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?\\.){1,10}[a-z]{2,63}$', 'a.example.com', true],
  ['letters of any script', '(?i)^\\pL{1,253}$', 'Größe', true],
  ['what makes a backtracking matcher hang', '^(a+)+$', `${'a'.repeat(10_000)}!`, false],
])('matches %s', (_, pattern, text, expected) => {
  expect(compileRegex(pattern)?.test(text)).toBe(expected);
});

it.each([
  ['lookahead', '(?=a)'],
  ['a backreference', '(a)\\1'],
  ['an open group', '(a'],
  ['many counted repeats', 'a{1000}'.repeat(1100)],
  ['a long group repeated', `(${'a'.repeat(1000)}){1000}`],
  ['a long group repeated, with a bracket in a class', `(${'a'.repeat(1000)}[(]){1000}`],
  ['many wide classes without case', `(?i)${'[\\x{100}-\\x{1e900}]'.repeat(400)}`],
])('refuses %s', (_, pattern) => {
  expect(compileRegex(pattern)).toBeUndefined();
});
