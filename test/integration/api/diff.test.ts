import { describe, expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { diff } from '../../../src/api/diff.js';
import { publish } from '../../../src/api/publish.js';
import { setIn } from '../../../src/core/json.js';
import { reviewAsText } from '../../../src/views/diff/text.js';
import {
  cluster,
  configMap,
  deployment,
  ours,
  placement,
  service,
  smallFleet,
  traitPolicy,
  yaml,
} from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { commit, makeRepository, stateOf } from '../../support/git.js';

const bump = (tag) => ({
  'templates/shop/web.yaml': yaml(deployment('web', { image: `example.com/web:${tag}` }), service('web')),
});
const withoutUs = {
  'clusters/all.yaml': yaml(cluster('dev-1', { env: 'dev' }), cluster('eu-1', { env: 'prod' })),
};
const textOf = async (options) => reviewAsText((await diff(options)).review);

async function built(more = {}, make = makeFolder) {
  const root = make(smallFleet(more));
  await build({ root });
  return root;
}

describe('diff', () => {
  it('finds nothing after a build', async () => {
    expect(await textOf({ root: await built() })).toBe('No changes, against rendered/.\n');
  });

  it('summarises a first build', async () => {
    const text = await textOf({ root: makeFolder(smallFleet()) });
    expect(text).toMatch(
      /New clusters: all 3 clusters\n\n {2}shop arrives on all 3 clusters\n.*\n.*policy everywhere.*\n.*2 objects/,
    );
    expect(text.split('\n')).toHaveLength(10);
  });

  it("reads an image bump on 500 clusters with their own env as one change, beside one cluster's extra", async () => {
    const names = Array.from({ length: 500 }, (_, index) => `c${index}`);
    const own = { type: 'env', properties: { set: { NAME: '${{ cluster.name }}' } } };
    const root = await built({
      'clusters/all.yaml': yaml(...names.map((name) => cluster(name))),
      'policies/own.yaml': yaml(traitPolicy('own', { traits: [own] })),
    });
    const extra = traitPolicy('extra', {
      clusters: { names: ['c77'] },
      traits: [{ type: 'replicas', properties: { count: 9 } }],
    });
    writeFiles(root, { ...bump('2.0'), 'policies/extra.yaml': yaml(extra) });
    const text = await textOf({ root });
    expect(text).toMatch(/^2 changes on 500 clusters[^]*shop on all 500 clusters[^]*web:2\.0[^]*shop on c77 only/);
    expect(text.split('\n').length).toBeLessThan(40);
  });

  it('gives the reasons for a move', async () => {
    const one = {
      'policies/everywhere.yaml': yaml(placement('one', { pick: { count: 1, initial: { names: ['us-1'] } } })),
    };
    const root = await built(one);
    const tainted = cluster('us-1', {}, { taints: [{ key: 'repair', effect: 'NoExecute' }] });
    writeFiles(root, { 'clusters/all.yaml': yaml(cluster('dev-1'), cluster('eu-1'), tainted) });
    const text = await textOf({ root });
    expect(text).toMatch(/shop leaves us-1\n.*\n.*policy one: .*repair/);
    expect(text).toMatch(/shop arrives on \S+\n.*\n.*policy one: .*is picked/);
  });

  it('shows the whole of a change that a rollout holds back, by wave', async () => {
    const waves = ['dev-1', 'us-1', 'eu-1'].map((name) => ({ name: name.slice(0, -2), clusters: { names: [name] } }));
    const root = await built({
      'policies/rollout.yaml': yaml(ours('RolloutPolicy', 'careful', { workloads: {}, waves })),
    });
    writeFiles(root, bump('2.0'));
    expect(await textOf({ root })).toMatch(
      /shop on all 3 clusters\n +waits for wave us on us-1\n +waits for wave eu on eu-1\n/,
    );
  });

  it("tells of a conflict that begins between a service's exports", async () => {
    const root = await built({ 'policies/export.yaml': yaml(traitPolicy('export', { traits: [{ type: 'export' }] })) });
    const sticky = {
      type: 'mergePatch',
      target: { kind: 'Service' },
      properties: { patch: { spec: { sessionAffinity: 'ClientIP' } } },
    };
    writeFiles(root, {
      'policies/sticky.yaml': yaml(traitPolicy('sticky', { clusters: { names: ['us-1'] }, traits: [sticky] })),
    });
    expect(await textOf({ root })).toMatch(/Note: .*a conflict begins/);
  });

  it('knows the pods of a kind that a WorkloadDefinition describes', async () => {
    const rollout = (image) => ({
      'templates/shop/web.yaml': yaml({
        ...deployment('web', { image }),
        apiVersion: 'example.com/v1',
        kind: 'Rollout',
      }),
    });
    const spec = { group: 'example.com', kind: 'Rollout', podTemplatePath: 'spec.template' };
    const root = await built({
      ...rollout('a'),
      'policies/kind.yaml': yaml(ours('WorkloadDefinition', 'rollouts', spec)),
    });
    writeFiles(root, rollout('b'));
    expect(await textOf({ root })).toMatch(/Pod restarts[^]*containers\[name=web\].image: a → b/);
  });

  it('says that a departing cluster waits for its handover', async () => {
    const on = (name) => ({
      'policies/everywhere.yaml': yaml(
        placement('one', { clusters: { names: [name] }, pick: { count: 1, handover: true } }),
      ),
    });
    const root = await built(on('us-1'));
    writeFiles(root, on('eu-1'));
    const text = await textOf({ root });
    expect(text).toContain('shop stays until its handover is done (on us-1)');
    expect(text).toMatch(/shop leaves us-1[^]*shop arrives on eu-1/);
  });

  it('shows only the keys of a SOPS file that arrives or changes', async () => {
    const sealed = (password) => ({
      'templates/shop/db.yaml': yaml({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'db', namespace: 'shop' },
        stringData: { password: `ENC[AES256_GCM,data:${password},type:str]`, user: 'left-in-the-clear' },
        sops: { mac: `ENC[AES256_GCM,data:${password},type:str]`, version: '3.9.0' },
      }),
    });
    const root = await built();
    writeFiles(root, sealed('first'));
    const arrives = await diff({ root });
    await build({ root });
    writeFiles(root, sealed('second'));
    const changes = await diff({ root });
    expect(reviewAsText(arrives.review)).toMatch(/\+ Secret shop\/db[^]*password: "\(hidden\)"/);
    expect(reviewAsText(changes.review)).toMatch(
      /~ Secret shop\/db\n +~ stringData.password: changed, value hidden\n$/,
    );
    expect(JSON.stringify([arrives, changes])).not.toMatch(/ENC|in-the-clear/);
  });

  it('shows no label that a Location hides from the workload that changes', async () => {
    const names = ['alpha', 'bravo', 'charlie', 'delta', 'echo', 'foxtrot'];
    const root = await built({
      'clusters/all.yaml': yaml(
        cluster('other', { region: 'america' }),
        ...names.map((name) => cluster(name, { region: 'europe', id: 'k7' })),
        ours('Location', 'europe', { clusters: { matchLabels: { id: 'k7' } }, expose: ['region'] }),
      ),
      'policies/everywhere.yaml': yaml(placement('europe', { locations: {} })),
    });
    expect(JSON.stringify(await diff({ root }))).not.toContain('k7');
    const trait = { type: 'labels', properties: { set: { a: 'b' } } };
    writeFiles(root, { 'policies/t.yaml': yaml(traitPolicy('t', { clusters: { names }, traits: [trait] })) });
    const { review } = await diff({ root });
    expect(review.changes[0].clusters.description).toBe('region=europe, 6 clusters');
    expect(JSON.stringify(review)).not.toContain('k7');
  });

  it("shows a new Namespace's labels", async () => {
    const root = await built();
    const labels = { 'pod-security.kubernetes.io/enforce': 'privileged' };
    writeFiles(root, {
      'templates/shop/jobs.yaml': yaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'jobs', labels } }),
    });
    expect(await textOf({ root })).toMatch(/\+ Namespace jobs[^]*enforce: privileged/);
  });

  it('warns that a count which passes to a new autoscaler drops at first', async () => {
    const root = await built();
    writeFiles(root, {
      'policies/t.yaml': yaml(traitPolicy('t', { traits: [{ type: 'autoscale', properties: { max: 9 } }] })),
    });
    expect(await textOf({ root })).toMatch(/drops to one pod.*\n +- spec.replicas: 1\n/);
  });

  it('does not take a reference to a Secret for a Secret', async () => {
    const binding = (name) => ({
      'templates/shop/binding.yaml': yaml({
        apiVersion: 'example.com/v1',
        kind: 'ServiceBinding',
        metadata: { name: 'db' },
        spec: { service: { apiVersion: 'v1', kind: 'Secret', name } },
      }),
    });
    const root = await built(binding('staging'));
    writeFiles(root, binding('prod'));
    expect(await textOf({ root })).toContain('spec.service.name: staging → prod');
  });

  it('says when a build changes nothing but its state', async () => {
    const root = await built();
    writeFiles(root, { 'policies/everywhere.yaml': yaml(placement('everywhere', { pick: { count: 3 } })) });
    expect(await textOf({ root })).toMatch(
      /^No changes[^]*alters no object, but changes 1 file: .fanfold\/bindings\/everywhere.yaml/,
    );
  });

  it('says that a build undoes a hand edit', async () => {
    const root = await built();
    const file = 'rendered/eu-1/shop/manifests.yaml';
    writeFiles(root, { [file]: readFiles(root)[file].replace('replicas: 1', 'replicas: 7') });
    expect(await textOf({ root })).toMatch(/hand edits in 1 file: eu-1\/shop\/manifests.yaml[^]*spec.replicas: 7 → 1/);
  });

  it('keeps to some clusters, with the token of the whole build', async () => {
    const root = await built();
    writeFiles(root, { ...withoutUs, ...bump('2.0') });
    const { review } = await diff({ root, clusters: ['eu-*'] });
    expect(review.changes.map(({ clusters }) => clusters.names)).toEqual([['eu-1']]);
    expect(review.approval).toEqual((await diff({ root })).review.approval);
    await expect(diff({ root, clusters: ['eu-2'] })).rejects.toThrow('no cluster matches "eu-2"');
  });
});

describe('diff --base', () => {
  it('compares with the output at a ref, and gives the token that a build asks for', async () => {
    const root = await built({}, makeRepository);
    const base = commit(root);
    writeFiles(root, bump('2.0'));
    await build({ root });
    commit(root, withoutUs);
    const state = stateOf(root);

    const { review } = await diff({ root, base });
    expect(reviewAsText(review)).toMatch(/Removed cluster: us-1[^]*web:1\.0[^]*web:2\.0/);
    expect(stateOf(root)).toEqual(state);
    expect(await build({ root })).toMatchObject({ outcome: 'needsApproval', approval: review.approval.token });
  });

  it('compares with what was published for a source commit, when the output has a branch', async () => {
    const root = makeRepository(smallFleet({ 'fanfold.yaml': 'output: {branch: rendered}\n' }));
    const base = commit(root);
    await publish({ root, init: true });
    commit(root, bump('2.0'));
    await publish({ root });
    writeFiles(root, bump('3.0'));
    expect(await textOf({ root })).toMatch(/against the branch rendered[^]*web:2\.0[^]*web:3\.0/);
    expect(await textOf({ root, base })).toMatch(/web:1\.0[^]*web:3\.0/);
  });

  it.each([
    ['an unknown ref', makeRepository, /nowhere/],
    ['no repository', makeFolder, /repository/],
  ])('explains %s', async (_name, make, cause) => {
    await expect(diff({ root: make(smallFleet()), base: 'nowhere' })).rejects.toThrow(cause);
  });
});

describe('diff --live', () => {
  const inShop = { namespace: 'shop' };
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
  const secret = (password) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'db', ...inShop },
    stringData: { password },
  });
  const dump = (...items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const liveText = (dumps, more = {}) => {
    const root = makeFolder(smallFleet(more));
    return textOf({ root, live: makeFolder(dumps) });
  };

  it('shows the fields that adoption changes, and none that the server filled in', async () => {
    const web = setIn(deployment('web', { ...inShop, replicas: 4 }), ['spec', 'revisionHistoryLimit'], 10);
    const text = await liveText(
      {
        'eu-1.json': dump(namespace, web, service('web', { ...inShop, clusterIP: '10.0.0.1' }), secret('hunter1')),
        'us-1.yaml': yaml(namespace),
      },
      { 'templates/shop/secret.yaml': yaml(secret('hunter2')) },
    );
    expect(text).toMatch(/shop on eu-1\n +~ Deployment shop\/web\n +~ spec.replicas: 4 → 1\n/);
    expect(text).toContain('shop arrives on us-1');
    expect(text).toContain('1 cluster had no dump to compare with: dev-1');
    expect(text).toContain('Secrets and SOPS files are not compared');
    expect(text).not.toMatch(/hunter|revisionHistoryLimit|clusterIP|fanfold\.dev/);
  });

  it('warns of a selector that the live controller cannot take', async () => {
    const web = setIn(deployment('web', inShop), ['spec', 'selector', 'matchLabels', 'release'], 'old');
    expect(await liveText({ 'eu-1.json': dump(web) })).toMatch(
      /Immutable fields[^]*- spec.selector.matchLabels.release: old/,
    );
  });

  it('shows what the collector calls drift, however deeply it is nested', async () => {
    const narrowed = setIn(service('web', inShop), ['spec', 'selector', 'track'], 'debug');
    const web = setIn(deployment('web', inShop), ['spec', 'replicas'], 'DEEP');
    const deep = '['.repeat(20_000) + ']'.repeat(20_000);
    const text = await liveText({ 'eu-1.json': dump(narrowed, web).replace('"DEEP"', deep) });
    expect(text).toContain('- spec.selector.track: debug');
    expect(text).toContain('~ spec.replicas');
  });

  it("lists what carries our label and is no longer rendered, and nobody else's objects", async () => {
    const left = configMap('left', {}, { ...inShop, labels: { 'fanfold.dev/workload': 'shop' } });
    const text = await liveText({
      'eu-1.json': dump(deployment('web', inShop), left, configMap('theirs', {}, inShop)),
    });
    expect(text).toMatch(/Removals\n.*\n +- ConfigMap shop\/left\n\n/);
    expect(text).not.toContain('theirs');
  });

  it.each([
    ['a truncated dump', { 'eu-1.json': dump(namespace).slice(0, -9) }, /eu-1\.json.*cut short/],
    ['a folder with no dump of ours', { 'other.json': dump() }, /holds no dump/],
  ])('refuses %s', async (_name, dumps, cause) => {
    await expect(liveText(dumps)).rejects.toThrow(cause);
  });
});
