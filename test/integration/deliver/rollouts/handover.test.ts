import { describe, expect, it } from 'vitest';
import { cluster, configMap, deployment, placement, traitPolicy, workload, yaml } from '../../../support/fleets.js';
import { drive, failingOn, release, waves } from '../../../support/rollouts.js';

const NAMES = ['a', 'b', 'c', 'd'];
const weight = (name, amount) => ({ clusters: { names: [name] }, weight: amount });

/** Puts the workloads on these clusters, while a ConfigMap that is everywhere keeps the guard quiet. */
const on = (names, spec = {}, handover = true) => ({
  'clusters/all.yaml': yaml(...NAMES.map((name) => cluster(name))),
  'templates/base.yaml': yaml(configMap('base', {}, { namespace: 'default' })),
  'policies/everywhere.yaml': yaml(
    placement('base', { workloads: { names: ['base'] } }),
    placement('moving', {
      workloads: { names: ['s*'] },
      clusters: { names },
      pick: { count: names.length, handover },
      ...spec,
    }),
  ),
});
const replicas = (fleet) => fleet.each((objects) => objects['Deployment/web'].spec.replicas);
const where = (fleet) => Object.keys(fleet.tags());

describe('handover', () => {
  it('keeps the old files until every destination is Current and Healthy', async () => {
    const fleet = await drive(on(['a', 'b']));
    const old = fleet.filesOf('a');
    await fleet.collect(0);
    expect((await fleet.build({ ...on(['b', 'c']), ...release('2') })).held).toEqual([
      { workload: 'shop', clusters: ['a'] },
    ]);
    expect((await fleet.promote(1)).text).toContain(
      'the handover from a waits for:\n  b and c: no report on this revision yet',
    );
    await fleet.collect(2, { change: failingOn('c') });
    expect((await fleet.promote(3)).text).toContain('c: Degraded');
    expect(fleet.filesOf('a')).toEqual(old);

    await fleet.collect(4, { only: ['b', 'c'] });
    expect((await fleet.promote(5)).text).toBe('shop: handed over from a to b and c.');
    expect(Object.keys(fleet.filesOf('a'))).toEqual(['base/manifests.yaml', 'kustomization.yaml']);
  });

  it.each([
    ['it is a destination again', on(['a', 'b']), ['a', 'b']],
    ['the policy stops asking for it', on(['b'], {}, false), ['b']],
    ['the cluster leaves the inventory', { 'clusters/all.yaml': yaml(cluster('b')) }, ['b']],
  ])('ends when %s', async (_name, change, expected) => {
    const fleet = await drive(on(['a']));
    await fleet.build(on(['b']));
    expect((await fleet.build(change, { approve: ['all'] })).held).toEqual([]);
    expect(where(fleet)).toEqual(expected);
  });

  it('starts with the move that first asks for it', async () => {
    const fleet = await drive(on(['a'], {}, false));
    const old = fleet.filesOf('a');
    await fleet.build(on(['b']));
    await fleet.build(on(['c']));
    expect(fleet.filesOf('a')).toEqual(old);
    expect(where(fleet)).toEqual(['a', 'b', 'c']);
    expect((await fleet.promote(0, { force: true })).text).toBe(
      'shop: handed over from a and b to c, forced past its gates.',
    );
  });

  it('asks the guard when the files go, and not before', async () => {
    const set = { ...deployment('db'), kind: 'StatefulSet' };
    set.spec.serviceName = 'db';
    const fleet = await drive({ ...on(['a']), 'templates/shop/db.yaml': yaml(set) });
    expect((await fleet.build(on(['b']))).outcome).toBe('written');
    const { outcome, approval } = await fleet.promote(0, { force: true });
    expect([outcome, where(fleet)]).toEqual(['needsApproval', ['a', 'b']]);
    await fleet.promote(0, { force: true, approve: [approval] });
    expect(where(fleet)).toEqual(['b']);
  });

  it('keeps a dependency for as long as its dependant stays', async () => {
    const fleet = await drive({
      ...on(['a']),
      'templates/support.yaml': yaml(configMap('support')),
      'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop', dependsOn: ['support'] })),
    });
    await fleet.build(on(['b']));
    await fleet.collect(0, { change: failingOn('b') });
    expect((await fleet.promote(1)).text).toContain(
      'support: the handover from a waits for:\n  a: still needed by shop',
    );
    await fleet.collect(2);
    expect((await fleet.promote(3, { workload: 'support' })).promotion.handedOver).toEqual([]);
    expect((await fleet.promote(3, { approve: ['all'] })).promotion.handedOver).toHaveLength(2);
  });

  it('lets no share shrink before the new cluster is healthy', async () => {
    const divided = { replicas: [{ total: 12, weights: [weight('c', 5)] }] };
    const fleet = await drive(on(['a', 'b'], divided));
    await fleet.build({ ...on(['b', 'c'], divided), ...release('2') });
    expect(replicas(fleet)).toEqual({ a: 6, b: 6, c: 10 });
    expect(fleet.tags()).toEqual({ a: '1.0', b: '2', c: '2' });
    await fleet.collect(0);
    await fleet.promote(1);
    expect(replicas(fleet)).toEqual({ b: 2, c: 10 });
  });

  it("lets no autoscaler's bound shrink either", async () => {
    const divided = { replicas: [{ total: 12, weights: [weight('c', 5)] }] };
    const traits = [{ type: 'autoscale', properties: { min: 12, max: 24, cpu: 80 } }];
    const scaled = { 'policies/scale.yaml': yaml(traitPolicy('scale', { workloads: { names: ['shop'] }, traits })) };
    const bounds = (fleet) =>
      fleet.each(({ 'HorizontalPodAutoscaler/web': { spec } }) => [spec.minReplicas, spec.maxReplicas]);
    const fleet = await drive({ ...on(['a', 'b'], divided), ...scaled });
    await fleet.build(on(['b', 'c'], divided));
    expect(bounds(fleet)).toEqual({ a: [6, 12], b: [6, 12], c: [10, 20] });
  });

  it('gives every wave its larger share at once, and lets go when they run it', async () => {
    const divided = { replicas: [{ total: 12 }] };
    const policy = waves([
      { name: 'first', clusters: { names: ['b'] } },
      { name: 'last', manual: true },
    ]);
    const fleet = await drive({ ...on(['a', 'b', 'c'], divided), ...policy });
    await fleet.build(release('2'));
    await fleet.build(on(['b', 'c'], divided));
    expect([replicas(fleet), fleet.tags()]).toEqual([
      { a: 4, b: 6, c: 6 },
      { a: '1.0', b: '2', c: '1.0' },
    ]);
    await fleet.collect(0);
    await fleet.promote(1);
    expect(replicas(fleet)).toEqual({ b: 6, c: 6 });
  });

  it('does not shrink the first wave while the share that makes up for it is held', async () => {
    const policy = waves([{ name: 'first', clusters: { names: ['a'] } }]);
    const fleet = await drive({ ...on(['a', 'b'], { replicas: [{ total: 12 }] }), ...policy });
    await fleet.build(on(['a', 'b'], { replicas: [{ total: 12, weights: [weight('b', 3)] }] }));
    expect(replicas(fleet)).toEqual({ a: 6, b: 6 });
    await fleet.collect(0);
    await fleet.promote(1);
    expect(replicas(fleet)).toEqual({ a: 3, b: 9 });
  });

  const even = { replicas: [{ total: 12 }] };
  it.each([
    ['a cluster leaves', on(['a', 'b'], even, false), { a: 6, b: 6 }],
    ['a cluster joins', on(NAMES, even, false), { a: 3, b: 3, c: 3, d: 3 }],
    [
      'a weight moves',
      on(['a', 'b', 'c'], { replicas: [{ total: 12, weights: [weight('b', 4)] }] }, false),
      { a: 4, b: 4, c: 4 },
    ],
    ['the total grows', on(['a', 'b', 'c'], { replicas: [{ total: 24 }] }, false), { a: 8, b: 4, c: 4 }],
    ['the total shrinks', on(['a', 'b', 'c'], { replicas: [{ total: 6 }] }, false), { a: 2, b: 4, c: 4 }],
    ['the total grows as one leaves', on(['a', 'b'], { replicas: [{ total: 24 }] }, false), { a: 12, b: 6 }],
  ])('is not needed to reach the total under waves, when %s', async (_name, change, expected) => {
    const policy = waves([{ name: 'first', clusters: { names: ['a'] } }]);
    const fleet = await drive({ ...on(['a', 'b', 'c'], even, false), ...policy });
    expect([(await fleet.build(change)).diagnostics, replicas(fleet)]).toEqual([[], expected]);
  });

  it('keeps what one policy brought to a cluster that another still uses', async () => {
    const partly = {
      'policies/services.yaml': yaml(
        placement('services', { workloads: { names: ['shop'] }, objects: [{ kind: 'Service' }] }),
      ),
    };
    const fleet = await drive({ ...on(['a']), ...partly });
    const running = () => fleet.each((objects) => 'Deployment/web' in objects);
    await fleet.build(on(['b']));
    expect(running()).toEqual({ a: true, b: true, c: false, d: false });
    await fleet.collect(0);
    await fleet.promote(1);
    expect(running()).toEqual({ a: false, b: true, c: false, d: false });
  });
});
