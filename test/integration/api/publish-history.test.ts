import { execSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { build, collect, FanfoldError, publish } from '../../../src/index.js';
import { makeDumps } from '../../support/dumps.js';
import { smallFleet } from '../../support/fleets.js';
import { writeFiles } from '../../support/folders.js';
import { clone, commit, git, makeRemote } from '../../support/git.js';
import { inEnv, inventory, release, waves } from '../../support/rollouts.js';
import { describeWith } from '../../support/tools.js';

const manualProd = waves([
  { name: 'dev', clusters: inEnv('dev') },
  { name: 'prod', clusters: inEnv('prod'), manual: true },
]);
const onBranch = (name) => ({ 'fanfold.yaml': `output: {branch: ${name}}\n` });
const beside = { name: 'beside the source', files: {}, branch: 'main', folder: 'rendered/' };
const apart = { name: 'on its own branch', files: onBranch('live'), branch: 'live', folder: '' };
const withNewCluster = inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod', 'us-2': 'prod' });

afterEach(() => vi.unstubAllEnvs());

/** Version 1.0 is published everywhere. */
async function published({ files, branch, folder } = beside) {
  const remote = makeRemote(smallFleet({ ...manualProd, ...files }));
  const root = clone(remote);
  await publish({ root, push: true, init: true });
  const tagOn = (cluster, place = `${branch}:${folder}`) =>
    /web:([\d.]+)/.exec(git(remote, 'show', `${place}${cluster}/shop/manifests.yaml`))?.[1];
  const push = (changes = {}) => {
    commit(root, changes);
    git(root, 'push');
  };
  return { remote, root, tagOn, push };
}

/** Version 2 was promoted to prod, and the remote was then put back by that one commit. */
async function rewound(layout) {
  const fleet = await published(layout);
  fleet.push(release('2'));
  await publish({ root: fleet.root, push: true });
  await publish({ root: fleet.root, push: true, promote: { wave: 'prod', force: true } });
  const other = clone(fleet.remote, '--depth=1', '--no-single-branch');
  if (layout === apart) git(other, 'branch', 'live', 'origin/live');
  git(fleet.remote, 'update-ref', `refs/heads/${layout.branch}`, `${layout.branch}~`);
  return { ...fleet, other };
}

/** Expects an error, and gives a function that runs the command in its remedy. */
async function refusal(root, cause, options = {}, command = publish) {
  const error = await command({ root, push: true, ...options }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(FanfoldError);
  const [{ message, remedy }] = error.diagnostics;
  expect(message).toContain(cause);
  return () => execSync(/`(.+?)`/.exec(remedy)?.[1] ?? 'false', { cwd: root, stdio: 'pipe' });
}

const remove = (root, path) => rmSync(join(root, path), { recursive: true });

describeWith(['git'], 'lost output', () => {
  it('stops a fleet that was moved to another folder without its output', async () => {
    const { root } = await published({ ...beside, files: { 'fanfold.yaml': 'approvals: []\n' } });
    commit(root, release('2'));
    await publish({ root });
    const moved = join(root, 'fleet');
    mkdirSync(moved);
    git(root, 'mv', 'clusters', 'policies', 'templates', 'fanfold.yaml', 'fleet');
    commit(root);
    (await refusal(moved, 'this fleet had one', { push: false }))();
    commit(root);
    expect(await publish({ root: moved })).toMatchObject({ outcome: 'unchanged', held: [{ wave: 'prod' }] });
  });

  it('stops a build, whether or not the deletion is committed, unless nothing would pass a wave', async () => {
    const { root } = await published();
    remove(root, 'rendered');
    await build({ root, dryRun: true });
    writeFiles(root, release('2'));
    await refusal(root, 'shop would reach eu-1 and us-1 past a closed wave', {}, build);
    commit(root);
    await refusal(root, 'past a closed wave', {}, build);
    expect((await build({ root, afresh: true })).held).toEqual([]);
    commit(root);
    expect((await publish({ root })).outcome).toBe('unchanged');
  });

  it.each([
    ['deleted', beside, (root) => remove(root, 'rendered'), 'rendered/'],
    [
      'left in its old folder',
      beside,
      (root) => writeFiles(root, { 'fanfold.yaml': 'paths: {rendered: out}\n' }),
      'out/',
    ],
    ['left on its branch', apart, (root) => remove(root, 'fanfold.yaml'), 'rendered/'],
  ])('stops a publish when it was %s, and says how to bring it back', async (_name, layout, lose, folder) => {
    const { remote, root, tagOn, push } = await published(layout);
    lose(root);
    push(release('2'));
    push();
    await refusal(clone(remote, '--depth=1'), 'this fleet had one');
    (await refusal(root, 'this fleet had one'))();
    push();
    await publish({ root, push: true });
    expect(['dev-1', 'eu-1'].map((name) => tagOn(name, `main:${folder}`))).toEqual(['2', '1.0']);
  });

  it('starts again when told to', async () => {
    const { root, tagOn, push } = await published();
    remove(root, 'rendered');
    push(release('2'));
    await publish({ root, push: true, afresh: true });
    expect(tagOn('eu-1')).toBe('2');
  });

  it('stops --init on a renamed branch, even with an old rendered folder to start from', async () => {
    const { remote, root, tagOn, push } = await published();
    push(onBranch('live'));
    await publish({ root, push: true, init: true });
    push({ ...onBranch('next'), ...release('2') });
    await refusal(root, 'there is newer output', { init: true });
    remove(root, 'rendered');
    push();
    const shallow = clone(remote, '--depth=1');
    (await refusal(shallow, 'on the branch live', { init: true }))();
    await publish({ root: shallow, push: true });
    expect(tagOn('eu-1', 'next:')).toBe('1.0');
  });

  it('stops --init on a branch that was emptied, or deleted after clusters reported', async () => {
    const { remote, root, push } = await published({ ...apart, files: { ...apart.files, '.gitignore': 'rendered\n' } });
    await build({ root });
    push(release('2'));
    await collect({ root, fromDir: makeDumps(root), push: true });
    const output = clone(remote, '--branch=live');
    git(output, 'rm', '-r', '.');
    commit(output);
    git(output, 'push');
    await refusal(clone(remote, '--depth=1'), 'this fleet had one', { init: true });
    git(remote, 'branch', '-D', 'live');
    await refusal(clone(remote), 'these reports show', { init: true });
  });

  it.each([beside, apart])('lets no release past a wave when a revert $name took a cluster out', async (layout) => {
    const { remote, root, tagOn, push } = await published(layout);
    push(withNewCluster);
    await publish({ root, push: true });
    expect(tagOn('us-2')).toBe('1.0');
    const output = clone(remote, `--branch=${layout.branch}`);
    git(output, 'revert', '--no-edit', 'HEAD');
    git(output, 'push');
    git(root, 'pull');
    push(release('2'));
    await publish({ root: clone(remote, '--depth=1'), push: true });
    expect([tagOn('dev-1'), tagOn('us-2')]).toEqual(['2', '1.0']);
  });

  it("lets no release past a wave when a merge took the other side's output", async () => {
    const { root, push } = await published();
    git(root, 'branch', 'side');
    push(withNewCluster);
    await publish({ root, push: true });
    git(root, 'switch', 'side');
    commit(root, release('2'));
    git(root, 'merge', '--no-commit', 'main');
    git(root, 'restore', '--source=side', '--staged', '--worktree', 'rendered');
    commit(root);
    await build({ root });
    expect(readFileSync(join(root, 'rendered/us-2/shop/manifests.yaml'), 'utf8')).toContain('web:1.0');
  });

  it('is found when files went together with their entries in the index', async () => {
    const { root } = await published();
    const path = `rendered/.fanfold/${git(root, 'ls-tree', '--name-only', 'HEAD:rendered/.fanfold').match(/.*\.yaml/)?.[0]}`;
    const index = readFileSync(join(root, path), 'utf8');
    remove(root, 'rendered/eu-1');
    commit(root, { ...release('2'), [path]: index.replace(/ *- eu-1\n/, '') });
    await refusal(root, 'edited or removed');
    commit(root, { 'rendered/.fanfold/rollouts/shop.yaml': null, [path]: index.replace(/rollouts:[^]*/, '') });
    await refusal(root, 'shop would reach eu-1 past');
  });

  it('does not take a cluster that left and came back for a lost one', async () => {
    const { root, tagOn, push } = await published();
    push(inventory({ 'dev-1': 'dev', 'eu-1': 'prod' }));
    await publish({ root, push: true, approve: ['all'] });
    push({ ...withNewCluster, ...release('2') });
    await publish({ root, push: true });
    expect([tagOn('eu-1'), tagOn('us-1')]).toEqual(['1.0', '1.0']);
  });
});

describeWith(['git'], 'a rewound remote', () => {
  describe.each([beside, apart])('with the output $name', (layout) => {
    it('does not get back what was taken off it, whoever fetched', async () => {
      const { remote, root, other, tagOn } = await rewound(layout);
      git(other, 'fetch');
      await refusal(other, 'was rewound');
      await refusal(root, 'was rewound');
      (await refusal(root, 'was rewound'))();
      for (const each of [root, clone(remote)]) await publish({ root: each, push: true });
      expect(tagOn('eu-1')).toBe('1.0');
    });

    it('still gets commits that were never pushed', async () => {
      const { root, tagOn, push } = await published(layout);
      push(release('2'));
      await publish({ root });
      await publish({ root, promote: { wave: 'prod', force: true } });
      await publish({ root, push: true });
      expect(tagOn('eu-1')).toBe('2');
    });
  });

  it('is what a build compares with, once it is fetched', async () => {
    const { root } = await rewound(apart);
    git(root, 'fetch');
    expect((await build({ root, dryRun: true })).held).not.toEqual([]);
  });

  it('stops a job that is run again on a commit that was taken off', async () => {
    const { remote, root } = await rewound(beside);
    const [job, taken] = [clone(remote), git(root, 'rev-parse', 'HEAD')];
    git(job, 'fetch', root, 'HEAD');
    git(job, 'checkout', '--detach', taken);
    vi.stubEnv('CI_COMMIT_BRANCH', 'main');
    vi.stubEnv('CI_COMMIT_SHA', taken);
    await refusal(job, 'was rewound');
  });

  it('gets only new reports from collect', async () => {
    const { remote, root, tagOn } = await rewound(beside);
    const fromDir = makeDumps(root);
    await collect({ root, fromDir, push: true });
    expect(tagOn('eu-1')).toBe('1.0');
    const collector = clone(remote);
    const taken = git(remote, 'rev-parse', 'main');
    git(remote, 'update-ref', 'refs/heads/main', 'main~');
    await collect({ root: collector, fromDir, push: true, clusters: ['dev-1'] });
    expect(git(remote, 'rev-list', 'main')).not.toContain(taken);
  });
});
