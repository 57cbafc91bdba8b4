import { expect, it } from 'vitest';
import { minorOf, parseVersion } from '../../../../src/core/kube/version.js';

it.each([
  ['1.34', { major: 1, minor: 34 }],
  ['1.30', { major: 1, minor: 30 }],
  ['1.34+', { major: 1, minor: 34 }],
  ['v1.34.0', { major: 1, minor: 34, patch: 0 }],
  ['v1.34.3-eks-1', { major: 1, minor: 34, patch: 3 }],
  ['v1.31.4+k3s1', { major: 1, minor: 31, patch: 4 }],
  ['1.33.5-gke.1080000', { major: 1, minor: 33, patch: 5 }],
])('reads %s', (text, version) => {
  expect(parseVersion(text)).toStrictEqual(version);
  expect(minorOf(text)).toBe(`1.${version.minor}`);
});

it.each(['', '1', '1.', '1.x', '1.34.', '1.34.3.1', '>=1.31', ' 1.34', '1.34\n', 'latest'])('refuses %j', (text) => {
  expect(parseVersion(text)).toBeUndefined();
  expect(minorOf(text)).toBeUndefined();
});
