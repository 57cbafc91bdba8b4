import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, project } from '../../support/argocd.js';
import { fanfold } from '../../support/cli.js';
import {
  cluster,
  configMap,
  deployment,
  job,
  ours,
  placement,
  secret,
  service,
  workload,
  yaml,
} from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';
import { clone, git, makeRepository } from '../../support/git.js';
import { syncedFleet } from '../../support/synced-fleet.js';

// A second fleet under the same Argo CD, whose reports come from the Applications. Each workload has one thing happen.

const [CANARY, REST] = ['canary', 'rest'];
const WELL = { sync: 'Current', health: 'Healthy' };
const GATED = ['broken', 'good', 'removal', 'rotated'];
const PASSWORD = 'correct-horse-battery';

function release(tag) {
  const broken = deployment('broken', { image: `broken:${tag}` });
  const objects = {
    good: [
      deployment('good', { image: `good:${tag}` }),
      job('check', `check:${tag}`, { 'argocd.argoproj.io/hook': 'PostSync' }),
    ],
    broken: [{ ...broken, spec: { ...broken.spec, progressDeadlineSeconds: 3 } }],
    rotated: [configMap('rotated'), secret('rotated', `value-${tag}`)],
    removal: [configMap('removal'), ...(tag === 1 ? [configMap('old')] : [])],
    // The address is outside the cluster's range.
    refused: [configMap('refused'), ...(tag === 1 ? [] : [service('refused', { clusterIP: '192.0.2.1' })])],
    locked: [configMap('locked'), { ...secret('locked', `${PASSWORD}-${tag}`), immutable: true }],
  };
  return Object.fromEntries(
    Object.entries(objects).flatMap(([name, all]) => [
      [`templates/${name}/workload.yaml`, yaml(workload(name, { namespace: 'second' }))],
      [`templates/${name}/all.yaml`, yaml(...all)],
    ]),
  );
}

/** `rig` gives an Argo CD that syncs the clusters `hub`, in which it runs, and `other`. */
export function collectsFromArgoCd(rig, [hub, other]) {
  let argo, fleet, root, collector, kubeconfig;
  const PROJECT = '/apis/argoproj.io/v1alpha1/namespaces/argocd/appprojects/second';
  const imageOn = async (real, name) =>
    (await argo.get(real, `/apis/apps/v1/namespaces/second/deployments/${name}`)).spec.template.spec.containers[0]
      .image;
  const shallowClone = () => clone(git(root, 'remote', 'get-url', 'origin'), '--depth=1');
  const opened = async () =>
    (await fleet.json('publish', '--promote', '--push')).promotion.opened.map((each) => each.workload);
  const until = (name, unit, check) => eventually(async () => check((await fleet.application(name, unit))?.status));
  const healthy = async (name, unit) => {
    await fleet.synced(name, unit);
    await until(name, unit, ({ health }) => expect(health.status).toBe('Healthy'));
  };

  /** From a shallow clone, with the rights that `bootstrap collector` grants and no other cluster in the kubeconfig. */
  async function collect(...flags) {
    const args = ['collect', '--from=argocd', '--push', '--json', ...flags];
    const options = { env: { KUBECONFIG: kubeconfig }, through: argo.clusters.enter };
    const { code, stdout, stderr } = await fanfold(collector, args, options);
    expect(code, stdout + stderr).toBe(0);
    const { clusters, files } = JSON.parse(stdout);
    return { files, ...Object.fromEntries(clusters.map(({ name, workloads }) => [name, workloads])) };
  }

  async function connectCollector() {
    const printed = await fleet.run(
      'bootstrap',
      'collector',
      'all',
      '--from=argocd',
      `--repo=${fleet.url}`,
      '--image=none',
    );
    const objects = printed.split('---\n').filter((each) => !each.includes('kind: CronJob'));
    await argo.clusters.kubectl(hub, ['create', '-f', '-'], objects.join('---\n'));
    const account = ['create', 'token', 'fanfold-collector-argocd', '--namespace=fanfold-system'];
    const token = (await argo.clusters.kubectl(hub, account)).trim();
    const { clusters, contexts, ...rest } = JSON.parse(readFileSync(argo.clusters.kubeconfig, 'utf8'));
    const config = {
      ...rest,
      clusters: [clusters[0]],
      contexts: [contexts[0]],
      users: [{ name: 'admin', user: { token } }],
    };
    kubeconfig = join(makeFolder({ config: JSON.stringify(config) }), 'config');
  }

  it('reports on both clusters with one credential, and then has nothing to add', async () => {
    argo = rig();
    await argo.kubectl(
      ['create', '-f', '-'],
      yaml(project('second'), argo.alias(CANARY, hub), argo.alias(REST, other)),
    );
    root = makeRepository({
      'clusters/all.yaml': yaml(cluster(CANARY, {}, { context: hub }), cluster(REST)),
      'policies/all.yaml': yaml(
        placement('first', { clusters: { names: [CANARY] } }),
        placement('all', { workloads: { names: GATED } }),
        ours('RolloutPolicy', 'careful', { workloads: {}, waves: [{ name: CANARY, clusters: { names: [CANARY] } }] }),
      ),
    });
    fleet = syncedFleet(argo, root);
    await fleet.publish(release(1));
    await Promise.all([...[CANARY, REST].map((name) => fleet.bootstrap(name, '--project=second')), connectCollector()]);
    for (const unit of GATED) await healthy(REST, unit);
    for (const unit of [...GATED, 'refused', 'locked']) await healthy(CANARY, unit);

    collector = shallowClone();
    const gated = Object.fromEntries(GATED.map((name) => [name, WELL]));
    await eventually(async () =>
      expect(await collect()).toMatchObject({ [CANARY]: { ...gated, refused: WELL, locked: WELL }, [REST]: gated }),
    );
    // Argo CD now compares with the commit that holds the reports.
    await fleet.staysSynced(CANARY, 'good');
    expect((await collect()).files).toEqual([]);
  });

  it('opens a wave for a good release, and for no broken, refused or unsynced one', async () => {
    const applications = ['*-removal-*', '*-rotated-*'];
    const syncWindows = [{ kind: 'deny', schedule: '* * * * *', duration: '1h', applications }];
    await argo.patch(hub, PROJECT, { spec: { syncWindows } });
    argo.kubelet.stuck.add('broken:2');
    git(root, 'pull', '--ff-only');
    await fleet.publish(release(2));
    await healthy(CANARY, 'good');
    await until(CANARY, 'broken', ({ health }) => expect(health.status).toBe('Degraded'));
    for (const unit of ['refused', 'locked'])
      await until(CANARY, unit, ({ operationState }) => expect(operationState.retryCount).toBeGreaterThan(0));

    // A new clone lacks the commits of the syncs that went well.
    collector = shallowClone();
    const behind = { sync: 'Behind' };
    await eventually(async () => {
      expect((await collect())[CANARY]).toMatchObject({
        good: WELL,
        broken: { sync: 'Current', health: 'Degraded' },
        ...{ removal: behind, rotated: behind, refused: behind, locked: behind },
      });
      const report = git(collector, 'show', `origin/main:status/clusters/${CANARY}.yaml`);
      expect(report.match(/last sync failed/g)).toHaveLength(2);
      expect(report).not.toContain(PASSWORD);
    });
    expect(await opened()).toEqual(['good']);
    const status = await fleet.run('status');
    expect(status).toMatch(/last sync failed: Service second\/refused: .*192\.0\.2\.1/);
    expect(status).toMatch(/last sync failed: Secret second\/locked: .*field is immutable/);
  });

  it('lets the ordinary collector see a refused Secret, whose hash has arrived on another object', async () => {
    const { metadata } = await argo.get(hub, '/api/v1/namespaces/second/configmaps/locked');
    expect(git(collector, 'show', `origin/main:rendered/${CANARY}/locked/manifests.yaml`)).toContain(
      metadata.annotations['fanfold.dev/unobserved-hash'],
    );
    expect(await fleet.collect(CANARY)).toMatchObject({
      locked: { sync: 'Behind' },
      refused: { sync: 'Missing' },
      good: WELL,
    });
    expect(await fleet.run('status', 'refused')).toContain('192.0.2.1');
  });

  it('takes a changed Secret and a removal on once they are synced, and all three through the last wave', async () => {
    await argo.patch(hub, PROJECT, { spec: { syncWindows: null } });
    await fleet.refresh();
    for (const unit of ['removal', 'rotated']) await fleet.synced(CANARY, unit);
    await eventually(async () => expect((await collect())[CANARY]).toMatchObject({ removal: WELL, rotated: WELL }));
    expect(await opened()).toEqual(['removal', 'rotated']);
    await fleet.refresh();
    for (const unit of GATED) await healthy(REST, unit);
    await eventually(async () => expect(Object.values((await collect())[REST])).toEqual(GATED.map(() => WELL)));
    expect([await imageOn(other, 'good'), await imageOn(other, 'broken')]).toEqual(['good:2', 'broken:1']);
  });
}
