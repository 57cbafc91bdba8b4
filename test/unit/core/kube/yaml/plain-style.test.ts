import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readAnyStyle, readPlainStyle } from '../../../../../src/core/kube/yaml/read.js';
import { toYaml } from '../../../../../src/core/kube/yaml/write.js';
import { positionOf } from '../../../../../src/core/origin.js';
import { deployment } from '../../../../support/fleets.js';

const sample = `---\n# A comment\n${toYaml({
  ...JSON.parse(JSON.stringify(deployment('web'))),
  data: {
    script: 'set -e\n\n  echo "a: b" # c\n',
    note: 'one\ntwo',
    quoted: '1.10',
    size: '10Gi',
    nested: [[1.5, null], {}, []],
    on: true,
  },
})}`;
const pieces = [
  ...' \n\t:#-|>"\'\\/{}[]&*!?,%@`0y<\u00a0',
  ': ',
  '- ',
  ' #',
  '\n  ',
  '\n\n',
  '{{ a }}',
  '...\n',
  '\\u0041',
  '<<',
  'no',
  '-0',
  '1e3',
];
const edits = fc.array(fc.tuple(fc.nat(sample.length), fc.nat(2), fc.constantFrom('', ...pieces)), {
  minLength: 1,
  maxLength: 2,
});

it('the quick reader either declines a document or reads it as the general one does', () => {
  let taken = 0;
  for (const changes of fc.sample(edits, { seed: 3, numRuns: 2000, unbiased: true })) {
    const text = changes.reduce((old, [at, cut, piece]) => old.slice(0, at) + piece + old.slice(at + cut), sample);
    const source = { text, file: 'a.yaml', firstLine: 1 };
    const quick = readPlainStyle(source)?.document;
    if (!quick) continue;
    taken++;
    const { document, errors, warnings } = readAnyStyle(source, { remaining: 0 });
    expect({ text, errors, warnings, value: document?.value, at: document && positionOf(document.origin) }).toEqual({
      text,
      errors: [],
      warnings: [],
      value: quick.value,
      at: positionOf(quick.origin),
    });
  }
  expect(taken).toBeGreaterThan(150);
});
