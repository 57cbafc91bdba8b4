import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { collect } from '../../../src/api/collect.js';
import { Diagnostics } from '../../../src/core/diagnostics.js';
import { statusCollectorKind } from '../../../src/core/model/kinds/status-collector.js';
import { loadReports } from '../../../src/status/stored.js';
import { diskTree } from '../../../src/system/store/disk.js';
import { makeDumps, minute, ofKind, reportOf, statusOf } from '../../support/dumps.js';
import { cluster, configMap, deployment, ours, placement, service, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { corpus, describeWith } from '../../support/tools.js';

async function built(more = {}) {
  const root = makeFolder(smallFleet(more));
  await build({ root });
  return root;
}
const run = (root, minutes, change = undefined, more = {}) =>
  collect({ root, fromDir: makeDumps(root, change), now: minute(minutes), ...more });
const onEu = (change) => (objects, name) => (name === 'eu-1' ? change(objects) : undefined);
const web = (objects) => ofKind(objects, 'Deployment');
const extra = (object) => ({ 'templates/shop/extra.yaml': yaml(object) });
const annotated = (annotations) => configMap('extra', {}, { annotations });
const without = (name) => (objects) => objects.filter(({ metadata }) => metadata.name !== name);
const job = (spec) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'extra' },
  spec: { ...spec, template: { spec: { ...deployment('a').spec.template.spec, restartPolicy: 'Never' } } },
});

describe('collect', () => {
  it('writes a report for each cluster and a status for each workload, then nothing', async () => {
    const root = await built();
    expect((await run(root, 0)).changes).toEqual(['shop: Healthy on dev-1, eu-1 and us-1']);
    expect(reportOf(root, 'eu-1')).toMatchObject({
      kind: 'ClusterReport',
      observedAt: '2026-01-01T00:00:00Z',
      reachable: true,
      workloads: {
        shop: { revision: expect.stringMatching(/^[0-9a-f]{12}$/), sync: 'Current', health: 'Healthy', objects: [] },
      },
    });
    expect(statusOf(root, 'shop')).toMatchObject({
      clusters: 3,
      sync: { Current: 3 },
      health: { Healthy: 3 },
      silent: [],
    });
    expect((await run(root, 5)).files).toEqual([]);
  });

  it.each([
    [
      'a changed field',
      {},
      (all) => void (web(all).spec.replicas = 9),
      { sync: 'Drifted', objects: [{ name: 'web', fields: ['spec.replicas'] }] },
    ],
    [
      'an old digest',
      {},
      (all) => void (web(all).metadata.annotations['fanfold.dev/digest'] = '0'),
      { sync: 'Behind' },
    ],
    ['an absent object', {}, (all) => all.filter((each) => each !== web(all)), { sync: 'Missing', health: 'Unknown' }],
    [
      "someone else's object",
      {},
      (all) => void Object.assign(web(all).metadata, { labels: {}, annotations: {} }),
      { sync: 'Foreign' },
    ],
    [
      'a fault beside an absent object',
      extra(configMap('extra')),
      (all) => {
        web(all).status.conditions = [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded' }];
        return without('extra')(all);
      },
      { sync: 'Missing', health: 'Degraded' },
    ],
    [
      'an absent Secret',
      extra({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'extra' } }),
      without('extra'),
      { sync: 'Current' },
    ],
    [
      'an absent hook',
      extra(annotated({ 'argocd.argoproj.io/hook': 'PreSync' })),
      without('extra'),
      { sync: 'Current' },
    ],
    [
      'an absent object that opts out',
      extra(annotated({ 'fanfold.dev/observe': 'false' })),
      without('extra'),
      { sync: 'Current' },
    ],
    [
      'an absent Job with a time to live',
      extra(job({ ttlSecondsAfterFinished: 0 })),
      without('extra'),
      { sync: 'Current' },
    ],
    ['an absent Job without one', extra(job({})), without('extra'), { sync: 'Missing' }],
    [
      'a create-only object that went its own way',
      { 'policies/everywhere.yaml': yaml(placement('all', { createOnly: true })) },
      (all) => void Object.assign(web(all).metadata, { labels: {}, annotations: {} }),
      { sync: 'Current', health: 'Healthy' },
    ],
  ])('judges %s', async (_title, files, change, expected) => {
    const root = await built(files);
    await run(root, 0, onEu(change));
    expect(reportOf(root, 'eu-1').workloads.shop).toMatchObject(expected);
  });

  it('tells suspension that the manifest asks for from any other', async () => {
    const root = await built(extra({ ...deployment('extra'), spec: { ...deployment('extra').spec, paused: true } }));
    await run(
      root,
      0,
      onEu((all) => all.forEach(({ kind, spec }) => kind === 'Deployment' && (spec.paused = true))),
    );
    expect(
      ['us-1', 'eu-1']
        .map((name) => reportOf(root, name).workloads.shop)
        .map((each) => [each.health, each.suspendedAsRendered]),
    ).toEqual([
      ['Suspended', true],
      ['Suspended', undefined],
    ]);
  });

  it('lists what is left over, but not what controllers copied our label to', async () => {
    const root = await built();
    const metadata = { namespace: 'shop', labels: { 'fanfold.dev/workload': 'gone' } };
    await run(root, 0, (all) => [
      ...all,
      configMap('old', {}, metadata),
      configMap('made', {}, { ...metadata, ownerReferences: [{}] }),
      { ...configMap('web', {}, metadata), kind: 'Endpoints' },
    ]);
    expect(reportOf(root, 'eu-1').leftOver).toEqual([
      { kind: 'ConfigMap', namespace: 'shop', name: 'old', workload: 'gone' },
    ]);
  });

  it('tells of a missing Namespace apart from the workloads', async () => {
    const root = await built();
    await run(root, 0, without('shop'));
    expect(reportOf(root, 'eu-1').shared).toMatchObject([{ kind: 'Namespace', name: 'shop', sync: 'Missing' }]);
  });

  it('stops counting an offline cluster as ready', async () => {
    const root = await built();
    await run(root, 0);
    const { diagnostics } = await run(
      root,
      13 * 60,
      onEu(() => null),
    );
    expect(statusOf(root, 'shop')).toMatchObject({ health: { Healthy: 2, Unknown: 1 }, silent: ['eu-1'] });
    expect(diagnostics).toMatchObject([{ severity: 'warning', message: expect.stringContaining('no dump of eu-1') }]);
  });

  it("never takes the old revision's health for the new one's", async () => {
    const root = await built();
    await run(root, 0);
    writeFiles(root, { 'templates/shop/web.yaml': yaml(deployment('web', { image: 'web:2' }), service('web')) });
    await build({ root });
    await run(root, 1, undefined, { clusters: ['dev-*'] });
    expect(statusOf(root, 'shop')).toMatchObject({
      sync: { Current: 1, Behind: 2 },
      health: { Healthy: 1, Unknown: 2 },
    });
  });

  it('lets an older observation change nothing', async () => {
    const root = await built();
    await run(root, 60);
    expect((await run(root, 0, () => [])).files).toEqual([]);
  });

  it('replaces a report that a wrong clock dated years ahead', async () => {
    const root = await built();
    await run(root, 0, undefined, { now: new Date('2999-01-01T00:00:00Z') });
    await run(root, 0, undefined, { now: undefined });
    expect(Date.parse(reportOf(root, 'eu-1').observedAt)).toBeLessThanOrEqual(Date.now());
  });

  it('retires the files of clusters and workloads that left, and no others', async () => {
    const root = await built({ 'templates/extra.yaml': yaml(configMap('extra')), 'status/README.md': 'Mine.' });
    await run(root, 0);
    writeFiles(root, { 'templates/extra.yaml': null, 'clusters/all.yaml': yaml(cluster('eu-1')) });
    await build({ root, approve: ['all'] });
    await run(root, 1);
    expect(Object.keys(readFiles(join(root, 'status')))).toEqual([
      'README.md',
      'clusters/eu-1.yaml',
      'workloads/shop.yaml',
    ]);
  });

  it("keeps a cluster's words short, and mere text", async () => {
    const root = await built();
    const message = `\x1b[2J\n---\nreachable: false\n\ud800${'x'.repeat(100_000)}`;
    const { changes } = await run(
      root,
      0,
      onEu(
        (all) =>
          void (web(all).status.conditions = [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded', message }]),
      ),
    );
    const { reachable, workloads } = reportOf(root, 'eu-1');
    expect([reachable, changes[0]]).toEqual([true, 'shop: Degraded on eu-1']);
    expect(workloads.shop.objects[0].message).toMatch(/^\\u001b\[2J --- reachable: false \ufffdx{200,300}…$/);
  });
});

describe('bad input', () => {
  it('overwrites no report when a dump is cut short', async () => {
    const root = await built();
    await run(root, 0);
    const [before, fromDir] = [readFiles(root), makeDumps(root, () => [])];
    writeFiles(fromDir, { 'us-1.json': '{"items": [' });
    await expect(collect({ root, fromDir })).rejects.toThrow(/us-1\.json:1:1: this dump is cut short/);
    expect(readFiles(root)).toEqual(before);
  });

  it.each([
    ['no output', { rendered: null }, {}, /there is no output in rendered/],
    [
      'a damaged manifest',
      { 'rendered/eu-1/shop/manifests.yaml': 'a: [' },
      {},
      /eu-1\/shop\/manifests.yaml:1:1: .* cannot be read/,
    ],
    [
      'damaged reporting state',
      { 'rendered/.fanfold/reporting/shop.yaml': 'objects: 1' },
      {},
      /reporting\/shop.yaml:1:1/,
    ],
    ['a cluster that does not exist', {}, { clusters: ['eu-2'] }, /no cluster in the published output matches "eu-2"/],
    ['a folder with no dumps', {}, { fromDir: makeFolder() }, /holds no dump of/],
    ['no folder', {}, { fromDir: 'no-such-folder' }, /no-such-folder is not a folder/],
  ])('refuses %s', async (_title, files, options, cause) => {
    const root = await built();
    const fromDir = makeDumps(root);
    writeFiles(root, files);
    const before = readFiles(root);
    await expect(collect({ root, fromDir, ...options })).rejects.toThrow(cause);
    expect(readFiles(root)).toEqual(before);
  });

  it('works while the source does not build', async () => {
    const root = await built();
    writeFiles(root, { 'templates/shop/web.yaml': 'a: [', 'policies/bad.yaml': 'a: [', 'clusters/all.yaml': 'a: [' });
    const { diagnostics } = await run(root, 0);
    expect(statusOf(root, 'shop').health).toEqual({ Healthy: 3 });
    expect(diagnostics.map(({ severity, file }) => [severity, file])).toEqual([
      ['warning', 'clusters/all.yaml'],
      ['warning', 'policies/bad.yaml'],
    ]);
  });

  it('does not call a custom kind healthy because its definition broke', async () => {
    const definition = ours('WorkloadDefinition', 'widgets', {
      group: 'example.com',
      kind: 'Widget',
      health: { healthy: 'object.status.up' },
    });
    const root = await built({
      ...extra({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'extra' } }),
      'policies/widget.yaml': yaml(definition),
    });
    const down = (all) => void (ofKind(all, 'Widget').status = { up: false });
    await run(root, 0, down);
    expect(statusOf(root, 'shop').health).toEqual({ Progressing: 3 });
    writeFiles(root, { 'policies/widget.yaml': `${yaml(definition)}oops: [` });
    await run(root, 1, down);
    expect(statusOf(root, 'shop').health).toEqual({ Unknown: 3 });
  });

  it.each([
    ['a merge conflict', (text) => `<<<<<<< HEAD\n${text}`, 'it holds a merge conflict'],
    ['an unknown state', (text) => text.replace('Healthy', 'Fine'), 'workloads.shop.health is missing or not valid'],
    [
      'a time that is none',
      (text) => text.replace(/observedAt: .*/, 'observedAt: today'),
      'observedAt is missing or not valid',
    ],
    ["another cluster's name", (text) => text.replace('eu-1', 'us-1'), 'metadata.name is not eu-1'],
    ['nothing', () => '', 'it is not one YAML map'],
  ])('refuses to read a report with %s, and mends it', async (_title, damage, cause) => {
    const root = await built();
    await run(root, 0);
    const before = readFiles(root);
    writeFiles(root, { 'status/clusters/eu-1.yaml': damage(before['status/clusters/eu-1.yaml']) });
    const diagnostics = new Diagnostics();
    expect([...loadReports(diskTree(join(root, 'status')), 'status', diagnostics).keys()]).toEqual(['dev-1', 'us-1']);
    expect(diagnostics.list()).toMatchObject([
      { severity: 'error', file: 'status/clusters/eu-1.yaml', message: `this status file is damaged: ${cause}` },
    ]);
    await run(root, 0);
    expect(readFiles(root)).toEqual(before);
  });
});

describe('collectors and summaries', () => {
  const asking = (flags) => ({
    'policies/everywhere.yaml': yaml(placement('all'), placement('ask', { objects: { kind: 'Deployment' }, ...flags })),
  });

  it("runs the kind's own example over silent clusters too", async () => {
    const root = await built({
      ...asking({ statusCollectors: ['ready-by-region'] }),
      'policies/collector.yaml': statusCollectorKind.example,
    });
    await run(
      root,
      0,
      onEu(() => null),
    );
    const rows = [
      { region: 'eu', clusters: 2, ready: 1 },
      { region: 'us', clusters: 1, ready: 1 },
    ];
    expect(statusOf(root, 'shop').objects).toEqual([
      { group: 'apps', kind: 'Deployment', name: 'web', collectors: [{ name: 'ready-by-region', rows }] },
    ]);
  });

  it('checks a collector at build time, even one that nothing names', async () => {
    const files = {
      'policies/collector.yaml': yaml(ours('StatusCollector', 'a', { select: [{ name: 'a', def: '1 +' }] })),
    };
    await expect(built(files)).rejects.toThrow(/^policies\/collector.yaml:8:/);
  });

  it('gives a summary that a dead cluster cannot hide in', async () => {
    const spec = {
      clusterSelectors: [{}],
      downsync: [{ resources: ['deployments'], wantMultiWECReportedState: true }],
    };
    const policy = {
      apiVersion: 'control.kubestellar.io/v1alpha1',
      kind: 'BindingPolicy',
      metadata: { name: 'ask' },
      spec,
    };
    const root = await built({ 'policies/ask.yaml': yaml(policy) });
    await run(
      root,
      0,
      onEu(() => null),
    );
    expect(statusOf(root, 'shop').objects[0].summary).toMatchObject({
      clusters: 3,
      reporting: 2,
      health: 'Unknown',
      status: { readyReplicas: 0 },
    });
    await run(root, 1);
    expect(statusOf(root, 'shop').objects[0].summary).toMatchObject({
      reporting: 3,
      health: 'Healthy',
      status: { readyReplicas: 1 },
    });
  });

  it('adds no state to the output when nothing is asked', async () => {
    expect(Object.keys(readFiles(await built())).filter((path) => path.includes('reporting'))).toEqual([]);
  });
});

describeWith(['corpus'], "KubeStellar's example", () => {
  it('counts the clusters, unchanged', async () => {
    const file = (name) => readFileSync(join(corpus, 'upstream/kubestellar+kubestellar/combined-status', name));
    const nginx = {
      ...deployment('nginx'),
      metadata: { name: 'nginx', labels: { 'app.kubernetes.io/name': 'nginx' } },
    };
    const root = await built({
      'clusters/all.yaml': yaml(
        cluster('a', { 'location-group': 'edge' }),
        cluster('b', { 'location-group': 'edge' }),
        cluster('c'),
      ),
      'templates/shop/web.yaml': yaml(nginx),
      'policies/everywhere.yaml': file('2-bindingpolicy-example-binding-policy.yaml'),
      'policies/collector.yaml': file('1-statuscollector-count-wecs.yaml'),
    });
    await run(root, 0);
    expect(statusOf(root, 'shop').objects[0].collectors).toEqual([{ name: 'count-wecs', rows: [{ count: 2 }] }]);
  });
});
