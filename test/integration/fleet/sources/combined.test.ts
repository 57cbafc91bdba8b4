import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { build, collect, syncInventory, vendor } from '../../../../src/index.js';
import { appFleet, chartFiles, documentsIn, errorsOf, rendered, warningsOf } from '../../../support/charts.js';
import { makeDumps } from '../../../support/dumps.js';
import { cluster, workload, yaml } from '../../../support/fleets.js';
import { makeFolder, writeFiles } from '../../../support/folders.js';
import { multiclusterCrd } from '../../../support/multicluster.js';
import { startRemotes } from '../../../support/remotes.js';
import { drive, waves } from '../../../support/rollouts.js';
import { describeWith } from '../../../support/tools.js';

const patches = [{ target: { kind: 'ConfigMap' }, patch: '- {op: add, path: /data/patched, value: "${BY:=us}"}' }];
const valuesOn = (root, name) => JSON.parse(rendered(root, name).app.data.values);

describeWith(['helm', 'kustomize'], 'charts with overlays', () => {
  it('skips a values file that is optional and missing', async () => {
    const valuesFiles = [{ path: '${{ cluster.name }}.yaml', optional: true }];
    const root = appFleet(
      { helm: { valuesFiles } },
      { ...chartFiles('templates/app'), 'templates/app/dev.yaml': 'a: 1' },
    );
    await build({ root });
    expect([valuesOn(root, 'dev'), valuesOn(root, 'prod')]).toEqual([{ a: 1 }, {}]);
    writeFiles(root, {
      'templates/app/workload.yaml': yaml(workload('app', { helm: { valuesFiles: [{ path: 'x.yaml' }] } })),
    });
    expect(await errorsOf(root)).toEqual([expect.stringContaining('x.yaml does not exist')]);
  });

  it("applies an overlay to a chart's output, and then the variables", async () => {
    const spec = {
      namespace: 'shop',
      helm: { values: { a: 1 } },
      kustomize: { path: '${{ cluster.name }}' },
      substitute: {},
    };
    const root = appFleet(spec, {
      ...chartFiles('templates/app'),
      'templates/app/dev/kustomization.yaml': yaml({ nameSuffix: '-dev' }),
      'templates/app/prod/kustomization.yaml': yaml({
        patches,
        configMapGenerator: [{ name: 'more', literals: ['a=b'] }],
      }),
    });
    expect(await warningsOf(root)).toEqual([]);
    expect(Object.keys(rendered(root, 'dev'))).toEqual(['app-dev']);
    expect(Object.values(rendered(root)).map(({ data }) => data)).toMatchObject([
      { values: '{"a":1}', patched: 'us' },
      { a: 'b' },
    ]);
  });

  it('inflates helmCharts as Kustomize does, in a stored release too', async () => {
    const chart = {
      name: 'app',
      releaseName: 'one',
      namespace: 'shop',
      valuesFile: 'a.yaml',
      additionalValuesFiles: ['b.yaml'],
    };
    const version = (c) => ({
      'templates/shop/kustomization.yaml': yaml({
        helmGlobals: { chartHome: '../_charts' },
        helmCharts: [{ ...chart, valuesInline: { c } }],
        patches,
      }),
    });
    const fleet = await drive({
      ...waves(),
      ...version(1),
      ...chartFiles('templates/_charts/app'),
      ...{ 'templates/shop/a.yaml': 'a: 1', 'templates/shop/b.yaml': 'b: 1', 'templates/shop/web.yaml': null },
    });
    const args = [
      'build',
      '--enable-helm',
      '--load-restrictor=LoadRestrictionsNone',
      join(fleet.root, 'templates/shop'),
    ];
    const [{ data }] = documentsIn(execFileSync('kustomize', args, { encoding: 'utf8' }));
    expect(data.values).toBe('{"a":1,"b":1,"c":1}');
    await fleet.build(version(2));
    await fleet.build({ 'clusters/new.yaml': yaml(cluster('us-2', { env: 'prod', region: 'us' })) });
    expect(fleet.each((objects) => objects['ConfigMap/app'].data)).toMatchObject({ 'us-1': data, 'us-2': data });
  });

  it("tells helmCharts of their cluster's version, and of the APIs that dependencies bring", async () => {
    const seen = '{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "metrics.example/v1" }}';
    const files = {
      'templates/seen.yaml': `{apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, data: {a: '${seen}'}}`,
    };
    const root = appFleet(
      { dependsOn: ['metrics'] },
      {
        'clusters/old.yaml': yaml(cluster('old', {}, { kubernetesVersion: '1.31' })),
        'templates/app/kustomization.yaml': yaml({ helmCharts: [{ name: 'app', releaseName: 'one' }] }),
        ...chartFiles('templates/app/charts/app', { files }),
        'templates/metrics/api.yaml': yaml({
          apiVersion: 'apiregistration.k8s.io/v1',
          kind: 'APIService',
          metadata: { name: 'v1.metrics.example' },
          spec: { group: 'metrics.example', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1 },
        }),
      },
    );
    await build({ root });
    expect(rendered(root, 'old').seen.data.a).toBe('31 true');
    expect(rendered(root, 'prod').seen.data.a).not.toBe('31 true');
  });

  it('takes a remote one from the vendor folder', async () => {
    for (const part of ['CACHE', 'CONFIG', 'DATA']) vi.stubEnv(`HELM_${part}_HOME`, makeFolder());
    vi.stubEnv('no_proxy', '127.0.0.1');
    const remotes = await startRemotes();
    remotes.addChart({ version: '1.2.0' });
    const helmCharts = [{ name: 'app', repo: remotes.url, version: '1.x', releaseName: 'one' }];
    const root = appFleet({}, { 'templates/app/kustomization.yaml': yaml({ helmCharts }) });
    await vendor({ root });
    remotes.requests.length = 0;
    await build({ root });
    expect([rendered(root).app.data.version, remotes.requests]).toEqual(['1.2.0', []]);
  });

  it.each([
    [
      { 'templates/x.yaml': '{apiVersion: v1, kind: Secret, metadata: {name: x}, data: {a: {{ randAlpha 8 }} }}' },
      /data.a differs from one run/,
    ],
    [{ 'values.schema.json': '{"$ref": "https://schemas.example/a.json"}' }, /refers to another document/],
  ])('refuses one that would not give the same each time', async (files, message) => {
    const kustomization = {
      'templates/app/kustomization.yaml': yaml({ helmCharts: [{ name: 'app', releaseName: 'one' }] }),
    };
    const root = appFleet({}, { ...kustomization, ...chartFiles('templates/app/charts/app', { files }) });
    expect(await errorsOf(root)).toEqual([expect.stringMatching(message)]);
  });
});

describeWith(['helm'], 'a chart', () => {
  const [widget, gadget] = ['Widget', 'Gadget'].map((kind) => multiclusterCrd(kind));
  const apiOf = ({ spec }) => `${spec.group}/${spec.versions[0].name}/${spec.names.kind}`;
  const ifServed = (crd, text) => `{{ if .Capabilities.APIVersions.Has "${apiOf(crd)}" }}\n${text}{{ end }}`;
  const asking = chartFiles('templates/app', {
    files: {
      'templates/seen.yaml': ifServed(
        gadget,
        yaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'seen' } }),
      ),
    },
  });

  it('sees the kinds that its dependencies bring, where they bring them', async () => {
    const root = appFleet(
      { dependsOn: ['middle'] },
      {
        ...asking,
        ...chartFiles('templates/middle', {
          name: 'middle',
          files: { 'templates/crd.yaml': ifServed(widget, yaml(gadget)) },
        }),
        'templates/middle/workload.yaml': yaml(workload('middle', { dependsOn: ['base'] })),
        'templates/base/workload.yaml': yaml(
          workload('base', { files: [{ path: '_crd.yaml', clusters: { names: ['prod'] } }] }),
        ),
        'templates/base/_crd.yaml': yaml(widget),
      },
    );
    await build({ root });
    expect(['dev', 'prod'].map((name) => 'seen' in rendered(root, name))).toEqual([false, true]);
  });

  it.each([
    ['crds', true],
    ['templates', false],
  ])('sees a kind of its own as Helm would, if that is in %s/: %s', async (folder, isSeen) => {
    const root = appFleet({}, { ...asking, [`templates/app/${folder}/crd.yaml`]: yaml(gadget) });
    await build({ root });
    expect('seen' in rendered(root)).toBe(isSeen);
  });

  it('sees the kinds that its cluster reported', async () => {
    const root = appFleet({}, asking);
    await build({ root });
    await collect({ root, fromDir: makeDumps(root, (all, name) => [...all, name === 'prod' ? gadget : widget]) });
    await syncInventory({ root });
    await build({ root });
    expect(['dev', 'prod'].map((name) => 'seen' in rendered(root, name))).toEqual([false, true]);
  });

  it.each([
    ['templates/_db', 'file://../_db'],
    ['templates/app/charts/db', 'https://charts.example'],
  ])('is told that its dependency in %s has another version', async (folder, repository) => {
    const wanting = (version) => chartFiles('templates/app', { dependencies: [{ name: 'db', version, repository }] });
    const root = appFleet({}, { ...wanting('1.x'), ...chartFiles(folder, { name: 'db', version: '2.0.0' }) });
    expect(await warningsOf(root)).toEqual([
      expect.stringMatching(/Chart.yaml:\d+: the dependency "db" is at 2.0.0, not 1.x/),
    ]);
    writeFiles(root, wanting('>=1, <3'));
    expect(await warningsOf(root)).toEqual([]);
  });

  it('is reported when it renders nothing anywhere', async () => {
    const files = { 'templates/x.yaml': '{{ if .Values.on }}{{ end }}' };
    const root = appFleet({}, { ...chartFiles('templates/app', { files }), 'templates/app/templates/info.yaml': null });
    expect(await warningsOf(root)).toEqual([expect.stringContaining('workload app is placed, but renders no object')]);
  });
});
