import { expect, it } from 'vitest';
import { isLabelKey, isLabelValue, matchesLabels } from '../../../../src/core/kube/labels.js';

it.each([
  ['env', 'In', ['dev', 'prod'], true],
  ['zone', 'In', [''], false],
  ['env', 'NotIn', ['prod'], false],
  ['zone', 'NotIn', ['a'], true],
  ['blank', 'Exists', undefined, true],
  ['constructor', 'Exists', undefined, false],
  ['env', 'DoesNotExist', undefined, false],
  ['env', 'Equals', ['prod'], false],
])('%s %s %j is %s', (key, operator, values, expected) => {
  expect(matchesLabels({ matchExpressions: [{ key, operator, values }] }, { env: 'prod', blank: '' })).toBe(expected);
});

it('needs every part, and nothing when there is none', () => {
  expect(matchesLabels({ matchLabels: { a: '1', b: '2' } }, { a: '1' })).toBe(false);
  expect(matchesLabels({}, undefined)).toBe(true);
});

it('knows a label key', () => {
  expect(['a', 'A_b.c-d', 'app.kubernetes.io/name', 'a'.repeat(63)].filter((key) => !isLabelKey(key))).toEqual([]);
  const bad = ['', '/a', 'a/', 'a/b/c', 'A.io/b', 'a..b/c', '-a', 'a b', 'a\n', 'a'.repeat(64), `${'a'.repeat(254)}/b`];
  expect(bad.filter(isLabelKey)).toEqual([]);
});

it('knows a label value', () => {
  expect(['', '1.2_a-B', 'a/b', 'a-', 'a'.repeat(64)].filter(isLabelValue)).toEqual(['', '1.2_a-B']);
});
