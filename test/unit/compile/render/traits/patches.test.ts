import { describe, expect, it } from 'vitest';
import { jsonPatch } from '../../../../../src/compile/render/traits/json-patch.js';
import { configMap, deployment, service } from '../../../../support/fleets.js';
import { applyTraits, errorsOf, itRefuses, object, podOf, use } from '../../../../support/traits.js';

const web = deployment('web', { env: [{ name: 'HOST', value: 'db' }] });

describe('mergePatch', () => {
  const patching = (container) => [
    use('mergePatch', { patch: { spec: { template: { spec: { containers: [container] } } } } }),
  ];

  it('merges lists by key with the base first, so $(HOST) still resolves', async () => {
    const url = { name: 'URL', value: '$(HOST)/x' };
    const result = await applyTraits([web], patching({ name: 'web', env: [url] }));
    expect(podOf(result['Deployment/web']).containers).toEqual([
      { ...podOf(web).containers[0], env: [{ name: 'HOST', value: 'db' }, url] },
    ]);
  });
  itRefuses([
    ['an item without its key', [web], patching({ image: 'x' }), 'must have name'],
    [
      'to drop the name',
      [web],
      [use('mergePatch', { patch: { metadata: { name: null } } })],
      'leaves no apiVersion, kind or metadata.name',
    ],
    [
      'a patch that expects to choose its object',
      [web, service('web')],
      [use('mergePatch', { patch: { kind: 'Deployment' } })],
      'the kind of Service web',
    ],
  ]);
});

describe('jsonPatch', () => {
  const freeze = (value) =>
    typeof value === 'object' && value !== null ? (Object.values(value).forEach(freeze), Object.freeze(value)) : value;
  const thing = (spec) => freeze(object('example.com/v1', 'Thing', 'shop/a', { spec }));
  const apply = (source, ...operations) => jsonPatch.apply(source, freeze({ operations }));
  const big = 9007199254740993n;

  it.each([
    ['adds a key', {}, [{ op: 'add', path: '/spec/a~1b~0', value: null }], { 'a/b~': null }],
    ['adds the empty key', {}, [{ op: 'add', path: '/spec/', value: 1 }], { '': 1 }],
    [
      'inserts and appends',
      { l: [2] },
      [
        { op: 'add', path: '/spec/l/0', value: 1 },
        { op: 'add', path: '/spec/l/-', value: 3 },
      ],
      { l: [1, 2, 3] },
    ],
    ['takes digits as a key in a map', { 0: 'a' }, [{ op: 'replace', path: '/spec/0', value: 'b' }], { 0: 'b' }],
    [
      'removes',
      { a: null, l: [1, 2] },
      [
        { op: 'remove', path: '/spec/a' },
        { op: 'remove', path: '/spec/l/0' },
      ],
      { l: [2] },
    ],
    ['moves within a list', { l: [1, 2, 3] }, [{ op: 'move', from: '/spec/l/0', path: '/spec/l/2' }], { l: [2, 3, 1] }],
    [
      'copies a huge integer exactly',
      { a: { big } },
      [
        { op: 'test', path: '/spec/a', value: { big } },
        { op: 'copy', from: '/spec/a', path: '/spec/b' },
      ],
      { a: { big }, b: { big } },
    ],
    [
      'never changes a value that it inserted',
      {},
      [
        { op: 'add', path: '/spec/a', value: {} },
        { op: 'add', path: '/spec/a/b', value: 1 },
      ],
      { a: { b: 1 } },
    ],
    ['replaces the whole object', {}, [{ op: 'replace', path: '', value: thing({ a: 1 }) }], { a: 1 }],
  ])('%s', (_name, spec, operations, expected) => expect(apply(thing(spec), ...operations)).toEqual(thing(expected)));

  it('shares what it does not touch', () => {
    const source = thing({ a: { b: 1 }, c: 2 });
    expect(apply(source, { op: 'replace', path: '/spec/c', value: 3 }).spec.a).toBe(source.spec.a);
    expect(apply(source, { op: 'replace', path: '/spec/c', value: 2 })).toBe(source);
  });

  it.each([
    [{ op: 'replace', path: '/spec/nope', value: 1 }, 'there is no /spec/nope'],
    [{ op: 'remove', path: '/spec/nope' }, 'there is no /spec/nope'],
    [{ op: 'add', path: '/spec/nope/deep', value: 1 }, 'there is no /spec/nope'],
    [{ op: 'add', path: '/spec/l/2', value: 1 }, 'there is no /spec/l/2'],
    [{ op: 'add', path: '/spec/l/00', value: 1 }, 'there is no /spec/l/00'],
    [{ op: 'remove', path: '/spec/l/-' }, 'there is no /spec/l/-'],
    [{ op: 'add', path: '/kind/x', value: 1 }, 'there is no /kind/x'],
    [{ op: 'replace', path: '/toString', value: 1 }, 'there is no /toString'],
    [{ op: 'copy', from: '/constructor', path: '/spec/x' }, 'there is no /constructor'],
    [{ op: 'add', path: '/__proto__/x', value: 1 }, '__proto__ cannot be patched'],
    [{ op: 'move', from: '/spec', path: '/spec/l/0' }, 'it lies inside /spec'],
    [{ op: 'remove', path: '' }, 'leaves no apiVersion'],
  ])('refuses %j', (operation, text) => expect(apply(thing({ l: [1] }), operation).refused).toContain(text));

  const patching = (...operations) => [use('jsonPatch', { operations })];
  itRefuses([
    ['a pointer without its slash', [web], patching({ op: 'remove', path: 'spec.replicas' }), 'not a JSON Pointer'],
    ['a missing value', [web], patching({ op: 'add', path: '/spec/paused' }), '"add" needs "value"'],
    [
      'a value that would be ignored',
      [web],
      patching({ op: 'remove', path: '/spec/replicas', value: 1 }),
      '"remove" takes no "value"',
    ],
    [
      'a slip, with the nearest field',
      [web],
      patching({ op: 'remove', path: '/spec/replcas' }),
      'Did you mean "replicas"?',
    ],
  ]);

  it("names the operation's line and none of a Secret's values", async () => {
    const secret = object('v1', 'Secret', 'db', { stringData: { password: 'hunter2' } });
    const errors = await errorsOf([secret], patching({ op: 'test', path: '/stringData/password', value: 'swordfish' }));
    expect(errors).toEqual([
      expect.stringMatching(/^policies\/traits.yaml:12: .*Secret db: cannot test \/stringData\/password/),
    ]);
    expect(errors.join()).not.toMatch(/hunter2|swordfish/);
  });
});

it('remove drops the target, and what was emitted for it', async () => {
  const traits = [
    use('expose'),
    use('route', { host: 'a.example.com' }),
    use('remove', undefined, { kind: 'Deployment' }),
  ];
  expect(Object.keys(await applyTraits([web, configMap('a')], traits))).toEqual(['ConfigMap/a']);
});
