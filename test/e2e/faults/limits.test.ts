import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fanfold } from '../../support/cli.js';
import { cluster, configMap, ours, smallFleet, traitPolicy, yaml } from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const manifest = (text) => ({
  'templates/shop/big.yaml': `apiVersion: example.com/v1\nkind: Big\nmetadata: {name: big}\n${text}\n`,
});
const applying = (traits, ...definitions) => ({
  'policies/traits.yaml': yaml(traitPolicy('all', { traits }), ...definitions),
});
const onService = (type, properties) => ({ type, target: { kind: 'Service' }, properties });
const annotating = (...values) =>
  onService('annotations', { set: Object.fromEntries(values.map((value, i) => [`k${i}`, value])) });
const patching = (operations) => applying([onService('jsonPatch', { operations })]);
const chain = (length, width) =>
  applying(
    [onService('d0')],
    ...times(length, (i) =>
      ours('TraitDefinition', `d${i}`, {
        traits: times(width, () => ({ type: i + 1 < length ? `d${i + 1}` : 'keep' })),
      }),
    ),
  );
const TEN = '[0,1,2,3,4,5,6,7,8,9]';
const loops = (depth) => times(depth, (i) => `${TEN}.map(v${i}, `).join('') + '1' + ')'.repeat(depth);
const withText = { 'clusters/all.yaml': yaml(cluster('one', {}, { properties: { text: 'x'.repeat(500_000) } })) };

function linkFarm(folder) {
  return (root) => {
    for (let level = 0; level < 20; level++) {
      const here = join(root, level === 0 ? folder : `farm/${level}`);
      mkdirSync(here, { recursive: true });
      for (const name of ['a', 'b']) symlinkSync(join(root, `farm/${level + 1}`), join(here, name));
    }
  };
}

describe('past a limit, with a heap of 256 MB, a build refuses', () => {
  it.each([
    ['a large file', manifest(`a: ${'x'.repeat(17 * 2 ** 20)}`), /larger than 16 M/],
    ['a document of millions of values', manifest(`a: [${'1,'.repeat(7e6)}]`), /too large to read/],
    ['deep nesting', manifest(`a: ${'['.repeat(1e6)}`), /nested deeper than the limit of 100/],
    [
      'aliases that double',
      manifest(`a0: &a0 x\n${times(60, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n')}`),
      /aliases expand/,
    ],
    ['a long expression', applying([annotating(`\${{ ${'1+'.repeat(5000)}1 }}`)]), /longer than 8,?192/],
    ['a costly expression', applying([annotating(`\${{ ${loops(9)} }}`)]), /more than 200,?000 steps/],
    [
      'many expressions that each keep within their limit',
      { ...withText, ...applying([annotating(...times(2000, (i) => `\${{ cluster.properties.text + "${i}" }}x`))]) },
      /more than 1,?000,?000 steps together/,
    ],
    [
      'a vast regular expression',
      applying([annotating('${{ string(cluster.name.matches("((a{999}){999}){999}")) }}')]),
      /regular expression|pattern/,
    ],
    ['deep definitions', chain(17, 1), /nested more than 16 deep/],
    ['thousands of nested definitions', chain(5000, 1), /nested more than 16 deep/],
    ['definitions that fan out', chain(15, 10), /leads to more than 1,?000/],
    [
      'a definition that piles text on one object',
      {
        ...withText,
        ...applying(
          [onService('pile')],
          ours('TraitDefinition', 'pile', {
            traits: times(900, (i) => ({
              type: 'annotations',
              properties: { set: { [`k${i}`]: '${{ cluster.properties.text }}' } },
            })),
          }),
        ),
      },
      /grows past the limit of 16 MiB/,
    ],
    [
      'a definition that emits for what it emitted',
      applying(
        times(40, (i) => ({ type: 'twin', properties: { suffix: `-${i}` } })),
        ours('TraitDefinition', 'twin', {
          appliesTo: [{ kind: 'Service' }, { kind: 'ConfigMap' }],
          schema: { properties: { suffix: { type: 'string' } } },
          emit: [configMap('${{ object.metadata.name + properties.suffix }}')],
        }),
      ),
      /emit more than 10,?000 objects/,
    ],
    [
      'a patch that doubles',
      patching(times(60, (i) => ({ op: 'copy', from: '/spec', path: `/spec/k${i}` }))),
      /grows past the limit of 16 MiB/,
    ],
    [
      'a patch that deepens',
      patching([
        { op: 'add', path: '/a', value: {} },
        ...times(14, (i) => ({ op: 'copy', from: '/a', path: '/a'.repeat(2 ** i + 1) })),
      ]),
      /100 levels of nesting/,
    ],
    ['a farm of links', { 'farm/20/note.txt': '' }, /limit of 100,?000 linked files/, linkFarm('policies')],
    [
      'a farm of links in a chart',
      {
        'farm/20/note.txt': '',
        'charts/a/Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0\n',
        'templates/a/workload.yaml': yaml(ours('Workload', 'a', { helm: { chart: '../../charts/a' } })),
      },
      /linked files/,
      linkFarm('charts/a'),
    ],
  ])('%s', async (_title, files, cause, prepare = undefined) => {
    const root = makeFolder(smallFleet(files));
    prepare?.(root);
    const { code, stderr } = await fanfold(root, ['build'], { flags: ['--max-old-space-size=256'] });
    expect(stderr.slice(0, 3000)).toMatch(cause);
    expect(stderr).toMatch(/^\S+:\d+:\d+: error: /m);
    expect(stderr.length).toBeLessThan(20_000);
    expect(code).toBe(1);
  });
});

it('says so when a fleet does not fit the heap, and leaves nothing behind', async () => {
  const clusters = times(100_000, (i) => `apiVersion: fanfold.dev/v1\nkind: Cluster\nmetadata:\n  name: c-${i}\n`);
  const root = makeFolder(smallFleet({ 'clusters/all.yaml': clusters.join('---\n') }));
  const { code, stderr } = await fanfold(root, ['build'], { flags: ['--max-old-space-size=32'] });
  expect(stderr).toMatch(/^error: this fleet needs more memory .*\n.*--max-old-space-size.*\n$/);
  expect(code).toBe(1);
  expect(readdirSync(root).filter((name) => name !== '.fanfold-cache')).toEqual(['clusters', 'policies', 'templates']);
});

it('matches in linear time a pattern that would backtrack for ever', async () => {
  const expression = `\${{ string("${'a'.repeat(5000)}!".matches("^(a+)+$")) }}`;
  expect((await fanfold(makeFolder(smallFleet(applying([annotating(expression)]))), ['build'])).code).toBe(0);
});
