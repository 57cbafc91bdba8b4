import { describe, expect, it } from 'vitest';
import { build } from '../../../../src/api/build.js';
import { diff } from '../../../../src/api/diff.js';
import { publish } from '../../../../src/api/publish.js';
import { rollback } from '../../../../src/api/rollback.js';
import { configMap, smallFleet, workload, yaml } from '../../../support/fleets.js';
import { makeFolder, writeFiles } from '../../../support/folders.js';
import { clone, commit, git, makeRemote } from '../../../support/git.js';
import { drive, failingOn, inventory, policy, release, threeWaves } from '../../../support/rollouts.js';
import { describeWith } from '../../../support/tools.js';

const tags = (fleet) => Object.values(fleet.tags()).join(' ');
const quick = threeWaves.map(({ soak, ...wave }) => wave);
const everything = (fleet) => ['dev-1', 'eu-1', 'us-1'].map(fleet.filesOf);
const namespace = (labels) => yaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels } });

const withoutMarks = (clusters) =>
  clusters.map(({ '_namespaces/manifests.yaml': text, ...rest }) => [text.match(/(mesh|team): .*/g), rest]);

async function ship(fleet, files, waves = 2) {
  await fleet.build(files);
  for (let wave = 0; wave < waves; wave++) await fleet.promote(0, { force: true });
}

describe('rollback', () => {
  it('takes a finished release back in one step, and stays until the source makes a new one', async () => {
    const fleet = await drive(policy({ overlap: true }, quick));
    const start = everything(fleet);
    await ship(fleet, release('a'));
    expect((await fleet.rollback()).rollback.moves).toMatchObject([{ clusters: ['dev-1', 'eu-1', 'us-1'] }]);
    await fleet.collect(0);
    await fleet.promote(1);
    await fleet.promote(1, { force: true });
    expect([everything(fleet), await fleet.states()]).toEqual([start, ['a rejected', '1.0 complete']]);
    const { review } = await diff({ root: fleet.root });
    expect([review.changes, review.notices]).toEqual([
      [],
      [{ message: expect.stringMatching(/differ from the source.*This ends when/) }],
    ]);
    await fleet.build(release('b'));
    expect(tags(fleet)).toBe('b 1.0 1.0');
  });

  it('puts each cluster back on the last release that it ran', async () => {
    const fleet = await drive(policy({}, quick));
    await ship(fleet, release('a'), 0);
    await ship(fleet, release('b'), 1);
    await fleet.rollback();
    expect(tags(fleet)).toBe('a 1.0 1.0');
    expect(await fleet.errorsOf(fleet.rollback)).toEqual([expect.stringMatching(/rejected already.*--release/)]);
    await fleet.rollback({ release: (await fleet.releases()).a.id });
    expect(tags(fleet)).toBe('1.0 1.0 1.0');
  });

  it('goes to the release and the clusters that are named', async () => {
    const fleet = await drive(policy({}, quick));
    await ship(fleet, release('a'));
    await ship(fleet, release('b'), 0);
    await ship(fleet, release('c'));
    const { b, c, '1.0': first } = await fleet.releases();
    const refusal = (options) => fleet.errorsOf(() => fleet.rollback(options));
    expect(await refusal({ to: b.id })).toEqual([
      expect.stringContaining('has not passed wave dev, so it cannot go to eu-1'),
    ]);
    expect(await refusal({ to: c.id })).toEqual([expect.stringContaining('is the one to be rolled back')]);
    expect(await refusal({ clusters: ['ap-*'] })).toEqual([expect.stringContaining('It runs on dev-1, eu-1 and us-1')]);
    await fleet.rollback({ to: first.id, clusters: ['us-*'] });
    await fleet.collect(0);
    await fleet.promote(1);
    expect(tags(fleet)).toBe('c c 1.0');
    await fleet.rollback();
    expect(tags(fleet)).toBe('b a 1.0');
  });

  it('lets a rejected release through each wave only by name', async () => {
    const fleet = await drive(policy({}, quick));
    await ship(fleet, release('a'), 0);
    await fleet.rollback();
    const named = { workload: 'shop', release: (await fleet.releases()).a.id };
    for (const [round, expected] of ['a 1.0 1.0', 'a a 1.0', 'a a a'].entries()) {
      await fleet.promote(round * 2, named);
      await fleet.collect(round * 2 + 1);
      await fleet.promote(round * 2 + 1);
      expect(tags(fleet)).toBe(expected);
    }
    expect((await fleet.states())[0]).toBe('a complete');
  });

  it.each([
    ['a new object', {}, { 'templates/shop/more.yaml': yaml(configMap('more')) }],
    ['a label on the Namespace', {}, { 'templates/shop/ns.yaml': namespace({ mesh: 'on' }) }],
    [
      'a label taken off it',
      { 'templates/shop/ns.yaml': namespace({ mesh: 'on' }) },
      { 'templates/shop/ns.yaml': null },
    ],
    [
      'a label on a shared Namespace',
      {
        'templates/tools.yaml': `${namespace({ team: 'a' })}---\n${yaml(configMap('tools', {}, { namespace: 'shop' }))}`,
      },
      { 'templates/shop/ns.yaml': namespace({ mesh: 'on' }) },
    ],
    [
      "a cluster's label",
      {
        'templates/shop/workload.yaml': yaml(
          workload('shop', {
            namespace: 'shop',
            traits: [{ type: 'env', properties: { set: { ENV: '${{ cluster.labels.env }}' } } }],
          }),
        ),
        ...inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod' }),
      },
      inventory({ 'dev-1': 'dev', 'eu-1': 'live', 'us-1': 'prod' }),
    ],
  ])('restores every byte after %s, whether or not the source builds', async (_name, start, change) => {
    for (const broken of [{}, { 'policies/everywhere.yaml': 'kind: [' }]) {
      const fleet = await drive({ ...policy({}, quick), ...start });
      const before = everything(fleet);
      await ship(fleet, change);
      expect(everything(fleet)).not.toEqual(before);
      fleet.edit(broken);
      const { diagnostics } = await rollback({ root: fleet.root, workload: 'shop' });
      expect(diagnostics).toHaveLength(Object.keys(broken).length);
      // Without the source, who owns a Namespace and whether it is protected are left to the next build.
      const exact = (files) => (diagnostics.length === 0 ? files : withoutMarks(files));
      expect(exact(everything(fleet))).toEqual(exact(before));
    }
  });

  it('sends out nothing else that the source holds', async () => {
    const other = (value) => ({
      'templates/other.yaml': yaml(configMap('other', { value }, { namespace: 'default' })),
    });
    const fleet = await drive({ ...policy({}, quick), ...other('1') });
    await ship(fleet, release('a'));
    fleet.edit({ ...other('2'), ...release('b') });
    const { changes } = await rollback({ root: fleet.root, workload: 'shop' });
    expect([tags(fleet), changes.filter(({ path }) => path.includes('other'))]).toEqual(['1.0 1.0 1.0', []]);
  });

  it('asks before it deletes a volume, and has the collector wait for what it removes', async () => {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec };
    const fleet = await drive(policy({}, quick));
    await ship(fleet, { 'templates/shop/data.yaml': yaml(claim) });
    const before = fleet.output();
    const { outcome, approval } = await fleet.rollback();
    expect([outcome, fleet.output()]).toEqual(['needsApproval', before]);
    await fleet.rollback({ approve: [approval] });
    expect(fleet.text('rendered/.fanfold/removals/shop.yaml')).toContain('PersistentVolumeClaim');
  });

  it.each([
    ['nowhere to go', policy({}, quick), {}, /no release of shop before \w+ for dev-1, eu-1 and us-1 to go back to/],
    ['a workload that is not tracked', {}, {}, /not tracked.*git revert/],
    ['an unknown workload', policy({}), { workload: 'shoe' }, /no workload named "shoe" \| Did you mean "shop"/],
    ['an unknown release', policy({}), { to: 'xyz' }, /shop has no release "xyz"/],
  ])('refuses %s', async (_name, files, options, expected) => {
    const fleet = await drive(files);
    expect(await fleet.errorsOf(() => fleet.rollback(options))).toEqual([expect.stringMatching(expected)]);
  });

  it.each([
    ['was edited', (text) => text.replace('web:1.0', 'web:6.6')],
    ['is missing', () => null],
  ])('refuses a stored release that %s, as a build does', async (cause, damage) => {
    const fleet = await drive(policy({}, quick));
    await ship(fleet, release('a'));
    const [path, text] = Object.entries(fleet.output()).find(
      ([path, text]) => path.includes('releases/') && text.includes('containers') && text.includes('web:1.0'),
    );
    fleet.edit({ [`rendered/${path}`]: damage(text) });
    for (const command of [fleet.rollback, fleet.build])
      expect(await fleet.errorsOf(command)).toEqual([
        expect.stringMatching(`rendered/${path}: .*${cause} \\| .*git checkout`),
      ]);
  });
});

describe('onFailure: rollback', () => {
  const careful = (more = {}) => policy({ onFailure: 'rollback', ...more }, quick);

  it('takes a release back from every wave when one fails, and never promotes it again', async () => {
    const fleet = await drive(careful());
    await ship(fleet, release('a'), 1);
    await fleet.collect(0, { change: failingOn('eu-1') });
    expect((await fleet.promote(1)).text).toMatch(
      /rolled back and rejected release \w+, because eu-1 reports: Degraded/,
    );
    await fleet.collect(2);
    await fleet.promote(3);
    expect(tags(fleet)).toBe('1.0 1.0 1.0');
  });

  it('watches the last wave until the release has passed it', async () => {
    for (const [passes, expected] of [
      [false, '1.0 1.0 1.0'],
      [true, 'a a a'],
    ]) {
      const fleet = await drive(careful());
      await ship(fleet, release('a'));
      await fleet.collect(0, { change: passes ? undefined : failingOn('us-1') });
      await fleet.promote(1);
      await fleet.collect(2, { change: failingOn('us-1') });
      await fleet.promote(3);
      expect(tags(fleet)).toBe(expected);
    }
  });

  it('only halts on a cluster that was faulty before the release', async () => {
    const fleet = await drive(careful());
    await fleet.collect(0, { change: failingOn('dev-1') });
    await fleet.build(release('a'));
    await fleet.promote(1);
    await fleet.collect(2, { change: failingOn('dev-1') });
    expect((await fleet.promote(3)).text).toContain('halted');
    expect(tags(fleet)).toBe('a 1.0 1.0');
  });

  it('lets a newer release that is in flight go on', async () => {
    const fleet = await drive(careful({ overlap: true }));
    await ship(fleet, release('a'), 1);
    await fleet.build(release('b'));
    await fleet.collect(0, { change: failingOn('eu-1') });
    await fleet.promote(1);
    expect([tags(fleet), await fleet.states()]).toEqual(['b b 1.0', ['b rolling', 'a rejected', '1.0 complete']]);
  });
});

describeWith(['git'], 'publish --rollback', () => {
  it.each([
    ['beside the source', {}, 'main:rendered/'],
    ['on a branch', { 'fanfold.yaml': 'output: {branch: output}\n' }, 'output:'],
  ])('commits it %s, from a shallow clone whose source does not build', async (_name, settings, where) => {
    const [root, remote] = [makeFolder(smallFleet({ ...policy({}, [{ name: 'only' }]), ...settings })), makeRemote()];
    git(root, 'init', '--initial-branch=main');
    git(root, 'remote', 'add', 'origin', remote);
    for (const files of [{}, release('a'), { 'templates/shop/web.yaml': 'kind: [' }]) {
      writeFiles(root, files);
      commit(root);
      git(root, 'push', '--set-upstream', 'origin', 'main');
      await publish({ root, push: true, init: true }).catch(() => undefined);
    }
    expect(git(remote, 'show', `${where}us-1/shop/manifests.yaml`)).toContain('web:a');
    const result = await publish({ root: clone(remote, '--depth=1'), push: true, rollback: { workload: 'shop' } });
    expect(result).toMatchObject({ outcome: 'committed', pushed: true, rollback: { workload: 'shop' } });
    expect(git(remote, 'show', `${where}us-1/shop/manifests.yaml`)).toContain('web:1.0');
    expect(git(remote, 'log', '-1', '--format=%s', where.split(':')[0])).toBe('Roll back shop');

    git(root, 'pull', '--quiet');
    writeFiles(root, release('a'));
    commit(root);
    expect((await publish({ root, push: true })).changes).toEqual([]);
    if (where === 'output:') await expect(rollback({ root, workload: 'shop' })).rejects.toThrow('the branch output');
    else expect((await build({ root })).outcome).toBe('unchanged');
  });
});
