import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { bootstrapCollector } from '../../src/api/bootstrap.js';
import { build } from '../../src/api/build.js';
import { fanfold } from '../support/cli.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { ofKind, reportOf, statusOf } from '../support/dumps.js';
import { cluster, configMap, deployment, placement, service, traitPolicy, workload, yaml } from '../support/fleets.js';
import { makeFolder, writeFiles } from '../support/folders.js';
import { clone, commit, git, makeRemote } from '../support/git.js';
import { corpus, describeWith } from '../support/tools.js';

const NAMES = ['eu-1', 'us-1'];
const WEB = 'templates/shop/web.yaml';
const web = (image) => `# The shop.\n${yaml(deployment('web', { image }), service('web'))}`;
const singleton = placement('shop', {
  workloads: { names: ['shop'] },
  clusters: { names: ['eu-1'] },
  wantSingletonReportedState: true,
});
const patient = { timeout: 60_000, interval: 300 };

describeWith([...clusterTools, 'git'], 'collect, against real API servers and a real remote', () => {
  let clusters, remote, person, collector, env;

  /** Applies what `bootstrap collector` prints, and gives a kubeconfig that has those rights and no others. */
  async function connectCollector(root) {
    const config = JSON.parse(readFileSync(clusters.kubeconfig, 'utf8'));
    config.users = [];
    for (const { name, context } of config.contexts) {
      const { objects } = await bootstrapCollector({ root, cluster: name, repo: 'https://example.com/fleet.git' });
      await clusters.kubectl(name, ['apply', '--server-side', '-f', '-'], yaml(...objects));
      const token = await clusters.kubectl(name, ['create', 'token', 'fanfold-collector', '-n', 'fanfold-system']);
      config.users.push({ name, user: { token: token.trim() } });
      context.user = name;
    }
    return { KUBECONFIG: join(makeFolder({ config: JSON.stringify(config) }), 'config') };
  }

  const apply = (root, name) =>
    clusters.kubectl(name, ['apply', '--server-side', '--force-conflicts', '-k', join(root, 'rendered', name)]);
  const shop = (name) => reportOf(collector, name).workloads.shop;
  const template = () => git(remote, 'show', `main:${WEB}`);

  async function change(files) {
    git(person, 'pull', '--ff-only');
    writeFiles(person, files);
    await build({ root: person, approve: ['all'] });
    commit(person);
    git(person, 'push');
  }

  async function collect(root = collector, ...flags) {
    const { code, stdout, stderr } = await fanfold(root, ['collect', '--push', '--json', ...flags], { env });
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }

  /** Plays the kubelet. */
  async function startPods(name) {
    await vi.waitFor(async () => {
      const get = async (path) => JSON.parse((await clusters.request(name, path)).body);
      const body = JSON.stringify({ status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } });
      for (const { metadata } of (await get('/api/v1/namespaces/shop/pods')).items) {
        const call = { method: 'PATCH', contentType: 'application/merge-patch+json', body };
        await clusters.request(name, `/api/v1/namespaces/shop/pods/${metadata.name}/status`, call);
      }
      const { metadata, status } = await get('/apis/apps/v1/namespaces/shop/deployments/web');
      expect(status).toMatchObject({
        observedGeneration: metadata.generation,
        replicas: 1,
        updatedReplicas: 1,
        availableReplicas: 1,
      });
    }, patient);
  }

  beforeAll(async () => {
    clusters = await startClusters(NAMES, { controllers: true });
    remote = makeRemote({
      'clusters/all.yaml': yaml(...NAMES.map((name) => cluster(name))),
      'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop' })),
      [WEB]: web('web:1'),
      'policies/shop.yaml': yaml(singleton),
    });
    person = clone(remote);
    collector = clone(remote, '--depth=1');
    await change({});
    env = await connectCollector(person);
  });
  afterAll(() => clusters?.stop());

  it('has no right to read Secrets, or to write', async () => {
    const user = '--as=system:serviceaccount:fanfold-system:fanfold-collector';
    await expect(clusters.kubectl('eu-1', ['get', 'secrets', '-A', user])).rejects.toThrow('Forbidden');
    await expect(clusters.kubectl('eu-1', ['create', 'configmap', 'a', user])).rejects.toThrow('forbidden');
  });

  it('sees Progressing, then Healthy, with the status in the template', async () => {
    await apply(person, 'eu-1');
    expect((await collect()).diagnostics).toEqual([]);
    expect(shop('eu-1')).toMatchObject({ sync: 'Current', health: 'Progressing' });
    expect(reportOf(collector, 'eu-1').facts).toMatchObject({
      kubernetesVersion: expect.stringMatching(/^1\.\d+$/),
      apis: [],
    });

    await startPods('eu-1');
    await collect();
    expect(git(remote, 'log', '-1', '--format=%s')).toBe('shop: Healthy on eu-1');
    expect(parse(template().split('---')[0]).status).toMatchObject({ readyReplicas: 1 });
    expect((await collect()).commit).toBeUndefined();
    expect((await fanfold(collector, ['build', '--check'])).code).toBe(0);
  });

  it('takes the status back when a second policy adds a cluster, and returns it when that leaves', async () => {
    await change({ 'policies/more.yaml': yaml(placement('more', { clusters: { names: ['us-1'] } })) });
    await collect();
    expect(template()).toBe(web('web:1').trimEnd());
    expect(ofKind(statusOf(collector, 'shop').objects, 'Deployment').singleton.outcome).toBe('SeveralClusters');

    await change({ 'policies/more.yaml': null });
    await collect();
    expect(template()).toContain('readyReplicas: 1');
  });

  it('sees Drifted after kubectl set image, and Behind after a new build', async () => {
    await clusters.kubectl('eu-1', ['set', 'image', '-n', 'shop', 'deployment/web', 'web=web:hotfix']);
    await collect(collector, '--cluster', 'eu-1');
    expect(ofKind(shop('eu-1').objects, 'Deployment')).toMatchObject({
      sync: 'Drifted',
      fields: ['spec.template.spec.containers[0].image'],
    });

    await change({ [WEB]: web('web:2') });
    await collect(collector, '--cluster', 'eu-1');
    expect(shop('eu-1').sync).toBe('Behind');
  });

  it('sees Missing after a delete, Foreign for a namesake, and what is left over', async () => {
    const extra = 'templates/shop/extra.yaml';
    await change({ [extra]: yaml(configMap('extra')) });
    await apply(person, 'eu-1');
    await change({ [extra]: null });
    await clusters.kubectl('eu-1', ['delete', '-n', 'shop', 'deployment/web', 'service/web']);
    await clusters.kubectl('eu-1', ['create', '-n', 'shop', 'service', 'clusterip', 'web', '--tcp=80']);
    await collect(collector, '--cluster', 'eu-1');
    expect(Object.fromEntries(shop('eu-1').objects.map(({ kind, sync }) => [kind, sync]))).toEqual({
      ConfigMap: 'Behind',
      Deployment: 'Missing',
      Service: 'Foreign',
    });
    expect(reportOf(collector, 'eu-1').leftOver).toEqual([
      { kind: 'ConfigMap', namespace: 'shop', name: 'extra', workload: 'shop' },
    ]);
  });

  it('learns from the server which kinds get a status, and which claims wait for a pod', async () => {
    const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    const crd = (kind, plural, subresources) => ({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.example.com` },
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind, plural },
        versions: [{ name: 'v1', served: true, storage: true, subresources, schema: { openAPIV3Schema: open } }],
      },
    });
    const zonal = {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'zonal' },
      provisioner: 'disks.example.com',
      volumeBindingMode: 'WaitForFirstConsumer',
    };
    const platform = yaml(crd('Widget', 'widgets', { status: {} }), crd('Note', 'notes'), zonal);
    await clusters.kubectl('eu-1', ['apply', '-f', '-'], platform);
    await clusters.crdsEstablished('eu-1');
    const custom = (kind) => ({ apiVersion: 'example.com/v1', kind, metadata: { name: 'a' } });
    const claim = (name) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name },
      spec: { storageClassName: name, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    });
    await change({
      'templates/odd.yaml': yaml(
        ...[custom('Widget'), custom('Note'), claim('zonal'), claim('absent')].map((each) => ({
          ...each,
          metadata: { ...each.metadata, namespace: 'shop' },
        })),
      ),
      'policies/odd.yaml': yaml(placement('odd', { workloads: { names: ['odd'] }, clusters: { names: ['eu-1'] } })),
    });
    await clusters.kubectl('eu-1', ['apply', '--server-side', '-f', join(person, 'rendered/eu-1/odd/manifests.yaml')]);
    env = await connectCollector(person);
    await collect(collector, '--cluster', 'eu-1');
    const { objects } = reportOf(collector, 'eu-1').workloads.odd;
    expect(objects.map(({ kind, name, health }) => `${kind} ${name} ${health}`).sort()).toEqual([
      'PersistentVolumeClaim absent Progressing',
      'Widget a Progressing',
    ]);
  });

  it('calls a forbidden kind Unknown, never Missing', async () => {
    await change({
      'templates/shop/limits.yaml': yaml({
        apiVersion: 'v1',
        kind: 'LimitRange',
        metadata: { name: 'a' },
        spec: { limits: [] },
      }),
    });
    const { diagnostics } = await collect(collector, '--cluster', 'eu-1');
    expect(ofKind(shop('eu-1').objects, 'LimitRange')).toMatchObject({
      sync: 'Unknown',
      message: 'reading it is forbidden',
    });
    expect(diagnostics).toMatchObject([
      { severity: 'warning', message: expect.stringContaining('cannot list LimitRange') },
    ]);
  });

  it.runIf(corpus)('finds no drift in public manifests that were just applied, and then commits nothing', async () => {
    const manifest = (path) => readFileSync(join(corpus, 'manifests', path));
    const remove = { type: 'remove', target: { kind: 'ValidatingWebhookConfiguration' } };
    const root = clone(
      makeRemote({
        'clusters/all.yaml': yaml(...NAMES.map((name) => cluster(name))),
        'templates/boutique/workload.yaml': yaml(workload('boutique', { namespace: 'boutique' })),
        'templates/boutique/all.yaml': manifest('online-boutique/kubernetes-manifests.yaml'),
        'templates/ingress.yaml': manifest('ingress-nginx/deploy.yaml'),
        'policies/all.yaml': yaml(
          placement('all', { clusters: { names: ['us-1'] } }),
          traitPolicy('webhook', { workloads: { names: ['ingress'] }, traits: [remove] }),
        ),
      }),
    );
    await build({ root });
    commit(root);
    git(root, 'push');
    await apply(root, 'us-1');
    env = await connectCollector(root);
    await vi.waitFor(async () => {
      const { items } = JSON.parse((await clusters.request('us-1', '/apis/apps/v1/deployments')).body);
      expect(items.map(({ status }) => status.updatedReplicas)).toEqual(Array(13).fill(1));
    }, patient);

    await collect(root, '--cluster', 'us-1');
    const { workloads, shared, leftOver } = reportOf(root, 'us-1');
    expect([workloads.boutique.sync, workloads.ingress.sync, shared, leftOver]).toEqual([
      'Current',
      'Current',
      undefined,
      undefined,
    ]);
    expect((await collect(root, '--cluster', 'us-1')).commit).toBeUndefined();
  });

  it('sees Unknown after a server stops, and still reads the other', async () => {
    await clusters.stopCluster('eu-1');
    const result = await collect();
    expect(result.clusters.map(({ reachable }) => reachable)).toEqual([false, true]);
    expect(shop('eu-1')).toMatchObject({ sync: 'Unknown', health: 'Unknown' });
    expect(statusOf(collector, 'shop').silent).toEqual(['eu-1']);
  });
});
