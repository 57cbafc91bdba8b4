import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { importRepository } from '../../../../src/api/import.js';
import { documentsIn } from '../../../support/charts.js';
import { configMap, deployment, yaml } from '../../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../../support/folders.js';
import { commit, git, makeRepository } from '../../../support/git.js';
import { describeWith, findTool } from '../../../support/tools.js';

const SYSTEM = { namespace: 'flux-system' };
const object = (apiVersion, kind, name, rest, namespace = 'flux-system') => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});
const sync = (name, path, spec = {}, namespace = undefined) => {
  const sourceRef = { kind: 'GitRepository', name: 'flux-system', ...SYSTEM };
  const usual = { interval: '10m', retryInterval: '1m', timeout: '5m', prune: true, path, sourceRef };
  return object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, { spec: { ...usual, ...spec } }, namespace);
};
const gitSource = (name, spec) => object('source.toolkit.fluxcd.io/v1', 'GitRepository', name, { spec });
const overlay = (fields) => yaml({ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', ...fields });
const encrypted = (text) => `ENC[AES256_GCM,data:${btoa(text)},iv:aXY=,tag:dGFn,type:str]`;
const sealed = (name, key, namespace = 'flux-system') =>
  object('v1', 'Secret', name, { stringData: { [key]: encrypted(key) }, sops: { mac: encrypted(name) } }, namespace);
const inShop = (name, data) => yaml(configMap(name, data, { namespace: 'shop' }));
const from = (...names) => ({
  substituteFrom: names.map((each) => ({ kind: each.split('/')[0], name: each.split('/')[1] })),
});
const decryption = { provider: 'sops', secretRef: { name: 'age' } };

async function run(files, { root = join(makeFolder(), 'fleet'), folder = makeFolder(files), check } = {}) {
  const result = await importRepository({ root, tool: 'flux', folder, check });
  const fleet = readFiles(root);
  return {
    ...result,
    root,
    folder,
    fleet,
    differences: result.clusters.flatMap((each) => each.differences),
    reasons: result.skipped.map(({ file, reason }) => `${file}: ${reason}`),
    warnings: result.diagnostics.map(({ message }) => message).join('\n'),
    specOf: (name) => parse(fleet[`templates/${name}/workload.yaml`]).spec,
    rendered: (path) => documentsIn(fleet[`rendered/${path}/manifests.yaml`]),
  };
}

function withoutFlux() {
  const bin = makeFolder();
  for (const name of ['kustomize', 'git']) symlinkSync(findTool(name), join(bin, name));
  vi.stubEnv('PATH', bin);
}
afterEach(() => vi.unstubAllEnvs());

const bootstrapped = (name, short) => ({
  [`clusters/${name}/flux-system/kustomization.yaml`]: overlay({ resources: ['gotk-sync.yaml'] }),
  [`clusters/${name}/flux-system/gotk-sync.yaml`]: yaml(
    gitSource('flux-system', { url: 'https://example.com/ours', ref: { branch: 'main' } }),
    sync('flux-system', `./clusters/${name}`),
  ),
  [`clusters/${name}/settings.yaml`]: yaml(configMap('settings', { DOMAIN: `${short}.example.com` }, SYSTEM)),
  [`clusters/${name}/all.yaml`]: yaml(
    sync('infra', './infra', { decryption, wait: true }),
    sync(`shop-${short}`, './apps/shop', {
      dependsOn: [{ name: 'infra' }],
      prune: name === 'staging',
      targetNamespace: 'shop',
      namePrefix: 'new-',
      images: [{ name: 'example.com/web', newTag: short }],
      components: ['../../components/extra'],
      commonMetadata: { labels: { team: 'retail' } },
      postBuild: { substitute: { SIZE: 'large' }, ...from('ConfigMap/settings', 'Secret/keys') },
    }),
  ),
});
const web = deployment('web', { env: [{ name: 'URL', value: 'https://${TOKEN}@${DOMAIN}/${SIZE}/$${KEPT}' }] });
const TWO_CLUSTERS = {
  ...bootstrapped('staging', 'staging'),
  ...bootstrapped('production', 'prod'),
  '.sourceignore': '/*\n!/clusters/\n!/apps/shop/\n!/components/\n!/infra/\n*.draft.yaml\n',
  'infra/keys.yaml': yaml(sealed('keys', 'TOKEN')),
  'infra/namespace.yaml': yaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }),
  'infra/next.draft.yaml': inShop('draft'),
  'infra/.sops.yaml': 'creation_rules: []\n',
  'apps/shop/kustomization.yaml': `# The shop.\n${overlay({ namePrefix: 'old-', resources: ['web.yaml'] })}`,
  'apps/shop/web.yaml': `# Ours.\n${yaml(web)}`,
  'components/extra/kustomization.yaml': yaml({
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['extra.yaml'],
  }),
  'components/extra/extra.yaml': yaml(configMap('extra')),
};

describeWith(['flux', 'kustomize'], 'a bootstrapped repository of two clusters', () => {
  let imported;
  beforeAll(async () => {
    imported = await run(TWO_CLUSTERS);
  });

  it('moves in whole, and is not changed', () => {
    const counts = { objects: 5, differences: [] };
    expect(imported.clusters).toEqual(['production', 'staging'].map((name) => ({ name, ...counts })));
    expect(imported.skipped).toEqual([]);
    expect(imported.left[0].reason).toContain('root Kustomization flux-system/flux-system');
    expect(imported.warnings).not.toContain('flux was not found');
    expect(readFiles(imported.folder)).toEqual(TWO_CLUSTERS);
  });

  it('becomes one workload for each application, with its files and comments', () => {
    expect(imported.written.workloads).toEqual(['cluster-root', 'infra', 'shop']);
    expect(imported.specOf('shop')).toMatchObject({
      dependsOn: ['cluster-root', 'infra'],
      substitute: { DOMAIN: '${{ cluster.properties.DOMAIN }}', SIZE: 'large' },
      sync: { flux: { postBuild: from('Secret/keys') } },
    });
    expect(parse(imported.fleet['fanfold.yaml'])).toEqual({ output: { flux: { source: 'fleet', sopsSecret: 'age' } } });
    expect(imported.fleet['templates/shop/apps/shop/web.yaml']).toBe(TWO_CLUSTERS['apps/shop/web.yaml']);
    expect(imported.fleet['templates/shop/apps/shop-production/kustomization.yaml']).toContain('# The shop.');
  });

  it("fills a ConfigMap's variables, and leaves a Secret's to Flux", () => {
    const { metadata, spec } = imported.rendered('production/shop').find(({ kind }) => kind === 'Deployment');
    expect(metadata).toMatchObject({ name: 'new-web', namespace: 'shop', labels: { team: 'retail' } });
    expect(spec.template.spec.containers[0]).toMatchObject({
      image: 'example.com/web:prod',
      env: [{ value: 'https://${TOKEN}@prod.example.com/large/$${KEPT}' }],
    });
  });

  it('writes steps that suspend before they connect, and delete last', () => {
    const steps = imported.fleet['HANDOVER.md'].split('## staging')[0].replaceAll(' \\\n ', '');
    const order = [
      /patch \S+ flux-system .*"suspend":true/,
      /patch \S+ infra shop-prod .*"suspend":true/,
      /fanfold bootstrap flux production/,
      /wait .* fanfold-cluster-root fanfold-infra fanfold-shop/,
      /clusters\/production\/kustomization.yaml[^#]*resources:\n- flux-system\n```/,
      /"inventory":null/,
      /delete \S+ infra shop-prod\n/,
      /patch \S+ flux-system .*"suspend":false/,
    ].map((step) => steps.search(step));
    expect(order).not.toContain(-1);
    expect(order).toEqual(order.toSorted((a, b) => a - b));
  });

  it('fails the check for each planted fault', async () => {
    const { fleet, folder } = imported;
    const root = makeFolder(fleet);
    const plant = (path, old, now) => writeFiles(root, { [path]: fleet[path].replace(old, now) });
    plant('clusters/staging.yaml', 'staging.example.com', 'wrong.example.com');
    plant('templates/shop/components/extra/extra.yaml', 'name: extra', 'name: other');
    plant('policies/workloads/shop.yaml', 'prune: false', 'prune: true');
    plant('templates/shop/workload.yaml', 'name: keys', 'name: other-keys');
    plant('templates/infra/keys.yaml', btoa('TOKEN'), btoa('OTHER'));
    writeFiles(root, { rendered: null });
    const { clusters } = await run({}, { root, folder, check: true });
    const found = clusters[0].differences.map(({ subject, field, message }) => `${subject}: ${field ?? message}`);
    expect(found).toEqual([
      'ConfigMap shop/new-extra: is missing from the fleet',
      'ConfigMap shop/new-other: is only in the fleet',
      'Secret flux-system/keys: stringData.TOKEN',
      'Deployment shop/new-web: spec.template.spec.containers[0].env[0].value',
      'the sync settings of flux-system/shop-prod: prune',
    ]);
  });

  it('gives the same fleet without flux, and says so', async () => {
    withoutFlux();
    const { fleet, differences, warnings } = await run(TWO_CLUSTERS);
    expect(differences).toEqual([]);
    expect(fleet).toEqual(imported.fleet);
    expect(warnings).toContain('flux was not found');
  });
});

describeWith(['flux', 'kustomize'], 'a Kustomization of Namespaces that does not prune', () => {
  it('still protects them, and fails the check once it no longer does', async () => {
    const { root, folder, fleet, differences } = await run({
      'clusters/one/all.yaml': yaml(sync('spaces', './spaces', { prune: false }), sync('shop', './shop')),
      'spaces/shop.yaml': yaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }),
      'shop/web.yaml': inShop('web'),
    });
    expect(differences).toEqual([]);
    expect(fleet['rendered/one/_namespaces/manifests.yaml']).toContain('prune: disabled');
    const path = 'templates/spaces/workload.yaml';
    writeFiles(root, { [path]: fleet[path].replace('prune: false', 'prune: true') });
    const checked = await run({}, { root, folder, check: true });
    expect(checked.differences).toMatchObject([{ subject: 'Namespace shop', field: 'prune' }]);
  });
});

describeWith(['flux', 'kustomize'], 'a cluster that syncs a tag', () => {
  it('is no proof once the checkout has other files', async () => {
    const source = gitSource('flux-system', { url: 'https://git.example/old', ref: { tag: 'v1' } });
    const folder = makeRepository({
      'clusters/one/flux-system/gotk-sync.yaml': yaml(source, sync('flux-system', './clusters/one')),
      'clusters/one/web.yaml': inShop('web'),
    });
    git(folder, 'tag', 'v1');
    expect((await run({}, { folder })).reasons).toEqual([]);
    commit(folder, { 'clusters/one/web.yaml': inShop('web', { new: 'yes' }) }, 'Change it');
    expect((await run({}, { folder })).reasons).toEqual([expect.stringContaining('one syncs the revision v1')]);
  });
});

describeWith(['flux', 'kustomize'], 'Kustomizations in Kustomizations', () => {
  const addLabel = {
    patch: '- {op: add, path: /metadata/labels, value: {from: parent}}',
    target: { kind: 'ConfigMap' },
  };
  const patch = yaml({ ...sync('any'), spec: { patches: [addLabel], deletionPolicy: 'Orphan' } });
  const elsewhere = { sourceRef: { kind: 'OCIRepository', name: 'theirs' }, dependsOn: [{ name: 'a' }] };

  it('take what their parent patches in, and leave what cannot be had as an object', async () => {
    const children = ['a', 'b', 'c'];
    const { clusters, fleet, specOf, rendered, reasons } = await run({
      'kubernetes/flux/cluster/ks.yaml': yaml(
        sync('apps', './kubernetes/apps', { patches: [{ patch, target: { kind: 'Kustomization' } }] }),
      ),
      'kubernetes/apps/kustomization.yaml': `# All.\n${overlay({
        namespace: 'shop',
        resources: [...children.map((name) => `${name}/ks.yaml`), 'rest.yaml'],
      })}`,
      'kubernetes/apps/rest.yaml': yaml(sync('theirs', './', elsewhere), configMap('shared')),
      ...Object.fromEntries(
        children.flatMap((name) => [
          [`kubernetes/apps/${name}/ks.yaml`, yaml(sync(name, `kubernetes/apps/${name}/app`))],
          [`kubernetes/apps/${name}/app/map.yaml`, inShop(name)],
        ]),
      ),
    });
    expect(clusters).toEqual([{ name: 'cluster', objects: 5, differences: [] }]);
    expect(rendered('cluster/b')[0].metadata.labels.from).toBe('parent');
    expect(specOf('b')).toMatchObject({ dependsOn: ['apps'], sync: { flux: { deletionPolicy: 'Orphan' } } });
    expect(Object.keys(fleet).filter((path) => /patches\/|ks\.yaml/.test(path))).toHaveLength(1);
    expect(fleet['templates/apps/kustomization.yaml']).toMatch(/^# All.[^]*resources:\n {2}- rest.yaml\n/);
    const kept = rendered('cluster/apps').find(({ kind }) => kind === 'Kustomization');
    expect(kept.spec.dependsOn).toEqual([{ name: 'fanfold-a', ...SYSTEM }]);
    expect(reasons).toEqual([
      expect.stringMatching(/rest.yaml: Kustomization shop\/theirs: .*OCIRepository.*stays an object/),
    ]);
    expect(Object.keys(fleet).filter((path) => path.includes('_namespaces'))).toEqual([]);
  });

  it('keep the order that a parent of nothing else gave them', async () => {
    const { differences, specOf, left } = await run({
      'clusters/one/all.yaml': yaml(
        sync('first', 'first'),
        sync('group', 'group', { dependsOn: [{ name: 'first' }], wait: true }),
        sync('last', 'last', { dependsOn: [{ name: 'group' }] }),
      ),
      'group/child.yaml': yaml(sync('child', 'child')),
      ...Object.fromEntries(['first', 'child', 'last'].map((name) => [`${name}/map.yaml`, inShop(name)])),
    });
    expect(differences).toEqual([]);
    expect(specOf('child').dependsOn).toEqual(['first']);
    expect(specOf('last')).toEqual({ dependsOn: ['child', 'first'] });
    expect(left.map(({ reason }) => reason).join()).toContain('flux-system/group needs no workload');
  });
});

describeWith(['flux', 'kustomize'], 'variables', () => {
  it('keep their precedence, and no value of a Secret moves', async () => {
    const uses = (name) => inShop(name, { text: 'is ${A} ${B} ${UNSET} ${OTHER:=usual}' });
    const { differences, specOf, rendered, fleet, warnings } = await run({
      'clusters/one/all.yaml': yaml(
        sync('known', 'known', { postBuild: from('ConfigMap/settings', 'Secret/plain') }),
        sync('unknown', 'unknown', { postBuild: from('ConfigMap/settings', 'Secret/not-in-git') }),
        sync('simple', 'simple', { postBuild: from('ConfigMap/settings') }),
        sync('settings', 'settings'),
      ),
      'settings/all.yaml': yaml(
        configMap('settings', { A: 'a', B: 'b' }, SYSTEM),
        object('v1', 'Secret', 'plain', { stringData: { B: 'hunter2' } }),
      ),
      'known/map.yaml': uses('known'),
      'simple/map.yaml': uses('simple'),
      'unknown/map.yaml': uses('unknown'),
    });
    expect(differences).toEqual([]);
    expect(rendered('one/known')[0].data.text).toBe('is a ${B} ${UNSET} ${OTHER:=usual}');
    expect(rendered('one/simple')[0].data.text).toBe('is a b  usual');
    expect(specOf('unknown').sync.flux.postBuild).toEqual(from('ConfigMap/settings', 'Secret/not-in-git'));
    expect(warnings).toContain('flux-system/simple has no value for UNSET');
    expect(Object.keys(fleet).filter((path) => fleet[path].includes('hunter2'))).toEqual([
      'rendered/one/settings/manifests.yaml',
      'templates/settings/all.yaml',
    ]);
  });
});

describeWith(['flux', 'kustomize'], "a Kustomization outside Flux's namespace", () => {
  it('stays there if it uses a Secret, a key or an account there', async () => {
    const { differences, reasons, rendered, fleet } = await run({
      'clusters/one/all.yaml': yaml(
        sync('reads', 'reads', { postBuild: from('Secret/keys') }, 'team'),
        sync('sealed', 'sealed', { decryption }, 'team'),
        sync('tenant', 'tenant', { serviceAccountName: 'tenant' }, 'team'),
        sync('plain', 'plain', { dependsOn: [{ name: 'tenant' }] }, 'team'),
      ),
      'reads/map.yaml': inShop('reads', { url: 'https://${TOKEN}@example.com' }),
      'sealed/key.yaml': yaml(sealed('key', 'token', 'shop')),
      'tenant/map.yaml': inShop('tenant'),
      'plain/map.yaml': inShop('plain'),
    });
    expect([differences, reasons]).toEqual([[], []]);
    expect(rendered('one/_flux').map(({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`)).toEqual([
      'flux-system/fanfold-plain',
      ...['reads', 'sealed', 'tenant'].map((name) => `team/fanfold-${name}`),
      '/team',
    ]);
    expect(fleet['HANDOVER.md']).toMatch(/kubectl -n team wait [^]*fanfold-tenant/);
  });
});

describeWith(['kustomize'], 'the layouts of a repository', () => {
  const app = { 'app/map.yaml': inShop('app') };
  const instance = object('fluxcd.controlplane.io/v1', 'FluxInstance', 'flux', {
    spec: { sync: { path: 'sites/edge' } },
  });
  const one = yaml(sync('app', 'app'));

  it.each([
    ['a FluxInstance', { 'setup/flux.yaml': yaml(instance), 'sites/edge/app.yaml': one }, ['edge']],
    ['folders of folders', { 'clusters/eu/a/app.yaml': one, 'clusters/eu/b/app.yaml': one }, ['a', 'b']],
    ['roots with one ending', { 'k8s/main/flux/app.yaml': one, 'k8s/lab/flux/app.yaml': one }, ['lab', 'main']],
    [
      'a base among the clusters',
      { 'clusters/base/app.yaml': one, 'clusters/eu/kustomization.yaml': overlay({ resources: ['../base/app.yaml'] }) },
      ['eu'],
    ],
  ])('%s', async (_title, files, names) => {
    withoutFlux();
    const { clusters, skipped } = await run({ ...app, ...files });
    expect(clusters).toEqual(names.map((name) => ({ name, objects: 1, differences: [] })));
    expect(skipped).toEqual([]);
  });

  it("the operator's patches of its root", async () => {
    withoutFlux();
    const patch = yaml([{ op: 'add', path: '/spec/postBuild', value: { substitute: { SITE: 'edge' } } }]);
    const kustomize = { patches: [{ patch, target: { kind: 'Kustomization' } }] };
    const { rendered } = await run({
      'setup/values.yaml': yaml({ instance: { ...instance.spec, kustomize } }),
      'sites/edge/map.yaml': inShop('site', { name: '${SITE}' }),
    });
    expect(rendered('edge/cluster-root')[0].data).toEqual({ name: 'edge' });
  });

  it('files that Flux never gets: links, and what git ignores', async () => {
    withoutFlux();
    const folder = makeFolder({
      ...app,
      'clusters/eu/app.yaml': one,
      '.gitignore': '*.dec.yaml\n',
      'other.yaml': inShop('other'),
    });
    writeFiles(folder, { 'app/keys.dec.yaml': inShop('decrypted') });
    symlinkSync('../other.yaml', join(folder, 'app/link.yaml'));
    execFileSync('git', ['init', '--quiet'], { cwd: folder });
    const { rendered } = await run({}, { folder });
    expect(rendered('eu/app').map(({ metadata }) => metadata.name)).toEqual(['app']);
  });

  it('an ArtifactGenerator that rearranges files', async () => {
    withoutFlux();
    const copy = [
      { from: '@repo/common/**', to: '@artifact/site/', exclude: ['*.test.yaml'] },
      { from: '@repo/app/map.yaml', to: '@artifact/site/more/' },
    ];
    const spec = {
      sources: [{ alias: 'repo', kind: 'GitRepository', name: 'flux-system' }],
      artifacts: [{ name: 'site', copy }],
    };
    const { differences, rendered } = await run({
      ...app,
      'common/one.yaml': inShop('one'),
      'common/one.test.yaml': inShop('test'),
      'clusters/eu/all.yaml': yaml(
        object('source.extensions.fluxcd.io/v1beta1', 'ArtifactGenerator', 'parts', { spec }),
        sync('site', './site', { sourceRef: { kind: 'ExternalArtifact', name: 'site' } }),
      ),
    });
    expect(differences).toEqual([]);
    expect(rendered('eu/site').map(({ metadata }) => metadata.name)).toEqual(['app', 'one']);
  });

  it('an object that two Kustomizations apply, and a Secret that patches encrypt', async () => {
    withoutFlux();
    const { stringData, sops } = sealed('token', 'key');
    const operations = Object.entries({ stringData, sops }).map(([key, value]) => ({
      op: 'add',
      path: `/${key}`,
      value,
    }));
    const patches = [{ target: { kind: 'Secret' }, patch: yaml(operations) }];
    const { clusters, skipped, warnings } = await run({
      ...app,
      'more/kustomization.yaml': overlay({ resources: ['../app/map.yaml', 'token.yaml'], patches }),
      'more/token.yaml': yaml(object('v1', 'Secret', 'token')),
      'clusters/eu/all.yaml': yaml(sync('app', 'app'), sync('more', 'more', { decryption })),
    });
    expect([clusters, skipped]).toEqual([[{ name: 'eu', objects: 2, differences: [] }], []]);
    expect(warnings).toContain('ConfigMap shop/app is applied by both');
  });
});

describeWith(['kustomize'], 'bad input', () => {
  it('a folder that is no Flux repository is an error', async () => {
    await expect(run({ 'app/map.yaml': inShop('app') })).rejects.toThrow('is not a Flux repository');
  });

  it('one whose workload would not build is carried on by the handover', async () => {
    withoutFlux();
    const { reasons, fleet } = await run({
      'clusters/one/all.yaml': yaml(sync('group', 'group')),
      'group/all.yaml': yaml(sync('first', 'first'), sync('second', 'second', { dependsOn: [{ name: 'first' }] })),
      'first/map.yaml': inShop('first'),
      'second/map.yaml': yaml({ ...sealed('second', 'key'), kind: encrypted('kind') }),
    });
    expect(reasons).toEqual([expect.stringContaining('flux-system/second on cluster one would not build')]);
    const steps = fleet['HANDOVER.md'];
    expect(parse(/add it to those resources:\n\n```yaml\n([^`]*)/.exec(steps)[1])).toMatchObject({
      metadata: { name: 'second' },
      spec: { dependsOn: [{ name: 'fanfold-first' }] },
    });
    expect(steps.match(/ delete .*/g).join()).not.toContain('second');
  });

  it('each Kustomization that cannot be converted is listed with its cause, and the rest goes on', async () => {
    withoutFlux();
    const bad = {
      'loop-a': [{ dependsOn: [{ name: 'loop-b' }] }, /loop-a waits for flux-system\/loop-b waits for .*Remove one/],
      'loop-b': [{ dependsOn: [{ name: 'loop-a' }] }, /is in a cycle/],
      outer: [{}, /outer applies flux-system\/inner applies flux-system\/outer/],
      remote: [{}, /remote\/kustomization.yaml:4: .* is not vendored. Import again with --vendor/],
      missing: [{ path: 'god' }, /god does not exist. Did you mean "good"/],
      broken: [{}, /cannot build broken/],
      spoke: [{ kubeConfig: { secretRef: { name: 'spoke' } } }, /another cluster/],
      tagged: [{ sourceRef: { kind: 'GitRepository', name: 'tagged' } }, /is at v1/],
      foreign: [{ path: './', sourceRef: { kind: 'GitRepository', name: 'foreign' } }, /is another repository/],
      mistyped: [{ dependsOn: 'good' }, /dependsOn must be a list/],
      generated: [{ decryption }, /named after the content of an encrypted file/],
    };
    const { differences, reasons, rendered, fleet } = await run({
      ...Object.fromEntries(
        ['good', 'loop-a', 'loop-b', 'tagged', 'tenant', 'invalid'].map((name) => [`${name}/map.yaml`, inShop(name)]),
      ),
      'clusters/one/all.yaml': yaml(
        ...Object.entries(bad).map(([name, [spec]]) => sync(name, name, spec)),
        sync('good', 'good'),
        sync('tenant', 'tenant', { serviceAccountName: 'tenant' }, 'team'),
        object('fluxcd.controlplane.io/v1', 'FluxInstance', 'flux', { spec: { cluster: { multitenant: true } } }),
        gitSource('tagged', { url: 'https://example.com/ours', ref: { tag: 'v1' } }),
        gitSource('foreign', { url: 'https://example.com/theirs' }),
      ),
      'outer/inner.yaml': yaml(sync('inner', 'inner')),
      'inner/outer.yaml': yaml(sync('outer', 'outer')),
      'remote/kustomization.yaml': overlay({ resources: ['https://example.com/base.yaml'] }),
      'broken/map.yaml': 'kind: [',
      'generated/kustomization.yaml': overlay({
        namespace: 'shop',
        secretGenerator: [{ name: 'values', files: ['values.yaml'] }],
      }),
      'generated/values.yaml': yaml({ key: encrypted('key'), sops: { mac: encrypted('mac') } }),
    });
    for (const [name, [, cause]] of Object.entries(bad))
      expect(reasons.filter((each) => each.includes(`Kustomization flux-system/${name}: `)).join()).toMatch(cause);
    expect(reasons.join()).toMatch(/team\/tenant: it needs ServiceAccount team\/tenant/);
    expect(differences).toEqual([]);
    expect(fleet['rendered/one/good/manifests.yaml']).toContain('name: good');
    const kept = rendered('one/cluster-root').filter(({ kind }) => kind === 'Kustomization');
    expect(kept.map(({ metadata }) => metadata.name).sort()).toEqual([...Object.keys(bad), 'tenant'].sort());
  });
});
