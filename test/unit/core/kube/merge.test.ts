import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { getIn } from '../../../../src/core/json.js';
import { MergeError, strategicMerge } from '../../../../src/core/kube/merge.js';
import { base, merged, pod, web } from '../../../support/merge.js';

const POD = ['spec', 'template', 'spec'];
const WEB = [...POD, 'containers', 0];
describe('where kubectl would do harm', () => {
  it.each([
    [
      'new items go last, whatever the order of the patch',
      web('env: [{name: URL, value: $(HOST)/x}, {name: MODE, value: safe}, {name: HOST}]'),
      [...WEB, 'env'],
      '[{name: HOST, value: example.com}, {name: MODE, value: safe}, {name: URL, value: $(HOST)/x}]',
    ],
    [
      'ports are told apart by protocol, which defaults to TCP',
      web('ports: [{containerPort: 53, protocol: UDP, name: udp}, {containerPort: 53, protocol: TCP, name: tcp}]'),
      [...WEB, 'ports'],
      '[{containerPort: 53, protocol: TCP, name: tcp}, {containerPort: 53, protocol: UDP, name: udp}]',
    ],
    [
      'a set gains what it lacks',
      'metadata: {finalizers: [a.io/new, a.io/one]}',
      ['metadata', 'finalizers'],
      '[a.io/one, a.io/two, a.io/new]',
    ],
    [
      "a volume's new source displaces the old",
      pod('volumes: [{name: data, emptyDir: {}}]'),
      [...POD, 'volumes'],
      '[{name: data, emptyDir: {}}]',
    ],
    [
      "a volume's own source merges",
      pod('volumes: [{name: data, configMap: {optional: true}, secret: null}]'),
      [...POD, 'volumes'],
      '[{name: data, configMap: {name: settings, optional: true}}]',
    ],
    [
      'a new strategy displaces the old',
      'spec: {strategy: {type: Recreate}}',
      ['spec', 'strategy'],
      '{type: Recreate}',
    ],
    [
      "a strategy's own settings merge",
      'spec: {strategy: {rollingUpdate: {maxUnavailable: 0}}}',
      ['spec', 'strategy'],
      '{type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}',
    ],
    [
      'replacing an item leaves its siblings',
      web('env: [{name: HOST, $patch: replace, valueFrom: {}}]'),
      [...WEB, 'env'],
      '[{name: HOST, valueFrom: {}}, {name: MODE, value: fast}]',
    ],
  ])('%s', (_, patch, path, expected) => {
    expect(getIn(merged(patch), path)).toEqual(parse(expected));
  });

  it.each([
    ['a map', 'metadata: {labels: {$patch: delete}}', ['metadata', 'labels']],
    ['a list', web('env: [{$patch: delete}]'), [...WEB, 'env']],
  ])('"$patch: delete" removes %s', (_, patch, path) => {
    expect(getIn(merged(patch), path)).toBeUndefined();
  });
});

describe('sharing', () => {
  it.each([
    ['an empty patch', '{}'],
    ['the same values', web('image: "web:1", args: [serve], env: [{name: MODE, value: fast}]')],
    ['the same map as a replacement', 'metadata: {labels: {$patch: replace, app: web, tier: front}}'],
    ['deleting a field that is absent', 'spec: {paused: null}'],
    ['deleting from a map that is absent', 'metadata: {annotations: {note: null}}'],
    ['deleting from a list that is absent', pod('initContainers: [{name: setup, $patch: delete}]')],
  ])('returns the base for %s', (_, patch) => {
    expect(merged(patch)).toBe(base);
  });

  it('keeps what it did not touch, and changes no input', () => {
    const before = structuredClone(base);
    const result = merged(web('image: "web:2"'));
    for (const path of [['metadata'], [...POD, 'volumes'], [...POD, 'containers', 1], [...WEB, 'env']]) {
      expect(getIn(result, path)).toBe(getIn(base, path));
    }
    expect(base).toEqual(before);
  });
});

describe('without a schema', () => {
  it('merges maps and replaces lists', () => {
    const patch = { a: { c: 2, $ref: 'x', empty: {} }, list: [{ name: 'y', gap: null }] };
    expect(strategicMerge({ a: { b: 1 }, list: [{ name: 'x' }] }, patch, undefined)).toEqual({
      a: { b: 1, c: 2, $ref: 'x', empty: {} },
      list: [{ name: 'y', gap: null }],
    });
  });

  it('treats __proto__ as any other key', () => {
    const result = strategicMerge({}, JSON.parse('{"__proto__": {"a": 1}}'), undefined);
    expect(JSON.stringify(result)).toBe('{"__proto__":{"a":1}}');
  });
});

describe('a patch that cannot apply', () => {
  it.each([
    ['an item without its key', web('env: [{value: hunter2}]'), [...WEB, 'env', 0], 'must have name'],
    ['an item that is no map', web('env: [hunter2]'), [...WEB, 'env', 0], 'must have name'],
    ['an unknown action', 'spec: {$patch: hunter2}', ['spec', '$patch'], 'is not a known action'],
    ['an unknown directive', 'spec: {$pach: hunter2}', ['spec', '$pach'], 'is not a supported directive'],
    ['keys to retain that are no list', 'spec: {$retainKeys: hunter2}', ['spec', '$retainKeys'], 'must be a list'],
    ['deleting the object', '$patch: delete', ['$patch'], 'cannot delete the whole object'],
    [
      'deleting from a list without keys',
      pod('tolerations: [{key: hunter2, $patch: delete}]'),
      [...POD, 'tolerations', 0, '$patch'],
      'no key to merge by',
    ],
  ])('%s', (_, patch, path, words) => {
    expect(() => merged(patch)).toThrow(MergeError);
    expect(() => merged(patch)).toThrow(expect.objectContaining({ path, message: expect.stringContaining(words) }));
    expect(() => merged(patch)).not.toThrow(/hunter2/);
  });
});
