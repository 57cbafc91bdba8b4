import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { build, collect, getImages, getObjects, getRequests, getVersions, publish } from '../../../src/index.js';
import * as tables from '../../../src/views/get/tables.js';
import { built } from '../../support/builds.js';
import { makeDumps, minute, ofKind } from '../../support/dumps.js';
import {
  configMap,
  deployment,
  job,
  ours,
  secret,
  smallFleet,
  traitPolicy,
  workload,
  yaml,
} from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { commit, git, makeRepository } from '../../support/git.js';
import { randomFleet } from '../../support/random-fleet.js';
import { failingOn, inEnv, release, waves } from '../../support/rollouts.js';
import { describeWith } from '../../support/tools.js';

const messages = ({ diagnostics }) => diagnostics.map(({ message }) => message).join('\n');
const custom = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: 'it' }, spec });

describeWith(['kustomize'], 'get', () => {
  it.each([1, 2])('agrees with kustomize on the random fleet %i', async (seed) => {
    const { files, clusters } = randomFleet(seed);
    const root = makeFolder(files);
    await build({ root });
    const [images, requests, objects] = [new Set(), [], []];
    for (const cluster of clusters.map(({ metadata }) => metadata.name)) {
      const text = execFileSync('kustomize', ['build', join(root, 'rendered', cluster)], { encoding: 'utf8' });
      const total = { cluster, cpu: 0, memory: 0 };
      for (const { kind, metadata, spec } of parseAllDocuments(text).map((each) => each.toJS())) {
        const [owner, pod] = [metadata.labels['fanfold.dev/workload'], spec?.template?.spec];
        objects.push([cluster, owner, kind, metadata.namespace ?? '', metadata.name].join());
        for (const { image, resources } of [...(pod?.initContainers ?? []), ...(pod?.containers ?? [])]) {
          images.add([image, owner, cluster].join());
          if (resources === undefined) continue;
          total.cpu += (spec.replicas * Number.parseInt(resources.requests.cpu, 10)) / 1000;
          total.memory += spec.replicas * Number.parseInt(resources.requests.memory, 10) * 2 ** 30;
        }
      }
      requests.push(total);
    }
    const found = (await getImages({ root })).rows.flatMap((row) =>
      row.clusters.map((name) => [row.image, row.workload, name].join()),
    );
    expect(found.length).toBeGreaterThan(5);
    expect(found.sort()).toEqual([...images].sort());
    expect((await getRequests({ root })).rows).toMatchObject(requests);
    expect((await getObjects({ root })).rows.map((row) => Object.values(row).join()).sort()).toEqual(objects.sort());
  });
});

describe('get images', () => {
  it('finds those of custom kinds, SOPS files and Flux variables, and names what it cannot see', async () => {
    const sealed = (name, image) => ({
      ...deployment(name, { namespace: 'shop', image }),
      sops: { mac: 'ENC[x]', version: '3.9.0' },
    });
    const { root } = await built({
      'fanfold.yaml': 'validation: "off"\noutput: {flux: {source: fleet}}\n',
      'policies/kind.yaml': yaml(
        ours('WorkloadDefinition', 'w', { group: 'example.com', kind: 'Widget', imagePaths: ['spec.runs'] }),
      ),
      'templates/shop/more.yaml': yaml(
        custom('example.com/v1', 'Widget', { runs: 'widget:1' }),
        custom('monitoring.coreos.com/v1', 'Prometheus', {}),
        configMap('agent', { image: 'example.com/agent:3' }),
      ),
      'templates/shop/open.yaml': yaml(sealed('open', 'open:1')),
      'templates/shop/shut.yaml': yaml(sealed('shut', 'ENC[AES256_GCM,data:x,type:str]')),
      'templates/vars/workload.yaml': yaml(workload('vars', { namespace: 'vars', substitute: { TAG: 'v7' } })),
      'templates/vars/web.yaml': yaml(deployment('web', { image: 'vars:${TAG}' })),
    });
    const result = await getImages({ root, clusters: ['eu-*'] });
    expect(result.rows.map(({ image }) => image)).toEqual(['example.com/web:1.0', 'open:1', 'vars:v7', 'widget:1']);
    expect(result.mentioned).toMatchObject([{ image: 'example.com/agent:3', clusters: ['eu-1'] }]);
    expect(messages(result)).toContain('the images of Deployment shop/shut and Prometheus shop/it');
  });

  it('tells apart the files that differ in one word, where that may be an image', async () => {
    const env = { type: 'env', properties: { set: { AGENT_IMAGE: 'example.com/agent:${{ cluster.name }}' } } };
    const step = custom('example.com/v1', 'Step', { value: '${{ cluster.name }}' });
    const { root } = await built({
      'fanfold.yaml': 'validation: "off"\n',
      'policies/env.yaml': yaml(traitPolicy('env', { workloads: { names: ['shop'] }, traits: [env] })),
      'templates/own.yaml': yaml(job('own', 'own-${{ cluster.name }}', { 'fanfold.dev/expand': 'true' })),
      'templates/step.yaml': yaml({
        ...step,
        metadata: { name: 'it', namespace: 'shop', annotations: { 'fanfold.dev/expand': 'true' } },
      }),
    });
    expect((await getImages({ root, image: 'own-us-1' })).rows).toMatchObject([{ clusters: ['us-1'] }]);
    expect((await getImages({ root, image: 'agent:us-1' })).mentioned).toMatchObject([{ clusters: ['us-1'] }]);
    writeFiles(root, {
      'policies/kind.yaml': yaml(
        ours('WorkloadDefinition', 's', { group: 'example.com', kind: 'Step', imagePaths: ['spec.value'] }),
      ),
    });
    expect((await getImages({ root, image: 'us-1' })).rows).toMatchObject([{ workload: 'step', clusters: ['us-1'] }]);
  });

  it('shows the image that a cluster last confirmed, and answers for the past', async () => {
    const root = makeRepository(smallFleet());
    await build({ root });
    const old = readFiles(makeDumps(root));
    await collect({ root, fromDir: makeFolder(old), now: minute(0) });
    const first = commit(root);
    for (const tag of ['1.1', '1.2']) {
      writeFiles(root, release(tag));
      await build({ root });
      const fromDir = makeDumps(root);
      writeFiles(fromDir, { 'us-1.json': old['us-1.json'] });
      await collect({ root, fromDir, now: minute(Number(tag) * 10) });
      commit(root);
    }
    const result = await getImages({ root, image: 'web' });
    expect(result).toMatchObject({
      rows: [{ image: 'example.com/web:1.2', unconfirmed: ['us-1'] }],
      // No report saw 1.1 there, but it may have been applied.
      lingering: ['1.0', '1.1'].map((tag) => ({ image: `example.com/web:${tag}`, clusters: ['us-1'] })),
      diagnostics: [],
    });
    expect(tables.images.csv(result).slice(3).map(String)).toEqual([
      'example.com/web:1.2,shop,us-1,unconfirmed',
      'example.com/web:1.0,shop,us-1,lingering',
      'example.com/web:1.1,shop,us-1,lingering',
    ]);
    expect(tables.versions.text(await getVersions({ root }))).toContain('shop      1.2  1.2?');
    expect(await getImages({ root, at: first })).toMatchObject({
      rows: [{ image: 'example.com/web:1.0', unconfirmed: [] }],
      at: { commit: first },
    });

    writeFiles(root, { '.git': null });
    expect(messages(await getImages({ root }))).toBe('it is not known which images shop last ran (on cluster us-1)');
  });

  it('keeps the old image while its replacement fails, and confirms none that has drifted', async () => {
    const tagged = (TAG) => ({
      'fanfold.yaml': 'output: {flux: {source: fleet}}\n',
      'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop', substitute: { TAG } })),
      'templates/shop/web.yaml': yaml(deployment('web', { image: 'web:${TAG}' })),
    });
    const root = makeRepository(smallFleet(tagged('v1')));
    await build({ root });
    await collect({ root, fromDir: makeDumps(root), now: minute(0) });
    commit(root);
    writeFiles(root, tagged('v2'));
    await build({ root });
    await collect({ root, fromDir: makeDumps(root, failingOn('eu-1')), now: minute(1) });
    commit(root);
    expect(await getImages({ root, image: 'web:v1' })).toMatchObject({ rows: [], lingering: [{ clusters: ['eu-1'] }] });

    const drift = (objects, cluster) => {
      if (cluster === 'us-1') ofKind(objects, 'Deployment').spec.template.spec.containers[0].image = 'other:1';
    };
    await collect({ root, fromDir: makeDumps(root, drift), now: minute(2) });
    expect(await getImages({ root })).toMatchObject({ rows: [{ unconfirmed: ['us-1'] }], lingering: [] });
    expect(tables.images.text(await getImages({ root, image: 'other' }))).toContain('is not confirmed on us-1');
    expect(messages(await getImages({ root, image: 'sha256:ab12' }))).toContain('whether sha256:ab12 is web:v2');
  });

  it('does not take a file that was edited by hand for the one that it was copied from', async () => {
    const { root } = await built();
    await collect({ root, fromDir: makeDumps(root), now: minute(0) });
    const path = 'rendered/us-1/shop/manifests.yaml';
    const text = readFiles(root)[path];
    writeFiles(root, { [path]: text.slice(0, text.lastIndexOf('---\n')) });
    expect((await getImages({ root })).unconfirmed).toMatchObject([{ workload: 'shop', clusters: ['us-1'] }]);
  });

  it("reads the output's own branch, whatever the source says now", async () => {
    const root = makeRepository(smallFleet({ 'fanfold.yaml': 'output: {branch: out}\n' }));
    await expect(getImages({ root })).rejects.toThrow('nothing has been published to the branch out');
    await publish({ root, init: true });
    writeFiles(root, { ...release('2.0'), 'policies/broken.yaml': 'kind: [' });
    for (const at of [undefined, git(root, 'rev-parse', 'main')]) {
      expect(await getImages({ root, at })).toMatchObject({
        rows: [{ image: 'example.com/web:1.0' }],
        diagnostics: [{ severity: 'warning', file: 'policies/broken.yaml' }],
      });
    }
    writeFiles(root, { 'fanfold.yaml': 'output: {branch: out}\ncollect: {branch: seen}\n' });
    expect(messages(await getImages({ root }))).toContain('this clone has no reports from the branch seen');
  });
});

describe('get versions', () => {
  it('marks what waits for a wave or a Hold', async () => {
    const hold = ours('Hold', 'audit', { clusters: { names: ['us-1'] }, reason: 'Audit' });
    const { root } = await built(waves());
    writeFiles(root, { ...release('1.1'), 'policies/hold.yaml': yaml(hold) });
    await build({ root });
    expect(
      tables.versions
        .text(await getVersions({ root }))
        .split('\n')
        .slice(0, 5),
    ).toEqual([
      'WORKLOAD  DEV  CANARY  PROD',
      'shop      1.1  1.0*    1.0*',
      '',
      '* shop on eu-1 waits for wave canary.',
      '* shop on us-1 is kept by Hold audit.',
    ]);
  });

  it.each([
    ['1.9', '1.10', true],
    ['v2.0.0-rc.1', 'v2.0.0', true],
    ['1.10', '1.9', false],
    ['1.2-alpine', '1.2', false],
    ['1234567', '7654321', false],
  ])('takes %s beside %s to lag: %s', async (tag, other, lags) => {
    const pin = traitPolicy('pin', { clusters: inEnv('prod'), traits: [{ type: 'image', properties: { tag } }] });
    const { root } = await built({ ...release(other), 'policies/pin.yaml': yaml(pin) });
    const { rows } = await getVersions({ root, workload: 'shop', by: 'region', clusters: ['us-1'] });
    expect(rows.map(({ group, version, lag }) => [group, version, lag !== undefined])).toEqual([['us', tag, lags]]);
  });
});

describe('get objects', () => {
  const withSecret = (value) => {
    const wrapper = custom('example.com/v1', 'Wrapper', { inner: secret('inner', value) });
    return built({
      'fanfold.yaml': 'validation: "off"\n',
      'templates/shop/secret.yaml': yaml(secret('db', value), wrapper),
    });
  };

  it("gives the same answer whatever a Secret's value is", async () => {
    const fleets = [await withSecret('example.com/hunter:2'), await withSecret('7')];
    const conditions = [
      'object.stringData.value == "7"',
      'object.stringData.value != "7"',
      'object.stringData == {"value": "7"}',
      'size(object.stringData.value) > 3',
      'int(object.stringData.value) > 0',
      'object.metadata[object.stringData.value] == 1',
      'object.spec.inner.stringData.exists(key, object.spec.inner.stringData[key].contains("hunter"))',
      'object.kind == "Secret" && object.metadata.annotations["fanfold.dev/digest"] > "8"',
    ];
    for (const where of conditions) {
      const [one, other] = await Promise.all(fleets.map(({ root }) => getObjects({ root, where })));
      expect(one, where).toEqual(other);
      expect([one.rows, messages(one)], where).toEqual([[], expect.stringContaining("reads a Secret's value")]);
    }
    const [{ root }] = fleets;
    const hashes = 'object.kind != "Secret" && "fanfold.dev/unobserved-hash" in object.metadata.annotations';
    expect(readFiles(root)['rendered/eu-1/shop/manifests.yaml']).toContain('fanfold.dev/unobserved-hash');
    expect((await getObjects({ root, where: hashes })).rows).toEqual([]);
    expect(JSON.stringify(await getImages({ root }))).not.toContain('hunter');
    const where = 'has(object.stringData.value) && cluster.labels.region == "us" && workload.name == "shop"';
    expect(await getObjects({ root, where })).toMatchObject({
      rows: [{ cluster: 'us-1', workload: 'shop', kind: 'Secret', namespace: 'shop', name: 'db' }],
      diagnostics: [],
    });
  });

  it("takes the API server's default for a field that is not set", async () => {
    const bare = deployment('bare');
    delete bare.spec.replicas;
    const { root } = await built({ 'templates/shop/web.yaml': yaml(bare, deployment('web', { replicas: 2 })) });
    for (const where of ['object.spec.replicas < 2', 'object.kind == "Deployment" && !has(object.spec.replicas)'])
      expect((await getObjects({ root, where, clusters: ['eu-1'] })).rows, where).toMatchObject([{ name: 'bare' }]);
  });

  it('gives the cause of bad input', async () => {
    const { root } = await built();
    await expect(getObjects({ root, where: 'object.kind ==' })).rejects.toThrow('not valid CEL');
    await expect(getObjects({ root, where: 'objet.kind == "a"' })).rejects.toThrow('unknown variable "objet"');
    await expect(getObjects({ root, where: 'object.kind > 1' })).rejects.toThrow('cannot compare string with int');
    await expect(getObjects({ root, where: 'object.kind' })).rejects.toThrow('neither true nor false');
    expect(messages(await getObjects({ root, where: 'object.spec.replcas > 0' }))).toContain(
      'object.spec.replcas is not set',
    );
    await expect(getRequests({ root, clusters: ['ap-*'] })).rejects.toThrow('no cluster matches "ap-*"');
    await expect(getVersions({ root, workload: 'shoq' })).rejects.toThrow('no workload named "shoq"');
    await expect(getVersions({ root, by: 'zone' })).rejects.toThrow('no cluster has the label "zone"');
    writeFiles(root, { 'rendered/eu-1/shop/manifests.yaml': '<<<<<<< HEAD\nkind: [' });
    await expect(getImages({ root })).rejects.toThrow('rendered/eu-1/shop/manifests.yaml:1:1: this published file');
    await expect(getImages({ root: makeFolder(smallFleet()) })).rejects.toThrow('there is no output in rendered');
  });
});
