import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Serialiser, toYaml, unwritable } from '../../../../../src/core/kube/yaml/write.js';
import { describeWith } from '../../../../support/tools.js';
import { awkwardText, kubectlReads, kustomizeBuilds, writableValue } from '../../../../support/yaml.js';
import { bare, corrupted, quoted, sample } from '../../../../support/yaml-cases.js';

const annotated = (...texts) => ({
  ...sample(1),
  metadata: { name: 'sample', annotations: Object.fromEntries(texts.map((text, index) => [`a${index}`, text])) },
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
