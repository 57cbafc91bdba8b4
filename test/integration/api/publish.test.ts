import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { build } from '../../../src/api/build.js';
import { publish } from '../../../src/api/publish.js';
import { cluster, configMap, deployment, placement, smallFleet, traitPolicy, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { clone, commit, git, hook, makeRemote, makeRepository, pushChange, stateOf } from '../../support/git.js';

const onBranch = { 'fanfold.yaml': 'output: {branch: rendered}\n' };
const layouts = [
  { name: 'beside the source', files: {}, branch: 'main', output: 'main:rendered/' },
  { name: 'on its own branch', files: onBranch, branch: 'rendered', output: 'rendered:' },
];
const web = (tag, more = {}) => ({
  'templates/shop/web.yaml': yaml({ ...deployment('web', { image: `web:${tag}` }), ...more }),
});
const oneCluster = { 'clusters/all.yaml': yaml(cluster('eu-1')) };
const report = (text) => ({ 'status/clusters/eu-1.yaml': text });
const imageIn = (folder, output) => /web:(\w+)/.exec(git(folder, 'show', `${output}eu-1/shop/manifests.yaml`))[1];
const inFolder = (prefix, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [prefix + path, text]));

/** Runs `race` once, in the middle of the first attempt. */
const during = (race) => vi.fn().mockImplementationOnce(race);

/** A remote whose first output is published. */
async function published(files) {
  const remote = makeRemote(smallFleet({ ...web('1'), ...files }));
  await publish({ root: clone(remote), push: true, init: true });
  return remote;
}

/** As a CI system checks out: one commit, detached, with no branch. */
function ciCheckout(remote, ref = 'main') {
  const folder = makeFolder();
  git(folder, 'init');
  git(folder, 'remote', 'add', 'origin', `file://${remote}`);
  git(folder, 'fetch', '--depth=1', 'origin', ref);
  git(folder, 'checkout', '--detach', 'FETCH_HEAD');
  return folder;
}

async function expectRefusal(options, cause, top = options.root) {
  const before = stateOf(top);
  const error = await publish(options).catch((error) => error);
  expect(error.message).toMatch(cause);
  expect(stateOf(top)).toEqual(before);
  return error.diagnostics[0];
}

afterEach(() => vi.unstubAllEnvs());

describe.each(layouts)('publishing $name', ({ files, branch, output }) => {
  it('commits what a build writes, names its source, and leaves the rest of a subfolder fleet alone', async () => {
    const top = makeRepository({ ...inFolder('my fleet/', smallFleet(files)), 'app.txt': '' });
    const root = join(top, 'my fleet');
    const source = git(top, 'rev-parse', 'HEAD');
    writeFiles(top, { 'app.txt': 'staged' });
    git(top, 'add', 'app.txt');
    writeFiles(root, { 'notes.txt': 'new', 'templates/shop/.web.yaml.swp': '' });

    expect(await publish({ root, init: true })).toMatchObject({ outcome: 'committed', source, diagnostics: [] });
    expect(git(top, 'log', '-1', '--format=%s%n%(trailers)', branch)).toBe(
      `Publish shop to 3 clusters\nFanfold-Source: ${source}`,
    );
    expect(git(top, 'status', '--porcelain', '-z')).toBe(
      'M  app.txt\0?? my fleet/notes.txt\0?? my fleet/templates/shop/.web.yaml.swp\0',
    );
    const built = makeFolder(smallFleet());
    await build({ root: built });
    const committed = join(clone(top, `--branch=${branch}`), branch === 'main' ? 'my fleet/rendered' : '');
    writeFiles(committed, { '.git': null });
    expect(readFiles(committed)).toEqual(readFiles(join(built, 'rendered')));

    const tip = git(top, 'rev-parse', branch);
    expect((await publish({ root })).outcome).toBe('unchanged');
    expect(git(top, 'rev-parse', branch)).toBe(tip);
  });

  it('works from a shallow, detached checkout that is many reports ahead of the last output', async () => {
    const remote = await published(files);
    const author = clone(remote);
    for (const news of ['a', 'b', 'c']) commit(author, report(news));
    commit(author, web('2'));
    git(author, 'push');
    expect(await publish({ root: ciCheckout(remote), push: true })).toMatchObject({ pushed: true, branch });
    expect(imageIn(remote, output)).toBe('2');
  });

  it('stops at the guard with nothing changed, and goes on with the token', async () => {
    const remote = await published(files);
    const root = clone(remote);
    commit(root, oneCluster);
    const before = [stateOf(root), git(remote, 'for-each-ref')];
    const { outcome, approval } = await publish({ root, push: true });
    expect(outcome).toBe('needsApproval');
    expect([stateOf(root), git(remote, 'for-each-ref')]).toEqual(before);

    await publish({ root, push: true, approve: [approval] });
    expect(git(remote, 'ls-tree', '--name-only', output)).toBe('.fanfold\neu-1');
    expect(git(remote, 'log', '-1', branch)).toContain(approval);
  });

  it('changes nothing when the branch is protected', async () => {
    const remote = makeRemote(smallFleet(files));
    hook(remote, 'pre-receive', 'echo "GH006: Protected branch update failed"; exit 1');
    const { remedy } = await expectRefusal({ root: clone(remote), push: true, init: true }, /refused[^]*GH006/);
    expect(remedy).toContain('The branch is protected');
  });
});

describe('publishing beside the source', () => {
  it('plans again from the new tip after a lost race', async () => {
    const remote = await published();
    pushChange(remote, web('2'));
    const root = clone(remote, '--depth=1');
    const onProgress = during(() => pushChange(remote, web('3')));
    expect((await publish({ root, push: true, onProgress })).attempts).toBe(2);
    expect(imageIn(remote, 'main:rendered/')).toBe('3');
    expect(stateOf(root)).toMatchObject({ head: git(remote, 'rev-parse', 'main'), status: '' });
  });

  it('does not stretch --approve all over source that arrived meanwhile', async () => {
    const remote = await published();
    const root = clone(remote);
    pushChange(remote, oneCluster);
    expect((await publish({ root, push: true, approve: ['all'] })).outcome).toBe('needsApproval');
  });

  it('takes over what a build left uncommitted, and pushes the source commit along', async () => {
    const remote = makeRemote(smallFleet());
    const root = clone(remote);
    commit(root, web('2'));
    await build({ root });
    expect((await publish({ root, push: true })).diagnostics).toEqual([]);
    expect(stateOf(root)).toMatchObject({ head: git(remote, 'rev-parse', 'main'), status: '' });
  });

  it("pushes a detached checkout to the CI job's branch, and to no guessed one", async () => {
    const remote = makeRemote(smallFleet());
    git(remote, 'branch', 'release', 'main');
    const root = ciCheckout(remote);
    commit(root, web('2'));
    await expectRefusal({ root, push: true }, 'HEAD is detached');
    vi.stubEnv('CI_COMMIT_BRANCH', 'release');
    await publish({ root, push: true });
    expect(imageIn(remote, 'release:rendered/')).toBe('2');
    expect(git(remote, 'rev-list', '--count', 'main')).toBe('1');
  });

  it('picks afresh with rebalance', async () => {
    const picking = (name) => ({
      'policies/everywhere.yaml': yaml(
        placement('everywhere', { pick: { count: 1, prefer: [{ clusters: { names: [name] }, weight: 10 }] } }),
      ),
    });
    const root = makeRepository(smallFleet(picking('eu-1')));
    await publish({ root });
    commit(root, picking('us-1'));
    await publish({ root });
    expect(existsSync(join(root, 'rendered/us-1/shop'))).toBe(false);
    await publish({ root, rebalance: 'everywhere', approve: ['all'] });
    expect(existsSync(join(root, 'rendered/us-1/shop'))).toBe(true);
    expect(git(root, 'log', '-1')).toContain('Rebalanced everywhere.');
  });

  it('builds without a file that git ignores, and says so', async () => {
    const root = makeRepository(
      smallFleet({ '.gitignore': 'local.yaml', 'templates/shop/local.yaml': yaml(configMap('local')) }),
    );
    expect((await publish({ root })).diagnostics).toMatchObject([{ file: 'templates/shop/local.yaml' }]);
    expect(readFileSync(join(root, 'rendered/eu-1/shop/manifests.yaml'), 'utf8')).not.toContain('ConfigMap');
  });

  it('reads a workload from a submodule, and never takes a missing one for an empty one', async () => {
    const top = makeRepository(smallFleet());
    const base = makeRepository({ 'map.yaml': yaml(configMap('shared', undefined, { namespace: 'default' })) });
    git(top, '-c', 'protocol.file.allow=always', 'submodule', 'add', base, 'templates/shared');
    commit(top);
    await publish({ root: top });
    expect(git(top, 'show', 'HEAD:rendered/eu-1/shared/manifests.yaml')).toContain('name: shared');
    await expectRefusal({ root: clone(top) }, 'submodule templates/shared is not checked out');
  });
});

describe('publishing on its own branch', () => {
  it('needs --init for a branch that is missing, or was deleted', async () => {
    const remote = makeRemote(smallFleet(onBranch));
    const root = clone(remote);
    await expectRefusal({ root, push: true }, 'does not exist');
    const { commit: first } = await publish({ root, push: true, init: true });
    git(remote, 'branch', '-D', 'rendered');
    await expectRefusal({ root, push: true }, 'has gone from origin');
    await publish({ root, push: true, init: true });
    expect(git(remote, 'rev-parse', 'rendered')).toBe(first);
  });

  it('takes the state along from rendered/', async () => {
    const remote = await published();
    pushChange(remote, { ...onBranch, ...oneCluster });
    const root = clone(remote);
    expect((await publish({ root, init: true })).outcome).toBe('needsApproval');
    await publish({ root, init: true, approve: ['all'] });
    expect(imageIn(root, 'rendered:')).toBe('1');
  });

  it("refuses older source in a shallow checkout, though a person's commit tops the output", async () => {
    const remote = await published(onBranch);
    const older = ciCheckout(remote);
    pushChange(remote, web('2'));
    await publish({ root: clone(remote), push: true });
    const person = clone(remote, '--branch=rendered');
    commit(person, { 'README.md': 'Generated.' });
    git(person, 'push');
    await expectRefusal({ root: older, push: true }, 'is older than');
    expect(imageIn(remote, 'rendered:')).toBe('2');

    pushChange(remote, web('3'));
    await publish({ root: ciCheckout(remote), push: true });
    expect(git(remote, 'show', 'rendered:README.md')).toBe('Generated.');
  });

  it('refuses source that a revert has overtaken, though the revert published nothing', async () => {
    const remote = await published(onBranch);
    pushChange(remote, web('2'));
    const late = ciCheckout(remote);
    pushChange(remote, web('1'));
    await expectRefusal({ root: late, push: true }, 'is older than');
  });

  it('does not count reports and singleton status as newer source', async () => {
    const remote = await published(onBranch);
    const source = pushChange(remote, web('2'));
    const earlier = ciCheckout(remote);
    pushChange(remote, { ...report('news'), ...web('2', { status: { replicas: 1 } }) });
    await publish({ root: clone(remote), push: true });
    const person = clone(remote, '--branch=rendered');
    commit(person, { 'eu-1/shop/manifests.yaml': null });
    git(person, 'push');
    expect(await publish({ root: earlier })).toMatchObject({ outcome: 'committed', source });
  });

  it('replaces the output of rewritten history only when told which', async () => {
    const remote = await published(onBranch);
    const root = clone(remote);
    const old = git(root, 'rev-parse', 'HEAD');
    writeFiles(root, web('2'));
    git(root, 'commit', '--all', '--amend', '--no-edit');
    git(root, 'push', '--force');
    const { remedy } = await expectRefusal({ root, push: true, supersede: 'abcdef123' }, 'not in the history');
    expect(remedy).toContain(`--supersede ${old.slice(0, 12)}`);
    await publish({ root, push: true, supersede: old.slice(0, 12) });
    expect(imageIn(remote, 'rendered:')).toBe('2');
  });
});

describe('bad input', () => {
  const broken = { 'policies/bad.yaml': yaml(traitPolicy('bad', { traits: [{ type: 'replica' }] })) };
  it.each([
    ['an edited template', {}, web('2'), {}, /web\.yaml:1:1: the source has changes that are not committed/],
    ['a new cluster file', {}, { 'clusters/new.yaml': yaml(cluster('new')) }, {}, /not committed: clusters\/new\.yaml/],
    ['source that does not build', broken, {}, {}, /^policies\/bad\.yaml:\d+/],
    ['no remote', {}, {}, { push: true }, /no remote/],
    ['a bad --branch', {}, {}, { branch: '--force' }, /not a valid name/],
    ['a bad output branch', { 'fanfold.yaml': 'output: {branch: a..b}' }, {}, { init: true }, /not a valid name/],
    ['output on main', { 'fanfold.yaml': 'output: {branch: main}' }, {}, { init: true }, /holds the fleet's source/],
    ['a wrong Flux path', { 'fanfold.yaml': 'output: {flux: {source: a, path: out}}' }, {}, {}, /Flux would look/],
  ])('%s', async (_, committed, edits, options, cause) => {
    const root = makeRepository(smallFleet(committed));
    writeFiles(root, edits);
    await expectRefusal({ root, ...options }, cause);
  });

  it('no repository, and no commit', async () => {
    const root = makeFolder(smallFleet());
    await expect(publish({ root })).rejects.toThrow('not in a git work tree');
    git(root, 'init');
    await expect(publish({ root })).rejects.toThrow('no commit yet');
  });

  it('a remote that is gone, whose URL holds a credential', async () => {
    const root = makeRepository(smallFleet());
    git(root, 'remote', 'add', 'origin', `file://bot:s3cret@${makeFolder()}/gone.git`);
    const diagnostic = await expectRefusal({ root, push: true }, 'cannot read from the remote origin');
    expect(JSON.stringify(diagnostic)).not.toContain('s3cret');
  });
});
