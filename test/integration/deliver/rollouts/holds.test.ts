import { describe, expect, it } from 'vitest';
import { errorsOf } from '../../../support/builds.js';
import { cluster, configMap, ours, placement, workload, yaml } from '../../../support/fleets.js';
import { drive, inEnv, inventory, policy, release, threeWaves } from '../../../support/rollouts.js';

const ENVS = { 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod' };
const tags = (fleet) => Object.values(fleet.tags()).join(' ');
const quick = threeWaves.map(({ soak, ...wave }) => wave);
const hold = (spec = {}) => ({
  'policies/hold.yaml': yaml(ours('Hold', 'freeze', { clusters: inEnv('prod'), reason: 'Sale', ...spec })),
});
const on = (names, more = {}) => ({
  'policies/everywhere.yaml': yaml(placement('all', { clusters: { names }, ...more })),
});
const replicas = (fleet) => fleet.each((objects) => objects['Deployment/web'].spec.replicas);
const ALL = { approve: ['all'] };

describe('a Hold', () => {
  it.each([
    ['an update', release('2')],
    ['an install', { 'templates/new.yaml': yaml(configMap('new', {}, { namespace: 'new' })) }],
    ['a removal', on(['dev-1'])],
    [
      'a deleted workload',
      { 'templates/shop': null, 'templates/new.yaml': yaml(configMap('new', {}, { namespace: 'new' })) },
    ],
    [
      'a sync setting',
      { 'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop', sync: { prune: false } })) },
    ],
  ])('keeps %s off its clusters, even by force, until it is deleted', async (_name, change) => {
    const settings = { 'fanfold.yaml': 'output: {flux: {source: fleet}}\n' };
    const fleet = await drive(settings);
    const [before, dev] = [fleet.filesOf('us-1'), fleet.filesOf('dev-1')];
    await fleet.build({ ...hold(), ...change }, ALL);
    await fleet.promote(0, { force: true, ...ALL });
    expect(fleet.filesOf('us-1')).toEqual(before);
    if (!change['policies/everywhere.yaml']) expect(fleet.filesOf('dev-1')).not.toEqual(dev);
    await fleet.build({ 'policies/hold.yaml': null }, ALL);
    expect(fleet.filesOf('us-1')).not.toEqual(before);
    expect(fleet.text('rendered/.fanfold/output.yaml')).toContain('format: 1');
  });

  it('is let go by promote when it is not in force', async () => {
    const fleet = await drive();
    await fleet.build({
      'policies/rollout.yaml': null,
      ...hold({ from: '2026-01-01 02:00+0100', until: '2026-01-01T02:00:00Z' }),
    });
    expect((await fleet.build(release('2'))).held).toEqual([
      { workload: 'shop', hold: 'freeze', reason: 'Sale', clusters: ['eu-1', 'us-1'] },
    ]);
    await fleet.promote(59);
    await fleet.build(release('3'));
    expect((await fleet.promote(60)).text).toContain(
      'eu-1 and us-1: held by freeze (Sale), until 2026-01-01T02:00:00Z',
    );
    expect(tags(fleet)).toBe('3 2 2');
    expect((await fleet.promote(120)).diagnostics).toMatchObject([{ message: 'Hold freeze has ended' }]);
    expect(tags(fleet)).toBe('3 3 3');
  });

  it("opens a window in each cluster's own time zone, and keeps a person's word until then", async () => {
    const zones = { 'eu-1': 'Europe/Berlin', 'us-1': 'America/New_York' };
    const clusters = Object.entries(ENVS).map(([name, env]) =>
      cluster(name, { env }, { properties: { zone: zones[name] ?? 'UTC' } }),
    );
    const fleet = await drive({
      ...policy({}, [quick[0], { name: 'prod', manual: true }]),
      'clusters/all.yaml': yaml(...clusters),
    });
    const except = [{ days: ['Thu'], from: '02:00', to: '04:00', timeZone: '${{ cluster.properties.zone }}' }];
    await fleet.build({ ...hold({ except }), ...release('2') });
    await fleet.collect(0);
    await fleet.promote(1, { wave: 'prod' });
    expect(tags(fleet)).toBe('2 1.0 1.0');
    await fleet.promote(60);
    expect(tags(fleet)).toBe('2 2 1.0');
    await fleet.promote(7 * 60);
    expect(tags(fleet)).toBe('2 2 2');
  });

  it('has its clusters skipped by gates, unless it holds a whole wave', async () => {
    const fleet = await drive({ ...policy({}, quick), ...inventory({ ...ENVS, 'dev-2': 'dev' }) });
    await fleet.build({ ...hold({ clusters: { names: ['dev-2', 'eu-1'] } }), ...release('2') });
    await fleet.collect(0, { only: ['dev-1', 'eu-1'] });
    expect((await fleet.promote(1)).text).toMatch(/wave prod \(us-1\) waits for:\n {2}eu-1: held by freeze/);
    await fleet.promote(1, { force: true });
    expect(tags(fleet)).toBe('2 1.0 1.0 1.0');
    await fleet.build(hold({ clusters: { names: ['dev-2'] } }));
    const { opened, text } = await fleet.promote(2);
    expect([opened, text]).toEqual([['canary'], expect.stringContaining('dev-2: held by freeze (Sale)')]);
  });

  it('lets a rollback through', async () => {
    const fleet = await drive(policy({}, [{ name: 'only' }]));
    await fleet.build(release('2'));
    await fleet.build(hold());
    await fleet.rollback();
    expect(tags(fleet)).toBe('1.0 1.0 1.0');
  });

  it("lets an evacuation through, with the held clusters' release and the shares that follow", async () => {
    const fleetOf = (taints) => ({
      'clusters/all.yaml': yaml(
        ...['a', 'b', 'c', 'd'].map((name) =>
          cluster(name, { env: name === 'd' ? 'dev' : 'prod' }, { taints: name === 'a' ? taints : [] }),
        ),
      ),
    });
    const picked = {
      pick: { count: 3, initial: { names: ['a', 'b', 'd'] } },
      replicas: [{ total: 12, weights: [{ clusters: { names: ['c'] }, weight: 2 }] }],
    };
    const fleet = await drive({ ...fleetOf([]), ...on(['*'], picked) });
    await fleet.build({ 'policies/rollout.yaml': null, ...hold() });
    await fleet.build(release('2'));
    await fleet.build(fleetOf([{ key: 'down', effect: 'NoExecute' }]), ALL);
    expect([fleet.tags(), replicas(fleet)]).toEqual([
      { b: '1.0', c: '1.0', d: '2' },
      { b: 3, c: 6, d: 3 },
    ]);
  });

  it.each([
    ['a cluster joins', on(['a', 'b', 'c', 'd'], { replicas: [{ total: 12 }] }), ['a'], { a: 4, b: 3, c: 3, d: 2 }],
    ['a held cluster joins', on(['a', 'b', 'c', 'd'], { replicas: [{ total: 12 }] }), ['d'], { a: 4, b: 4, c: 4 }],
    ['the total grows', on(['a', 'b', 'c'], { replicas: [{ total: 24 }] }), ['a'], { a: 4, b: 10, c: 10 }],
    ['a held cluster is to leave', on(['b', 'c'], { replicas: [{ total: 12 }] }), ['a'], { a: 4, b: 4, c: 4 }],
    [
      'only held clusters would be left',
      on(['a', 'b'], { replicas: [{ total: 12 }] }),
      ['a', 'b'],
      { a: 4, b: 4, c: 4 },
    ],
  ])("fixes a cluster's share and divides the rest, when %s", async (_name, change, names, expected) => {
    const fleet = await drive({
      ...inventory({ a: 'x', b: 'x', c: 'x', d: 'x' }),
      ...on(['a', 'b', 'c'], { replicas: [{ total: 12 }] }),
    });
    await fleet.build(hold({ clusters: { names } }));
    await fleet.build(change);
    expect(replicas(fleet)).toEqual(expected);
  });

  const window = (more) => ({ except: [{ from: '02:00', to: '04:00', ...more }] });
  it.each([
    [
      { from: '2027-01-04T00:00:00Z', until: '2026-12-20T00:00:00Z' },
      /hold.yaml:\d+: Hold freeze ends before it starts/,
    ],
    [{ until: '2027-01-04' }, /"2027-01-04" is not a time \| Write a date and a time with its zone/],
    [window({ timeZone: 'Europe/Berlim' }), /"Europe\/Berlim" is not a time zone \| Did you mean "Europe\/Berlin"/],
    [window({ timeZone: 'IST' }), /"IST" is not a time zone/],
    [window({ timeZone: '${{ cluster.properties.zone }}' }), /zone.*on clusters eu-1 and us-1/],
    [window({ to: '25:00' }), /"25:00" is not a time of day/],
    [window({ to: '02:00' }), /ends when it starts/],
    [window({ days: ['Tues'] }), /Tue/],
    [{ reason: undefined }, /reason is missing/],
  ])('refuses %j', async (spec, expected) => {
    const fleet = await drive({});
    fleet.edit(hold(JSON.parse(JSON.stringify(spec))));
    if ('reason' in spec) fleet.edit({ 'policies/hold.yaml': yaml(ours('Hold', 'freeze', {})) });
    expect(await errorsOf(fleet.root)).toEqual([expect.stringMatching(expected)]);
  });
});

describe('covers', () => {
  const base = { 'templates/base.yaml': yaml(configMap('base', {}, { namespace: 'default' })) };

  it('sends a first install through the waves, and gives a later newcomer its release at once', async () => {
    const fleet = await drive({ ...policy({ covers: ['updates', 'installs'] }, quick), ...inventory(ENVS) });
    expect((await fleet.build()).held).toMatchObject([{ wave: 'canary', change: 'install' }, { wave: 'prod' }]);
    await fleet.promote(0);
    expect(tags(fleet)).toBe('1.0');
    for (const time of [1, 2]) {
      await fleet.collect(time);
      await fleet.promote(time);
    }
    await fleet.build(inventory({ ...ENVS, 'us-2': 'prod' }));
    expect(tags(fleet)).toBe('1.0 1.0 1.0 1.0');
  });

  it('sends updates everywhere at once when it leaves them out', async () => {
    const fleet = await drive(policy({ covers: ['removals'] }));
    await fleet.build(release('2'));
    expect(tags(fleet)).toBe('2 2 2');
  });

  it.each([
    ['is deleted', { 'templates/shop': null }],
    ['is placed nowhere', { 'policies/everywhere.yaml': yaml(placement('all', { workloads: { names: ['base'] } })) }],
  ])('removes a workload that %s wave by wave, as reports show it gone', async (_name, change) => {
    const fleet = await drive({ ...base, ...policy({ covers: ['updates', 'removals'] }) });
    const where = () => Object.keys(fleet.tags());
    await fleet.collect(0);
    await fleet.build(change, ALL);
    expect((await fleet.promote(1, ALL)).text).toContain('dev-1: no report on the removal yet');
    await fleet.collect(2);
    await fleet.promote(31, ALL);
    expect(where()).toEqual(['eu-1', 'us-1']);
    expect((await fleet.promote(32, ALL)).text).toContain('opened wave canary (eu-1) for its removal');
    await fleet.collect(33);
    await fleet.promote(34, ALL);
    expect(where()).toEqual([]);
  });
});
