import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonicalJson } from '../../../../../src/core/json.js';
import { Serialiser, toYaml, unwritable } from '../../../../../src/core/kube/yaml/write.js';
import { describeWith } from '../../../../support/tools.js';
import { awkwardText, kubectlReads, kustomizeBuilds, read, writableValue } from '../../../../support/yaml.js';

const sample = (v) => ({ apiVersion: 'example.com/v1', kind: 'Sample', metadata: { name: 'sample' }, v });

const annotated = (...texts) => ({
  ...sample(1),
  metadata: { name: 'sample', annotations: Object.fromEntries(texts.map((text, index) => [`a${index}`, text])) },
});

const bare = [
  'nginx:1.27',
  'apps/v1',
  'app.kubernetes.io/name',
  '/healthz',
  '--port=80',
  '250m',
  '1.5Gi',
  'Two words, or so.',
];
const quoted = [
  '',
  'NO',
  'y',
  'Null',
  '~',
  '8080',
  '0440',
  '0o17',
  '1e3',
  '1_0',
  '1.10',
  '8:15',
  '2031-05-06',
  '.inf',
  '=',
  '<<',
  '-',
  '---',
  '*',
  'a: b',
  'a #b',
  'a:',
  'a ',
  ' a',
  '{{ x }}',
  'a${{',
  'é',
  ' a\nb',
  '\ta\nb',
  'a\n\n',
  'a\r\nb',
  '\n',
];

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

const corrupted = [
  ['a merge key', { '<<': 1 }, ['<<'], /merge/],
  ['DEL', ['a', 'b\x7f'], [1], /U\+007F/],
  ['a next-line character', { a: 'b\x85c' }, ['a'], /U\+0085/],
  ['a control character in a key', { '\x9b': 1 }, ['\x9b'], /U\+009B/],
  ['a non-character', '\uffff', [], /U\+FFFF/],
  ['half a surrogate pair', '😀\ud83d', [], /surrogate/],
  ['an overlong key', { ['k'.repeat(1023)]: 1 }, ['k'.repeat(1023)], /longer key/],
  ['a key that grows when escaped', { ['&'.repeat(171)]: 1 }, ['&'.repeat(171)], /longer key/],
];

describe('unwritable', () => {
  it.each([...corrupted, ['infinity', [Infinity], [0], /finite/]])('finds %s, each time', (_, v, path, reason) => {
    const expected = { path: ['v', ...path], reason: expect.stringMatching(reason) };
    expect(unwritable({ v })).toEqual(expected);
    const serialiser = new Serialiser();
    for (let round = 0; round < 100; round++) expect(serialiser.unwritable({ round, v })).toEqual(expected);
  });
});

describeWith(['kubectl', 'kustomize'], 'real readers', () => {
  const values = [
    ...[...bare, ...quoted].flatMap((text) => (text === '<<' ? [text] : [text, { [text]: text }])),
    ...[990, 1001, 1022].map((length) => ({ ['k'.repeat(length)]: [1], ['é'.repeat(length)]: { a: 'b\nc' } })),
    ...[1e21, 1e-7, 12345678, 2 ** 53 - 1, 2n ** 63n - 1n, 'word '.repeat(100)],
    ...fc.sample(writableValue, { seed: 4, numRuns: 2000 }),
  ];
  const text = toYaml(sample(values));

  it('kubectl reads what we wrote', () => {
    expect(unwritable(values)).toBeUndefined();
    expect(kubectlReads(text)[0].v).toEqual(values);
  });

  it('kustomize passes on what we wrote', () => {
    expect(kubectlReads(kustomizeBuilds(text))[0].v).toEqual(values);
  });

  it('kustomize passes on annotations, which it rewrites', () => {
    const texts = [...bare, ...quoted, ...fc.sample(awkwardText, { seed: 7, numRuns: 300 })];
    const object = annotated(...texts.filter((text) => !unwritable(annotated(text))));
    expect(Object.keys(object.metadata.annotations).length).toBeGreaterThan(300);
    expect(kubectlReads(kustomizeBuilds(toYaml(object)))).toEqual([object]);
  });

  it('kustomize refuses an annotation whose lines start with a tab', () => {
    const object = annotated('\ta\nb');
    expect(() => kustomizeBuilds(toYaml(object))).toThrow(/tab character/);
    expect(new Serialiser().unwritable(object)).toMatchObject({ path: ['metadata', 'annotations', 'a0'] });
  });

  it.each(corrupted)('kustomize refuses or changes %s', (_, v) => {
    const passOn = () => expect(kubectlReads(kustomizeBuilds(toYaml(sample(v))))[0].v).toEqual(v);
    expect(passOn).toThrow(/yaml: |to deeply equal/);
  });
});
