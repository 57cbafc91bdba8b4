import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { compileQuery } from '../../../../src/core/model/status-query.js';
import { fileOrigin } from '../../../../src/core/origin.js';
import { mergeStatuses } from '../../../../src/status/fold/merge-statuses.js';
import { runQuery } from '../../../../src/status/fold/query.js';

const compile = (spec, diagnostics = new Diagnostics()) =>
  compileQuery({ spec, origin: fileOrigin('policies/a.yaml') }, diagnostics);
const rows = [
  ['a', 'eu', { ready: 1, load: '0.5' }],
  ['b', 'us', { ready: 4, load: 'high' }],
  ['c', 'eu', { ready: 2, load: null }],
  ['d', 'eu', {}],
].map(([name, region, status]) => ({
  cluster: name,
  scope: { inventory: { name }, cluster: { labels: { region } }, returned: { status } },
}));
const name = { name: 'name', def: 'inventory.name' };
const count = { name: 'n', type: 'COUNT' };
const all = ['SUM', 'AVG', 'MIN', 'MAX'].map((type) => ({ name: type, type, subject: 'returned.status.ready' }));
const reported = 'has(returned.status.ready)';

describe('a StatusCollector', () => {
  it.each([
    ['counts silent clusters too', { combinedFields: [count] }, { rows: [{ n: 4 }] }],
    ['filters and selects', { filter: `!${reported}`, select: [name] }, { rows: [{ name: 'd' }] }],
    ['takes a null filter for false', { filter: 'null', select: [name] }, { rows: [] }],
    ['says what its limit cut', { select: [name], limit: 1 }, { rows: [{ name: 'a' }], omitted: 3 }],
    [
      'groups',
      {
        filter: reported,
        groupBy: [{ name: 'region', def: 'cluster.labels.region' }],
        combinedFields: [count, ...all],
      },
      {
        rows: [
          { region: 'eu', n: 2, SUM: 3, AVG: 1.5, MIN: 1, MAX: 2 },
          { region: 'us', n: 1, SUM: 4, AVG: 4, MIN: 4, MAX: 4 },
        ],
      },
    ],
    [
      'combines no rows into one',
      { filter: 'false', combinedFields: [count, ...all] },
      { rows: [{ n: 0, SUM: 0, AVG: null, MIN: null, MAX: null }] },
    ],
    ['makes no group of no rows', { filter: 'false', groupBy: [name], combinedFields: [count] }, { rows: [] }],
    [
      'leaves out a row that fails, and says so',
      { combinedFields: [count, all[0]] },
      {
        rows: [{ n: 3, SUM: 7 }],
        errors: [{ column: 'SUM', cluster: 'd', clusters: 1, message: expect.stringContaining('ready') }],
      },
    ],
    [
      'reads numbers in strings, skips nulls and tells of the rest',
      { filter: reported, combinedFields: [{ name: 'load', type: 'AVG', subject: 'returned.status.load' }] },
      {
        rows: [{ load: 0.5 }],
        errors: [{ column: 'load', cluster: 'b', clusters: 1, message: 'the subject is not a number' }],
      },
    ],
    [
      'tells of a filter that gives no boolean',
      { filter: 'inventory.name', select: [name] },
      { rows: [], errors: [{ cluster: 'a', clusters: 4, message: 'the filter gives neither true nor false' }] },
    ],
  ])('%s', (_title, spec, result) => {
    expect(runQuery(compile(spec), rows)).toEqual(result);
  });

  it.each([
    [{}, 'has no columns'],
    [{ select: [name], combinedFields: [count] }, 'select cannot be used with'],
    [{ groupBy: [name] }, 'nothing to combine'],
    [{ combinedFields: [{ ...count, subject: '1' }] }, 'COUNT takes no subject'],
    [{ combinedFields: [{ name: 'n', type: 'SUM' }] }, 'SUM needs a subject'],
    [{ select: [name, name] }, 'two columns are named "name"'],
    [{ select: [{ name: 'a', def: 'retuned.status' }] }, 'retuned'],
  ])('refuses %j', (spec, cause) => {
    const diagnostics = new Diagnostics();
    expect(compile(spec, diagnostics)).toBeUndefined();
    expect(diagnostics.list().map(({ message }) => message)).toEqual([expect.stringContaining(cause)]);
  });
});

describe('the summary of several statuses', () => {
  const is = (type, status) => ({ conditions: [{ type, status }] });
  it.each([
    [
      'is a lone status whole',
      [{ a: 1, b: 'x', c: [1], ...is('Ready', 'True') }],
      { a: 1, b: 'x', c: [1], ...is('Ready', 'True') },
    ],
    [
      'takes the worst number',
      [{ readyReplicas: 2, unavailableReplicas: 1 }, { readyReplicas: 3 }],
      { readyReplicas: 2, unavailableReplicas: 1 },
    ],
    ['takes a counter that is left out for zero', [{ readyReplicas: 2 }, {}], { readyReplicas: 0 }],
    [
      'does not let a silent cluster hide',
      [{ readyReplicas: 2, ready: true, phase: 'Up', ...is('Available', 'True') }, undefined],
      { readyReplicas: 0, ready: false, ...is('Available', 'Unknown') },
    ],
    [
      'takes the worst condition',
      [is('Available', 'True'), is('Available', 'False'), undefined],
      is('Available', 'False'),
    ],
    [
      'knows the conditions that are bad when true',
      [is('Failed', 'True'), is('Failed', 'False')],
      is('Failed', 'True'),
    ],
    [
      'leaves out what differs in shape',
      [
        { a: 1, b: { c: 1 } },
        { a: 'x', b: { c: 2 } },
      ],
      { b: { c: 1 } },
    ],
  ])('%s', (_title, statuses, merged) => {
    expect(mergeStatuses(statuses)).toEqual(merged);
  });
});
