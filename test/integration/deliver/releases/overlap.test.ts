import { describe, expect, it } from 'vitest';
import { status } from '../../../../src/api/status.js';
import { makeDumps, minute, ofKind } from '../../../support/dumps.js';
import { drive, failingOn, inEnv, policy, release, threeWaves } from '../../../support/rollouts.js';

const tags = (fleet) => Object.values(fleet.tags()).join(' ');
const quick = threeWaves.map(({ soak, ...wave }) => wave);
const starting = (objects, name) => {
  if (name === 'dev-1') ofKind(objects, 'Deployment').status.availableReplicas = 0;
};

describe('overlap', () => {
  const HOUR = 60;
  const slow = [
    { name: 'dev', clusters: inEnv('dev'), soak: '2h' },
    { name: 'canary', clusters: { names: ['eu-1'] }, soak: '6h' },
    { name: 'prod', clusters: inEnv('prod') },
  ];

  it.each([
    [true, ['1.0', 'r0', 'r1', 'r3', 'r5'], true],
    [false, ['1.0'], false],
  ])('%s: takes a release every four hours to production', async (overlap, expected, well) => {
    const fleet = await drive(policy({ overlap }, slow));
    const seen = new Set();
    for (let hour = 0; hour < 36; hour++) {
      if (hour % 4 === 0) await fleet.build(release(`r${hour / 4}`));
      await fleet.collect(hour * HOUR);
      await fleet.promote(hour * HOUR + 1);
      seen.add(fleet.tags()['us-1']);
    }
    expect([...seen]).toEqual(expected);
    await fleet.collect(36 * HOUR);
    const shown = (await status({ root: fleet.root, now: minute(36 * HOUR) })).status;
    expect(shown.well).toBe(well);
    if (!overlap) expect(shown.rollouts.at(-1)).toMatchObject({ behind: 9, behindSince: '2026-01-01T00:00:00Z' });
  });

  it('moves every wave that is due in one promotion', async () => {
    const fleet = await drive(policy({ overlap: true }, quick));
    await fleet.build(release('a'));
    await fleet.collect(0);
    await fleet.promote(1);
    await fleet.build(release('b'));
    await fleet.collect(2);
    expect(await fleet.states()).toEqual(['b rolling', 'a rolling', '1.0 complete']);
    expect((await fleet.promote(3)).opened).toEqual(['canary', 'prod']);
    expect([tags(fleet), await fleet.states()]).toEqual(['b b a', ['b rolling', 'a complete', '1.0 complete']]);
  });

  it.each([
    ['before the next report', async () => undefined],
    ['after it', (fleet) => fleet.collect(32, { change: starting })],
  ])('counts a pass for a release that the wave has left, %s', async (_name, then) => {
    const fleet = await drive(policy({ overlap: true }));
    await fleet.build(release('a'));
    await fleet.collect(0);
    await fleet.collect(30);
    await fleet.build(release('b'));
    await then(fleet);
    await fleet.promote(33);
    expect(tags(fleet)).toBe('b a 1.0');
  });

  it.each([
    ['had not soaked', (fleet) => fleet.collect(0)],
    ['was never reported', async () => undefined],
    [
      'failed after its pass was recorded',
      async (fleet) => {
        await fleet.collect(0);
        await fleet.collect(30);
        await fleet.promote(30, { wave: 'dev' });
        await fleet.collect(31, { change: failingOn('dev-1') });
      },
    ],
  ])('does not move a release that %s when it was replaced', async (_name, before) => {
    const fleet = await drive(policy({ overlap: true }));
    await fleet.build(release('a'));
    await before(fleet);
    await fleet.build(release('b'));
    await fleet.collect(60);
    await fleet.promote(61);
    await fleet.promote(62);
    expect(tags(fleet)).toBe('b 1.0 1.0');
  });

  it('keeps a later wave on its release until that has passed or failed', async () => {
    const fleet = await drive(policy({ overlap: true }, [quick[0], { ...quick[1], soak: '1h' }, quick[2]]));
    await fleet.build(release('a'));
    await fleet.collect(0);
    await fleet.promote(1);
    await fleet.build(release('b'));
    await fleet.collect(2);
    expect((await fleet.promote(3)).text).toContain('eu-1: soaking for 1h');
    expect(tags(fleet)).toBe('b a 1.0');
    await fleet.collect(4, { change: failingOn('eu-1') });
    await fleet.promote(5);
    expect([tags(fleet), await fleet.states()]).toEqual(['b b 1.0', ['b rolling', 'a rejected', '1.0 complete']]);
  });
});

describe('a release', () => {
  it('goes on when it heals, and is rejected when it is replaced while failing', async () => {
    const fleet = await drive(policy({}, quick));
    await fleet.build(release('a'));
    await fleet.collect(0, { change: failingOn('dev-1') });
    await fleet.promote(1);
    await fleet.collect(2);
    expect((await fleet.promote(3)).opened).toEqual(['canary']);
    await fleet.collect(4, { change: failingOn('eu-1') });
    await fleet.promote(5);
    await fleet.build(release('b'));
    const { held } = await fleet.build(release('a'));
    await fleet.promote(6, { force: true });
    expect([tags(fleet), await fleet.states()]).toEqual(['b a 1.0', ['a rejected', 'b superseded', '1.0 complete']]);
    expect(held[0]).toMatchObject({
      clusters: ['dev-1', 'us-1'],
      reason: expect.stringContaining('failing in wave canary'),
    });
  });

  it('is named when --force passes its failure', async () => {
    const fleet = await drive(policy({}, quick));
    await fleet.build(release('a'));
    await fleet.collect(0, { change: failingOn('dev-1') });
    expect((await fleet.promote(1, { force: true })).text).toContain(
      'forced past its gates, although dev-1 reports: Degraded',
    );
  });

  it('that was tested can be promoted by its id, while a newer one is in the first wave', async () => {
    const fleet = await drive(policy({}, [quick[0], { name: 'prod', manual: true }]));
    await fleet.build(release('a'));
    await fleet.collect(0);
    await fleet.promote(1);
    for (const [index, tag] of ['b', 'c'].entries()) {
      await fleet.build(release(tag));
      await fleet.collect(2 + index, { change: starting });
    }
    const { a, b } = await fleet.releases();
    const named = (id, more = { wave: 'prod' }) => ({ workload: 'shop', release: id, ...more });
    expect((await fleet.promote(5, named(b.id))).text).toContain(`release ${b.id} cannot enter wave prod`);
    expect((await fleet.promote(5, named(a.id, {}))).text).toContain('wave prod is manual');
    await fleet.promote(5, named(a.id.slice(0, 6)));
    expect(tags(fleet)).toBe('c a a');
    expect(await fleet.refusal(6, named('ffffffff'))).toEqual([
      expect.stringMatching(/no release "ffffffff" \| Its releases are/),
    ]);
    const first = (await fleet.releases())['1.0'].id;
    expect(await fleet.refusal(6, named(first))).toEqual([
      expect.stringMatching(/is newer than.*fanfold rollback shop/),
    ]);
  });

  it('is tracked while it is among the last three complete ones', async () => {
    const fleet = await drive(policy({}, [{ name: 'only' }]));
    for (const tag of 'abcde') await fleet.build(release(tag));
    expect(await fleet.states()).toEqual(['e complete', 'd complete', 'c complete']);
    expect(Object.values(fleet.output()).filter((text) => text.includes('web:b'))).toEqual([]);
  });

  it('has an id that cannot be shortened to what another starts with', async () => {
    const fleet = await drive(policy({}, quick));
    for (let tag = 0; tag < 11; tag++) await fleet.build(release(`v${tag}`));
    const starts = Object.values(await fleet.releases()).map(({ id }) => id[0]);
    const shared = starts.find((each, index) => starts.indexOf(each) < index);
    expect(await fleet.refusal(0, { workload: 'shop', release: shared })).toEqual([
      expect.stringContaining('Give more of the id'),
    ]);
  });
});

describe('a deadline', () => {
  const timed = (more = {}) => policy(more, [{ ...quick[0], deadline: '30m', soak: '2h' }, quick[1], quick[2]]);

  it.each([
    ['is still starting', (fleet) => fleet.collect(0, { change: starting })],
    ['is never synced', (fleet, old) => fleet.collect(0, { fromDir: old })],
    ['never reports', (fleet) => fleet.promote(0)],
  ])('fails a release on a cluster that %s', async (_name, start) => {
    const fleet = await drive(timed({ onFailure: 'rollback' }));
    const old = makeDumps(fleet.root);
    await fleet.build(release('a'));
    await start(fleet, old);
    await fleet.promote(29);
    expect(tags(fleet)).toBe('a 1.0 1.0');
    expect((await fleet.promote(30)).text).toContain('not healthy within 30m');
    expect(tags(fleet)).toBe('1.0 1.0 1.0');
  });

  it('no longer applies once the release has been healthy', async () => {
    const fleet = await drive(timed({ onFailure: 'rollback' }));
    await fleet.build(release('a'));
    await fleet.collect(0);
    await fleet.collect(60, { change: starting });
    await fleet.promote(100);
    expect(tags(fleet)).toBe('a 1.0 1.0');
  });

  it('halts, and lets a late release go on', async () => {
    const fleet = await drive(timed());
    await fleet.build(release('a'));
    await fleet.collect(0, { change: starting });
    expect((await fleet.promote(31)).text).toContain('halted. Wave dev has failed');
    expect((await status({ root: fleet.root, now: minute(31) })).status.rollouts[0]).toMatchObject({ well: false });
    await fleet.collect(40);
    await fleet.collect(160);
    expect((await fleet.promote(161)).opened).toEqual(['canary']);
  });
});
