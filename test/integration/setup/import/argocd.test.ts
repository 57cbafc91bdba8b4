import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { build, importRepository } from '../../../../src/index.js';
import { AUTOMATIC, argoRepository, builders, clusterSecret, FACTS, OWN } from '../../../support/argocd-repository.js';
import { chartFiles, documentsIn } from '../../../support/charts.js';
import { cluster, configMap, job, yaml } from '../../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../../support/folders.js';
import { commit, git, makeRepository } from '../../../support/git.js';
import { startRemotes } from '../../../support/remotes.js';
import { describeWith } from '../../../support/tools.js';

const { application, applicationSet, git: fromGit } = builders();
const SECRETS = yaml(...Object.entries(FACTS).map(([name, facts]) => clusterSecret(name, ...facts)));
const PLAIN = { 'plain/a.yaml': yaml(configMap('a')) };
const plain = (name, spec = {}) => application(name, { source: { path: 'plain' }, namespace: name, ...spec });
const listOf = (...elements) => ({ list: { elements } });

async function run(files, { clusters, within = '', root = makeFolder(), ...options } = {}) {
  const folder = typeof files === 'string' ? files : makeFolder(files);
  const list = clusters && join(makeFolder({ list: clusters }), 'list');
  const result = await importRepository({
    root,
    tool: 'argocd',
    folder: join(folder, within),
    clusters: list,
    ...options,
  });
  const written = readFiles(root);
  return {
    ...result,
    root,
    files: written,
    workloads: result.written?.workloads,
    differences: result.clusters.flatMap(({ differences }) => differences),
    reasons: result.skipped.map(({ file, reason }) => `${file}: ${reason}`),
    specOf: (name) => parse(written[`templates/${name}/workload.yaml`]).spec,
    objectsOf: (unit) => documentsIn(written[`rendered/${unit}/manifests.yaml`]),
  };
}

describeWith(['helm', 'kustomize'], 'a repository with every generator', () => {
  let old, fleet;
  beforeAll(async () => {
    old = makeFolder(argoRepository());
    fleet = await run(old, { clusters: SECRETS });
  });
  const edited = (changes) => {
    const root = makeFolder();
    cpSync(fleet.root, root, { recursive: true });
    writeFiles(root, changes);
    return root;
  };

  it('becomes one workload for each application, with no difference', () => {
    expect([fleet.differences, fleet.skipped]).toEqual([[], []]);
    expect(fleet.workloads).toEqual(['agent', 'db', 'dns', 'shop', 'team-a.west', 'web']);
    expect(fleet.specOf('shop')).toEqual({ namespace: 'shop', dependsOn: ['db'] });
    expect(fleet.files['templates/shop/shop.yaml']).toBe(argoRepository()['shop/shop.yaml']);
    expect(JSON.stringify(fleet)).not.toContain('hunter2');
    expect(readFiles(old)).toEqual(argoRepository());
  });

  it('serves a new cluster from one file', async () => {
    const root = edited({
      'clusters/qa-1.yaml': yaml(cluster('qa-1', { env: 'qa', size: '5' }, { properties: { domain: 'qa.test' } })),
    });
    await build({ root });
    const files = readFiles(join(root, 'rendered/qa-1'));
    const [{ metadata, spec }] = documentsIn(files['web/manifests.yaml']);
    expect([metadata.name, spec.replicas]).toEqual(['qa-1-web', 5]);
    expect(JSON.parse(spec.template.spec.containers[0].env[0].value)).toMatchObject({ host: 'web.qa.test', qa: true });
    const [agent] = documentsIn(files['agent/manifests.yaml']);
    expect(agent.metadata).toMatchObject({ name: 'qa-1-agent', labels: { env: 'qa' }, annotations: { tier: 'plain' } });
  });

  it('fails the check for a changed value, a dropped object, a changed prune and a lost order', async () => {
    const root = edited({
      'templates/shop/shop.yaml': yaml(configMap('shop', { a: '1', b: 'planted' })),
      'templates/shop/workload.yaml': fleet.files['templates/shop/workload.yaml'].replace(
        /dependsOn:\n.*/,
        'sync: {prune: false}',
      ),
    });
    const { differences } = await run(old, { clusters: SECRETS, root, check: true });
    expect(differences.map(({ subject, field }) => `${subject} ${field}`)).toEqual([
      'ConfigMap shop/shop data.b',
      'Deployment shop/shop undefined',
      'the sync settings of argocd/shop prune',
      'the sync settings of argocd/shop deletesObjects',
      'the sync settings of argocd/shop dependsOn',
    ]);
  });
});

describeWith(['helm', 'kustomize'], 'sources', () => {
  it('are followed through a chart and a kustomization of Applications, whose other objects stay', async () => {
    const patch = {
      target: { name: 'leaf' },
      patch: '[{"op":"replace","path":"/spec/destination/namespace","value":"b"}]',
    };
    const { workloads, differences, skipped, objectsOf, files } = await run({
      ...PLAIN,
      'root.yaml': yaml(application('root', { source: { path: 'top', helm: { valuesObject: { path: 'middle' } } } })),
      ...chartFiles('top', {
        files: { 'templates/app.yaml': yaml(application('middle', { source: { path: '{{ .Values.path }}' } })) },
      }),
      'middle/kustomization.yaml': yaml({ resources: ['leaf.yaml'], patches: [patch] }),
      'middle/leaf.yaml': yaml(plain('leaf')),
    });
    expect([workloads, differences, skipped]).toEqual([['leaf', 'root'], [], []]);
    expect(objectsOf('in-cluster/leaf')[0].metadata.namespace).toBe('b');
    expect(objectsOf('in-cluster/root').map(({ kind }) => kind)).toEqual(['ConfigMap']);
    expect(files['HANDOVER.md']).toMatch(/ root --namespace.*\n.* middle --namespace.*\n.* leaf --namespace/);
  });

  it('may be several, skip CRDs, and see the APIs that others bring', async () => {
    const crd = (plural, kind) =>
      yaml({
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `${plural}.example.com` },
        spec: {
          group: 'example.com',
          scope: 'Namespaced',
          names: { kind, plural },
          versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
        },
      });
    const asking = `{{ if .Capabilities.APIVersions.Has "example.com/v1/Bee" }}\n${yaml(configMap('seen'))}{{ end }}`;
    const hook = {
      ...job('x', 'a:1'),
      metadata: { generateName: 'migrate-', annotations: { 'argocd.argoproj.io/hook': 'PreSync' } },
    };
    const sources = [
      { path: 'chart', helm: { skipCrds: true, values: 'a: 1 # Why.\n' } },
      { path: 'plain' },
      { path: 'bees' },
    ];
    const syncPolicy = { ...AUTOMATIC, managedNamespaceMetadata: { labels: { mesh: 'on' } } };
    const { workloads, differences, skipped, objectsOf, files } = await run({
      'app.yaml': yaml(application('all', { sources, syncPolicy })),
      ...chartFiles('chart', { files: { 'crds/ant.yaml': crd('ants', 'Ant'), 'templates/seen.yaml': asking } }),
      'plain/hook.yaml': yaml(hook),
      'bees/kustomization.yaml': 'resources: [bee.yaml]\n',
      'bees/.argocd-source.yaml': 'kustomize: {commonAnnotations: {a: b}}\n',
      'bees/bee.yaml': crd('bees', 'Bee'),
    });
    expect([workloads, differences, skipped]).toEqual([['all', 'all-bees'], [], []]);
    expect(
      objectsOf('in-cluster/all')
        .map(({ metadata }) => metadata.name)
        .sort(),
    ).toEqual(['app', 'migrate', 'seen']);
    expect(objectsOf('in-cluster/all-bees')[0].metadata.annotations.a).toBe('b');
    expect(objectsOf('in-cluster/_namespaces')[0].metadata.labels.mesh).toBe('on');
    expect(Object.values(files)).toContain('a: 1 # Why.\n');
  });

  it('share a kustomization between the clusters whose options are alike', async () => {
    const clusters = 'name,env\na,dev\nb,prod\nc,prod\n';
    const generators = ['dev', 'prod'].map((env, tag) => ({
      clusters: { selector: { matchLabels: { env } }, values: { tag: `${tag}` } },
    }));
    const source = { path: 'base', kustomize: { images: ['a:{{values.tag}}'] } };
    const { specOf, differences, objectsOf } = await run(
      {
        'set.yaml': yaml(
          applicationSet('set', generators, { name: 'x-{{name}}', source, to: { server: '{{server}}' } }),
        ),
        'base/kustomization.yaml': 'resources: [job.yaml]\n',
        'base/job.yaml': yaml(job('x', 'a:9')),
      },
      { clusters },
    );
    expect([specOf('x').kustomize, differences]).toEqual([{ path: 'x/${{ cluster.labels.env }}' }, []]);
    expect(objectsOf('c/x')[0].spec.template.spec.containers[0].image).toBe('a:1');
  });

  it('stay one workload where a cluster lacks the label that an optional values file reads', async () => {
    const source = {
      path: 'app',
      helm: { ignoreMissingValueFiles: true, valueFiles: ['{{metadata.labels.env}}.yaml'] },
    };
    const set = applicationSet('set', [{ clusters: {} }], { name: 'x-{{name}}', source, to: { name: '{{name}}' } });
    const files = { 'set.yaml': yaml(set), ...chartFiles('app', { files: { 'prod.yaml': 'a: 1\n' } }) };
    const { workloads, differences, objectsOf } = await run(files, { clusters: 'name,env\na,\nb,prod\n' });
    expect([workloads, differences]).toEqual([['x'], []]);
    expect(['a/x', 'b/x'].map((unit) => objectsOf(unit)[0].data.values)).toEqual(['{}', '{"a":1}']);
  });

  it('that give one object twice cost only one of them', async () => {
    const remotes = await startRemotes();
    remotes.addChart();
    const remote = (name) =>
      application(name, { source: { repoURL: remotes.url, chart: 'app', targetRevision: '1.0.0' } });
    const { workloads, reasons } = await run(
      { ...PLAIN, 'apps.yaml': yaml(remote('a'), remote('b'), plain('c')) },
      { vendor: true },
    );
    expect([workloads, reasons]).toEqual([
      ['a', 'c'],
      [expect.stringMatching(/argocd\/b on cluster .* is also defined/)],
    ]);
  });

  it('are downloaded only with --vendor', async () => {
    const remotes = await startRemotes();
    for (const version of ['1.0.0', '2.0.0']) remotes.addChart({ version, files: { 'big.yaml': 'big: true\n' } });
    const chart = {
      repoURL: remotes.url,
      chart: 'app',
      targetRevision: '{{metadata.labels.size}}.0.0',
      helm: { valueFiles: ['big.yaml', '$ours/values.yaml'] },
    };
    const generators = [{ clusters: { selector: { matchLabels: { 'argocd.argoproj.io/secret-type': 'cluster' } } } }];
    const old = makeFolder({
      ...PLAIN,
      'values.yaml': 'ours: true\n',
      'apps.yaml': yaml(
        plain('other'),
        applicationSet('cache', generators, {
          name: '{{name}}-cache',
          sources: [chart, { ref: 'ours' }],
          to: { name: '{{name}}' },
        }),
      ),
    });
    const offline = await run(old, { clusters: SECRETS });
    expect(offline.reasons[0]).toMatch(/prod-1-cache: .*app 2.0.0 is not vendored.*--vendor/);
    expect([offline.workloads, remotes.requests]).toEqual([['other'], []]);

    const { root, differences, skipped, specOf, objectsOf, files } = await run(old, {
      clusters: SECRETS,
      vendor: true,
    });
    expect([differences, skipped]).toEqual([[], []]);
    expect(specOf('cache').helm.version).toBe('${{ cluster.labels.size }}.0.0');
    expect(objectsOf('prod-1/cache')[0].data).toMatchObject({ version: '2.0.0', values: '{"big":true,"ours":true}' });
    expect(files['policies/placement.yaml']).toContain("where: cluster.name != 'in-cluster'");
    remotes.requests.length = 0;
    const checked = await run(old, { clusters: SECRETS, root, check: true });
    expect([checked.differences, checked.skipped, remotes.requests]).toEqual([[], [], []]);
  });
});

describeWith(['helm'], 'generators', () => {
  it("read the first of a matrix, a generator's template, and Go's and Argo CD's functions", async () => {
    const second = { list: { elementsYaml: '{{ .apps | toJson }}' } };
    const matrix = {
      generators: [fromGit({ files: [{ path: '*.json' }], pathParamPrefix: 'file' }), second],
      template: { spec: { project: 'team' } },
    };
    const name = '{{ range $i, $p := splitList "_" .app }}{{ if $i }}-{{ end }}{{ lower $p }}{{ end }}';
    const { workloads, specOf, differences, skipped } = await run({
      ...PLAIN,
      'conf/eu.json': '{"apps": [{"app": "A_B"}]}',
      'set.yaml': yaml(
        applicationSet(
          'set',
          [{ matrix }],
          { name, source: { path: 'plain' }, namespace: '{{ .file.path.filename | slugify }}{{ index .values "no" }}' },
          { goTemplate: true },
        ),
      ),
    });
    expect([workloads, differences, skipped]).toEqual([['a-b'], [], []]);
    expect(specOf('a-b')).toMatchObject({ namespace: 'eu-json', sync: { argocd: { project: 'team' } } });
  });

  it('that cannot be converted are each named, and stop nothing else', async () => {
    const set = (name, generators, template, more) =>
      applicationSet(name, generators, { name, source: { path: 'plain' }, namespace: name, ...template }, more);
    const go = (name, text) => set(name, [listOf({ a: 'b' })], { namespace: text }, { goTemplate: true });
    const bad = {
      live: [set('live', [{ pullRequest: {} }, listOf({ a: 'b' })]), 'the pullRequest generator needs a live service'],
      func: [go('func', '{{ frobnicate .a }}'), 'calls the function "frobnicate", which Fanfold lacks. Write'],
      random: [go('random', '{{ randAlpha 3 }}'), '"randAlpha" gives another result each time'],
      broken: [go('broken', '{{ if }}'), 'its template fails'],
      label: [
        set('label', [{ clusters: {} }], { namespace: '{{metadata.labels.a}}' }),
        '{{metadata.labels.a}}, which has no value',
      ],
      chosen: [
        set('chosen', [{ clusters: { selector: { matchLabels: { a: 'b' } } } }]),
        'makes no Application.*--clusters',
      ],
      other: [
        plain('other', { source: { path: 'elsewhere' } }),
        'elsewhere in https://git.example.com/ops.git, which is not',
      ],
      tag: [plain('tag', { source: { path: 'plain', targetRevision: 'v1' } }), 'the revision v1'],
      number: [plain('number', { source: { chart: 'a', targetRevision: 1.2 } }), 'targetRevision is not a string'],
      plugin: [plain('plugin', { source: { path: 'plain', plugin: {} } }), 'made by a plugin'],
      jsonnet: [plain('jsonnet', { source: { path: 'jsonnet' } }), 'jsonnet/a.jsonnet is Jsonnet'],
      nowhere: [plain('nowhere', { to: {} }), 'its destination must have'],
      odd: [
        application('odd', { source: { path: 'plain', repoURL: 3, helm: [] }, syncPolicy: 'x', to: { name: 1 } }),
        'destination',
      ],
      twin1: [plain('twin'), 'twin is defined 2 times, in twin1.yaml and twin2.yaml. Rename'],
      twin2: [plain('twin', { namespace: 'b' }), 'twin is defined 2 times'],
      torn: ['apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: [\n', ''],
    };
    const files = Object.entries(bad).map(([name, [value]]) => [
      `${name}.yaml`,
      typeof value === 'string' ? value : yaml(value),
    ]);
    const { workloads, reasons, differences } = await run({
      ...PLAIN,
      'jsonnet/a.jsonnet': '{}',
      'good.yaml': yaml(plain('good')),
      ...Object.fromEntries(files),
    });
    expect([workloads, differences]).toEqual([['good', 'live'], []]);
    expect(reasons).toEqual(
      Object.keys(bad)
        .sort()
        .map((name) => expect.stringMatching(`^${name}.yaml: .*${bad[name][1].replaceAll('{', '\\{')}`)),
    );
  });
});

describe('clusters', () => {
  const at = (name, server) => plain(name, { to: { server } });

  it('are found by their address in a kubeconfig, and an unknown one is named', async () => {
    const clusters = yaml({
      kind: 'Config',
      clusters: [{ name: 'c', cluster: { server: 'https://eu.example.com' } }],
      contexts: [{ name: 'eu', context: { cluster: 'c' } }],
    });
    const apps = yaml(at('a', 'https://eu.example.com/'), at('b', 'https://me:hunter2@us.example.com'));
    const result = await run({ ...PLAIN, 'apps.yaml': apps }, { clusters });
    expect(result.clusters).toEqual([{ name: 'eu', objects: 2, differences: [] }]);
    expect(result.reasons).toEqual([expect.stringContaining('https://us.example.com, is none of the known clusters')]);
  });

  it('come from Secrets and destinations, if no file lists them', async () => {
    const template = (name, server) => ({
      name,
      source: { path: 'plain' },
      to: { server },
      namespace: name.split('-')[0],
    });
    const { clusters, workloads } = await run({
      ...PLAIN,
      'secret.yaml': yaml(clusterSecret('eu')),
      'sets.yaml': yaml(
        applicationSet('all', [{ clusters: {} }], template('all-{{name}}', '{{server}}')),
        applicationSet(
          'one',
          [listOf({ cluster: 'us', url: 'https://10.0.0.1' })],
          template('one-{{cluster}}', '{{url}}'),
        ),
      ),
    });
    expect(clusters.map(({ name, objects }) => `${name} ${objects}`)).toEqual(['eu 2', 'in-cluster 2', 'us 4']);
    expect(workloads).toEqual(['all', 'one']);
  });

  it('each have an Argo CD, if their folders repeat a name', async () => {
    const { clusters, workloads, files } = await run({
      ...PLAIN,
      'clusters/dev/a.yaml': yaml(at('a', OWN)),
      'clusters/prod/a.yaml': yaml(at('a', OWN)),
    });
    expect([clusters.map(({ name }) => name), workloads]).toEqual([['dev', 'prod'], ['a']]);
    expect(files['HANDOVER.md']).toContain('fanfold bootstrap argocd dev --in-cluster | kubectl --context dev');
  });
});

describeWith(['git'], 'the folder', () => {
  it('may be part of a repository, whose address and revision count', async () => {
    const from = (name, source) => plain(name, { source: { path: 'plain', ...source } });
    const old = makeRepository(PLAIN);
    git(old, 'tag', 'v1');
    git(old, 'remote', 'add', 'origin', 'git@git.example.com:ops');
    commit(old, {
      'one/apps.yaml': yaml(
        from('a', { targetRevision: 'main' }),
        from('b', { targetRevision: 'v1' }),
        from('c', { repoURL: 'https://example.com/c' }),
      ),
      'two/apps.yaml': yaml(plain('d')),
    });
    const { workloads, reasons } = await run(old, { within: 'one' });
    expect(workloads).toEqual(['a']);
    expect(reasons.sort()).toEqual([
      expect.stringContaining('the revision v1'),
      expect.stringContaining('example.com/c'),
    ]);
  });

  it('must hold an Application', async () => {
    await expect(run(PLAIN)).rejects.toThrow('holds no Argo CD Application or ApplicationSet');
  });
});
