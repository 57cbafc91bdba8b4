import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { approve, build, explain, publish } from '../../../src/index.js';
import { buildText } from '../../../src/views/results.js';
import { claim } from '../../support/approvals.js';
import { errorsOf } from '../../support/builds.js';
import { cluster, configMap, placement, yaml } from '../../support/fleets.js';
import { readFiles, writeFiles } from '../../support/folders.js';
import { commit, git, makeRepository } from '../../support/git.js';
import { drive, inventory, release, waves } from '../../support/rollouts.js';
import { keepGoing, published, teamFleet, teamsFile } from '../../support/teams.js';

const DATA = 'templates/shop/data.yaml';
const withData = { [DATA]: claim('data') };
const holders = (fleet) =>
  Object.entries(fleet.each((objects) => 'PersistentVolumeClaim/data' in objects)).flatMap(([name, has]) =>
    has ? name : [],
  );
const messages = ({ diagnostics }) => diagnostics.map(({ message }) => message.replace(/remove-\S+/, 'X'));

/** A built fleet whose source has lost the claim, with the Approval for that. */
async function approved(more = {}) {
  const fleet = await drive({ ...withData, ...more });
  fleet.edit({ [DATA]: null });
  const { file, removals } = await approve({ root: fleet.root });
  return { fleet, root: fleet.root, file, removals };
}

describe('approve', () => {
  it('says in words what goes where, and lets it through once', async () => {
    const { fleet, root, file } = await approved();
    const text = fleet.text(file);
    expect(file).toMatch(/^policies\/approvals\/remove-shop-[0-9a-f]{12}\.yaml$/);
    expect(parse(text).spec.removals).toEqual([
      {
        ...{ remove: 'object', object: 'PersistentVolumeClaim shop/data', workload: 'shop' },
        ...{ warning: 'deleting it deletes data', clusters: ['dev-1', 'eu-1', 'us-1'] },
      },
    ]);
    expect((await approve({ root })).file).toBeUndefined();
    expect((await approve({ root, clear: true })).spent).toEqual([]);
    expect((await fleet.build()).outcome).toBe('written');
    expect(holders(fleet)).toEqual([]);

    expect(messages(await fleet.build(withData))).toEqual(['Approval X is spent']);
    const again = await fleet.build({ [DATA]: null });
    expect(again.outcome).toBe('needsApproval');
    expect(buildText(again)).toContain('run `fanfold approve`');

    expect((await approve({ root, clear: true })).spent).toEqual([file]);
    expect(existsSync(join(root, file))).toBe(false);
    await fleet.build(withData);
    // As a revert of that deletion would bring it back.
    expect((await fleet.build({ [DATA]: null, [file]: text })).outcome).toBe('needsApproval');
    expect((await approve({ root })).file).not.toBe(file);
    expect((await fleet.build()).outcome).toBe('written');
  });

  it('survives other changes to the object, but covers no other removal, for which a token still works', async () => {
    const { fleet } = await approved();
    const idle = await fleet.build({ [DATA]: claim('data', '2Gi'), 'templates/shop/logs.yaml': claim('logs') });
    expect(messages(idle)).toEqual(['Approval X lists a removal that the source does not make']);
    const stopped = await fleet.build({ [DATA]: null, 'templates/shop/logs.yaml': null });
    expect(stopped.outcome).toBe('needsApproval');
    expect(buildText(stopped)).toContain('shop/logs');
    expect(buildText(stopped)).not.toContain('shop/data');
    expect((await fleet.build({}, { approve: [stopped.approval] })).outcome).toBe('written');
  });

  it('is spent wave by wave, and stays spent when a rollback brings the object back', async () => {
    const { fleet, root, removals } = await approved(waves());
    expect(removals.map((each) => each.cluster)).toEqual(['dev-1', 'eu-1', 'us-1']);
    expect(messages(await fleet.build())).toEqual([]);
    expect((await explain({ root, workload: 'shop' })).approvals).toMatchObject([{ clusters: ['eu-1', 'us-1'] }]);
    expect((await fleet.promote(1, { force: true })).opened).toEqual(['canary']);
    expect(holders(fleet)).toEqual(['us-1']);

    await fleet.rollback();
    expect(holders(fleet)).toEqual(['dev-1', 'eu-1', 'us-1']);
    const retry = await fleet.build(release('2'));
    expect(retry).toMatchObject({ outcome: 'needsApproval', removals: [{ cluster: 'dev-1' }] });
    expect((await approve({ root })).removals.map((each) => each.cluster)).toEqual(['dev-1', 'eu-1']);
    await fleet.build();
    for (const minutes of [2, 3]) await fleet.promote(minutes, { force: true });
    expect(holders(fleet)).toEqual([]);
    expect((await approve({ root, clear: true })).spent).toHaveLength(2);
  });

  it('covers a cluster that joins with the older release, and so gets the object before it loses it', async () => {
    const fleet = await drive({ ...withData, ...waves() });
    fleet.edit({ [DATA]: null, ...inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod', 'us-2': 'prod' }) });
    await approve({ root: fleet.root });
    await fleet.build();
    expect(holders(fleet)).toEqual(['eu-1', 'us-1', 'us-2']);
    for (const minutes of [1, 2]) await fleet.promote(minutes, { force: true });
    expect(holders(fleet)).toEqual([]);
  });

  it("lists the last step of a handover, which alone takes most of a workload's clusters", async () => {
    const pick = (env, count) => ({
      'policies/everywhere.yaml': yaml(
        placement('everywhere', { clusters: { matchLabels: { env } }, pick: { count, handover: true } }),
      ),
    });
    const fleet = await drive({
      ...inventory({ a: 'old', b: 'old', c: 'old', d: 'new', e: 'new' }),
      ...pick('old', 3),
      'templates/base.yaml': yaml(configMap('base', {}, { namespace: 'default' })),
      'policies/base.yaml': yaml(placement('base', { workloads: { names: ['base'] } })),
    });
    expect((await fleet.build(pick('new', 2))).outcome).toBe('written');
    await fleet.collect(1);
    expect((await fleet.promote(2)).outcome).toBe('needsApproval');
    expect((await approve({ root: fleet.root })).removals.map((each) => each.cluster)).toEqual(['a', 'b', 'c']);
    await fleet.promote(2);
    expect(Object.keys(fleet.tags())).toEqual(['d', 'e']);
  });

  it('approves the removal of a cluster, and of a Namespace', async () => {
    const namespace = yaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'extra' } });
    const fleet = await drive({ ...withData, 'templates/shop/extra.yaml': namespace });
    fleet.edit({ 'clusters/all.yaml': yaml(cluster('dev-1'), cluster('eu-1')), 'templates/shop/extra.yaml': null });
    const { file } = await approve({ root: fleet.root });
    expect(file).toContain('remove-us-1-');
    expect((await fleet.build()).outcome).toBe('written');
    expect((await approve({ root: fleet.root })).spent).toEqual([file]);
  });

  it('does not approve removing what others have published since the branch forked', async () => {
    const [mine, theirs] = ['templates/red-db/data.yaml', 'templates/blue-web/data.yaml'];
    const root = makeRepository(teamFleet({ 'fanfold.yaml': 'output: {branch: out}', [mine]: claim('data') }));
    await publish({ root, init: true });
    git(root, 'branch', 'mine');
    commit(root, { [theirs]: claim('data') });
    await publish({ root });
    git(root, 'switch', 'mine');
    commit(root, { [mine]: null });
    await expect(approve({ root })).rejects.toThrow('what they added: PersistentVolumeClaim blue-web/data');
    git(root, 'merge', '--no-edit', 'main');
    expect((await approve({ root })).removals.map(({ workload }) => workload)).toEqual(Array(3).fill('red-db'));
  });

  it('refuses a file that was edited, but not one that was only saved differently', async () => {
    const { fleet, root, file } = await approved();
    const text = fleet.text(file);
    for (const edited of [
      text.replace('shop/data', 'shop/logs'),
      text.replace(/.*us-1\n/, ''),
      text.replace('name: remove', 'name: x'),
    ]) {
      fleet.edit({ [file]: edited });
      expect(await errorsOf(root)).toEqual([
        expect.stringMatching(/approvals\/.*:\d+: Approval .* was edited.* \| Restore/),
      ]);
    }
    for (const saved of [
      `\uFEFF${text.replaceAll('\n', '\r\n')}`,
      `# Asked for by retail.\n${JSON.stringify(parse(text))}`,
    ]) {
      fleet.edit({ [file]: saved });
      expect((await build({ root, dryRun: true })).outcome).toBe('stale');
    }
  });
});

describe('with Teams', () => {
  const [RED, BLUE] = ['templates/red-db/data.yaml', 'templates/blue-web/data.yaml'];
  const both = () => published(teamFleet({ [RED]: claim('data'), [BLUE]: claim('data') }));

  it('--keep-going holds only what lacks approval, and spends nothing of a workload that it keeps', async () => {
    const root = await both();
    writeFiles(root, { [RED]: null, 'templates/red-web/app.yaml': 'kind: [' });
    const { removals } = await approve({ root, keepGoing: true });
    expect(new Set(removals.map((each) => each.object))).toEqual(new Set(['PersistentVolumeClaim red-db/data']));
    const kept = async (edits) =>
      (await keepGoing(root, edits)).kept.map(({ workload, reason }) => `${workload} ${reason}`);
    expect(await kept({ 'templates/red-db/bad.yaml': 'kind: [' })).toEqual(['red-db error', 'red-web error']);
    expect(await kept({ 'templates/red-db/bad.yaml': null, [BLUE]: null })).toEqual([
      'blue-web approval',
      'red-web error',
    ]);
    expect(readFiles(root)['rendered/eu-1/red-db/manifests.yaml']).not.toContain('PersistentVolumeClaim');
  });

  it("takes no Approval from a team's files, and writes none there", async () => {
    const root = await both();
    writeFiles(root, { [RED]: null });
    const { file } = await approve({ root });
    writeFiles(root, { [file]: null, 'policies/red/mine.yaml': readFiles(root)[file] });
    expect(await errorsOf(root)).toEqual([
      expect.stringContaining("only the platform's files may hold the kind Approval"),
    ]);
    const paths = ['templates/red-*/**', 'policies/red/**', 'policies/approvals/**'];
    writeFiles(root, { 'policies/red/mine.yaml': null, ...teamsFile({ paths }) });
    await expect(approve({ root })).rejects.toThrow("would be team red's");
  });
});
