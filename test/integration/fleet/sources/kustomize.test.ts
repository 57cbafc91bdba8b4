import { execFileSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseGitAddress } from '../../../../src/fleet/sources/remotes.js';
import { build } from '../../../../src/index.js';
import { appFleet, documentsIn, errorsOf, onlyOnPath, rendered, warningsOf, watch } from '../../../support/charts.js';
import { configMap, deployment, yaml } from '../../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../../support/folders.js';
import { corpus, describeWith } from '../../../support/tools.js';

const replicas = (count) =>
  yaml({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec: { replicas: count } });
const plugin = (kind, fields, apiVersion = 'builtin') => yaml({ apiVersion, kind, metadata: { name: 'p' }, ...fields });
const byEnv = { kustomize: { path: '${{ cluster.labels.env }}' } };
const overlays = {
  'templates/_base/kustomization.yaml': yaml({ resources: ['web.yaml'] }),
  'templates/_base/web.yaml': yaml(deployment('web')),
  'templates/_extra/kustomization.yaml': yaml({ kind: 'Component', commonAnnotations: { extra: 'yes' } }),
  'templates/app/dev/Kustomization': yaml({ Bases: ['../../_base'], transformers: ['scale.yaml'] }),
  'templates/app/dev/scale.yaml': plugin('PatchTransformer', { path: 'two.yaml' }),
  'templates/app/dev/two.yaml': replicas(2),
  'templates/app/prod/kustomization.yml': yaml({
    resources: ['../../_base'],
    components: ['../../_extra'],
    patches: [{ path: 'five.yaml' }],
    configMapGenerator: [
      { name: 'conf', files: ['key=app.ini'], envs: ['.env'], options: { disableNameSuffixHash: true } },
    ],
  }),
  'templates/app/prod/five.yaml': replicas(5),
  'templates/app/prod/app.ini': 'a=1',
  'templates/app/prod/.env': 'B=2\n',
};

function expectAsKustomize(root, folder) {
  const made = documentsIn(execFileSync('kustomize', ['build', join(root, folder)], { encoding: 'utf8' }));
  const marked = made.map(({ metadata, ...object }) => ({
    ...object,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, 'fanfold.dev/workload': 'app' },
      annotations: { ...metadata.annotations, 'fanfold.dev/digest': expect.any(String) },
    },
  }));
  const ours = documentsIn(readFiles(root)['rendered/prod/app/manifests.yaml']);
  expect(ours).toHaveLength(made.length);
  expect(ours).toEqual(expect.arrayContaining(marked));
}

describeWith(['kustomize', 'kubectl'], 'overlays', () => {
  it('differ by cluster, and equal what kustomize and kubectl build', async () => {
    const root = appFleet(byEnv, overlays);
    expect(await warningsOf(root)).toEqual([]);
    expect(rendered(root, 'dev').web.spec.replicas).toBe(2);
    expect(rendered(root).conf.data).toEqual({ key: 'a=1', B: '2' });
    expectAsKustomize(root, 'templates/app/prod');
    onlyOnPath({ kubectl: 'kubectl' });
    expect((await build({ root })).outcome).toBe('unchanged');
  });

  it('are built again only when a file that they reach changes', async () => {
    const runs = watch('kustomize');
    const root = appFleet(byEnv, overlays);
    await build({ root });
    writeFiles(root, { 'templates/_base/README.md': 'Unused.' });
    await build({ root });
    expect(runs()).toEqual(['version', 'build', 'build']);
    writeFiles(root, { 'templates/_base/web.yaml': yaml(deployment('web', { image: 'new:2' })) });
    await build({ root });
    expect(rendered(root).web.spec.template.spec.containers[0].image).toBe('new:2');
  });

  it('may name files and linked folders anywhere in the fleet', async () => {
    const root = appFleet(undefined, {
      ...overlays,
      'shared/deep/base/kustomization.yaml': yaml({ resources: ['../map.yaml'] }),
      'shared/deep/map.yaml': yaml(configMap('shared')),
      'templates/app/kustomization.yaml': yaml({ resources: ['_link'] }),
      'templates/app/stray.yaml': yaml(configMap('stray')),
    });
    symlinkSync('../../shared/deep/base', join(root, 'templates/app/_link'));
    expect(await warningsOf(root)).toEqual([expect.stringContaining('stray.yaml:1: this manifest is not read')]);
    expect(Object.keys(rendered(root))).toEqual(['shared']);
  });

  it.each([
    ['a literal', { secretGenerator: [{ name: 's', literals: ['a=hunter2', 'b'] }] }],
    ['a patch', { patches: [{ patch: 'kind: Secret\nstringData:\n  a: hunter2\n' }] }],
  ])('fail without showing the secret in %s', async (_name, kustomization) => {
    const errors = await errorsOf(appFleet(undefined, { 'templates/app/kustomization.yaml': yaml(kustomization) }));
    expect(errors).toEqual([expect.stringContaining('***')]);
    expect(errors[0]).not.toContain('hunter2');
  });

  it("keep Kustomize's message, with the fleet's paths", async () => {
    const root = appFleet(byEnv, { ...overlays, 'templates/app/prod/five.yaml': yaml(deployment('other')) });
    const errors = await errorsOf(root);
    expect(errors).toEqual([
      expect.stringMatching(/^templates\/app\/prod\/kustomization.yml:1: Kustomize could not.*other/s),
    ]);
    expect(errors[0]).not.toMatch(/fanfold-\w{6}/);
  });
});

describeWith(['kustomize', 'corpus'], 'a public base', () => {
  it('gives the objects that kustomize gives', async () => {
    const root = appFleet();
    cpSync(join(corpus, 'manifests/podinfo-kustomize'), join(root, 'templates/app'), { recursive: true });
    await build({ root });
    expectAsKustomize(root, 'templates/app');
  });
});

describe('bad input to Kustomize', () => {
  const outside = makeFolder({ 'secret.txt': 'private' });
  const url = 'https://git.invalid/team/repo//base?ref=v1';
  it.each([
    ['a remote base', { resources: [url] }, {}, /kustomization.yaml:2: .*base\?ref=v1 is not vendored/],
    [
      'one further down',
      { resources: ['sub'] },
      { 'sub/kustomization.yaml': yaml({ components: [url] }) },
      /sub\/kustomization.yaml:2: .*not vendored/,
    ],
    ['one in capitals', { RESOURCES: ['git@git.invalid:team/repo'] }, {}, /not vendored/],
    [
      'a remote patch',
      { patches: [{ path: 'https://me:hunter2@x.invalid/p.yaml?t=hunter2' }] },
      {},
      /^(?!.*hunter2).*not vendored/s,
    ],
    ['a base above the root', { resources: ['../../..'] }, {}, /leads out of the fleet/],
    ['an absolute file', { secretGenerator: [{ name: 's', files: [`k=${outside}/secret.txt`] }] }, {}, /leads out/],
    [
      "git's own files",
      { configMapGenerator: [{ name: 's', files: ['.git/config'] }] },
      { '.git/config': '' },
      /cannot be a source/,
    ],
    [
      'a missing file',
      { resources: ['wbe.yaml'] },
      { '_/x': '', 'web.yaml': '' },
      /does not exist.*Did you mean "web.yaml"/s,
    ],
    ['a folder with no kustomization', { resources: ['sub'] }, { 'sub/a.txt': '' }, /has no kustomization.yaml/],
    ['a cycle', { resources: ['sub'] }, { 'sub/kustomization.yaml': yaml({ resources: ['..'] }) }, /includes itself/],
    [
      'an encrypted env file',
      { secretGenerator: [{ name: 's', envs: ['s.env'] }] },
      { 's.env': 'sops_mac=ENC[]' },
      /never decrypts/,
    ],
    ['a chart that is nowhere', { helmCharts: [{ name: 'x' }] }, {}, /charts\/x does not exist/],
    [
      'a chart that is not vendored',
      { helmCharts: [{ name: 'x', repo: 'https://charts.example', version: '1.0.0' }] },
      {},
      /fanfold vendor/,
    ],
    ['a flag as a release', { helmCharts: [{ name: 'x', releaseName: '--post-renderer=x' }] }, {}, /not a releaseName/],
    ['charts outside', { helmGlobals: { chartHome: '/etc' }, helmCharts: [{ name: 'x' }] }, {}, /leads out of/],
    ["Helm's settings", { helmGlobals: { configHome: 'helm' } }, {}, /no settings or plugins/],
    [
      'an exec plugin',
      { generators: ['p.yaml'] },
      { 'p.yaml': plugin('ksops', {}, 'viaduct.ai/v1') },
      /p.yaml:1: ksops is not one of/,
    ],
    [
      'an inline plugin that reads outside',
      { transformers: [plugin('PatchTransformer', { path: `${outside}/secret.txt` })] },
      {},
      /leads out/,
    ],
    [
      'a folder of plugins with a remote file',
      { transformers: ['sub'] },
      {
        'sub/kustomization.yaml': yaml({ resources: ['p.yaml'] }),
        'sub/p.yaml': plugin('PatchTransformer', { path: url }),
      },
      /p.yaml:5: a plugin's file cannot be remote/,
    ],
  ])('refuses %s', async (_name, kustomization, more, message) => {
    const files = Object.entries({ 'kustomization.yaml': yaml(kustomization), ...more });
    const root = appFleet(undefined, Object.fromEntries(files.map(([path, text]) => [`templates/app/${path}`, text])));
    onlyOnPath({});
    expect(await errorsOf(root)).toEqual([expect.stringMatching(message)]);
  });

  it('says how to get the program', async () => {
    onlyOnPath({});
    expect(await errorsOf(appFleet(byEnv, overlays))).toEqual([
      expect.stringMatching(/needs kustomize or kubectl.*Install/s),
    ]);
  });

  it('asks which overlay is meant', async () => {
    expect(await errorsOf(appFleet(undefined, overlays))).toEqual([
      expect.stringMatching(/plain manifests.*kustomize: \{path: dev\}/s),
    ]);
  });
});

describe('the address of a base', () => {
  it.each([
    ['github.com/team/repo/a/b?ref=v1', 'https://github.com/team/repo', 'a/b', 'v1'],
    ['https://host/group/team/repo//a?version=v1&timeout=9', 'https://host/group/team/repo', 'a', 'v1'],
    ['git::https://host/group/team/repo.git/a', 'https://host/group/team/repo.git', 'a', 'HEAD'],
    ['git@host:team/repo.git//a?ref=feature/x', 'git@host:team/repo.git', 'a', 'feature/x'],
    ['ssh://git@host:2222/team/repo', 'ssh://git@host:2222/team/repo', '.', 'HEAD'],
    ['https://host/org/project/_git/repo/a', 'https://host/org/project/_git/repo', 'a', 'HEAD'],
  ])('%s', (address, repository, path, ref) => {
    expect(parseGitAddress(address)).toMatchObject({ repository, path, ref });
  });

  it.each(['file:///etc/repo//a', 'https://host/a/b?ref=--upload-pack=x', 'ssh://-oProxyCommand=x/a/b'])(
    'is not %s',
    (address) => {
      expect(parseGitAddress(address)).toBeUndefined();
    },
  );
});
