import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { build } from '../../../../src/index.js';
import { built, errorsOf } from '../../../support/builds.js';
import { cluster, configMap, deployment, placement, service, workload, yaml } from '../../../support/fleets.js';
import { readFiles, writeFiles } from '../../../support/folders.js';

const output = (root) => readFiles(join(root, 'rendered'));
const stamps = (root) =>
  Object.fromEntries(
    ['', ...readdirSync(join(root, 'rendered'), { recursive: true })].map((path) => {
      const { ino, mtimeNs } = statSync(join(root, 'rendered', path), { bigint: true });
      return [path, `${ino} ${mtimeNs}`];
    }),
  );
const namespace = (labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels } });

describe('the output', () => {
  it('has a folder for every cluster, even one that gets nothing', async () => {
    const { root } = await built({
      'policies/everywhere.yaml': yaml(placement('eu', { clusters: { names: ['eu-1'] } })),
    });
    const files = output(root);
    expect(Object.keys(files)).toEqual([
      '.fanfold/bindings/eu.yaml',
      '.fanfold/output.yaml',
      'dev-1/kustomization.yaml',
      'eu-1/_namespaces/manifests.yaml',
      'eu-1/kustomization.yaml',
      'eu-1/shop/manifests.yaml',
      'us-1/kustomization.yaml',
    ]);
    expect(parse(files['dev-1/kustomization.yaml']).resources).toEqual([]);
    expect(parse(files['eu-1/kustomization.yaml']).resources).toEqual([
      '_namespaces/manifests.yaml',
      'shop/manifests.yaml',
    ]);
    expect(parse(files['.fanfold/bindings/eu.yaml']).spec.destinations).toEqual([{ name: 'eu-1' }]);
  });

  it('is not touched by a second build, even after a checkout with CRLF', async () => {
    const { root } = await built();
    for (const convert of [(text) => text, (text) => text.replaceAll('\n', '\r\n')]) {
      for (const [path, text] of Object.entries(output(root)))
        writeFiles(root, { [`rendered/${path}`]: convert(text) });
      const before = stamps(root);
      expect(await build({ root })).toMatchObject({ outcome: 'unchanged', changes: [] });
      expect(stamps(root)).toEqual(before);
    }
  });

  it.each([
    ['one byte more', (text) => `${text}#`],
    ['one byte less', (text) => text.slice(0, -1)],
    ['another character of the same length', (text) => text.replace('é', 'è')],
  ])('is restored from a file with %s', async (_name, change) => {
    const { root } = await built({ 'templates/shop/c.yaml': yaml(configMap('c', { word: 'café 𝄞' })) });
    expect((await build({ root })).changes).toEqual([]);
    const path = 'eu-1/shop/manifests.yaml';
    writeFiles(root, { [`rendered/${path}`]: change(output(root)[path]) });
    expect((await build({ root })).changes).toEqual([{ action: 'restore', path }]);
  });

  it("loses a removed workload's files, and keeps its sibling's", async () => {
    const { root } = await built({ 'templates/shop-notes.yaml': yaml(configMap('notes')) });
    const before = stamps(root);
    writeFiles(root, { 'templates/shop-notes.yaml': null });
    await build({ root, approve: ['all'] });
    expect(existsSync(join(root, 'rendered/eu-1/shop-notes'))).toBe(false);
    expect(stamps(root)['eu-1/shop/manifests.yaml']).toBe(before['eu-1/shop/manifests.yaml']);
  });

  it('is restored after hand edits, which are told from updates', async () => {
    const { root } = await built();
    const clean = output(root);
    writeFiles(root, {
      'rendered/eu-1/shop/manifests.yaml': clean['eu-1/shop/manifests.yaml'].replace('replicas: 1', 'replicas: 7'),
      'rendered/us-1/shop': null,
      'rendered/dev-1/kustomization.yaml': 'resources: []\n',
      'rendered/dev-1/shop/extra.yaml': yaml(configMap('extra')),
      'rendered/README.md': 'Ours.',
      'rendered/notes/a.txt': 'Ours too.',
    });
    expect((await build({ root })).changes).toEqual([
      { action: 'restore', path: 'dev-1/kustomization.yaml' },
      { action: 'delete', path: 'dev-1/shop/extra.yaml' },
      { action: 'restore', path: 'eu-1/shop/manifests.yaml' },
      { action: 'restore', path: 'us-1/shop/manifests.yaml' },
    ]);
    expect(output(root)).toEqual({ ...clean, 'README.md': 'Ours.', 'notes/a.txt': 'Ours too.' });

    writeFiles(root, { 'templates/shop/web.yaml': yaml(deployment('web', { replicas: 2 }), service('web')) });
    expect((await build({ root })).changes.map(({ action }) => action)).toEqual(['update', 'update', 'update']);
  });

  it.each([
    [
      'a folder that is not ours',
      { 'rendered/new/mine.yaml': 'a: b', 'clusters/new.yaml': yaml(cluster('new')) },
      /^rendered\/new:1: .*did not write it/,
    ],
    [
      'one that differs in case',
      { 'rendered/NEW/mine.yaml': 'a: b', 'clusters/new.yaml': yaml(cluster('new')) },
      /^rendered\/NEW:1: /,
    ],
    ['a missing state', { 'rendered/.fanfold': null }, /^rendered\/.fanfold\/output.yaml:1: .*is missing/],
    [
      'a conflicted state',
      { 'rendered/.fanfold/output.yaml': 'format: 1\n<<<<<<< a\n=======\n>>>>>>> b\n' },
      /output.yaml:2: .*merge conflict/,
    ],
    [
      'a state that names a path',
      { 'rendered/.fanfold/output.yaml': 'format: 1\nclusters: [..]\npolicies: []\n' },
      /cannot be read/,
    ],
    ['a newer format', { 'rendered/.fanfold/output.yaml': 'format: 3\n' }, /Upgrade Fanfold/],
  ])('is refused with %s', async (_name, files, error) => {
    const { root } = await built();
    writeFiles(root, files);
    expect(await errorsOf(root)).toEqual([expect.stringMatching(error)]);
  });
});

describe('a Namespace that workloads share', () => {
  it('is written once, with what each gives it', async () => {
    const { objects } = await built({
      'templates/a.yaml': yaml(namespace({ a: '1' })),
      'templates/b.yaml': yaml(namespace({ a: '1', b: '2' })),
    });
    expect(Object.values(objects('eu-1', '_namespaces')).map(({ metadata }) => metadata.labels)).toEqual([
      { a: '1', b: '2', 'fanfold.dev/workload': 'a' },
    ]);
  });

  it('is an error when they disagree on a label', async () => {
    const { root } = await built();
    writeFiles(root, {
      'templates/a.yaml': yaml(namespace({ tier: '1' })),
      'templates/b.yaml': yaml(namespace({ tier: '2' })),
    });
    expect(await errorsOf(root)).toEqual([
      expect.stringMatching(/workloads a \(templates\/a.yaml:1\) and b .*label tier/),
    ]);
  });
});

describe('the guard', () => {
  const claim = (storage = '1Gi') => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: 'shop' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  });
  const withClaim = { 'templates/shop/data.yaml': yaml(claim()) };
  const keep = {
    'templates/shop/workload.yaml': yaml(
      workload('shop', { namespace: 'shop', traits: [{ type: 'keep', target: { name: 'data' } }] }),
    ),
  };
  const plain = { 'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop' })) };
  const on = (...names) => ({
    'policies/everywhere.yaml': yaml(
      placement('everywhere', { workloads: { names: ['shop'] }, clusters: { names } }),
      placement('rest', { workloads: { names: ['n*'] }, allowEmpty: true }),
    ),
  });
  const notes = { 'templates/notes.yaml': yaml(configMap('notes')) };
  const twoClusters = { 'clusters/all.yaml': yaml(cluster('dev-1'), cluster('eu-1')) };
  const everywhere = (what) => ['dev-1', 'eu-1', 'us-1'].map((name) => `${name} ${what}`);

  it.each([
    ['a cluster', {}, twoClusters, ['us-1 cluster']],
    ['a claim', withClaim, { 'templates/shop/data.yaml': null }, everywhere('PersistentVolumeClaim shop/data')],
    [
      'a claim that changes folder',
      { ...withClaim, ...keep },
      { ...plain, 'templates/shop/data.yaml': null, 'templates/db.yaml': yaml(claim()) },
      [],
    ],
    [
      'an unprotected claim that changes folder',
      withClaim,
      { 'templates/shop/data.yaml': null, 'templates/db.yaml': yaml(claim()) },
      everywhere('PersistentVolumeClaim shop/data'),
    ],
    ['a claim that only changes', withClaim, { 'templates/shop/data.yaml': yaml(claim('2Gi')) }, []],
    [
      'a written Namespace',
      { 'templates/shop/n.yaml': yaml({ ...namespace(), metadata: { name: 'old' } }) },
      { 'templates/shop/n.yaml': null },
      everywhere('Namespace old'),
    ],
    ['a created Namespace', {}, { 'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'store' })) }, []],
    ["a third of a workload's clusters", notes, on('eu-1', 'us-1'), []],
    ["two thirds of a workload's clusters", notes, on('eu-1'), ['dev-1 workload', 'us-1 workload']],
    ['a move, which nets to nothing', { ...notes, ...on('eu-1') }, on('us-1'), []],
    ["all of a cluster's workloads", {}, on('eu-1', 'us-1'), ['dev-1 workload']],
  ])('on removing %s', async (_name, before, change, expected) => {
    const { root } = await built(before);
    const previous = output(root);
    writeFiles(root, change);
    const { outcome, removals } = await build({ root });
    expect(removals.map(({ cluster, type, object }) => `${cluster} ${object ?? type}`)).toEqual(expected);
    expect(outcome).toBe(expected.length > 0 ? 'needsApproval' : 'written');
    if (expected.length > 0) expect(output(root)).toEqual(previous);
  });

  it('lets a token through for exactly its removals', async () => {
    const tokenFor = async (before, change) => {
      const { root } = await built(before);
      writeFiles(root, change);
      return { root, token: (await build({ root })).approval };
    };
    const gone = { 'templates/shop/data.yaml': null };
    const { root, token } = await tokenFor(withClaim, gone);
    expect((await tokenFor({ 'templates/shop/data.yaml': yaml(claim('2Gi')) }, gone)).token).not.toBe(token);

    const more = await tokenFor(withClaim, { ...gone, ...twoClusters });
    expect((await build({ root: more.root, approve: [token] })).outcome).toBe('needsApproval');
    expect((await build({ root, approve: [token], dryRun: true })).outcome).toBe('stale');
    writeFiles(root, { 'fanfold.yaml': yaml({ approvals: [token] }) });
    expect((await build({ root })).outcome).toBe('written');
  });

  it('sees into a file that a merge left conflicted', async () => {
    const { root } = await built(withClaim);
    const path = 'eu-1/shop/manifests.yaml';
    const conflicted = output(root)[path].replace(
      /.*storage: 1Gi\n/,
      (line) => `<<<<<<< a\n${line}=======\n${line}>>>>>>> b\n`,
    );
    writeFiles(root, { [`rendered/${path}`]: conflicted, 'templates/shop/data.yaml': null });
    expect((await build({ root })).removals.map(({ cluster }) => cluster)).toContain('eu-1');
  });
});
