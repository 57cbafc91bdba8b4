import { expect, it } from 'vitest';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { readBindings } from '../../../../src/output/state/bindings.js';
import { ours, placement, workload } from '../../../support/fleets.js';
import { linesOf } from '../../../support/origins.js';
import { clouds, outputOf, placed } from '../../../support/placement.js';

const PATH = '.fanfold/bindings/p.yaml';
const flags = { createOnly: true, wantSingletonReportedState: false, statusCollectors: ['ready'] };
const text = placed([
  ...clouds({ aws: 1, gcp: 1 }),
  workload('shop'),
  ours('StatusCollector', 'ready', {}),
  placement('p', { pick: { count: 2, spread: [{ label: 'cloud' }], handover: true }, ...flags }),
]).files.get(PATH);

function read(content) {
  const diagnostics = new Diagnostics();
  const kept = readBindings(outputOf(content === undefined ? [] : [[PATH, content]], ['p'], diagnostics), diagnostics);
  return { kept, problems: linesOf(diagnostics) };
}

it('writes one line for each fact', () => {
  expect(text).toMatchInlineSnapshot(`
    "# Written by fanfold build. Do not edit.
    apiVersion: fanfold.dev/v1
    kind: Binding
    metadata:
      name: p
    spec:
      createOnly: true
      destinations:
      - name: aws-1
      - name: gcp-1
      pick:
        count: 2
        handover: true
        spread:
        - label: cloud
          maxSkew: 1
      statusCollectors:
      - ready
      workloads:
      - shop
    "
  `);
});

it('reads what a checkout gave other line ends', () => {
  const { kept, problems } = read(text.replaceAll('\n', '\r\n'));
  expect([[...kept.get('p').clusters.keys()], problems]).toEqual([['aws-1', 'gcp-1'], []]);
});

it.each([
  ['deleted', undefined, 'is missing'],
  ['empty', '', 'cannot be read'],
  ['cut short', text.slice(0, text.indexOf('- name: gcp-1')), 'cannot be read'],
  [
    'conflicted',
    text.replace('  - name: gcp-1', '<<<<<<< ours\n  - name: gcp-1\n=======\n>>>>>>> theirs'),
    'holds a merge conflict',
  ],
  ["another policy's", text.replace('name: p\n', 'name: q\n'), 'cannot be read'],
  ['edited into another shape', text.replace('- name: gcp-1', '- gcp-1'), 'cannot be read'],
])('refuses a Binding that is %s, and says how to recover', (_name, content, cause) => {
  expect(read(content).problems).toEqual([
    expect.stringMatching(new RegExp(`^rendered/${PATH} .*${cause}.*from the branch`)),
  ]);
});
