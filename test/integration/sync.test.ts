import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { applicationOverlay, kustomizationOverlay, RESERVED_FIELDS } from '../../src/core/model/sync-overlays.js';
import { bootstrapArgoCd, bootstrapFlux, build, collect, diff, explain } from '../../src/index.js';
import { reviewAsText } from '../../src/views/diff/text.js';
import { built, errorsOf, objectsIn } from '../support/builds.js';
import { makeDumps, minute, ofKind, reportOf } from '../support/dumps.js';
import {
  cluster,
  configMap,
  deployment,
  job,
  placement,
  secret,
  service,
  smallFleet,
  traitPolicy,
  workload,
  yaml,
} from '../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../support/folders.js';
import { corpus, describeWith } from '../support/tools.js';

const [ARGO, FLUX] = [{ argocd: {} }, { flux: { source: 'fleet' } }];
const BOTH = { ...ARGO, ...FLUX };
const repo = 'https://git.example.com/fleet.git';
const HASH = 'fanfold.dev/unobserved-hash';
const SEALED = yaml({
  ...secret('key', 'ENC[AES256_GCM,data:x]'),
  metadata: { name: 'key', namespace: 'shop' },
  sops: { mac: 'ENC[x]' },
});

const fleet = (output, spec = {}, ...objects) => ({
  'fanfold.yaml': yaml({ output }),
  'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop', ...spec })),
  ...(objects.length > 0 && { 'templates/shop/web.yaml': yaml(...objects) }),
});
const applicationOf = (objects, cluster = 'eu-1', unit = 'shop') =>
  Object.values(objects(cluster, '.argocd')).find(({ spec }) => spec.source.path.endsWith(`/${unit}`));
const kustomizationOf = (objects, cluster = 'eu-1') => objects(cluster, '_flux')['Kustomization/fanfold-shop'];
const warningsOf = ({ diagnostics }) => diagnostics.map(({ file, line, message }) => `${file}:${line}: ${message}`);
const expiring = { ...job('once', 'once:1'), spec: { ...job('once', 'once:1').spec, ttlSecondsAfterFinished: 60 } };

describe('sync settings', () => {
  it("take the fleet's defaults, then the workload's, then each policy's on its clusters", async () => {
    const policy = (name, priority, sync) => traitPolicy(name, { clusters: { names: ['eu-1'] }, priority, sync });
    const { objects, root } = await built({
      ...fleet(
        { ...BOTH, sync: { timeout: '1m', argocd: { project: 'all' }, flux: { interval: '2m' } } },
        { sync: { timeout: '3m' } },
      ),
      'policies/sync.yaml': yaml(
        policy('a', 1, { prune: false }),
        policy('b', 0, { prune: true, serviceAccountName: 'shop' }),
      ),
    });
    expect(kustomizationOf(objects, 'us-1').spec).toMatchObject({ timeout: '3m', interval: '2m', prune: true });
    expect(kustomizationOf(objects).spec).toMatchObject({ timeout: '3m', prune: false, serviceAccountName: 'shop' });
    expect(applicationOf(objects).spec).toMatchObject({
      project: 'all',
      syncPolicy: { automated: { prune: false, selfHeal: true } },
    });
    expect(applicationOf(objects).metadata.finalizers).toBeUndefined();
    expect(applicationOf(objects, 'us-1').metadata.finalizers).toHaveLength(1);
    expect(applicationOf(objects, 'eu-1', '_namespaces').spec.project).toBe('all');
    const { sync } = await explain({ root, workload: 'shop', cluster: 'eu-1' });
    expect(sync.map(({ file, policy }) => policy ?? file)).toEqual([
      'fanfold.yaml',
      'templates/shop/workload.yaml',
      'b',
      'a',
    ]);
  });

  it("add an overlay's lists to ours, and replace a sync option by its name", async () => {
    const sync = {
      argocd: { syncPolicy: { syncOptions: ['PruneLast=true', 'ServerSideApply=false'] } },
      flux: { dependsOn: [{ name: 'base' }] },
    };
    const { objects } = await built(fleet(BOTH, { sync }));
    expect(applicationOf(objects).spec.syncPolicy.syncOptions).toEqual([
      'ServerSideApply=false',
      'SkipDryRunOnMissingResource=true',
      'PruneLast=true',
    ]);
    expect(kustomizationOf(objects).spec.dependsOn).toEqual([{ name: 'fanfold--namespaces' }, { name: 'base' }]);
  });

  it('put a Kustomization in another namespace, and move it only with approval', async () => {
    const db = { 'templates/db.yaml': yaml(workload('db', { namespace: 'db', dependsOn: ['shop'] }), configMap('db')) };
    const { root, objects } = await built({ ...fleet(FLUX), ...db });
    writeFiles(root, fleet(FLUX, { sync: { fluxNamespace: 'shop' } }));
    const { outcome, removals, approval } = await build({ root });
    expect([outcome, removals[0].object]).toEqual(['needsApproval', 'Kustomization flux-system/fanfold-shop']);
    await build({ root, approve: [approval] });
    expect(kustomizationOf(objects)).toMatchObject({
      metadata: { namespace: 'shop' },
      spec: {
        sourceRef: { namespace: 'flux-system' },
        dependsOn: [{ name: 'fanfold--namespaces', namespace: 'flux-system' }],
      },
    });
    const others = objects('eu-1', '_flux');
    expect(others['Kustomization/fanfold-db'].spec.dependsOn).toEqual([
      { name: 'fanfold--namespaces' },
      { name: 'fanfold-shop', namespace: 'shop' },
    ]);
    expect(others['Namespace/shop'].metadata.annotations['kustomize.toolkit.fluxcd.io/ssa']).toBe('IfNotPresent');
  });

  it('show in diff', async () => {
    const { root } = await built(fleet(ARGO));
    writeFiles(root, fleet(ARGO, { sync: { argocd: { project: 'retail' } } }));
    expect(reviewAsText((await diff({ root })).review)).toContain('spec.project: default → retail');
  });

  it('never have an object that holds data replaced', async () => {
    const claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    };
    const { objects } = await built(fleet(BOTH, { sync: { force: true } }, claim, deployment('web')));
    expect(JSON.stringify(objects('eu-1')['PersistentVolumeClaim/data'])).not.toMatch(/force/i);
    expect(JSON.stringify(objects('eu-1', '_namespaces'))).not.toMatch(/force/i);
    expect(objects('eu-1')['Deployment/web'].metadata.annotations).toMatchObject({
      'kustomize.toolkit.fluxcd.io/force': 'enabled',
      'argocd.argoproj.io/sync-options': 'Force=true,ServerSideApply=false',
    });
    expect(kustomizationOf(objects).spec.force).toBeUndefined();
  });

  it('have the collector pass over ignored fields, and no others', async () => {
    const fieldPaths = ['spec.replicas', 'spec.template.spec.containers[*].image'];
    const { root, objects } = await built(
      fleet(BOTH, { sync: { ignoreDifferences: [{ target: { kind: 'Deployment' }, fieldPaths }] } }),
    );
    const pointers = ['/spec/replicas', '/spec/template/spec/containers/0/image'];
    expect(applicationOf(objects).spec.ignoreDifferences).toEqual([
      { group: 'apps', kind: 'Deployment', namespace: 'shop', name: 'web', jsonPointers: pointers },
    ]);
    expect(kustomizationOf(objects).spec.ignore).toMatchObject([{ paths: pointers }]);
    const fromDir = makeDumps(root, (live, name) => {
      const [container] = ofKind(live, 'Deployment').spec.template.spec.containers;
      if (name === 'eu-1') container.image = 'other';
      if (name === 'us-1') container.ports[0].name = 'other';
    });
    const { clusters } = await collect({ root, fromDir, now: minute(0) });
    expect(clusters.map(({ workloads }) => workloads.shop.sync)).toEqual(['Current', 'Current', 'Drifted']);
  });

  it('never let Argo CD keep the live values of all that it applied', async () => {
    const { spec, ...rest } = deployment('db');
    const db = { ...rest, kind: 'StatefulSet', spec: { ...spec, serviceName: 'db' } };
    const { objects } = await built(
      fleet(ARGO, { sync: { ignoreDifferences: [{ fieldPaths: ['spec.replicas'] }] } }, db),
    );
    const application = applicationOf(objects);
    expect(application.spec.syncPolicy.syncOptions).toContain('RespectIgnoreDifferences=true');
    expect(JSON.stringify(application)).not.toContain('managedFieldsManagers');
    expect(application.metadata.annotations['argocd.argoproj.io/compare-options']).toBe('ServerSideDiff=true');
  });

  it.each([
    [{}, 'prune: false', 'prune'],
    [ARGO, 'serviceAccountName: shop', 'serviceAccountName'],
    [ARGO, 'flux: {interval: 1m}', 'flux'],
    [FLUX, 'argocd: {project: a}', 'argocd'],
  ])('draw a warning with output %j: %s', async (output, line, key) => {
    const { result } = await built({ ...fleet(output), ...withSync(line) });
    expect(warningsOf(result)).toEqual([
      `templates/shop/workload.yaml:7: no tool that this fleet is built for can honour sync.${key}`,
    ]);
  });

  function withSync(line) {
    const head =
      'apiVersion: fanfold.dev/v1\nkind: Workload\nmetadata: {name: shop}\nspec:\n  namespace: shop\n  sync:\n';
    return { 'templates/shop/workload.yaml': `${head}    ${line}\n` };
  }

  it.each([
    ['prun: false', /prun.*Did you mean "prune"/],
    ['timeout: soon', /timeout.*A duration such as/s],
    ['argocd: {project: Retail}', /project.*small letters/s],
    ['flux: {namePrefix: ""}', /namePrefix/],
    ['ignoreDifferences: [{target: [{kind: Deployment}], fieldPaths: [spec.replica]}]', /no field spec.replica/],
    ['ignoreDifferences: [{target: {kind: Deployment}, fieldPaths: [spec.replicas.a]}]', /End the path before a/],
    ['ignoreDifferences: [{target: {kind: Service}, fieldPaths: [spec.ports.port]}]', /Write \[\*\] before .port/],
    ['ignoreDifferences: [{fieldPaths: [spec..replicas]}]', /is not a field path/],
    ['ignoreDifferences: [{fieldPaths: [/spec/replicas]}]', /is not a field path/],
    ['ignoreDifferences: [{fieldPaths: [metadata.annotations]}]', /identifies the object/],
    [
      'ignoreDifferences: [{target: {kind: Deployment}, fieldPaths: [spec.replica]}]',
      /no field spec.replica.*"replicas"/,
    ],
    ['ignoreDifferences: [{target: {group: apps/v1}, fieldPaths: [spec]}]', /not an API group/],
    ['argocd: {syncPolicy: {retry: {limit: many}}}', /limit/],
    ['argocd: {projet: a}', /Did you mean "project"/],
    ['argocd: {source: {path: elsewhere}}', /sync.argocd.source.path would change what the workload syncs/],
    ['argocd: {sources: []}', /would change/],
    ['argocd: {destination: {name: other}}', /would change/],
    ['flux: {interval: often}', /interval.*A duration such as/s],
    ['flux: {deletionPolicy: Never}', /deletionPolicy/],
    ['flux: {path: ./elsewhere}', /sync.flux.path would change/],
    ['flux: {sourceRef: {kind: GitRepository, name: other}}', /would change/],
  ])('refuse %s', async (line, cause) => {
    const errors = await errorsOf(makeFolder(smallFleet({ ...fleet(BOTH), ...withSync(line) })));
    expect(errors).toEqual([expect.stringMatching(cause)]);
    expect(errors[0]).toMatch(/^templates\/shop\/workload.yaml:7: /);
  });

  it('tell a reviewer that a change to an ignored field is not applied, and keep the usual comparison', async () => {
    const spec = { sync: { ignoreDifferences: [{ fieldPaths: ['spec.replicas'] }] } };
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'viewer' } };
    const { root, objects } = await built(fleet(ARGO, spec, deployment('web'), role));
    expect(yaml(applicationOf(objects))).not.toContain('ServerSideDiff');
    writeFiles(root, fleet(ARGO, spec, deployment('web', { replicas: 9 }), role));
    expect(reviewAsText((await diff({ root })).review)).toContain('keeps its own value');
  });

  it('warn when they send an object with no namespace where collect does not look', async () => {
    const spec = { namespace: undefined, sync: { argocd: { destination: { namespace: 'shop' } } } };
    const { result } = await built(fleet(ARGO, spec, configMap('a')));
    expect(warningsOf(result)).toEqual([expect.stringContaining('goes to "shop", where collect does not look')]);
  });

  it('refuse an expression', async () => {
    const files = { ...fleet(BOTH), ...withSync('flux: {namePrefix: "${{ cluster.name }}"}') };
    expect(await errorsOf(makeFolder(smallFleet(files)))).toEqual([
      expect.stringContaining('sync takes no expressions'),
    ]);
  });

  describeWith(['corpus'], "against the tools' CRDs", () => {
    /** Each field with its type and constraints, as one line. */
    function fieldsOf(
      { type, properties = {}, items, required = [], enum: choices, minLength, maxLength },
      path,
      reserved,
    ) {
      if (reserved.includes(path.slice(1))) return [];
      return [
        `${path}: ${type} ${choices ?? ''} ${path === '.project' ? '' : [minLength, maxLength]} ${path === '' ? '' : required.filter((name) => !reserved.includes(`${path.slice(1)}.${name}`)).sort()}`,
        ...(items ? fieldsOf(items, `${path}[]`, reserved) : []),
        ...Object.entries(properties).flatMap(([name, each]) => fieldsOf(each, `${path}.${name}`, reserved)),
      ].sort();
    }
    it.each([
      ['argocd', applicationOverlay, 'argocd-crds/application-crd.yaml'],
      ['flux', kustomizationOverlay, 'flux-crds/kustomize.toolkit.fluxcd.io_kustomizations.yaml'],
    ])('sync.%s has the same fields', (tool, overlay, file) => {
      const [{ schema }] = parse(readFileSync(join(corpus, 'manifests', file), 'utf8')).spec.versions;
      const reserved = RESERVED_FIELDS[tool];
      expect(fieldsOf(overlay, '', reserved)).toEqual(fieldsOf(schema.openAPIV3Schema.properties.spec, '', reserved));
    });
  });
});

describe('what would not sync as it is written', () => {
  it('an object with no namespace keeps its bytes, and draws a warning', async () => {
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'viewer' } };
    const { result, objects } = await built(fleet({}, { namespace: undefined }, configMap('banner'), role));
    expect(objects('eu-1')['ConfigMap/banner'].metadata.namespace).toBeUndefined();
    expect(warningsOf(result)).toEqual([
      expect.stringMatching(/^templates\/shop\/web.yaml:1: ConfigMap banner names no namespace/),
    ]);
  });

  it.each([[ARGO], [FLUX]])('a Job loses its TTL with output %j, and diff says so', async (output) => {
    const { root, result } = await built(fleet({}, {}, expiring));
    expect(warningsOf(result)).toEqual([expect.stringContaining('Job shop/once will run again and again')]);
    writeFiles(root, fleet(output));
    const { review, diagnostics } = await diff({ root });
    expect(reviewAsText(review)).toMatch(/fanfold.dev\/removed-ttl[^]*- spec.ttlSecondsAfterFinished: 60/);
    expect(diagnostics).toEqual([]);
  });

  it('createOnly is refused for Argo CD, and is only a warning where Flux may sync it', async () => {
    const policy = { 'policies/everywhere.yaml': yaml(placement('everywhere', { createOnly: true })) };
    const errors = await errorsOf(makeFolder(smallFleet({ ...fleet(ARGO, {}, service('web')), ...policy })));
    expect(errors).toEqual([expect.stringContaining('Service shop/web is create-only, but Argo CD has no such mode')]);
    expect((await built({ ...fleet(BOTH, {}, service('web')), ...policy })).result.diagnostics).toHaveLength(1);
  });

  it('a SOPS file is refused for an Argo CD with no plugin', async () => {
    const sealed = { 'templates/shop/key.yaml': SEALED };
    const cause = 'templates/shop/key.yaml:1: this file is encrypted with SOPS, which Argo CD cannot decrypt';
    expect(await errorsOf(makeFolder(smallFleet({ ...fleet(ARGO), ...sealed })))).toEqual([
      expect.stringContaining(cause),
    ]);
    const { objects } = await built({
      ...fleet(ARGO, { sync: { argocd: { source: { plugin: { name: 'sops' } } } } }),
      ...sealed,
    });
    expect(applicationOf(objects).spec.source).toEqual({ path: 'rendered/eu-1/shop', plugin: { name: 'sops' } });
    expect(warningsOf(await bootstrapArgoCd({ root: makeFolder(smallFleet(sealed)), repo }))).toEqual([
      expect.stringContaining(cause),
    ]);
  });

  it("bootstrap flux leaves Flux's own GitRepository alone", async () => {
    const root = makeFolder(smallFleet(fleet({ flux: { source: 'flux-system' } })));
    const { objects, diagnostics } = await bootstrapFlux({ root, repo, cluster: 'eu-1' });
    expect(objects.map(({ kind }) => kind)).toEqual(['Kustomization']);
    expect(diagnostics).toMatchObject([{ remedy: expect.stringContaining(repo) }]);
  });
});

describe('a revision counts only once it was applied whole', () => {
  /** The state of a cluster that runs `before` when `after` is published, and then once it has caught up. */
  async function statesAcross(before, after, spec = {}) {
    const { root } = await built(fleet(ARGO, spec, ...before));
    const old = makeDumps(root, (live) => void delete ofKind(live, 'ClusterRole')?.metadata.namespace);
    writeFiles(root, fleet(ARGO, spec, ...after));
    await build({ root });
    expect((await build({ root })).changes).toEqual([]);
    const stateWith = async (fromDir, minutes) =>
      (await collect({ root, fromDir, now: minute(minutes) })).clusters[0].workloads.shop.sync;
    return [await stateWith(old, 0), await stateWith(makeDumps(root), 1)];
  }
  const [web, hook] = [deployment('web'), (image) => job('hook', image, { 'helm.sh/hook': 'post-upgrade' })];
  const role = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'a', namespace: 'shop' },
  };
  const kept = configMap('old', {}, { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } });

  it.each([
    ['a Secret changes', [web, secret('key', 'a')], [web, secret('key', 'b')]],
    ['a lone Secret changes', [secret('key', 'a')], [secret('key', 'b')]],
    ['a Secret is added', [web], [web, secret('key', 'a')]],
    ['the last Secret is removed', [web, secret('key', 'a')], [web]],
    ['a hook is added', [web], [web, hook('a')]],
    ['a cluster-wide object that names a namespace is removed', [web, role], [web]],
    ['an object is removed', [web, configMap('old')], [web]],
  ])('when %s', async (_name, before, after) => {
    expect(await statesAcross(before, after)).toEqual(['Behind', 'Current']);
  });

  it.each([
    ['that is kept', [web, kept], {}],
    ['of a workload that is not pruned', [web, configMap('old')], { sync: { prune: false } }],
  ])('without waiting for an object %s', async (_name, before, spec) => {
    expect(await statesAcross(before, [web], spec)).toEqual(['Current', 'Current']);
  });

  it.each([
    [{ 'argocd.argoproj.io/hook': 'PostSync' }, 'Behind'],
    [{ 'helm.sh/hook': 'post-install', 'helm.sh/hook-delete-policy': 'before-hook-creation' }, 'Behind'],
    [{ 'helm.sh/hook': 'post-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' }, 'Current'],
    [{ 'argocd.argoproj.io/hook': 'PostSync', 'argocd.argoproj.io/hook-delete-policy': 'HookSucceeded' }, 'Current'],
    [{ 'argocd.argoproj.io/hook': 'PreSync' }, 'Current'],
  ])('so that, with the hook %j absent, the workload is %s', async (annotations, sync) => {
    const { root } = await built(fleet({}, {}, web, job('hook', 'a', annotations)));
    await collect({ root, fromDir: makeDumps(root, (live) => live.filter(({ kind }) => kind !== 'Job')) });
    expect(reportOf(root, 'eu-1').workloads.shop.sync).toBe(sync);
  });

  it('on each of many clusters that lose an object of their own', async () => {
    const own = configMap('of-${{ cluster.name }}', {}, { annotations: { 'fanfold.dev/expand': 'true' } });
    const clusters = Array.from({ length: 25 }, (_, index) => cluster(`c${index}`));
    const { root } = await built({ ...fleet({}, {}, web, own), 'clusters/all.yaml': yaml(...clusters) });
    const fromDir = makeDumps(root);
    writeFiles(root, fleet({}, {}, web));
    await build({ root });
    expect((await build({ root })).changes).toEqual([]);
    const states = (await collect({ root, fromDir })).clusters.map(({ workloads }) => workloads.shop.sync);
    expect(states).toEqual(Array(25).fill('Behind'));
  });

  it('with a mark that is applied no earlier than the Secret', async () => {
    const annotations = { 'argocd.argoproj.io/sync-wave': '5' };
    const { objects } = await built(
      fleet({}, {}, web, { ...secret('key', 'a'), metadata: { name: 'key', annotations } }),
    );
    expect(objects('eu-1')['ConfigMap/fanfold-shop'].metadata.annotations).toMatchObject({
      ...annotations,
      [HASH]: expect.any(String),
    });
  });

  it('even after a later change', async () => {
    const { root } = await built(fleet({}, {}, web, configMap('old')));
    const old = objectsIn(root, 'eu-1', 'shop')['ConfigMap/old'];
    for (const objects of [[web], [web, service('web')]]) {
      writeFiles(root, fleet({}, {}, ...objects));
      await build({ root });
    }
    await collect({ root, fromDir: makeDumps(root, (live) => [...live, old]), now: minute(0) });
    expect(reportOf(root, 'eu-1').workloads.shop).toMatchObject({
      sync: 'Behind',
      objects: [{ name: 'old', message: expect.stringContaining('still on the cluster') }],
    });
  });

  it('marks one object, outside any pod template, and only in a workload that needs it', async () => {
    const { root, objects } = await built({
      ...fleet({}, {}, web, service('web'), secret('key', 'a')),
      'templates/other.yaml': yaml(configMap('other', {}, { namespace: 'default' })),
    });
    expect(Object.keys(objects('eu-1'))).toEqual(['Secret/key', 'Service/web', 'Deployment/web']);
    expect(objects('eu-1')['Service/web'].metadata.annotations[HASH]).toMatch(/^[0-9a-f]{12}$/);
    expect(
      Object.values(readFiles(join(root, 'rendered/eu-1')))
        .join()
        .split(HASH),
    ).toHaveLength(2);
  });
});
