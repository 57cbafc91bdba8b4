import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { argoTools, eventually, startArgoCd } from '../../support/argocd.js';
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
import { makeRepository } from '../../support/git.js';
import { syncedFleet } from '../../support/synced-fleet.js';
import { describeWith } from '../../support/tools.js';

// Everyday situations in which Argo CD does something other than people expect. Each has a workload of its own, in a
// namespace of the same name, and they run side by side.

const HERE = 'here';
const hook = (phase, image) => job('hook', image, { 'argocd.argoproj.io/hook': phase });
const source = (name, objects, spec = {}) => ({
  [`templates/${name}/workload.yaml`]: yaml(workload(name, { namespace: name, ...spec })),
  [`templates/${name}/all.yaml`]: yaml(...objects),
});

const withDefaults = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'routes.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Route', plural: 'routes' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: objectOf({
            spec: objectOf({
              rules: {
                type: 'array',
                items: objectOf({ to: { type: 'string' }, weight: { type: 'integer', default: 1 } }),
              },
            }),
          }),
        },
      },
    ],
  },
};
function objectOf(properties) {
  return { type: 'object', properties };
}
const route = (to) => ({
  apiVersion: 'example.com/v1',
  kind: 'Route',
  metadata: { name: 'web' },
  spec: { rules: [{ to }] },
});

function database(image, storage = '1Gi') {
  const { spec, ...rest } = deployment('db', { image });
  const claim = {
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  };
  return {
    ...rest,
    kind: 'StatefulSet',
    spec: { ...spec, replicas: 0, serviceName: 'db', volumeClaimTemplates: [claim] },
  };
}

/** `output` is that key of fanfold.yaml. */
export function describeSituations(output) {
  describeWith(argoTools, `under Argo CD, with output: ${JSON.stringify(output)}`, () => {
    let argo, fleet;
    const get = (path) => argo.get(HERE, path);
    const started = (namespace) =>
      argo.kubelet.started.filter((pod) => pod.namespace === namespace).map(({ image }) => image);
    async function ship(name, objects, spec = {}) {
      await fleet.publish(source(name, objects, spec));
      await fleet.synced(HERE, name);
    }

    beforeAll(async () => {
      argo = await startArgoCd([HERE]);
      const waves = [{ name: 'first', clusters: { names: [HERE] } }];
      const gated = { names: ['secret', 'removal'] };
      const root = makeRepository({
        'fanfold.yaml': yaml({ output }),
        // Argo CD does not know the second cluster, which is there only to be a later wave.
        'clusters/all.yaml': yaml(cluster(HERE), cluster('later')),
        'policies/all.yaml': yaml(
          placement('here', { clusters: { names: [HERE] } }),
          placement('later', { workloads: gated }),
          ours('RolloutPolicy', 'careful', { workloads: gated, waves }),
        ),
        ...source('secret', [configMap('settings'), secret('key', 'one')]),
        ...source('removal', [
          configMap('settings'),
          { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'old' } },
        ]),
      });
      fleet = syncedFleet(argo, root);
      await fleet.publish();
      if (output.argocd) await fleet.addHealthCheck();
      await fleet.bootstrap(HERE);
    });
    afterAll(() => argo?.stop());

    describe.concurrent('', { timeout: 600_000 }, () => {
      it("runs a release's hook although the release before was still syncing", async () => {
        const release = (tag) =>
          source('migrate', [hook('PreSync', `migrate:${tag}`), deployment('web', { image: `web:${tag}` })]);
        argo.kubelet.stuck.add('migrate:1');
        await fleet.publish(release(1));
        await eventually(() => expect(started('migrate')).toEqual(['migrate:1']));
        await fleet.publish(release(2));
        await eventually(async () => {
          const { status } = await fleet.application(HERE, 'migrate');
          expect(status.sync.revision).not.toBe(status.operationState.syncResult.revision);
        });
        argo.kubelet.stuck.delete('migrate:1');
        await eventually(() => expect(started('migrate')).toContain('web:2'));
        expect(started('migrate').filter((image) => image.endsWith(':2'))).toEqual(['migrate:2', 'web:2']);
      });

      it('removes a workload that keeps failing', async () => {
        // The address is outside the cluster's range.
        await fleet.publish(source('refused', [configMap('settings'), service('web', { clusterIP: '192.0.2.1' })]));
        const settings = '/api/v1/namespaces/refused/configmaps/settings';
        await eventually(async () => {
          expect((await fleet.application(HERE, 'refused')).status.operationState.message).toContain('192.0.2.1');
          expect(await get(settings)).toBeDefined();
        });
        await fleet.publish({ 'templates/refused': null });
        await eventually(async () => {
          const application = await fleet.application(HERE, 'refused');
          if (application) await argo.hurry(application);
          expect(application).toBeUndefined();
        });
        expect(await get(settings)).toBeUndefined();
      });

      it('puts an object that names no namespace in default', async () => {
        await ship('nowhere', [configMap('nowhere')], { namespace: undefined });
        expect(await get('/api/v1/namespaces/default/configmaps/nowhere')).toBeDefined();
        expect((await fleet.collect(HERE)).nowhere).toEqual({ sync: 'Current', health: 'Healthy' });
      });

      it('settles a StatefulSet and a custom resource, and still updates and heals them', async () => {
        const path = '/apis/example.com/v1/namespaces/defaults/routes/web';
        await ship('defaults', [withDefaults, route('a'), database('db:1')]);
        await fleet.staysSynced(HERE, 'defaults');
        await ship('defaults', [withDefaults, route('b'), database('db:1')]);
        expect((await get(path)).spec.rules).toEqual([{ to: 'b', weight: 1 }]);
        await argo.patch(HERE, path, { spec: { rules: [{ to: 'by-hand' }] } });
        await eventually(async () => expect((await get(path)).spec.rules).toEqual([{ to: 'b', weight: 1 }]));
        await fleet.staysSynced(HERE, 'defaults');
      });

      it('does not call a release Synced when the server refuses a part of it', async () => {
        await ship('immutable', [configMap('settings', { release: '1' }), database('db:1')]);
        await fleet.publish(source('immutable', [configMap('settings', { release: '2' }), database('db:1', '2Gi')]));
        await eventually(async () => {
          const { status } = await fleet.application(HERE, 'immutable');
          expect([status.sync.status, status.operationState.message]).toEqual([
            'OutOfSync',
            expect.stringContaining('Forbidden'),
          ]);
        });
        expect((await get('/api/v1/namespaces/immutable/configmaps/settings')).data).toEqual({ release: '2' });
      });

      it('stays Synced when a kept object leaves the source', async () => {
        await ship('kept', [configMap('settings'), configMap('precious')], {
          traits: [{ type: 'keep', target: { name: 'precious' } }],
        });
        await ship('kept', [configMap('settings')]);
        await fleet.staysSynced(HERE, 'kept');
        expect(await get('/api/v1/namespaces/kept/configmaps/precious')).toBeDefined();
        expect((await fleet.collect(HERE)).kept.sync).toBe('Current');
      });

      it('opens no wave before a changed Secret, or a removal, was synced', async () => {
        const names = ['removal', 'secret'];
        const setWindows = (syncWindows) =>
          argo.kubectl([
            'patch',
            'appproject',
            'default',
            '--type=merge',
            `--patch=${JSON.stringify({ spec: { syncWindows } })}`,
          ]);
        const opened = async () => {
          await fleet.collect(HERE);
          return (await fleet.json('publish', '--promote', '--push')).promotion.opened.map((each) => each.workload);
        };
        for (const name of names) await fleet.synced(HERE, name);
        await setWindows([
          { kind: 'deny', schedule: '* * * * *', duration: '1h', applications: names.map((name) => `*-${name}-*`) },
        ]);
        await fleet.publish({
          ...source('secret', [configMap('settings'), secret('key', 'two')]),
          ...source('removal', [configMap('settings')]),
        });
        expect(await opened()).toEqual([]);

        await setWindows(null);
        for (const name of names) await fleet.synced(HERE, name);
        expect(await opened()).toEqual(names);
      });

      it.each([
        ['beside', [configMap('settings')]],
        ['alone', []],
      ])('runs a hook when only the hook has changed: %s', async (name, others) => {
        await ship(name, [hook('PostSync', 'check:1'), ...others]);
        await ship(name, [hook('PostSync', 'check:2'), ...others]);
        await eventually(() => expect(started(name)).toEqual(['check:1', 'check:2']));
        await eventually(async () => expect((await fleet.collect(HERE))[name].sync).toBe('Current'));
      });

      it('names a hung hook that holds up a revert, and reverts once the sync is terminated', async () => {
        const release = (tag) => [hook('PostSync', `smoke:${tag}`), configMap('settings', { tag })];
        argo.kubelet.stuck.add('smoke:2');
        await ship('hung', release('1'));
        await fleet.publish(source('hung', release('2')));
        await eventually(() => expect(started('hung')).toContain('smoke:2'));
        await fleet.publish(source('hung', release('1')));
        await fleet.collect(HERE);
        expect(await fleet.run('status', 'hung')).toMatch(
          /Job hung\/hook .*Argo CD applies nothing more until it ends or the sync is terminated/,
        );

        // This is all that `argocd app terminate-op` does.
        await argo.patchApplication(await fleet.application(HERE, 'hung'), {
          status: { operationState: { phase: 'Terminating' } },
        });
        await fleet.synced(HERE, 'hung');
        expect((await get('/api/v1/namespaces/hung/configmaps/settings')).data).toEqual({ tag: '1' });
      });

      const expiring = (image) => {
        const plain = job('once', image);
        return { ...plain, spec: { ...plain.spec, ttlSecondsAfterFinished: 1 } };
      };
      if (output.argocd) {
        it('runs a Job with a TTL once for each change', async () => {
          const finished = async (image) => {
            await eventually(async () => {
              const { spec, status } = await get('/apis/batch/v1/namespaces/ttl/jobs/once');
              expect([spec.template.spec.containers[0].image, status.succeeded]).toEqual([image, 1]);
            });
            await fleet.staysSynced(HERE, 'ttl');
          };
          await ship('ttl', [expiring('once:1'), configMap('settings', { release: '1' })]);
          await finished('once:1');
          await ship('ttl', [expiring('once:1'), configMap('settings', { release: '2' })]);
          await ship('ttl', [expiring('once:2'), configMap('settings', { release: '2' })]);
          await finished('once:2');
          expect(started('ttl')).toEqual(['once:1', 'once:2']);
        });

        it('ends a hung hook after sync.timeout, so that a revert goes out by itself', async () => {
          const release = (tag) => [hook('PostSync', `slow:${tag}`), configMap('settings', { tag })];
          const spec = { sync: { timeout: '30s' } };
          argo.kubelet.stuck.add('slow:2');
          await ship('timeout', release('1'), spec);
          await fleet.publish(source('timeout', release('2'), spec));
          await eventually(() => expect(started('timeout')).toContain('slow:2'));
          await ship('timeout', release('1'), spec);
          expect((await get('/api/v1/namespaces/timeout/configmaps/settings')).data).toEqual({ tag: '1' });
        });
      } else {
        it('is right to warn that a Job with a TTL runs again and again', async () => {
          await fleet.publish(source('ttl', [expiring('once:1'), configMap('settings')]));
          const { diagnostics } = await fleet.json('build', '--dry-run');
          expect(diagnostics).toContainEqual(
            expect.objectContaining({ message: expect.stringContaining('Job ttl/once will run again and again') }),
          );
          await eventually(() => expect(started('ttl').length).toBeGreaterThan(1));
          await fleet.publish({ 'templates/ttl': null });
        });
      }
    });
  });
}
