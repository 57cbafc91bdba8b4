import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonicalJson } from '../../../../../src/core/json.js';
import { Serialiser, toYaml, unwritable } from '../../../../../src/core/kube/yaml/write.js';
import { read, writableValue } from '../../../../support/yaml.js';
import { bare, corrupted, quoted } from '../../../../support/yaml-cases.js';

describe('toYaml', () => {
  it('lays a document out as kubectl does, with the naming keys first', () => {
    const spec = { b: [{ image: 'x', name: 'app' }, [1, 2n ** 60n]], a: {}, Z: [], c: null, 10: true, 9: 0.5 };
    expect(
      toYaml({ data: { run: 'a\n\n---\n', text: 'a\n  b' }, spec, metadata: { labels: {}, name: 'n1' }, kind: 'K' }),
    ).toBe(`kind: K
metadata:
  name: n1
  labels: {}
data:
  run: |
    a

    ---
  text: |-
    a
      b
spec:
  "10": true
  "9": 0.5
  Z: []
  a: {}
  b:
  - name: app
    image: x
  - - 1
    - 1152921504606846976
  c: null
`);
  });

  it.each(bare)('leaves %j bare', (text) => {
    expect(toYaml({ [text]: text })).toBe(`${text}: ${text}\n`);
  });

  it.each(quoted)('quotes %j', (text) => {
    expect(toYaml([text])).toBe(`- ${JSON.stringify(text)}\n`);
  });

  it('writes what reads back the same, with no separator and no marker that Argo CD skips', () => {
    const property = fc.property(
      writableValue.filter((value) => value !== null),
      (value) => {
        const text = toYaml(value);
        expect(read(text)).toMatchObject({ problems: [] });
        expect(read(text).values).toEqual([value]);
        expect(text).not.toMatch(/^---|\+argocd:skip-file-rendering/m);
      },
    );
    fc.assert(property, { seed: 2, numRuns: 2000 });
  });
});

describe('Serialiser', () => {
  it('gives the same text however often, and at whatever depth, it has met a part', () => {
    const serialiser = new Serialiser();
    for (const shared of fc.sample(writableValue, { seed: 3, numRuns: 100 })) {
      for (let round = 0; round < 40; round++) {
        const value = { round, shared, deeper: [{ shared }] };
        expect(serialiser.json(value)).toBe(canonicalJson(value));
        expect(serialiser.yaml(value)).toBe(toYaml(structuredClone(value)));
        expect(serialiser.unwritable(value)).toBeUndefined();
      }
    }
  });
});

describe('unwritable', () => {
  it.each([...corrupted, ['infinity', [Infinity], [0], /finite/]])('finds %s, each time', (_, v, path, reason) => {
    const expected = { path: ['v', ...path], reason: expect.stringMatching(reason) };
    expect(unwritable({ v })).toEqual(expected);
    const serialiser = new Serialiser();
    for (let round = 0; round < 100; round++) expect(serialiser.unwritable({ round, v })).toEqual(expected);
  });
});
