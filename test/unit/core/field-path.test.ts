import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseFieldPath } from '../../../src/core/field-path.js';
import { formatPath } from '../../../src/core/json.js';

it.each([
  ['spec.containers[0].image', ['spec', 'containers', 0, 'image']],
  ["metadata.annotations['a.b/c']", ['metadata', 'annotations', 'a.b/c']],
  ['metadata.labels["a.b/c"]', ['metadata', 'labels', 'a.b/c']],
  ['data[.config.yml]', ['data', '.config.yml']],
  ["data['0'].1", ['data', '0', '1']],
  ['a[0][1]', ['a', 0, 1]],
  ['a[-1]', ['a', '-1']],
])('reads %s', (text, path) => {
  expect(parseFieldPath(text)).toEqual(path);
});

it.each(['', '.a', 'a.', 'a..b', 'a[]', 'a.[0]', 'a[0', 'a]', 'a[0]b', "a['b]", 'a .b', 'a[99999999999999999999]'])(
  'refuses %j',
  (text) => {
    expect(parseFieldPath(text)).toBeUndefined();
  },
);

const noise = fc.string({ unit: fc.constantFrom(...'ab0.[]\'" -/\n') });

it('reads back what formatPath writes', () => {
  // formatPath has no way to write a key that holds its closing quote and bracket.
  const key = noise.filter((text) => !text.includes("']"));
  const roundTrip = fc.property(fc.array(fc.oneof(key, fc.nat()), { minLength: 1 }), (path) => {
    expect(parseFieldPath(formatPath(path))).toEqual(path);
  });
  fc.assert(roundTrip, { seed: 1, numRuns: 2000 });
});

it('refuses noise, or reads a path that survives being written', () => {
  const survives = fc.property(noise, (text) => {
    const path = parseFieldPath(text);
    if (path !== undefined) expect(parseFieldPath(formatPath(path))).toEqual(path);
  });
  fc.assert(survives, { seed: 1, numRuns: 5000 });
});
