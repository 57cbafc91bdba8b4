import { describe, expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { collect } from '../../../src/api/collect.js';
import { status } from '../../../src/api/status.js';
import { storedText, toPulledSchema } from '../../../src/fleet/schemas/stored.js';
import { statusAsText } from '../../../src/views/status/text.js';
import { makeDumps, minute, ofKind, reportOf } from '../../support/dumps.js';
import { cluster, configMap, job, ours, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { conditions } from '../../support/statuses.js';

/** A fleet of one cluster, whose workload also has these objects. */
async function fleetWith(objects, more = {}) {
  const files = { 'clusters/all.yaml': yaml(cluster('eu-1')), 'templates/shop/more.yaml': yaml(...objects), ...more };
  const root = makeFolder(smallFleet(files));
  await build({ root });
  let minutes = 0;
  const established = conditions('Established=True');
  return {
    root,
    entry: () => reportOf(root, 'eu-1').workloads.shop,
    status: async () => (await status({ root, now: minute(minutes) })).status,
    async change(changes) {
      writeFiles(root, changes);
      await build({ root });
    },
    /** Collects, and gives the workload's health. The first object is merged with `live`, or is absent for null. */
    async see(live, edit = (all) => all) {
      const fromDir = makeDumps(root, (all) => {
        for (const each of all) if (each.kind === 'CustomResourceDefinition') each.status = established;
        const first = ofKind(all, objects[0].kind);
        Object.assign(first, live, { metadata: { ...first.metadata, ...live?.metadata } });
        return edit(all.filter((each) => live !== null || each !== first));
      });
      const { clusters } = await collect({ root, fromDir, now: minute(++minutes) });
      expect(reportOf(root, 'eu-1').workloads.shop.health).toBe(clusters[0].workloads.shop.health);
      return clusters[0].workloads.shop.health;
    },
  };
}

const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'a' } };
const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const crd = (version) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: open }, ...version }],
  },
});
const withStatus = crd({ schema: { openAPIV3Schema: { type: 'object', properties: { status: open } } } });
const definition = (spec) => ({ 'policies/kind.yaml': yaml(ours('WorkloadDefinition', 'mine', spec)) });

describe('a custom object with no status', () => {
  const pulled = { 'pulled-schemas/widgets.example.com.json': storedText(toPulledSchema(withStatus, 'eu-1')) };
  it.each([
    ['no CRD is known', [], {}, [], 'Healthy'],
    ['its CRD has none', [crd()], {}, [], 'Healthy'],
    ['a rendered CRD has the subresource', [crd({ subresources: { status: {} } })], {}, [], 'Progressing'],
    ['a CRD in the dump has one', [], {}, [withStatus], 'Progressing'],
    ['a pulled schema has one', [], pulled, [], 'Progressing'],
    ["a pulled schema has one, but the cluster's CRD has not", [], pulled, [crd()], 'Healthy'],
  ])('when %s', async (_title, rendered, files, dumped, health) => {
    const fleet = await fleetWith([widget, ...rendered], files);
    expect(await fleet.see({}, (all) => [...all, ...dumped])).toBe(health);
  });

  it('is named with a definition that says that none will come', async () => {
    const fleet = await fleetWith([widget, withStatus]);
    await fleet.see({});
    const [{ kind, cause, definition: suggested }] = (await fleet.status()).unjudged;
    expect([kind, cause]).toEqual(['Widget.example.com', 'silent']);
    await fleet.change({ 'policies/kind.yaml': suggested });
    expect(await fleet.see({})).toBe('Healthy');
    expect(await fleet.see({ status: { phase: 'Failed' } })).toBe('Degraded');
  });
});

describe('a status that no rule understands', () => {
  it.each([
    [{ mood: 'purple', token: 'hush' }, 'object.status.mood == "VALUE-WHEN-WELL"', 'Progressing', 'Healthy'],
    [
      { ...conditions('a.io/Frobbed=True'), token: 'hush' },
      'conditions["a.io/Frobbed"].status == "True"',
      'Healthy',
      'Healthy',
    ],
    [{ 'odd: key': 'hush', in: 1 }, 'object.status.phase == "VALUE-WHEN-WELL"', 'Unknown', 'Unknown'],
  ])('%j is named, with a definition that is valid as it is printed', async (odd, expression, asPasted, asFinished) => {
    const fleet = await fleetWith([widget]);
    expect(await fleet.see({ status: odd })).toBe('Unknown');
    expect(JSON.stringify(readFiles(`${fleet.root}/status`))).not.toContain('hush');
    const [, printed] = /Widget\.example\.com.*:\n( {2}apiVersion[^]*)/.exec(statusAsText(await fleet.status()));
    expect(printed).toContain(`healthy: ${expression}`);

    await fleet.change({ 'policies/kind.yaml': printed });
    expect(await fleet.see({ status: odd })).toBe(asPasted);
    await fleet.change({ 'policies/kind.yaml': printed.replace('VALUE-WHEN-WELL', 'purple') });
    expect(await fleet.see({ status: odd })).toBe(asFinished);
    expect((await fleet.status()).unjudged).toEqual([]);
  });
});

it('suggests a rule for a kind that the rule for its group leaves unjudged', async () => {
  const fleet = await fleetWith([{ ...widget, apiVersion: 'argoproj.io/v1' }]);
  await fleet.see({ status: { mood: 'purple' } });
  expect((await fleet.status()).unjudged).toMatchObject([{ kind: 'Widget.argoproj.io', cause: 'unreadable' }]);
});

describe("a fleet's own definition", () => {
  const rollout = { ...widget, apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' };
  const kind = { group: 'argoproj.io', kind: 'Rollout' };
  it.each([
    ['with no health keeps the shipped rule', { ...kind, replicasPath: 'spec.replicas' }, 'Degraded'],
    ['with health replaces it', { ...kind, health: { healthy: 'true' } }, 'Healthy'],
    ['for the whole group replaces it too', { ...kind, kind: '*', health: { healthy: 'true' } }, 'Healthy'],
    ['for another group does not', { group: '*.argoproj.io', kind: '*', health: { healthy: 'true' } }, 'Degraded'],
  ])('%s', async (_title, spec, health) => {
    const fleet = await fleetWith([rollout], definition(spec));
    expect(await fleet.see({ status: { phase: 'Healthy', abort: true } })).toBe(health);
  });

  it.each([
    [{ group: 'example.com', kind: '*', replicasPath: 'spec.size' }, 'covers several kinds'],
    [{ group: 'example.*', kind: 'Widget' }, 'has a * in the wrong place'],
    [{ group: 'example.com', kind: 'Wid*' }, 'has a * in the wrong place'],
    [{ group: 'example.com', kind: 'Widget', health: { statusOptional: 'yes(' } }, 'not valid CEL'],
  ])('is refused as %j', async (spec, error) => {
    await expect(fleetWith([widget], definition(spec))).rejects.toThrow(error);
  });
});

describe('a Pending claim', () => {
  const claim = (spec) => ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'a' }, spec });
  const storageClass = (volumeBindingMode) => ({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'zonal', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    volumeBindingMode,
  });
  const late = [storageClass('WaitForFirstConsumer')];
  it.each([
    ['whose class binds on first use', { storageClassName: 'zonal' }, late, 'Healthy'],
    ['whose default class does', {}, late, 'Healthy'],
    ['whose class binds at once', { storageClassName: 'zonal' }, [storageClass('Immediate')], 'Progressing'],
    ['whose class does not exist', { storageClassName: 'typo' }, late, 'Progressing'],
    ['that names its volume', { volumeName: 'disk' }, late, 'Progressing'],
  ])('%s', async (_title, spec, classes, health) => {
    const wanted = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec };
    const fleet = await fleetWith([claim(wanted)]);
    expect(await fleet.see({ status: { phase: 'Pending' } }, (all) => [...all, ...classes])).toBe(health);
  });
});

describe('a failed run', () => {
  const run = (text, uid = 'first') => ({ status: text ? conditions(text) : {}, metadata: { uid } });
  const [failed, complete] = [run('Failed=True:BackoffLimitExceeded'), run('Complete=True', 'second')];
  const hook = (phase, policy) =>
    job('migrate', 'migrate:1', { 'argocd.argoproj.io/hook': phase, 'argocd.argoproj.io/hook-delete-policy': policy });
  const expiring = (image) => {
    const { spec, ...rest } = job('migrate', image);
    return { ...rest, spec: { ...spec, ttlSecondsAfterFinished: 60 } };
  };
  const unrelated = { 'templates/shop/other.yaml': yaml(configMap('other')) };

  it.each([
    ['a Job with a TTL', expiring('migrate:1')],
    ['a hook that is deleted on failure', hook('PostSync', 'HookFailed')],
    ['a hook that is deleted by hand', hook('PreSync', 'HookSucceeded')],
  ])('of %s stands until it is seen to succeed', async (_title, object) => {
    const fleet = await fleetWith([object]);
    const healths = [];
    for (const live of [null, failed, null, null, run('', 'second'), null]) healths.push(await fleet.see(live));
    expect(healths).toEqual(['Healthy', 'Degraded', 'Degraded', 'Degraded', 'Degraded', 'Degraded']);
    expect(statusAsText(await fleet.status())).toContain('has not been seen to succeed since: BackoffLimitExceeded');
    expect([await fleet.see(complete), await fleet.see(null), fleet.entry().runs]).toEqual([
      'Healthy',
      'Healthy',
      undefined,
    ]);
  });

  it('of a Job outlasts a change beside it, but not a change to it', async () => {
    const fleet = await fleetWith([expiring('migrate:1')]);
    await fleet.see(failed);
    await fleet.change(unrelated);
    expect(await fleet.see(null)).toBe('Degraded');
    await fleet.change({ 'templates/shop/more.yaml': yaml(expiring('migrate:2')) });
    expect(await fleet.see(null)).toBe('Healthy');
  });

  it('of a hook is not held against the revision that mends it', async () => {
    const fleet = await fleetWith([hook('PostSync', 'HookSucceeded')]);
    await fleet.see(failed);
    await fleet.change(unrelated);
    expect([await fleet.see(failed), await fleet.see(null)]).toEqual(['Degraded', 'Healthy']);
  });

  it('of a PreSync hook is over once the sync has gone past it', async () => {
    const fleet = await fleetWith([hook('PreSync', 'HookSucceeded')]);
    const unapplied = (all) => all.filter(({ kind }) => kind !== 'Deployment');
    const healths = [await fleet.see(failed, unapplied), await fleet.see(null, unapplied), await fleet.see(null)];
    expect(healths).toEqual(['Degraded', 'Degraded', 'Healthy']);
  });

  it('of a CronJob stands while the next one is going', async () => {
    const { metadata, spec } = job('tally', 'tally:1');
    const cron = {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata,
      spec: { schedule: '* * * * *', jobTemplate: { spec } },
    };
    const fleet = await fleetWith([cron]);
    const at = (scheduled, succeeded, active) => ({
      status: { lastScheduleTime: minute(scheduled), lastSuccessfulTime: minute(succeeded), active },
    });
    const healths = [];
    for (const live of [at(2, 1, [{}]), at(2, 1), at(3, 1, [{}]), at(4, 3, [{}])]) healths.push(await fleet.see(live));
    expect(healths).toEqual(['Healthy', 'Degraded', 'Degraded', 'Healthy']);
  });
});
