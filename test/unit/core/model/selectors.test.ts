import { expect, it } from 'vitest';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { compileSelector, emptySelectionHint, select } from '../../../../src/core/model/selectors.js';
import { linesOf, pathOrigin } from '../../../support/origins.js';

const candidate = (name, labels) => ({ name, labels, facts: { name, labels } });
const clusters = [
  candidate('eu-1', { env: 'prod', region: 'eu', zone: 'a' }),
  candidate('eu-2', { env: 'dev', region: 'eu' }),
  candidate('us-1', { env: 'prod', region: 'us' }),
];

function run(spec, subject = 'cluster', diagnostics = new Diagnostics()) {
  const names = select(spec, subject, clusters, pathOrigin, diagnostics).map(({ name }) => name);
  return { names, lines: linesOf(diagnostics) };
}

it.each([
  [undefined, ['eu-1', 'eu-2', 'us-1']],
  [{}, ['eu-1', 'eu-2', 'us-1']],
  [[], []],
  [{ names: [] }, []],
  [{ names: ['ap-*'] }, []],
  [{ names: ['eu-*'], matchLabels: { env: 'prod' } }, ['eu-1']],
  [
    [{ names: ['us-1'] }, { matchLabels: { env: 'prod' } }],
    ['eu-1', 'us-1'],
  ],
  [{ where: 'cluster.name.endsWith("2")' }, ['eu-2']],
  [{ matchExpressions: [{ key: 'zone', operator: 'Exists' }], where: 'cluster.labels.zone == "a"' }, ['eu-1']],
])('%j picks %j', (spec, names) => {
  expect(run(spec)).toEqual({ names, lines: [] });
});

it.each([
  [[{}, { names: ['eu-1', 'us1'] }], '[1].names[1] | there is no cluster named "us1" | Did you mean "us-1"?'],
  [{ matchLabels: { 'a b': 'c' } }, '"a b" is not a valid label key'],
  [{ matchLabels: { region: 'eu-*' } }, 'Label values are compared exactly.'],
  [
    { matchExpressions: [{ key: 'a', operator: 'in' }] },
    'operator | "in" is not a label operator | Did you mean "In"?',
  ],
  [{ matchExpressions: [{ key: 'a', operator: 'NotIn', values: [] }] }, 'the operator NotIn needs values'],
  [{ matchExpressions: [{ key: 'a', operator: 'Exists', values: ['b'] }] }, 'the operator Exists takes no values'],
  [{ where: 'cluster.labels.zone == "a"' }, 'where | cluster.labels.zone is not set (on clusters eu-2 and us-1)'],
  [{ where: 'cluster.labels.env' }, '"where" gives neither true nor false'],
  [{ where: '${{ true }}' }, 'without ${{ }} around it'],
  [{ where: 'workload.name == "a"' }, 'unknown variable "workload"'],
])('refuses %j', (spec, line) => {
  expect(run(spec).lines).toEqual([expect.stringContaining(line)]);
});

it('names the workload that a where fails for', () => {
  const { lines } = run({ names: ['eu-*'], where: 'workload.labels.zone == "a"' }, 'workload');
  expect(lines).toEqual([expect.stringContaining('workload.labels.zone is not set (for workload eu-2)')]);
});

it('does not miss a name whose file failed to load', () => {
  const diagnostics = new Diagnostics();
  diagnostics.markIncomplete('clusters');
  diagnostics.error(undefined, 'a file is broken', 'Mend it.');
  expect(run({ names: ['ap-1'] }, 'cluster', diagnostics).lines).toEqual([expect.stringContaining('a file is broken')]);
});

it('tells what it reads', () => {
  const spec = [{ names: ['eu-*'], matchLabels: { env: 'prod' } }, { where: '"zone" in cluster.labels' }];
  expect(compileSelector(spec, 'cluster', clusters, pathOrigin, new Diagnostics())).toMatchObject({
    labelKeys: ['env', 'zone'],
    reads: [['cluster', 'labels', 'zone']],
    text: 'names [eu-*], env=prod or where "zone" in cluster.labels',
  });
});

it.each([
  [{ matchLabels: { env: 'prdo' } }, 'Did you mean env: prod?'],
  [{ matchLabels: { env: 'staging' } }, 'The label env is only ever dev and prod.'],
  [{ matchLabels: { regoin: 'eu' } }, 'Did you mean the label region?'],
  [{ matchLabels: { env: 'dev', region: 'us' } }, 'None meets all of env=dev, region=us at once'],
  [{ names: ['ap-*'] }, 'No name matches ap-*; there are eu-1, eu-2 and us-1.'],
  [{ where: 'false' }, 'Check "where"'],
  [[], 'write {} to select everything'],
])('says why %j is empty', (spec, hint) => {
  expect(emptySelectionHint(spec, clusters)).toContain(hint);
});
