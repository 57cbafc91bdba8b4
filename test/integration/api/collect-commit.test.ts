import { join } from 'node:path';
import { expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { collect } from '../../../src/api/collect.js';
import { publish } from '../../../src/api/publish.js';
import { Diagnostics } from '../../../src/core/diagnostics.js';
import { loadSettings } from '../../../src/fleet/settings.js';
import { readStatusTree } from '../../../src/status/find.js';
import { makeDumps, minute, ofKind, reportOf, statusOf } from '../../support/dumps.js';
import { cluster, deployment, placement, service, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { clone, commit, git, hook, makeRemote, makeRepository, pushChange, stateOf } from '../../support/git.js';
import { describeWith } from '../../support/tools.js';

const WEB = 'templates/shop/web.yaml';
const source = yaml(deployment('web'), service('web'));
const singleton = {
  'policies/everywhere.yaml': yaml(
    placement('one', { clusters: { names: ['eu-1'] }, wantSingletonReportedState: true }),
  ),
};

async function builtFiles(more = {}) {
  const root = makeFolder(smallFleet(more));
  await build({ root });
  return { files: readFiles(root), fromDir: makeDumps(root), built: root };
}
const touched = (folder, ref = 'HEAD') => git(folder, 'show', '--name-only', '--format=', ref).split('\n');

describeWith(['git'], 'collect --commit', () => {
  it('commits only its own paths, says what changed, and then commits nothing', async () => {
    const { files, fromDir, built } = await builtFiles();
    const root = makeRepository(files);
    writeFiles(root, { 'notes.md': 'Staged.', 'status/notes.md': 'Untracked.' });
    git(root, 'add', 'notes.md');
    await collect({ root, fromDir, commit: true, now: minute(0) });
    expect(touched(root).every((path) => /^status\/(clusters|workloads)\//.test(path))).toBe(true);
    expect(stateOf(root).status).toBe('A  notes.md\n?? status/notes.md');
    expect((await collect({ root, fromDir, commit: true, now: minute(1) })).commit).toBeUndefined();

    const conditions = [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded', message: '[skip ci]' }];
    const failing = makeDumps(
      built,
      (objects, name) => void (name === 'eu-1' && Object.assign(ofKind(objects, 'Deployment').status, { conditions })),
    );
    await collect({ root, fromDir: failing, commit: true, now: minute(2) });
    expect(git(root, 'log', '-1', '--format=%B')).toBe('shop: Degraded on eu-1\n\nFanfold-Status: collect');
  });

  it("leaves a person's unfinished edit of a template out of the commit, and in the file", async () => {
    const { files, fromDir } = await builtFiles(singleton);
    const root = makeRepository(files);
    writeFiles(root, { [WEB]: `# Unfinished.\n${source}` });
    await collect({ root, fromDir, commit: true });
    expect(git(root, 'show', `HEAD:${WEB}`)).toContain('readyReplicas: 1');
    expect(readFiles(root)[WEB]).toBe(`# Unfinished.\n${git(root, 'show', `HEAD:${WEB}`)}\n`);
  });

  it('works for a fleet in a subfolder, on a branch that is not main', async () => {
    const { files, fromDir } = await builtFiles(singleton);
    const top = makeRepository(
      Object.fromEntries(Object.entries(files).map(([path, text]) => [`fleet/${path}`, text])),
    );
    git(top, 'branch', '--move', 'trunk');
    await collect({ root: join(top, 'fleet'), fromDir, commit: true });
    expect(touched(top, 'trunk')).toEqual(expect.arrayContaining(['fleet/status/clusters/eu-1.yaml', `fleet/${WEB}`]));
    expect(stateOf(top).status).toBe('');
  });
});

describeWith(['git'], 'collect --push', () => {
  /** Has `files` reach the remote just before the collector's first push does. */
  function loseRace(remote, root, files) {
    const rival = clone(remote);
    commit(rival, files);
    hook(join(root, '.git'), 'pre-push', `rm "$0"; env -u GIT_DIR git -C '${rival}' push -q origin HEAD`);
  }

  it("applies the observation again after a lost race, so that a person's edit of the same template survives", async () => {
    const { files, fromDir } = await builtFiles(singleton);
    const remote = makeRemote(files);
    const root = clone(remote);
    loseRace(remote, root, { [WEB]: `# Mine.\n${source}` });
    await collect({ root, fromDir, push: true });
    expect(git(remote, 'show', `main:${WEB}`)).toMatch(/^# Mine\..*readyReplicas: 1/s);
    expect(git(root, 'rev-parse', 'HEAD')).toBe(git(remote, 'rev-parse', 'main'));
  });

  it('writes no singleton status when the race was lost to a second cluster', async () => {
    const { files, fromDir } = await builtFiles(singleton);
    const remote = makeRemote(files);
    const root = clone(remote);
    loseRace(remote, root, (await builtFiles({ ...singleton, 'policies/more.yaml': yaml(placement('more')) })).files);
    await collect({ root, fromDir, push: true });
    expect([readFiles(root)[WEB], statusOf(root, 'shop').clusters]).toEqual([source, 3]);
  });

  it('changes nothing when the push is refused', async () => {
    const { files, fromDir } = await builtFiles(singleton);
    const remote = makeRemote(files);
    const root = clone(remote);
    hook(remote, 'pre-receive', 'exit 1');
    const before = stateOf(root);
    await expect(collect({ root, fromDir, push: true })).rejects.toThrow('the push to origin/main was refused');
    expect(stateOf(root)).toEqual(before);
  });

  it('judges against the output branch, from a shallow clone, and starts no further publication', async () => {
    const more = { ...singleton, 'fanfold.yaml': 'output: {branch: rendered}\n' };
    const remote = makeRemote(smallFleet(more));
    await publish({ root: clone(remote), init: true, push: true });
    const root = clone(remote, '--depth=1');
    await collect({ root, fromDir: (await builtFiles(singleton)).fromDir, push: true });
    expect(reportOf(root, 'eu-1').workloads.shop.sync).toBe('Current');
    expect(touched(remote, 'main')).toContain(WEB);
    const tips = git(remote, 'for-each-ref');
    await publish({ root: clone(remote), push: true });
    expect(git(remote, 'for-each-ref')).toBe(tips);
  });

  it("keeps status on a branch of its own, and still judges against main's newest output", async () => {
    const more = { 'fanfold.yaml': 'collect: {branch: status}\n' };
    const { files, fromDir } = await builtFiles(more);
    const remote = makeRemote(files);
    const root = clone(remote, '--depth=1');
    await collect({ root, fromDir, push: true });
    const main = pushChange(
      remote,
      (await builtFiles({ ...more, [WEB]: yaml(deployment('web', { replicas: 2 })) })).files,
    );
    await collect({ root, fromDir, push: true });
    expect(git(remote, 'log', '--format=%s', 'status').split('\n')).toEqual([
      'shop: Behind on dev-1, eu-1 and us-1',
      'shop: Healthy on dev-1, eu-1 and us-1',
    ]);
    expect(git(remote, 'rev-parse', 'main')).toBe(main);
    const reader = clone(remote);
    expect((await readStatusTree(reader, loadSettings(reader, new Diagnostics()))).paths).toContain(
      'clusters/eu-1.yaml',
    );
  });

  it("loses nothing when twenty collectors push at once beside a person's commit", async () => {
    const names = Array.from({ length: 20 }, (_, index) => `edge-${index}`);
    const { files, fromDir } = await builtFiles({
      'clusters/all.yaml': yaml(...names.map((name) => cluster(name))),
      'templates/solo.yaml': yaml(deployment('solo')),
      'policies/everywhere.yaml': yaml(
        placement('all', { workloads: { names: ['shop'] } }),
        placement('one', {
          workloads: { names: ['solo'] },
          clusters: { names: ['edge-7'] },
          wantSingletonReportedState: true,
        }),
      ),
    });
    const remote = makeRemote(files);
    const roots = names.map(() => clone(remote, '--depth=1'));
    const person = clone(remote);
    commit(person, { 'templates/solo.yaml': `# Mine.\n${files['templates/solo.yaml']}` });
    const retry = `until env -u GIT_DIR git -C '${person}' push -q; do env -u GIT_DIR git -C '${person}' -c user.name=P -c user.email=p@example.com pull -q --rebase || exit 1; done`;
    hook(join(roots[7], '.git'), 'pre-push', `rm "$0"; ${retry}`);
    await Promise.all(roots.map((root, index) => collect({ root, fromDir, clusters: [names[index]], push: true })));

    const root = clone(remote);
    expect(git(root, 'rev-list', '--count', 'HEAD')).toBe('22');
    expect(statusOf(root, 'shop')).toMatchObject({ sync: { Current: 20 }, health: { Healthy: 20 }, silent: [] });
    expect(readFiles(root)['templates/solo.yaml']).toMatch(/^# Mine\..*readyReplicas: 1/s);
    expect((await collect({ root, fromDir })).files).toEqual([]);
  }, 300_000);
});

describeWith(['git'], 'other parts of the repository', () => {
  it.each([
    ['docs/theme', undefined],
    ['clusters/more', 'the submodule clusters/more is not checked out'],
  ])('a submodule at %s that is not checked out', async (path, error) => {
    const { files, fromDir } = await builtFiles();
    const remote = makeRemote(files);
    const author = clone(remote);
    git(author, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},${path}`);
    git(author, 'commit', '--message=Add a submodule');
    git(author, 'push', 'origin', 'main');
    const run = collect({ root: clone(remote), fromDir, push: true });
    if (error) return expect(run).rejects.toThrow(error);
    await run;
    expect(git(remote, 'ls-tree', '-r', '--name-only', 'main').split('\n')).toEqual(
      expect.arrayContaining([path, 'status/clusters/eu-1.yaml']),
    );
  });
});
