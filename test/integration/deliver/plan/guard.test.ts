import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build } from '../../../../src/index.js';
import { built, errorsOf } from '../../../support/builds.js';
import { deployment, traitPolicy, yaml } from '../../../support/fleets.js';
import { readFiles, writeFiles } from '../../../support/folders.js';
import { multiclusterCrd } from '../../../support/multicluster.js';

const core = (kind, spec) => ({ apiVersion: 'v1', kind, metadata: { name: 'data' }, spec });
const accessModes = ['ReadWriteOnce'];

describe.each([
  core('Namespace'),
  core('PersistentVolume', { accessModes, capacity: { storage: '1Gi' }, hostPath: { path: '/data' } }),
  core('PersistentVolumeClaim', { accessModes, resources: { requests: { storage: '1Gi' } } }),
  { ...deployment('data'), kind: 'StatefulSet' },
  multiclusterCrd('Widget'),
])('removing a $kind', (object) => {
  const file = 'templates/shop/data.yaml';
  const output = (root) => readFiles(join(root, 'rendered'));
  const isRendered = (root) =>
    Object.values(readFiles(join(root, 'rendered/eu-1')))
      .join('')
      .includes(`name: ${object.metadata.name}\n`);

  it('is stopped until its token is given', async () => {
    const { root } = await built({ [file]: yaml(object) });
    const before = output(root);
    writeFiles(root, { [file]: null });
    const { outcome, removals, approval } = await build({ root });
    expect(outcome).toBe('needsApproval');
    expect(removals.map((each) => `${each.cluster} ${each.object.split(' ')[0]}`)).toEqual(
      ['dev-1', 'eu-1', 'us-1'].map((name) => `${name} ${object.kind}`),
    );
    expect(output(root)).toEqual(before);

    expect(isRendered(root)).toBe(true);
    await build({ root, approve: [approval] });
    expect(isRendered(root)).toBe(false);
  });

  it('needs no token when the previous output has keep', async () => {
    const keep = traitPolicy('keep', { workloads: {}, traits: [{ type: 'keep', target: { kind: object.kind } }] });
    const { root } = await built({ [file]: yaml(object), 'policies/keep.yaml': yaml(keep) });
    expect(isRendered(root)).toBe(true);
    writeFiles(root, { [file]: null, 'policies/keep.yaml': null });
    expect(await build({ root })).toMatchObject({ removals: [] });
    expect(isRendered(root)).toBe(false);
  });
});

it('stops the removal of a claim that is in a SOPS file written as JSON', async () => {
  const file = 'templates/shop/data.json';
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data', namespace: 'shop' } };
  const { root } = await built({ [file]: JSON.stringify({ ...claim, sops: { mac: 'x' } }, null, '\t') });
  rmSync(join(root, file));
  const { outcome, removals } = await build({ root });
  expect([outcome, removals[0].object]).toEqual(['needsApproval', 'PersistentVolumeClaim shop/data']);
});

it('moves nothing when a failed save has emptied workload.yaml', async () => {
  const { root } = await built();
  writeFileSync(join(root, 'templates/shop/workload.yaml'), '');
  expect(await errorsOf(root)).toEqual([expect.stringContaining('this file is empty')]);
});

it('warns of an empty file of manifests', async () => {
  const { result } = await built({ 'templates/shop/more.yaml': '' });
  expect(result.diagnostics).toMatchObject([{ file: 'templates/shop/more.yaml', message: 'this file is empty' }]);
});

describe('what installs other things', () => {
  it.each([
    ['helm.toolkit.fluxcd.io/v2', 'HelmRelease'],
    ['kustomize.toolkit.fluxcd.io/v1', 'Kustomization'],
    ['argoproj.io/v1alpha1', 'Application'],
  ])('is guarded: %s %s', async (apiVersion, kind) => {
    const { root } = await built({ 'templates/shop/db.yaml': yaml({ apiVersion, kind, metadata: { name: 'db' } }) });
    writeFiles(root, { 'templates/shop/db.yaml': null });
    const { outcome, removals } = await build({ root });
    expect([outcome, removals[0].object]).toEqual(['needsApproval', `${kind} shop/db`]);
  });
});

describe('a HelmRelease that stays', () => {
  const release = (spec) => ({
    'templates/shop/db.yaml': yaml({
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      metadata: { name: 'db' },
      spec,
    }),
  });

  it.each([
    [{ releaseName: 'other' }, 1],
    [{ releaseName: 'db', targetNamespace: 'other' }, 1],
    [{ storageNamespace: 'other' }, 1],
    [{ releaseName: 'db', targetNamespace: 'shop', values: { a: 1 } }, 0],
  ])('is guarded if Flux would uninstall its release: %j', async (spec, losses) => {
    const { root } = await built(release({}));
    writeFiles(root, release(spec));
    const { removals } = await build({ root });
    expect(removals.filter(({ cluster }) => cluster === 'eu-1')).toHaveLength(losses);
  });
});

describe('an object that Helm would keep', () => {
  const file = 'templates/shop/data.yaml';
  const kept = (annotations) => ({ ...core('ConfigMap'), metadata: { name: 'data', annotations } });
  const keep = { 'helm.sh/resource-policy': 'keep' };

  it('is protected from both tools', async () => {
    const { objects } = await built({ [file]: yaml(kept(keep)) });
    expect(objects('eu-1')['ConfigMap/data'].metadata.annotations).toMatchObject({
      'kustomize.toolkit.fluxcd.io/prune': 'disabled',
      'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    });
  });

  it.each([
    ['leaves', null, 'needsApproval'],
    ['only loses the annotation', yaml({ ...kept(undefined), sops: { mac: 'y' } }), 'written'],
  ])('is judged by the guard where it could not be protected, and %s', async (_name, next, outcome) => {
    const { root } = await built({ [file]: yaml({ ...kept(keep), sops: { mac: 'x' } }) });
    writeFiles(root, { [file]: next });
    expect((await build({ root })).outcome).toBe(outcome);
  });
});
