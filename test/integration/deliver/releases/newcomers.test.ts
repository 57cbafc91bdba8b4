import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cluster, deployment, ours, placement, traitPolicy, workload, yaml } from '../../../support/fleets.js';
import { drive, failingOn, inventory, policy, release, threeWaves } from '../../../support/rollouts.js';
import { describeWith } from '../../../support/tools.js';

const ENVS = { 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod' };
const quick = threeWaves.map(({ soak, ...wave }) => wave);
const start = { ...policy({}, [quick[0], quick[2]]), ...inventory(ENVS) };
const joined = inventory({ ...ENVS, 'ap-1': 'prod' });
const shop = (spec) => ({ 'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop', ...spec })) });
const setEnv = (set) => [{ type: 'env', properties: { set } }];
const ids = async (fleet) => Object.values(await fleet.releases()).map(({ id }) => id);

/** In the middle of a rollout, a newcomer must get just what a fleet that had it from the start has there. */
async function expectAsIfThere(files, change, arrival = joined, name = 'ap-1') {
  const fleet = await drive({ ...start, ...files });
  await fleet.build(change);
  const before = await ids(fleet);
  await fleet.build(arrival, { approve: ['all'] });
  expect(fleet.filesOf(name)).toEqual((await drive({ ...start, ...files, ...arrival })).filesOf(name));
  expect(fleet.tags()['dev-1']).toBe('2');
  expect(await ids(fleet)).toEqual(before);
  return fleet;
}

describe("a newcomer gets its wave's release", () => {
  it('with its own attributes', () =>
    expectAsIfThere(shop({ traits: setEnv({ NAME: '${{ cluster.name }}' }) }), release('2')));

  it('with the policies and definitions of that release', () => {
    const versioned = (tag) => ({
      'policies/tag.yaml': yaml(
        ours('TraitDefinition', 'tagged', { traits: [{ type: 'image', properties: { tag } }] }),
        traitPolicy('tag', { traits: [{ type: 'tagged' }, ...setEnv({ TAG: `v${tag}` })] }),
      ),
    });
    return expectAsIfThere(versioned('1'), versioned('2'));
  });

  it('when it is renamed, together with the policy that names it', () => {
    const own = (name) => ({
      'policies/own.yaml': yaml(traitPolicy('own', { clusters: { names: [name] }, traits: setEnv({ A: 'b' }) })),
    });
    const renamed = { ...inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'us-2': 'prod' }), ...own('us-2') };
    return expectAsIfThere(own('us-1'), release('2'), renamed, 'us-2');
  });

  it("with another workload's CRD, which says that its kind has no namespace", () => {
    const spec = { group: 'example.com', scope: 'Cluster', names: { kind: 'Widget', plural: 'widgets' } };
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    const crd = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.example.com' },
      spec: { ...spec, versions },
    };
    const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'one' } };
    return expectAsIfThere(
      { 'templates/crds.yaml': yaml(crd), 'templates/shop/widget.yaml': yaml(widget) },
      release('2'),
    );
  });

  it('when it takes over from the only cluster of the first wave, where the release had failed', async () => {
    const on = (taints) => ({
      'clusters/all.yaml': yaml(cluster('dev-1', { env: 'dev' }, { taints }), cluster('eu-1', { env: 'prod' })),
      'policies/everywhere.yaml': yaml(placement('one', { pick: { count: 1, initial: { names: ['dev-1'] } } })),
    });
    const fleet = await drive({ ...start, ...on([]) });
    await fleet.build(release('2'));
    await fleet.collect(0, { change: failingOn('dev-1') });
    await fleet.promote(1);
    await fleet.build(on([{ key: 'down', effect: 'NoExecute' }]), { approve: ['all'] });
    await fleet.promote(2);
    expect(fleet.tags()).toEqual({ 'eu-1': '1.0' });
  });

  it('and no wave gets a release because the one before it lost its clusters', async () => {
    const fleet = await drive(start);
    await fleet.build(release('2'));
    await fleet.build(inventory({ 'eu-1': 'prod', 'us-1': 'prod' }), { approve: ['all'] });
    expect(fleet.tags()).toEqual({ 'eu-1': '1.0', 'us-1': '1.0' });
  });

  it('unless that release cannot be rendered for it, which changes no file', async () => {
    const fleet = await drive({ ...start, ...shop({ traits: setEnv({ A: '${{ cluster.labels.env }}' }) }) });
    await fleet.build({ ...shop({}), ...release('2') });
    fleet.edit({ 'clusters/new.yaml': yaml(cluster('ap-1')), ...policy({}, [quick[0]]) });
    expect(await fleet.errorsOf(fleet.build)).toEqual([
      expect.stringMatching(/workload.yaml: release \w+ of shop cannot be rendered.*ap-1/),
    ]);
  });

  it('or waits, if that release is from before the policy', async () => {
    const fleet = await drive(inventory(ENVS));
    await fleet.build({ ...start, ...release('2') });
    const { diagnostics } = await fleet.build(joined);
    expect([fleet.tags()['ap-1'], diagnostics[0].message]).toEqual([
      undefined,
      expect.stringContaining('not installed on ap-1'),
    ]);
    await fleet.promote(0, { force: true });
    expect(fleet.tags()['ap-1']).toBe('2');
  });
});

describeWith(['helm', 'kustomize'], 'a stored release renders', () => {
  const chart = (tag) => ({
    'templates/shop/web.yaml': null,
    'templates/_charts/web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'templates/_charts/web/files/notes.txt': '\ufeffone\r\ntwo\r\n',
    'templates/_charts/web/templates/notes.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\nbinaryData: {notes: {{ .Files.Get "files/notes.txt" | b64enc }} }\ndata: {size: {{ .Values.size | quote }} }\n',
    'templates/_charts/web/templates/web.yaml': yaml(deployment('web', { image: `example.com/web:${tag}` })),
  });
  const values = (name) => ({ [`templates/shop/values-${name}.yaml`]: `size: ${name}\n` });

  it("a library's chart, with a values file that came with the newcomer", () => {
    const helm = { chart: '../_charts/web', valuesFiles: ['values-${{ cluster.name }}.yaml'] };
    const files = Object.assign({}, chart('1'), shop({ helm }), ...Object.keys(ENVS).map(values));
    return expectAsIfThere(files, chart('2'), { ...joined, ...values('ap-1') });
  });

  it('an overlay whose base is behind a link', async () => {
    const base = (tag) => ({
      'templates/_bases/web/kustomization.yaml': 'resources: [web.yaml]\n',
      'templates/_bases/web/web.yaml': yaml(deployment('web', { image: `example.com/web:${tag}` })),
    });
    const fleet = await drive({ ...start, ...base('1') });
    mkdirSync(join(fleet.root, 'templates/shop/_links'));
    symlinkSync('../../_bases/web', join(fleet.root, 'templates/shop/_links/base'));
    await fleet.build({
      'templates/shop/web.yaml': null,
      'templates/shop/kustomization.yaml': 'resources: [_links/base]\n',
    });
    await fleet.promote(0, { force: true });
    await fleet.build(base('2'));
    await fleet.build(joined);
    expect(fleet.tags()).toEqual({ 'ap-1': '1', 'dev-1': '2', 'eu-1': '1', 'us-1': '1' });
  });
});

describe('no release is made by', () => {
  it.each([
    ['a comment', (fleet) => ({ 'templates/shop/web.yaml': `# Why.\n${fleet.text('templates/shop/web.yaml')}` })],
    [
      'a label that nothing reads',
      () => ({
        'clusters/all.yaml': yaml(...Object.entries(ENVS).map(([name, env]) => cluster(name, { env, a: 'b' }))),
      }),
    ],
  ])('%s, which changes no file', async (_name, edit) => {
    const fleet = await drive(start);
    expect((await fleet.build(edit(fleet))).changes).toEqual([]);
  });

  it('a revert after clusters have come and gone, which applies at once', async () => {
    const fleet = await drive(start);
    const before = await ids(fleet);
    await fleet.build({ ...release('2'), ...policy({}, quick) });
    await fleet.promote(0, { force: true });
    await fleet.build(inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'ap-1': 'prod' }), { approve: ['all'] });
    await fleet.build(release('1.0'));
    expect([fleet.tags(), (await fleet.releases())['1.0'].id]).toEqual([
      { 'ap-1': '1.0', 'dev-1': '1.0', 'eu-1': '1.0' },
      before[0],
    ]);
  });
});
