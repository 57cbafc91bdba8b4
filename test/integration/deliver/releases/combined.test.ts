import { describe, expect, it } from 'vitest';
import { cluster, ours, placement, traitPolicy, yaml } from '../../../support/fleets.js';
import { drive, failingOn, inEnv, inventory, policy, release, threeWaves } from '../../../support/rollouts.js';

// Cases in which two features meet. `drive` also checks that a build after each command has nothing to change.

const ALL = { approve: ['all'] };
const ENVS = { 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod' };
const TWO_DEVS = inventory({ ...ENVS, 'dev-2': 'dev' });
const NEXT_YEAR = { from: '2027-01-01T00:00:00Z' };
const quick = threeWaves.map(({ soak, ...wave }) => wave);
const manualProd = [quick[0], { name: 'prod', manual: true }];
const tags = (fleet) => Object.values(fleet.tags()).join(' ');
const replicas = (fleet) => Object.values(fleet.each((objects) => objects['Deployment/web'].spec.replicas));
const placed = (spec) => ({ 'policies/everywhere.yaml': yaml(placement('all', spec)) });
const total = (total) => placed({ replicas: [{ total }] });
const hold = (spec = {}) => ({
  'policies/hold.yaml': yaml(ours('Hold', 'freeze', { clusters: inEnv('prod'), reason: 'Sale', ...spec })),
});
const clusters = (envs, tainted = undefined) => ({
  'clusters/all.yaml': yaml(
    ...Object.entries(envs).map(([name, env]) =>
      cluster(name, { env }, { taints: name === tainted ? [{ key: 'down', effect: 'NoExecute' }] : [] }),
    ),
  ),
});

describe('divided replicas', () => {
  it('stay as they are in production when the first wave is held on an edited total', async () => {
    const fleet = await drive({ ...policy({}, quick), ...total(12) });
    await fleet.build(total(24));
    await fleet.build(hold({ clusters: inEnv('dev') }));
    expect(replicas(fleet)).toEqual([8, 4, 4]);
  });

  it('are left by promote as a build leaves them, under a Hold that is not in force', async () => {
    const fleet = await drive({ ...policy({}, quick), ...total(12) });
    await fleet.build({ ...total(24), ...hold({ clusters: { names: ['us-1'] }, ...NEXT_YEAR }) });
    await fleet.promote(0);
    expect(replicas(fleet)).toEqual([10, 4, 4]);
  });

  it('can shrink during a first install', async () => {
    const fleet = await drive({ ...policy({ covers: ['updates', 'installs'] }, quick), ...total(24) });
    await fleet.build(total(12));
    expect(replicas(fleet)).toEqual([4]);
  });
});

describe('under a Hold', () => {
  it('a renamed cluster keeps the workload', async () => {
    const fleet = await drive(policy({}, quick.toSpliced(1, 1)));
    await fleet.build({ ...hold(), ...release('2') });
    await fleet.build(inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'us-2': 'prod' }), ALL);
    expect(fleet.tags()).toEqual({ 'dev-1': '2', 'eu-1': '1.0', 'us-2': '1.0' });
  });

  it('a failover goes to the new pick, and not to a cluster that was waiting already', async () => {
    const envs = { a: 'prod', b: 'prod', c: 'prod' };
    const picking = (count, names) => placed({ clusters: { names }, pick: { count } });
    const fleet = await drive({ ...clusters(envs), ...picking(1, ['a']) });
    await fleet.build({ ...hold(), ...picking(2, ['a', 'b']) });
    await fleet.build({ ...clusters(envs, 'a'), ...picking(2, ['*']) }, ALL);
    expect(fleet.tags()).toEqual({ c: '1.0' });
  });

  it('a revert waits for the Hold alone', async () => {
    const fleet = await drive(policy({}, [quick[0], { ...quick[1], manual: true }, quick[2]]));
    await fleet.build(release('2'));
    await fleet.promote(0, { wave: 'canary', force: true });
    await fleet.build({ ...hold(NEXT_YEAR), ...release('1.0') });
    await fleet.promote(1);
    expect(tags(fleet)).toBe('1.0 1.0 1.0');
  });

  it('so does a first install that the policy does not cover', async () => {
    const fleet = await drive({ ...policy({}, manualProd), ...hold(NEXT_YEAR) });
    expect(tags(fleet)).toBe('1.0');
    await fleet.promote(0);
    expect(tags(fleet)).toBe('1.0 1.0 1.0');
  });

  it.each([
    ['is skipped while it is silent', { only: ['dev-1'] }, ['canary']],
    ['still halts it by a fault', { change: failingOn('dev-2') }, []],
  ])('a cluster that was pinned after it got the release %s', async (_name, seen, expected) => {
    const fleet = await drive({ ...policy({}, quick), ...TWO_DEVS });
    await fleet.build(release('2'));
    await fleet.build(hold({ clusters: { names: ['dev-2'] } }));
    await fleet.collect(0, seen);
    expect((await fleet.promote(1)).opened).toEqual(expected);
  });
});

describe('overlap', () => {
  it('does not wait for a forced release to reach a cluster that a Hold kept from it', async () => {
    const fleet = await drive(policy({ overlap: true }, [quick[0], { name: 'prod' }]));
    await fleet.build({ ...hold({ clusters: { names: ['us-1'] }, from: '2026-01-01T00:00:00Z' }), ...release('a') });
    await fleet.promote(0, { force: true });
    await fleet.build({ 'policies/hold.yaml': null, ...release('b') });
    await fleet.collect(1);
    await fleet.promote(2);
    expect(tags(fleet)).toBe('b b b');
  });
});

describe('covers', () => {
  it('keeps an unproven first install from a cluster that takes over in a later wave', async () => {
    const fleet = await drive({
      ...policy({ covers: ['installs'] }, manualProd),
      ...clusters(ENVS),
      ...placed({ pick: { count: 2, initial: { names: ['dev-1', 'eu-1'] } } }),
    });
    await fleet.build(clusters(ENVS, 'dev-1'), ALL);
    expect(fleet.tags()).toEqual({});
  });

  it('removes a cluster in its own wave, when another has taken its place there', async () => {
    const envs = { 'dev-1': 'dev', a: 'prod', b: 'prod', c: 'prod', d: 'prod' };
    const waves = [quick[0], { name: 'canary', count: 1, manual: true }, { name: 'prod', manual: true }];
    const fleet = await drive({ ...policy({ covers: ['removals'] }, waves), ...inventory(envs) });
    const names = Object.keys(envs);
    const waveOf = async (name) => {
      const { held } = await fleet.build(placed({ clusters: { names: names.filter((each) => each !== name) } }));
      return held[0].wave;
    };
    const found = [];
    for (const name of names.slice(1)) found.push(await waveOf(name));
    expect(found).toContain('canary');
  });
});

describe('going back', () => {
  it('by a revert applies at once when the release is failing in the last wave', async () => {
    const fleet = await drive(policy({}, manualProd));
    await fleet.build(release('a'));
    await fleet.promote(0, { wave: 'prod', force: true });
    await fleet.collect(1, { change: failingOn('us-1') });
    await fleet.promote(2);
    await fleet.build(release('1.0'));
    expect([tags(fleet), await fleet.states()]).toEqual(['1.0 1.0 1.0', ['1.0 complete', 'a rejected']]);
  });

  it('by a revert is not taken for a rejected release that differed only on a cluster that has left', async () => {
    const fleet = await drive({ ...policy({}, quick), ...TWO_DEVS });
    const traits = [{ type: 'image', properties: { tag: 'bad' } }];
    await fleet.build({ 'policies/own.yaml': yaml(traitPolicy('own', { clusters: { names: ['dev-2'] }, traits })) });
    await fleet.rollback();
    await fleet.build({ 'policies/own.yaml': null, ...inventory(ENVS), ...release('a') }, ALL);
    await fleet.build(release('1.0'));
    expect(tags(fleet)).toBe('1.0 1.0 1.0');
  });

  it('on part of a wave does not let the older release pass on that part alone', async () => {
    const fleet = await drive({ ...policy({ overlap: true }, quick), ...TWO_DEVS });
    for (const tag of 'ab') await fleet.build(release(tag));
    await fleet.rollback({ clusters: ['dev-1'] });
    await fleet.collect(0);
    await fleet.promote(1);
    expect(tags(fleet)).toBe('a b 1.0 1.0');
  });

  it('is not lifted for other releases when an older one is named', async () => {
    const fleet = await drive(policy({ overlap: true }, [quick[0], { name: 'prod' }]));
    for (const [time, tag] of ['a', 'b'].entries()) {
      await fleet.build(release(tag));
      await fleet.collect(time);
      await fleet.promote(time, { wave: 'dev' });
    }
    await fleet.build(release('c'));
    await fleet.promote(2, { force: true });
    await fleet.rollback();
    await fleet.promote(3, { workload: 'shop', release: (await fleet.releases()).a.id });
    await fleet.collect(4);
    await fleet.promote(5);
    expect(tags(fleet)).toBe('b a a');
  });
});
