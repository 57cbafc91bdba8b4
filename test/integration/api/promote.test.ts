import { describe, expect, it } from 'vitest';
import { collect } from '../../../src/api/collect.js';
import { makeDumps, minute, ofKind } from '../../support/dumps.js';
import { deployment, service, traitPolicy, yaml } from '../../support/fleets.js';
import { drive, failingOn, inEnv, inventory, release, threeWaves, waves } from '../../support/rollouts.js';

const DAY = 24 * 60;
const quick = threeWaves.map(({ soak, ...wave }) => wave);

async function releasing(more = waves()) {
  const fleet = await drive(more);
  await fleet.build(release('2'));
  return fleet;
}

describe('promote', () => {
  it('takes a release through the waves, one for each round of reports', async () => {
    const fleet = await releasing();
    expect((await fleet.promote(0)).text).toBe(
      'shop: wave canary (eu-1) waits for:\n  dev-1: never reported\n  Queued behind it: prod.',
    );
    await fleet.collect(1);
    expect((await fleet.promote(2)).text).toContain('dev-1: soaking for 30m, until 2026-01-01T00:31:00Z');
    await fleet.collect(31);
    expect((await fleet.promote(32)).text).toBe(
      'shop: opened wave canary (eu-1).\nshop: wave prod (us-1) waits for:\n  eu-1: only now given the update',
    );
    expect((await fleet.promote(33)).outcome).toBe('unchanged');
    await fleet.collect(34);
    expect((await fleet.promote(35)).text).toBe('shop: opened wave prod (us-1).');
    expect(fleet.tags()).toEqual({ 'dev-1': '2', 'eu-1': '2', 'us-1': '2' });
    expect((await fleet.promote(36)).text).toBe('Nothing waits for a wave or a handover.');
  });

  it('counts a soak only as far as it was observed', async () => {
    const fleet = await releasing();
    await fleet.collect(0);
    const { opened, text } = await fleet.promote(120);
    expect(opened).toEqual([]);
    expect(text).toContain('dev-1: no report yet that covers the 30m soak');
  });

  it.each([
    ['a new image', release('2')],
    [
      'a change of the Namespace alone',
      {
        'templates/shop/ns.yaml': yaml({
          apiVersion: 'v1',
          kind: 'Namespace',
          metadata: { name: 'shop', labels: { a: 'b' } },
        }),
      },
    ],
  ])("never opens on the previous revision's green status, after %s", async (_name, change) => {
    const fleet = await drive();
    const old = makeDumps(fleet.root);
    await fleet.collect(0);
    await fleet.collect(400);
    fleet.edit(change);
    // Unbuilt, then built but not collected, then collected but not synced, then synced but not soaked.
    expect((await fleet.promote(401)).opened).toEqual([]);
    expect((await fleet.promote(402)).text).toMatch(/dev-1: no report on/);
    await collect({ root: fleet.root, fromDir: old, now: minute(403) });
    await collect({ root: fleet.root, fromDir: old, now: minute(440) });
    expect((await fleet.promote(441)).text).toContain('dev-1: Behind');
    await fleet.collect(442);
    expect((await fleet.promote(443)).text).toContain('dev-1: soaking');
    await fleet.collect(472);
    expect((await fleet.promote(473)).opened).toEqual(['canary']);
  });

  it('never opens on a report from before a Namespace was changed back', async () => {
    const labelled = yaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { a: 'b' } } });
    const fleet = await releasing(waves(quick));
    await fleet.build({ 'templates/shop/ns.yaml': labelled });
    await fleet.collect(0);
    await fleet.build({ 'templates/shop/ns.yaml': null }, { approve: ['all'] });
    expect((await fleet.promote(1)).text).toContain('dev-1: no report on the changed Namespaces yet');
    await fleet.collect(2);
    expect((await fleet.promote(3)).opened).toEqual(['canary']);
  });

  it('never opens on a cluster that was green and has gone silent', async () => {
    const fleet = await releasing(waves(quick));
    await fleet.collect(0);
    expect((await fleet.promote(DAY)).text).toContain('dev-1: no report for more than two heartbeats');
    const path = 'status/clusters/dev-1.yaml';
    fleet.edit({ [path]: fleet.text(path).replace('reachable: true', 'reachable: false') });
    expect((await fleet.promote(1)).text).toContain('dev-1: unreachable');
    expect(fleet.tags()['eu-1']).toBe('1.0');
  });

  it.each([
    ['one silent cluster within maxUnknown', 1, ['dev-1', 'dev-2'], ['canary']],
    ['two silent clusters beyond it', 1, ['dev-1'], []],
    ['a wave with no healthy report', 5, ['eu-1'], []],
  ])('judges %s', async (_name, maxUnknown, only, opened) => {
    const envs = { 'dev-1': 'dev', 'dev-2': 'dev', 'dev-3': 'dev', 'eu-1': 'prod' };
    const fleet = await releasing({ ...inventory(envs), ...waves([{ ...quick[0], maxUnknown }, quick[1]]) });
    await fleet.collect(0, { only });
    expect((await fleet.promote(1)).opened).toEqual(opened);
  });

  it('does not let a cluster that was Degraded pass as merely silent', async () => {
    const envs = { 'dev-1': 'dev', 'dev-2': 'dev', 'eu-1': 'prod' };
    const fleet = await releasing({ ...inventory(envs), ...waves([{ ...quick[0], maxUnknown: 1 }, quick[1]]) });
    await fleet.collect(0, { change: failingOn('dev-2') });
    await fleet.collect(DAY, { only: ['dev-1'] });
    expect((await fleet.promote(DAY)).text).toContain('halted');
  });

  it('halts on a Degraded wave, and says how to revert', async () => {
    const fleet = await releasing(waves(quick));
    await fleet.collect(0);
    await fleet.promote(1);
    await fleet.collect(2, { change: failingOn('dev-1') });
    const { opened, text } = await fleet.promote(3);
    expect(opened).toEqual([]);
    expect(text).toMatch(/halted. Wave dev is Degraded.*\n {2}dev-1: Degraded \(Deployment shop\/web.*\n.*git revert/);
  });

  it('passes suspension that the manifest asks for, and no other', async () => {
    const paused = deployment('web');
    paused.spec.paused = true;
    const fleet = await releasing(waves(quick));
    await fleet.collect(0, { change: (objects) => void (ofKind(objects, 'Deployment').spec.paused = true) });
    expect((await fleet.promote(1)).text).toContain('dev-1: Suspended');
    await fleet.build({ 'templates/shop/web.yaml': yaml(paused, service('web')) });
    await fleet.collect(2);
    expect((await fleet.promote(3)).opened).toEqual(['canary']);
  });

  it('makes a second change wait again in a wave that was open', async () => {
    const fleet = await releasing(waves(quick));
    await fleet.collect(0);
    await fleet.promote(1);
    await fleet.collect(2);
    await fleet.build(release('3'));
    expect((await fleet.promote(3)).opened).toEqual([]);
    expect(fleet.tags()).toEqual({ 'dev-1': '3', 'eu-1': '2', 'us-1': '1.0' });
  });

  it('opens a late wave, for a change that touches only it, on the health of the earlier ones', async () => {
    const fleet = await drive(waves(quick));
    const traits = [{ type: 'image', properties: { tag: '2' } }];
    await fleet.build({ 'policies/late.yaml': yaml(traitPolicy('late', { clusters: { names: ['us-1'] }, traits })) });
    expect((await fleet.promote(0)).opened).toEqual([]);
    await fleet.collect(1);
    expect((await fleet.promote(2)).opened).toEqual(['prod']);
  });

  it('opens a manual wave only by name, and only when its gates pass', async () => {
    const fleet = await releasing(waves([quick[0], { name: 'prod', clusters: inEnv('prod'), manual: true }]));
    expect((await fleet.promote(0, { wave: 'prod' })).opened).toEqual([]);
    expect((await fleet.promote(0, { force: true })).opened).toEqual([]);
    await fleet.collect(1);
    expect((await fleet.promote(2)).text).toContain('Open it with: fanfold promote shop --wave prod');
    expect((await fleet.promote(2, { wave: 'prod' })).promotion).toMatchObject({
      opened: [{ wave: 'prod' }],
      forced: false,
    });
  });

  it('does not open a named wave past one that still waits, unless forced', async () => {
    const fleet = await releasing(waves(quick));
    await fleet.collect(0);
    expect((await fleet.promote(1, { wave: 'prod' })).opened).toEqual([]);
    expect((await fleet.promote(1, { wave: 'prod', force: true })).text).toContain('opened wave prod (us-1), forced');
    expect(fleet.tags()).toEqual({ 'dev-1': '2', 'eu-1': '1.0', 'us-1': '2' });
  });

  it('promotes only the workload that is named', async () => {
    const other = (image) => ({ 'templates/other.yaml': yaml(deployment('other', { image })) });
    const fleet = await releasing({ ...waves(quick, {}), ...other('a:1') });
    await fleet.build(other('a:2'));
    await fleet.collect(0);
    expect((await fleet.promote(1, { workload: 'other' })).promotion.opened).toMatchObject([{ workload: 'other' }]);
  });

  it.each([
    [
      'an unknown wave',
      600,
      { wave: 'canry' },
      /no workload has a wave named "canry" \| Did you mean "canary"\? The waves are dev, canary, prod and rest/,
    ],
    ['an unknown workload', 600, { workload: 'shoe' }, /no workload named "shoe" \| Did you mean "shop"/],
    [
      'a report from the future',
      0,
      { workload: 'shop' },
      /status\/clusters\/dev-1.yaml: this report is dated 2026-01-01T10:00:00Z, which is in the future.*clock/,
    ],
  ])('refuses %s', async (_name, minutes, options, expected) => {
    const fleet = await releasing(waves(quick));
    await fleet.collect(600, { only: ['dev-1'] });
    expect(await fleet.refusal(minutes, options)).toEqual([expect.stringMatching(expected)]);
  });

  it('refuses a damaged report, which has no say in a build or under force', async () => {
    const fleet = await releasing();
    await fleet.build({ 'status/clusters/dev-1.yaml': 'kind: [' });
    expect(await fleet.refusal(0)).toEqual([expect.stringContaining('damaged')]);
    expect((await fleet.promote(0, { force: true })).opened).toEqual(['canary']);
  });
});
