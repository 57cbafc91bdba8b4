import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatImage, imageName, isImageName, parseImage } from '../../../../src/core/kube/images.js';

const digest = `sha256:${'a'.repeat(64)}`;
const seeded = { seed: 20_260_101, numRuns: 3000 };

describe('parseImage', () => {
  it.each([
    ['nginx', { repository: 'nginx' }],
    ['nginx:1.25', { repository: 'nginx', tag: '1.25' }],
    ['team/app', { repository: 'team/app' }],
    ['localhost/app', { registry: 'localhost', repository: 'app' }],
    ['localhost:5000', { repository: 'localhost', tag: '5000' }],
    ['registry:5000/app', { registry: 'registry:5000', repository: 'app' }],
    ['[::1]:5000/a/b:v1', { registry: '[::1]:5000', repository: 'a/b', tag: 'v1' }],
    [`example.com/app@${digest}`, { registry: 'example.com', repository: 'app', digest }],
    [`app:v1@${digest}`, { repository: 'app', tag: 'v1', digest }],
  ])('reads %s', (text, parts) => expect(parseImage(text)).toEqual(parts));

  it('finds the parts of any valid reference', () => {
    const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
    const references = fc.record({
      registry: optional(fc.stringMatching(/^(localhost|[a-z]{1,5}\.[a-z]{2}|[a-z]{1,5}(\.[a-z]{2})?:[0-9]{1,5})$/)),
      repository: fc.stringMatching(/^[a-z0-9]{1,6}(\/[a-z0-9]{1,4}([._-][a-z0-9]{1,3})?){0,3}$/),
      tag: optional(fc.stringMatching(/^[A-Za-z0-9_][A-Za-z0-9_.-]{0,10}$/)),
      digest: optional(fc.constant(digest)),
    });
    fc.assert(
      fc.property(references, (reference) => {
        expect(parseImage(formatImage(reference))).toEqual(reference);
        expect(isImageName(imageName(reference))).toBe(true);
      }),
      seeded,
    );
  });

  it('loses no character of any text', () => {
    const texts = fc.string({ unit: fc.constantFrom(...'aB1.:/@-_[]$ ') });
    fc.assert(
      fc.property(texts, (text) => formatImage(parseImage(text)) === text),
      seeded,
    );
  });
});

it.each(['', 'App', 'a//b', 'a/', 'a:1', `a@${digest}`, 'https://example.com/a', 'a b', `${'a'.repeat(5000)}!`])(
  'isImageName refuses bad name %#',
  (text) => expect(isImageName(text)).toBe(false),
);
