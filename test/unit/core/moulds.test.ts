// With a cast, a copy must be validated and written exactly as it is without one.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { canonicalJson, getIn, setIn } from '../../../src/core/json.js';
import { Catalogue } from '../../../src/core/kube/schemas/catalogue.js';
import { Serialiser } from '../../../src/core/kube/yaml/write.js';
import { Moulds } from '../../../src/core/moulds.js';
import { textOf, toManifest } from '../../../src/output/manifest.js';
import { configMap } from '../../support/fleets.js';
import { fieldsOf } from '../../support/mutations.js';
import { repository } from '../../support/tools.js';

const objects = ['built-in.yaml', 'more.yaml', 'custom.yaml'].flatMap((name) =>
  parseAllDocuments(readFileSync(join(repository, 'test/fixtures/validation', name), 'utf8')).map((each) =>
    each.toJS(),
  ),
);
const catalogue = Catalogue.builtIn('1.34').withDefinitions([objects.at(-2)]);

const AWKWARD = ['Not a name!', 'yes', '12', 'two\nlines\n', '/a/../b', '${X}', 'x'.repeat(300), 'a\u0085b', '99Gi'];
const othersFor = (value) => (typeof value === 'string' ? [`${value}x`, ...AWKWARD] : [value + 1, -1, 70_000, 1.5]);

/** The cast that a copy gets after several like it. */
function castOf(first, ...copies) {
  const moulds = new Moulds();
  return [first, ...copies, ...Array(3).fill(copies.at(-1))].map((each) => moulds.castOf(each)).at(-1);
}

function expectSame(copy, cast, where) {
  const [quick, plain] = [new Serialiser(), new Serialiser()];
  expect(quick.json(copy, cast), where).toBe(canonicalJson(copy));
  expect(quick.unwritable(copy), where).toEqual(plain.unwritable(copy));
  expect(textOf(toManifest(copy, 'shop', quick, cast)), where).toBe(textOf(toManifest(copy, 'shop', plain)));
  const verdict = catalogue.validate(structuredClone(copy));
  expect(catalogue.validate(copy, cast), where).toEqual(verdict);
  return verdict.problems.length > 0;
}

it('gives the same verdict and text, whichever value of an object differs', { timeout: 120_000 }, () => {
  const refused = objects.flatMap((first) => {
    const paths = [...fieldsOf(first)]
      .map(([path]) => path)
      .filter((path) => path.length > 1 && ['string', 'number'].includes(typeof getIn(first, path)));
    const open = paths.filter((path) => getIn(first, path));
    return open.flatMap((path, index) => {
      // A second field is open too, and the values include those of its neighbours, which finds duplicates.
      const other = open[(index * 7 + 3) % open.length];
      const [value, changed] = [path, other].map((each) => getIn(first, each));
      const { mould } = castOf(
        first,
        setIn(first, other, othersFor(changed)[0]),
        setIn(first, path, othersFor(value)[0]),
      );
      const namesakes = open.filter((each) => each.at(-1) === path.at(-1)).map((each) => getIn(first, each));
      return [...othersFor(value), ...namesakes.slice(0, 4)]
        .filter((each) => each && typeof each === typeof value)
        .map((each) => {
          const copy = setIn(first, path, each);
          const cast = { mould, values: mould.paths.map((at) => getIn(copy, at)) };
          return expectSame(copy, cast, `${first.kind} ${path.join('.')}: ${JSON.stringify(each)}`);
        });
    });
  });
  expect(refused.filter(Boolean).length).toBeGreaterThan(1000);
  expect(refused.filter((each) => !each).length).toBeGreaterThan(1000);
});

it.each([
  ['a text that looks like a hole', configMap('a', { key: 'one', note: 'fanfold-hole-0' })],
  ['a key that looks like one', configMap('a', { key: 'one', 'fanfold-hole-1': 'x' })],
  ['a first copy that is not valid', configMap('a', { key: 'one', 'bad key': 'x' })],
  ['a character that cannot be written', configMap('a', { key: 'one', note: '\u0085' })],
])('is not misled by %s', (_name, first) => {
  const copy = setIn(first, ['data', 'key'], 'two');
  expectSame(copy, castOf(first, copy));
});

it('writes our own label in place of one that differs', () => {
  const labelled = (value) => configMap('a', { key: 'one' }, { labels: { 'fanfold.dev/workload': value } });
  expectSame(labelled('b'), castOf(labelled('a'), labelled('b')));
});

it('takes no object of another apiVersion for a copy', () => {
  const copy = { ...configMap('a'), apiVersion: 'v2' };
  expect(castOf(configMap('a'), copy).mould).toEqual({ first: copy, paths: [] });
});

it.each([
  ['is empty', { key: '' }],
  ['has another type', { key: 1 }],
  ['has another key', { toString: 'one' }],
  ['has one more', { key: 'one', more: 'x' }],
])('takes no copy for a like one if a value %s', (_name, data) => {
  const copy = configMap('a', data);
  expect(castOf(configMap('a', { key: 'one' }), copy).mould).toEqual({ first: copy, paths: [] });
});
