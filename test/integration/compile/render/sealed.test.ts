import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build, diff } from '../../../../src/index.js';
import { built, errorsOf, objectsIn } from '../../../support/builds.js';
import { documentsIn } from '../../../support/charts.js';
import { configMap, secret, smallFleet, workload, yaml } from '../../../support/fleets.js';
import { fluxBuild, fluxBuildUnit } from '../../../support/flux.js';
import { makeFolder, readFiles, writeFiles } from '../../../support/folders.js';
import { drive, waves } from '../../../support/rollouts.js';
import { describeWith } from '../../../support/tools.js';

const seal = (object) => yaml({ ...object, sops: { mac: 'ENC[x]' } });
const db = seal(secret('db', 'ENC[y]'));
const forFlux = { 'fanfold.yaml': yaml({ output: { flux: { source: 'fleet' } } }) };
const into = (namespace, name = 'shop', more = {}) => ({
  [`templates/${name}/workload.yaml`]: yaml(workload(name, { namespace, ...more })),
});
const listing = { files: [{ path: '../_shared/db.yaml' }] };
const secretsIn = (objects) =>
  objects
    .filter(({ kind }) => kind === 'Secret')
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)
    .sort();
const kustomize = (folder) => documentsIn(execFileSync('kustomize', ['build', folder], { encoding: 'utf8' }));

describeWith(['flux', 'kustomize'], 'a SOPS file that names no namespace', () => {
  it("takes each workload's with its bytes unchanged, and moves no namesake", async () => {
    const other = { ...secret('db', 'plain'), metadata: { name: 'db', namespace: 'other' } };
    const { root } = await built({
      'templates/_shared/db.yaml': db,
      'templates/shop/other.yaml': yaml(other),
      ...into('shop', 'shop', listing),
      ...into('bank', 'bank', listing),
    });
    expect(readFiles(join(root, 'rendered/eu-1'))['bank/db.yaml']).toBe(db);
    expect(secretsIn(kustomize(join(root, 'rendered/eu-1')))).toEqual(['bank/db', 'other/db', 'shop/db']);
    expect(objectsIn(root, 'eu-1', '_namespaces')).toHaveProperty('Namespace/bank');
    expect((await build({ root })).changes).toEqual([]);
  });

  it("gets a kustomization's metadata as Flux would give it, each time that it is used", async () => {
    const labels = [{ pairs: { team: 'a' } }];
    const { root } = await built({
      ...forFlux,
      'templates/_base/db.yaml': db,
      'templates/_base/kustomization.yaml': yaml({ resources: ['db.yaml'] }),
      'templates/shop/web.yaml': null,
      'templates/shop/kustomization.yaml': yaml({ resources: ['a', 'b'], commonAnnotations: { by: 'us' } }),
      'templates/shop/a/kustomization.yaml': yaml({ namespace: 'a', labels, resources: ['../../_base'] }),
      'templates/shop/b/kustomization.yaml': yaml({ namespace: 'b', namePrefix: 'x-', resources: ['../../_base'] }),
    });
    const secrets = (objects) =>
      objects
        .filter(({ kind }) => kind === 'Secret')
        .map(({ metadata: { labels, ...rest } }) => ({ ...rest, team: labels.team }));
    const [expected, applied] = [fluxBuild(join(root, 'templates/shop'), {}), fluxBuildUnit(root, 'eu-1', 'shop')];
    expect(secretsIn(applied)).toEqual(['a/db', 'b/x-db']);
    expect(secrets(applied)).toEqual(expect.arrayContaining(secrets(expected)));
  });

  it('keeps its namespace on a cluster that waits for its wave', async () => {
    const fleet = await drive({ ...forFlux, ...waves(), 'templates/shop/db.yaml': db });
    await fleet.build(into('moved'), { approve: ['all'] });
    const applied = ['dev-1', 'us-1'].flatMap((name) => secretsIn(fluxBuildUnit(fleet.root, name, 'shop')));
    expect(applied).toEqual(['moved/db', 'shop/db']);
  });
});

describe('the namespace that a SOPS file is given', () => {
  it('counts for duplicates', async () => {
    const files = {
      'templates/_shared/db.yaml': db,
      ...into('shop', 'shop', listing),
      ...into('shop', 'bank', listing),
    };
    expect(await errorsOf(makeFolder(smallFleet(files)))).toEqual([expect.stringContaining('Secret shop/db')]);
  });

  it('counts for diff and for the guard', async () => {
    const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' } };
    const alone = { 'templates/shop/web.yaml': yaml(configMap('one', {}, { namespace: 'default' })) };
    const { root } = await built({
      ...alone,
      'templates/shop/db.yaml': seal(claim),
      ...into('a', 'shop', { createNamespace: false }),
    });
    writeFiles(root, into('b', 'shop', { createNamespace: false }));
    expect(JSON.stringify(await diff({ root }))).toContain('PersistentVolumeClaim b/data');
    const { outcome, removals } = await build({ root });
    expect([outcome, removals[0].object]).toEqual(['needsApproval', 'PersistentVolumeClaim a/data']);
  });

  it("is the Application's too, for a plugin that reads only the files", async () => {
    const sync = { argocd: { source: { plugin: { name: 'sops' } } } };
    const settings = { 'fanfold.yaml': yaml({ output: { argocd: {}, sync } }) };
    const { objects } = await built({ ...settings, 'templates/shop/db.yaml': db });
    const application = Object.values(objects('eu-1', '.argocd')).find(({ spec }) =>
      spec.source.path.endsWith('/shop'),
    );
    expect(application.spec.destination.namespace).toBe('shop');
  });
});
