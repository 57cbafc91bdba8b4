import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build } from '../../../src/index.js';
import { built } from '../../support/builds.js';
import { cluster, configMap, ours, smallFleet, workload, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles } from '../../support/folders.js';

describe('a manifest', () => {
  it('keeps the values that other tools spoil', async () => {
    const { objects } = await built({
      'templates/shop/pod.yaml': `apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
  containers:
    - name: c
      image: c
      args: ["NO", 'echo \${HOME} $(X) {{ x }} \${{ x }}']
  volumes:
    - name: v
      secret: {secretName: s, defaultMode: 0440}
`,
    });
    const { spec } = objects('eu-1')['Pod/p'];
    expect(spec.containers[0].args).toEqual(['NO', 'echo ${HOME} $(X) {{ x }} ${{ x }}']);
    expect(spec.volumes[0].secret.defaultMode).toBe(288);
  });

  it('gains a label and the digest of its sorted JSON, and loses what a server set', async () => {
    const live = {
      ...configMap('c', { b: '2', a: '1' }, { uid: 'u', resourceVersion: '7', finalizers: ['a/b'] }),
      status: { x: 1 },
    };
    const { objects } = await built({ 'templates/shop/c.yaml': yaml(live) });
    const json =
      '{"apiVersion":"v1","data":{"a":"1","b":"2"},"kind":"ConfigMap","metadata":{"finalizers":["a/b"],"name":"c","namespace":"shop"}}';
    const expected = JSON.parse(json);
    expected.metadata.labels = { 'fanfold.dev/workload': 'shop' };
    expected.metadata.annotations = {
      'fanfold.dev/digest': createHash('sha256').update(json).digest('hex').slice(0, 12),
    };
    expect(objects('eu-1')['ConfigMap/c']).toEqual(expected);
  });

  it('is taken out of a list, and keeps a name that differs only in punctuation', async () => {
    const role = (name) => ({ metadata: { name }, rules: [] });
    const list = {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRoleList',
      items: [role('system:reader'), role('system-reader')],
    };
    const { objects } = await built({
      'templates/shop/roles.yaml': yaml({ apiVersion: 'v1', kind: 'List', items: [list] }),
    });
    const roles = Object.values(objects('eu-1')).filter(({ kind }) => kind === 'ClusterRole');
    expect(roles.map(({ metadata }) => [metadata.name, metadata.namespace])).toEqual([
      ['system-reader', undefined],
      ['system:reader', undefined],
    ]);
  });

  it('is expanded only when it asks, with defaults merged by priority under the cluster', async () => {
    const defaults = (name, priority, properties) => ours('ClusterDefaults', name, { priority, properties });
    const { objects } = await built({
      'clusters/x.yaml': yaml(
        cluster('x', {}, { properties: { log: { level: 'own' } } }),
        defaults('a', 2, { log: { level: 'high', to: 'high' } }),
        defaults('b', 1, { log: { level: 'low', to: 'low', as: 'low' } }),
      ),
      'templates/shop/c.yaml': yaml(
        configMap(
          'c',
          {
            log: '${{ cluster.properties.log.level }} ${{ cluster.properties.log.to }} ${{ cluster.properties.log["as"] }}',
            raw: '$${{ x }}',
          },
          { annotations: { 'fanfold.dev/expand': 'true' } },
        ),
      ),
    });
    expect(objects('x')['ConfigMap/c'].data).toEqual({ log: 'own high low', raw: '${{ x }}' });
    expect(objects('eu-1')['ConfigMap/c'].data.log).toBe('high high low');
  });
});

describe("a workload's namespace", () => {
  it.each([
    ['is created and protected', { namespace: 'shop-${{ cluster.labels.env }}' }, 'shop-prod', ['Namespace/shop-prod']],
    ['is not created when built in', { namespace: 'kube-system' }, 'kube-system', []],
    ['is not created when declined', { namespace: 'shop', createNamespace: false }, 'shop', []],
  ])('%s', async (_name, spec, namespace, created) => {
    const { objects } = await built({ 'templates/shop/workload.yaml': yaml(workload('shop', spec)) });
    expect(objects('eu-1')['Service/web'].metadata.namespace).toBe(namespace);
    expect(Object.keys(objects('eu-1', '_namespaces'))).toEqual(created);
    for (const { metadata } of Object.values(objects('eu-1', '_namespaces'))) {
      expect(metadata.annotations).toMatchObject({
        'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
        'kustomize.toolkit.fluxcd.io/prune': 'disabled',
      });
    }
  });
});

describe('files as people save them give the same bytes', () => {
  const each = (change) => Object.fromEntries(Object.entries(smallFleet()).map(([path, text]) => change(path, text)));
  const output = async (files) => {
    const root = makeFolder(files);
    await build({ root });
    return readFiles(join(root, 'rendered'));
  };

  it.each([
    ['a BOM', each((path, text) => [path, `\ufeff${text}`])],
    ['CRLF', each((path, text) => [path, text.replaceAll('\n', '\r\n')])],
    ['UTF-16', each((path, text) => [path, Buffer.from(`\ufeff${text}`, 'utf16le')])],
    ['.YAML', each((path, text) => [path.replace('.yaml', '.YAML'), text])],
    ['empty documents', each((path, text) => [path, `---\n# nothing\n---\n${text}---\n`])],
    ['documents in reverse', each((path, text) => [path, text.split('---\n').reverse().join('---\n')])],
    [
      'a file for each document, in another order',
      Object.fromEntries(
        Object.entries(smallFleet()).flatMap(([path, text]) =>
          text.split('---\n').map((part, index) => [path.replace(/([^/]*)$/, `${9 - index}/$1`), part]),
        ),
      ),
    ],
    [
      'backups, hidden files and a README',
      smallFleet({
        'templates/README.md': '# Workloads',
        'templates/shop/README.md': '# Shop',
        'templates/shop/web.yaml~': 'junk: [',
        'templates/shop/web.yaml.orig': 'junk: [',
        'templates/shop/.#web.yaml': 'junk: [',
        'templates/shop/_notes/a.yaml': 'junk: [',
        'clusters/.DS_Store': 'junk',
      }),
    ],
  ])('%s', async (_name, files) => {
    expect(await output(files)).toEqual(await output(smallFleet()));
  });
});
