import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { argoTools, eventually, project, startArgoCd } from '../../support/argocd.js';
import {
  configMap,
  deployment,
  job,
  ours,
  placement,
  service,
  traitPolicy,
  workload,
  yaml,
} from '../../support/fleets.js';
import { makeRepository } from '../../support/git.js';
import { syncedFleet } from '../../support/synced-fleet.js';
import { describeWith, repository } from '../../support/tools.js';
import { collectsFromArgoCd } from './from-argocd.js';
import { shipsReleases } from './releases.js';

// One fleet's life under Argo CD. Each test goes on from where the one before has left it.

const [STAGING, PROD] = ['staging-1', 'prod-1'];
const WELL = { sync: 'Current', health: 'Healthy' };
const source = (name, objects, spec = {}) => ({
  [`templates/${name}/workload.yaml`]: yaml(workload(name, { namespace: name, ...spec })),
  [`templates/${name}/all.yaml`]: yaml(...objects),
  [`policies/${name}.yaml`]: yaml(placement(name, { workloads: { names: [name] } })),
});
const without = (name) => ({ [`templates/${name}`]: null, [`policies/${name}.yaml`]: null });
const deploymentIn = (namespace) => `/apis/apps/v1/namespaces/${namespace}/deployments/web`;
const settingsIn = (namespace, name = 'settings') => `/api/v1/namespaces/${namespace}/configmaps/${name}`;

let argo;

describeWith([...argoTools, 'prometheus'], 'under one Argo CD', () => {
  beforeAll(async () => {
    argo = await startArgoCd([STAGING, PROD]);
  });
  afterAll(() => argo?.stop());

  // The fleets run side by side, and the tests of each in order.
  const inOrder = (title, suite) =>
    describe.concurrent(title, () => describe('', { concurrent: false, timeout: 300_000 }, suite));
  inOrder('a fleet that init made', livesItsLife);
  inOrder('a fleet that is collected from Argo CD', () => collectsFromArgoCd(() => argo, [STAGING, PROD]));
  inOrder('a fleet with a stream of releases', () => shipsReleases(() => argo, [STAGING, PROD]));
});

function livesItsLife() {
  let fleet, root;
  const onBoth = (task) => Promise.all([STAGING, PROD].map(task));
  const imageOn = async (cluster) =>
    (await argo.get(cluster, deploymentIn('hello'))).spec.template.spec.containers[0].image;
  const orphan = (...sets) => argo.kubectl(['delete', 'applicationset', '--cascade=orphan', ...sets]);

  /** Runs `change`, waits until `isDone` holds for each Application, and checks that nothing was made anew. */
  async function expectNothingRecreated(change, isDone) {
    const identities = () =>
      onBoth(async (cluster) => [
        (await fleet.synced(cluster, 'hello')).metadata.uid,
        (await fleet.synced(cluster, 'once')).metadata.uid,
        (await argo.get(cluster, deploymentIn('hello'))).metadata.uid,
        argo.kubelet.started.filter((pod) => pod.cluster === cluster && !['second', 'third'].includes(pod.namespace))
          .length,
      ]);
    const before = await identities();
    await change();
    await onBoth((cluster) => eventually(async () => isDone(await fleet.application(cluster, 'hello'), cluster)));
    expect(await identities()).toEqual(before);
  }
  const ownedBy =
    (nameOf) =>
    ({ metadata }, cluster) =>
      expect(metadata.ownerReferences?.[0].name).toBe(nameOf(cluster));

  beforeAll(async () => {
    root = makeRepository();
    fleet = syncedFleet(argo, root);
    await fleet.run('init');
  });

  it('is synced to two clusters by the ApplicationSet that 0.1.0 printed', async () => {
    const waves = [{ name: 'staging', clusters: { names: [STAGING] } }];
    await fleet.publish({
      'policies/rollout.yaml': yaml(ours('RolloutPolicy', 'careful', { workloads: { names: ['hello'] }, waves })),
      ...source('extra', [configMap('settings')]),
      ...source('once', [job('once', 'once:1')]),
    });
    const printed = readFileSync(join(repository, 'test/fixtures/releases/0.1.0/applicationset.yaml'), 'utf8');
    await argo.kubectl(
      ['apply', '--server-side', '-f', '-'],
      printed.replaceAll('https://git.example.com/fleet.git', fleet.url),
    );
    await onBoth((cluster) =>
      eventually(async () => expect(await fleet.collect(cluster)).toEqual({ extra: WELL, hello: WELL, once: WELL })),
    );
    expect((await argo.get(PROD, deploymentIn('hello'))).status.readyReplicas).toBe(3);
  });

  it("takes today's ApplicationSet in its place", async () => {
    await expectNothingRecreated(
      () => fleet.bootstrap(),
      ({ metadata, spec }) => {
        expect(metadata.annotations?.['argocd.argoproj.io/manifest-generate-paths']).toBeUndefined();
        expect(spec.syncPolicy.retry.limit).toBeGreaterThan(0);
      },
    );
  });

  it('is updated wave by wave, on what collect reports', async () => {
    const promote = async () =>
      (await fleet.json('publish', '--promote', '--push')).promotion.opened.map(({ wave }) => wave);
    const file = 'templates/hello/web.yaml';
    argo.kubelet.stuck.add('nginx:1.29');
    await fleet.publish({ [file]: readFileSync(join(root, file), 'utf8').replace('nginx:1.28', 'nginx:1.29') });
    await fleet.synced(STAGING, 'hello');
    expect((await fleet.collect(STAGING)).hello).toEqual({ sync: 'Current', health: 'Progressing' });
    expect([await promote(), await onBoth(imageOn)]).toEqual([[], ['nginx:1.29', 'nginx:1.28']]);

    argo.kubelet.stuck.delete('nginx:1.29');
    await eventually(async () => expect((await fleet.collect(STAGING)).hello).toEqual(WELL));
    expect(await promote()).toEqual(['rest']);
    await fleet.refresh();
    await eventually(async () => expect((await fleet.collect(PROD)).hello).toEqual(WELL));
    expect(await imageOn(PROD)).toBe('nginx:1.29');
    await fleet.run('status', '--check');
  });

  it('has a workload removed', async () => {
    await fleet.publish(without('extra'));
    await onBoth((cluster) =>
      eventually(async () => expect(await argo.get(cluster, settingsIn('extra'))).toBeUndefined()),
    );
    expect(await argo.get(PROD, '/api/v1/namespaces/extra')).toMatchObject({ status: { phase: 'Active' } });
    await onBoth((cluster) => argo.clusters.kubectl(cluster, ['delete', 'namespace', 'extra', '--wait=false']));
    await onBoth((cluster) => fleet.synced(cluster, '_namespaces'));
  });

  it('goes to one ApplicationSet for each cluster, and back to one for the fleet', async () => {
    await expectNothingRecreated(
      () => orphan('fanfold').then(() => onBoth((cluster) => fleet.bootstrap(cluster))),
      ownedBy((cluster) => `fanfold-${cluster}`),
    );
    await expectNothingRecreated(
      () => orphan(`fanfold-${STAGING}`, `fanfold-${PROD}`).then(() => fleet.bootstrap()),
      ownedBy(() => 'fanfold'),
    );
  });

  it('turns output.argocd on', async () => {
    await expectNothingRecreated(
      async () => {
        await fleet.publish({ 'fanfold.yaml': yaml({ output: { argocd: {} } }) });
        await fleet.synced(STAGING, '_namespaces');
        expect(await fleet.applications(), 'the old set takes no notice').toHaveLength(6);
        await fleet.addHealthCheck();
        await orphan('fanfold');
        await fleet.bootstrap();
        await onBoth((cluster) => fleet.staysSynced(cluster, '.argocd'));
      },
      ({ metadata }) => expect(metadata.annotations['argocd.argoproj.io/tracking-id']).toContain('-argocd-'),
    );
  });

  it('installs a Namespace, then a dependency, and only when that is healthy what depends on it', async () => {
    argo.kubelet.stuck.add('db:1');
    await fleet.publish({
      ...source('db', [deployment('web', { image: 'db:1' })]),
      ...source('app', [deployment('web', { image: 'app:1' })], { dependsOn: ['db'] }),
    });
    await fleet.synced(PROD, 'db');
    await eventually(async () => {
      const { resources } = (await fleet.application(PROD, '.argocd')).status.operationState.syncResult;
      expect(resources).toContainEqual(
        expect.objectContaining({ hookPhase: 'Failed', message: expect.stringContaining('-db-') }),
      );
    });
    expect(await fleet.application(PROD, 'app')).toBeUndefined();

    argo.kubelet.stuck.delete('db:1');
    const { status } = await fleet.synced(PROD, 'app');
    expect(status.operationState.retryCount).toBeUndefined();
  });

  it("honours a workload's prune, ignoreDifferences, force and project", async () => {
    const web = (image) => deployment('web', { image });
    const selecting = (app) => ({ ...web('web:1'), spec: { ...deployment(app).spec } });
    const sync = { ignoreDifferences: [{ target: { kind: 'Deployment' }, fieldPaths: ['spec.replicas'] }] };
    const retail = traitPolicy('retail', {
      workloads: { names: ['shop'] },
      clusters: { names: [PROD] },
      sync: { argocd: { project: 'retail' } },
    });
    await argo.kubectl(
      ['create', '-f', '-'],
      yaml(project('retail', { namespaceResourceBlacklist: [{ group: '', kind: 'Service' }] })),
    );
    await fleet.publish({
      ...source('stays', [configMap('settings'), configMap('old')], { sync: { prune: false } }),
      ...source('scaled', [web('web:1')], { sync }),
      ...source('forced', [selecting('one')], { sync: { force: true } }),
      ...source('shop', [service('web')]),
      'policies/retail.yaml': yaml(retail),
    });
    for (const name of ['stays', 'scaled', 'forced']) await fleet.synced(PROD, name);
    await fleet.synced(STAGING, 'shop');
    await eventually(async () => {
      const { status } = await fleet.application(PROD, 'shop');
      expect(JSON.stringify(status.operationState)).toContain('not permitted in project retail');
    });

    await argo.patch(PROD, deploymentIn('scaled'), { spec: { replicas: 2 } });
    await fleet.publish({
      ...source('stays', [configMap('settings', { key: 'new' })], { sync: { prune: false } }),
      ...source('scaled', [web('web:2')], { sync }),
      ...source('forced', [selecting('two')], { sync: { force: true } }),
    });
    await eventually(async () =>
      expect(await fleet.collect(PROD)).toMatchObject({ stays: WELL, scaled: WELL, forced: WELL }),
    );
    expect((await argo.get(PROD, deploymentIn('scaled'))).spec.replicas).toBe(2);
    expect((await argo.get(PROD, deploymentIn('forced'))).spec.selector.matchLabels).toEqual({ app: 'two' });
    expect(await argo.get(PROD, settingsIn('stays', 'old'))).toBeDefined();
  });

  it('removes workloads, but leaves the objects of one that is not pruned', async () => {
    await fleet.publish({ ...without('stays'), ...without('scaled') });
    await eventually(async () => {
      expect([await fleet.application(PROD, 'stays'), await fleet.application(PROD, 'scaled')]).toEqual([
        undefined,
        undefined,
      ]);
    });
    expect(await argo.get(PROD, deploymentIn('scaled'))).toBeUndefined();
    await fleet.staysSynced(PROD, '_namespaces');
    expect(await argo.get(PROD, settingsIn('stays'))).toBeDefined();
    await fleet.staysSynced(PROD, '.argocd');
  });
}
