import { expect, it } from 'vitest';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { compileTarget, describeTarget } from '../../../../src/core/model/targets.js';
import { linesOf, pathOrigin } from '../../../support/origins.js';

const objects = [
  { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web', namespace: 'shop', labels: { tier: 'a' } } },
  { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web-lb', namespace: 'shop' } },
  { apiVersion: 'serving.knative.dev/v1', kind: 'Service', metadata: { name: 'fn' } },
];

it.each([
  [{}, ['web', 'web-lb', 'fn']],
  [[], []],
  [{ kind: 'Service' }, ['web-lb', 'fn']],
  [{ kind: 'Service', group: '' }, ['web-lb']],
  [{ name: 'web' }, ['web']],
  [{ name: 'web*', namespace: 'sh?p' }, ['web', 'web-lb']],
  [{ namespace: '' }, ['fn']],
  [
    [{ matchLabels: { tier: 'a' } }, { name: 'fn' }],
    ['web', 'fn'],
  ],
])('%j picks %j', (spec, names) => {
  const diagnostics = new Diagnostics();
  const picked = objects.filter(compileTarget(spec, pathOrigin, diagnostics));
  expect(picked.map(({ metadata }) => metadata.name)).toEqual(names);
  expect(linesOf(diagnostics)).toEqual([]);
});

it.each([
  [{ group: 'apps/v1' }, 'group | "apps/v1" is not an API group | Write group: "apps".'],
  [[{}, { group: 'v1' }], '[1].group | "v1" is not an API group | Write group: "".'],
  [{ kind: '*' }, "kind | a target's kind takes no wildcard"],
  [{ matchLabels: { a: 'b c' } }, 'matchLabels.a | "b c" is not a valid label value'],
])('refuses %j', (spec, line) => {
  const diagnostics = new Diagnostics();
  compileTarget(spec, pathOrigin, diagnostics);
  expect(linesOf(diagnostics)).toEqual([expect.stringContaining(line)]);
});

it('describes a target', () => {
  expect(describeTarget([{ kind: 'Job', name: 'a*', namespace: 'b' }, { matchLabels: { c: 'd' } }])).toBe(
    'Job named a* in namespace b or any object labelled c=d',
  );
});
