import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { build } from '../../../../src/index.js';
import { appFleet, chartFiles, documentsIn, errorsOf, rendered, warningsOf } from '../../../support/charts.js';
import { configMap, deployment, traitPolicy, workload, yaml } from '../../../support/fleets.js';
import { makeFolder, readFiles } from '../../../support/folders.js';
import { describeWith, repository } from '../../../support/tools.js';

const maps = (...paths) =>
  Object.fromEntries(paths.map((path) => [`templates/app/${path}.yaml`, yaml(configMap(path.replace(/\W|_/g, '')))]));

describe('listed files', () => {
  it('reach only their clusters, and are not also read as plain manifests', async () => {
    const files = [
      { path: '_own/${{ cluster.name }}.yaml', optional: true },
      { path: 'env/${{ cluster.labels.env }}.yaml' },
      { path: './extra.yaml', clusters: { names: ['dev'] } },
    ];
    const root = appFleet({ files }, maps('all', 'extra', '_own/prod', '_own/unused', 'env/dev', 'env/prod'));
    expect(await warningsOf(root)).toEqual([]);
    expect(Object.keys(rendered(root, 'dev'))).toEqual(['all', 'envdev', 'extra']);
    expect(Object.keys(rendered(root, 'prod'))).toEqual(['all', 'envprod', 'ownprod']);
  });

  it.each([
    [
      'a missing file',
      '_x/${{ cluster.name }}.yaml',
      maps('_x/dev'),
      /workload.yaml:7: .*_x\/prod.yaml does not exist \(on cluster prod\)/,
    ],
    ['a file outside', '../../../x.yaml', {}, /leads out of the fleet/],
    ['a folder', '_x', maps('_x/a'), /is a folder/],
    ['a path that is no text', '${{ 1 }}', {}, /not a path/],
    [
      'a manifest that a path would swallow',
      '${{ cluster.name }}.yaml',
      maps('dev', 'prod', 'all'),
      /unclear whether templates\/app\/all.yaml/,
    ],
    ['a Workload', '_x.d/w.yaml', { 'templates/app/_x.d/w.yaml': yaml(workload('app', {})) }, /only manifests/],
  ])('cannot be %s', async (_name, path, files, message) => {
    expect(await errorsOf(appFleet({ files: [{ path }] }, files))).toEqual([expect.stringMatching(message)]);
  });
});

describe('parameters', () => {
  const parameters = [
    { name: 'build', required: true },
    { name: 'size', default: 2, target: { kind: 'Deployment' }, fieldPaths: ['spec.replicas'] },
  ];
  const traits = [{ type: 'env', properties: { set: { BUILD: 'b${{ parameters.build }}' } } }];
  const web = { 'templates/app/web.yaml': yaml(deployment('web')) };

  it('set fields and feed expressions, digit for digit', async () => {
    const policies = yaml(
      traitPolicy('all', { parameters: { build: 12345678 } }),
      traitPolicy('prod', { clusters: { names: ['prod'] }, parameters: { size: 12345678 } }),
    );
    const root = appFleet({ parameters, traits }, { ...web, 'policies/values.yaml': policies });
    await build({ root });
    expect(rendered(root, 'dev').web.spec.replicas).toBe(2);
    expect(readFiles(root)['rendered/prod/app/manifests.yaml']).toMatch(/replicas: 12345678\n.*value: b12345678\n/s);
  });

  it('name the line of a required one that has no value', async () => {
    expect(await errorsOf(appFleet({ parameters }, web))).toEqual([
      expect.stringMatching(/^templates\/app\/workload.yaml:\d+: .*build/),
    ]);
  });
});

describeWith(['sops', 'age-keygen', 'kustomize', 'helm'], 'a SOPS file', () => {
  const secret = (namespace) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'db', namespace },
    stringData: { z: 'hunter2', a: 'b' },
  });
  let key;
  let sealed;
  const sops = (args, text) =>
    execFileSync('sops', [...args, join(makeFolder({ 'x.yaml': text }), 'x.yaml')], {
      encoding: 'utf8',
      env: { ...process.env, SOPS_AGE_KEY: key, SOPS_DISABLE_VERSION_CHECK: '1' },
    });
  const encrypt = (text) =>
    sops(['encrypt', '--age', /age1\w+/.exec(key)[0], '--encrypted-regex', '^(data|stringData)$'], text);
  beforeAll(() => {
    key = execFileSync('age-keygen', { encoding: 'utf8', stdio: 'pipe' });
    sealed = encrypt(yaml(secret('shop')));
  });

  const traits = [{ type: 'labels', properties: { set: { team: 'a' } } }];
  it.each([
    ['among plain manifests', {}, 'db.yaml', {}],
    ['under files', { files: [{ path: '_secrets/db.yaml' }] }, '_secrets/db.yaml', {}],
    [
      'in a kustomization',
      {},
      'db.yaml',
      { 'templates/app/kustomization.yaml': yaml({ namespace: 'shop', resources: ['db.yaml', 'all.yaml'] }) },
    ],
    ["among a chart's templates", {}, 'templates/db.yaml', chartFiles('templates/app')],
  ])('still decrypts after a build, %s', async (_name, spec, path, files) => {
    const root = appFleet(
      { namespace: 'shop', traits, ...spec },
      { ...maps('all'), ...files, [`templates/app/${path}`]: sealed },
    );
    await build({ root });
    const output = readFiles(join(root, 'rendered/prod'));
    expect(output['app/db.yaml']).toBe(sealed);
    expect(output['kustomization.yaml']).toContain('app/db.yaml');
    expect(documentsIn(sops(['decrypt'], output['app/db.yaml']))).toEqual([secret('shop')]);
  });

  it.each([
    [
      'a trait',
      { traits: [{ ...traits[0], target: { kind: 'Secret' } }] },
      {},
      /trait labels would change Secret shop\/db/,
    ],
    [
      'Kustomize',
      {},
      {
        'templates/app/kustomization.yaml': yaml({
          resources: ['db.yaml'],
          patches: [{ target: { kind: 'Secret' }, patch: '- {op: add, path: /type, value: x}' }],
        }),
      },
      /db.yaml:1: Kustomize changes Secret shop\/db/,
    ],
  ])('cannot be changed by %s', async (_name, spec, files, message) => {
    expect(await errorsOf(appFleet(spec, { ...files, 'templates/app/db.yaml': sealed }))).toEqual([
      expect.stringMatching(message),
    ]);
  });

  it('must have a namespace, of its own or from the workload', async () => {
    const root = appFleet({}, { 'templates/app/db.yaml': encrypt(yaml(secret())) });
    expect(await errorsOf(root)).toEqual([expect.stringContaining('names no namespace')]);
  });
});

describeWith(['helm', 'kustomize'], 'the storefront example', () => {
  it('builds, with its chart, overlays and secrets', async () => {
    const root = makeFolder();
    for (const part of ['clusters', 'policies', 'templates'])
      cpSync(join(repository, 'examples/storefront', part), join(root, part), { recursive: true });
    expect(await warningsOf(root)).toEqual([]);
    const files = readFiles(root);
    expect(files['rendered/prod-us/cache/manifests.yaml']).toMatch(/region: us.*"268435456"/s);
    expect(files['rendered/prod-us/web/manifests.yaml']).toContain('replicas: 4');
    expect(files['rendered/staging-1/web/manifests.yaml']).toContain('web:2.4.0-rc.1');
    expect(files['rendered/prod-us/web/prod.yaml']).toBe(files['templates/web/_secrets/prod.yaml']);
  });
});
