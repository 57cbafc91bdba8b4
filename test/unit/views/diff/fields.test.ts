import { describe, expect, it } from 'vitest';
import { setIn } from '../../../../src/core/json.js';
import { protect } from '../../../../src/core/kube/marks.js';
import { configMap, deployment, service } from '../../../support/fleets.js';
import { reviewOfObjects } from '../../../support/reviews.js';

const web = deployment('web');
const container = ['spec', 'template', 'spec', 'containers', 0];
const inWeb = 'spec.template.spec.containers[name=web]';
const withField = (name, value) => setIn(web, [...container, name], value);
const variables = (...names) =>
  withField(
    'env',
    names.map((name) => ({ name, value: name })),
  );
const fieldsOf = (before, after) =>
  reviewOfObjects([before], [after]).changes.flatMap(({ items }) => items.flatMap(({ fields }) => fields));
const numbered = (change = {}) =>
  `${Array.from({ length: 40 }, (_, index) => change[index] ?? `line ${index}`).join('\n')}\n`;

describe('fields', () => {
  it.each([
    ['a value', web, deployment('web', { replicas: 3 }), [{ path: 'spec.replicas', before: 1, after: 3 }]],
    [
      'an item put first in a keyed list',
      variables('B'),
      variables('A', 'B'),
      [{ path: `${inWeb}.env[name=A]`, after: { name: 'A', value: 'A' } }],
    ],
    [
      'a keyed list in another order',
      variables('A', 'B'),
      variables('B', 'A'),
      [{ path: `${inWeb}.env (order)`, before: 'name=A, name=B', after: 'name=B, name=A' }],
    ],
    [
      'a repeated key',
      variables('A', 'A'),
      variables('A'),
      [{ path: `${inWeb}.env[]`, before: [{ name: 'A', value: 'A' }] }],
    ],
    [
      "a list with the schema's keys and their defaults",
      service('web'),
      service('web', { ports: [{ name: 'web', port: 80, protocol: 'TCP', targetPort: 8080 }] }),
      [
        { path: 'spec.ports[port=80].name', before: 'http', after: 'web' },
        { path: 'spec.ports[port=80].protocol', after: 'TCP' },
      ],
    ],
    [
      'a list without keys',
      withField('args', ['-a', '-b', '-c']),
      withField('args', ['-a', '-x', '-c', '-d']),
      [{ path: `${inWeb}.args[]`, before: ['-b'], after: ['-x', '-d'] }],
    ],
    [
      'a map in a list without keys',
      setIn(web, ['spec', 'template', 'spec', 'tolerations'], [{ key: 'a' }, { key: 'b', value: 'x' }]),
      setIn(web, ['spec', 'template', 'spec', 'tolerations'], [{ key: 'a' }, { key: 'b', value: 'y' }]),
      [{ path: 'spec.template.spec.tolerations[1].value', before: 'x', after: 'y' }],
    ],
    [
      'the first label',
      web,
      setIn(web, ['metadata', 'labels'], { 'a.b/c': 'd' }),
      [{ path: "metadata.labels['a.b/c']", after: 'd' }],
    ],
    ['an empty map', web, withField('resources', {}), [{ path: `${inWeb}.resources`, after: {} }]],
    [
      'a key that every map inherits',
      configMap('a', { key: 'v' }),
      configMap('a', { key: 'v', constructor: 'x' }),
      [{ path: 'data.constructor', after: 'x' }],
    ],
    [
      'a line of a file',
      configMap('a', { file: numbered() }),
      configMap('a', { file: numbered({ 20: 'new' }) }),
      [{ path: 'data.file', lines: [' line 18', ' line 19', '-line 20', '+new', ' line 21', ' line 22'] }],
    ],
    [
      'a generated ConfigMap under its new name',
      configMap('a-2t4k8hg7bm', { key: 'old' }),
      configMap('a-9c5dfmh6tg', { key: 'new' }),
      [{ path: 'data.key', before: 'old', after: 'new' }],
    ],
    [
      'the version of a kind',
      { ...configMap('a'), apiVersion: 'example.com/v1' },
      { ...configMap('a'), apiVersion: 'example.com/v2' },
      [{ path: 'apiVersion', before: 'example.com/v1', after: 'example.com/v2' }],
    ],
  ])('%s', (_name, before, after, fields) => {
    expect(fieldsOf(before, after)).toEqual(fields);
  });

  it('finds nothing in objects that only changed places', () => {
    expect(reviewOfObjects([web, service('web')], [service('web'), web]).changes).toEqual([]);
  });
});

describe('risks', () => {
  const as = (kind, apiVersion = 'apps/v1') => ({ ...web, kind, apiVersion });
  const image = [...container, 'image'];
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'a' },
    spec: { resources: { requests: { storage: '2Gi' } } },
  };
  const storage = ['spec', 'resources', 'requests', 'storage'];

  it.each([
    ['restart', "a Deployment's image", web, image, 'x'],
    ['restart', "a pod template's annotation", web, ['spec', 'template', 'metadata', 'annotations', 'a'], 'x'],
    ['other', "a Deployment's own annotation", web, ['metadata', 'annotations', 'a'], 'x'],
    [
      'other',
      'a template that waits for deletion',
      setIn(as('StatefulSet'), ['spec', 'updateStrategy', 'type'], 'OnDelete'),
      image,
      'x',
    ],
    ['other', "a ReplicaSet's image", as('ReplicaSet'), image, 'x'],
    ['immutable', "a Job's image", as('Job', 'batch/v1'), image, 'x'],
    ['immutable', 'a selector', web, ['spec', 'selector', 'matchLabels', 'tier'], 'x'],
    ['other', "a Service's selector", service('web'), ['spec', 'selector', 'tier'], 'x'],
    ['immutable', 'a Service that becomes headless', service('web'), ['spec', 'clusterIP'], 'None'],
    ['immutable', 'a pod management policy', as('StatefulSet'), ['spec', 'podManagementPolicy'], 'Parallel'],
    ['other', 'a default that is spelt out', as('StatefulSet'), ['spec', 'podManagementPolicy'], 'OrderedReady'],
    ['immutable', 'a claim that shrinks', claim, storage, '1500Mi'],
    ['other', 'a claim that grows', claim, storage, '3000Mi'],
    ['immutable', 'frozen data', { ...configMap('a'), immutable: true }, ['data', 'key'], 'x'],
    ['other', 'data', configMap('a'), ['data', 'key'], 'x'],
  ])('%s: %s', (risk, _name, before, path, value) => {
    expect(reviewOfObjects([before], [setIn(before, path, value)]).changes.map((each) => each.risk)).toEqual([risk]);
  });

  it('says who replaces an object that cannot be updated', () => {
    const hook = setIn(as('Job', 'batch/v1'), ['metadata', 'annotations', 'helm.sh/hook'], 'pre-upgrade');
    const [change] = reviewOfObjects([hook], [setIn(hook, image, 'x')]).changes;
    expect(change.items[0].notes).toEqual([{ message: 'Argo CD deletes it and creates it again' }]);
  });

  it('does not call a protected object removed', () => {
    const { changes } = reviewOfObjects([protect(claim), web], []);
    expect(changes.map(({ risk, items }) => [risk, items[0].subjects])).toEqual([
      ['removal', ['Deployment web']],
      ['other', ['PersistentVolumeClaim a']],
    ]);
  });
});
