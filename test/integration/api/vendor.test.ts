import { execFile } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, expect, it, vi } from 'vitest';
import { vendor } from '../../../src/api/vendor.js';
import { build } from '../../../src/index.js';
import { appFleet, chartFiles, errorsOf, rendered, watch } from '../../support/charts.js';
import { fanfold } from '../../support/cli.js';
import { configMap, placement, workload, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { clone, commit, git, makeRepository } from '../../support/git.js';
import { startRemotes } from '../../support/remotes.js';
import { describeWith } from '../../support/tools.js';

beforeEach(() => {
  for (const part of ['CACHE', 'CONFIG', 'DATA']) vi.stubEnv(`HELM_${part}_HOME`, makeFolder());
  vi.stubEnv('DOCKER_CONFIG', makeFolder());
  vi.stubEnv('no_proxy', '127.0.0.1');
});

const actions = async (root, options) =>
  (await vendor({ root, ...options })).pins.map(({ action, resolved }) => `${action} ${resolved}`);
const versionOn = (root, cluster, name = 'app') => rendered(root, cluster)[name].data.version;

for (const tool of ['helm', 'helm3']) {
  describeWith([tool], `vendoring charts with ${tool}`, () => {
    beforeEach(() => void watch('helm', tool));

    it.each(['url', 'oci'])(
      "fetches each cluster's version by %s, after which no network is needed",
      async (protocol) => {
        const remotes = await startRemotes();
        for (const version of ['1.0.0', '2.0.0']) remotes.addChart({ version });
        const version = '${{ cluster.name == "dev" ? "2.x" : "1.0.0" }}';
        const root = appFleet({ helm: { repo: remotes[protocol], chart: 'app', version } });
        expect(await actions(root)).toEqual(['added 1.0.0', 'added 2.0.0']);

        remotes.requests.length = 0;
        expect(await actions(root)).toEqual(['kept 1.0.0', 'kept 2.0.0']);
        await build({ root });
        expect([versionOn(root, 'dev'), versionOn(root, 'prod')]).toEqual(['2.0.0', '1.0.0']);
        expect(remotes.requests).toEqual([]);
      },
    );

    it("fetches a chart's dependencies at the versions of its own lock, and leaves it as it is", async () => {
      const remotes = await startRemotes();
      for (const version of ['1.0.0', '1.1.0']) remotes.addChart({ name: 'db', version });
      remotes.addChart({ name: 'queue' });
      const db = { name: 'db', version: '^1.0.0', repository: remotes.url };
      const dependencies = [db, { name: 'queue', version: '1.0.0', repository: remotes.oci }];
      const files = { 'Chart.lock': yaml({ dependencies: [{ ...db, version: '1.0.0' }] }) };
      const root = appFleet(undefined, chartFiles('templates/app', { dependencies, files }));
      const before = readFiles(join(root, 'templates'));
      await vendor({ root });
      await build({ root });
      expect([versionOn(root, 'prod', 'db'), versionOn(root, 'prod', 'queue')]).toEqual(['1.0.0', '1.0.0']);
      expect(readFiles(join(root, 'templates'))).toEqual(before);
    });

    it('uses the login that `helm repo add` was given', async () => {
      const remotes = await startRemotes({ login: 'me:hunter2' });
      remotes.addChart();
      const root = appFleet({ helm: { repo: remotes.url, chart: 'app', version: '1.0.0' } });
      expect(await errorsOf(root, vendor)).toEqual([expect.stringMatching(/401.*helm repo add/s)]);
      await promisify(execFile)('helm', ['repo', 'add', 'private', remotes.url, '--username=me', '--password=hunter2']);
      expect(await actions(root)).toEqual(['added 1.0.0']);
    });
  });
}

describeWith(['helm'], 'the lock', () => {
  async function vendored(version = '1.x') {
    const remotes = await startRemotes();
    remotes.addChart();
    const root = appFleet({ helm: { repo: remotes.url, chart: 'app', version } });
    const { pins } = await vendor({ root });
    return { remotes, root, path: pins[0].path };
  }

  it('holds a range still until it is updated, and lets go of what is unused', async () => {
    const { remotes, root, path } = await vendored();
    remotes.addChart({ version: '1.1.0' });
    writeFiles(root, { [path]: null, 'vendor/mine.txt': 'Not ours.' });
    expect(await errorsOf(root)).toEqual([expect.stringMatching(/is missing.*fanfold vendor/s)]);
    expect(await actions(root)).toEqual(['restored 1.0.0']);
    expect(await actions(root, { update: true })).toEqual(['updated 1.1.0']);
    expect(readdirSync(join(root, 'vendor/charts')).filter((name) => name.endsWith('.tgz'))).toHaveLength(1);

    writeFiles(root, { 'templates/app/workload.yaml': yaml(configMap('plain')) });
    expect(await actions(root)).toEqual(['removed 1.1.0']);
    expect(Object.keys(readFiles(root)).filter((file) => /^(vendor|fanfold)/.test(file))).toEqual(['vendor/mine.txt']);
  });

  it('refuses a copy that was edited, even with a warm cache, and a chart that was published again', async () => {
    const { remotes, root, path } = await vendored('1.0.0');
    await build({ root });
    writeFiles(root, { [path]: 'edited' });
    expect(await errorsOf(root)).toEqual([expect.stringContaining(`${path} does not match its digest`)]);
    remotes.addChart({ values: { other: true } });
    expect(await errorsOf(root, vendor)).toEqual([
      expect.stringMatching(/no longer what fanfold.lock pins.*--update/s),
    ]);
  });

  it.each([
    [
      'a version that does not exist',
      (repo) => ({
        'templates/b/workload.yaml': yaml(workload('b', { helm: { repo, chart: 'app', version: '9.0.0' } })),
      }),
      /workload.yaml:\d+: Helm could not fetch app 9.0.0/,
    ],
    ['a workload that cannot be read', () => ({ 'templates/app/workload.yaml': 'a: [' }), /workload.yaml/],
    [
      'a pin that owns other files',
      () => ({
        'fanfold.lock': yaml({
          format: 1,
          pins: [{ type: 'base', source: 'x', path: 'templates', digest: `sha256:${'0'.repeat(64)}` }],
        }),
      }),
      /^fanfold.lock:5/,
    ],
  ])('changes nothing for %s', async (_name, edits, message) => {
    const { remotes, root } = await vendored();
    writeFiles(root, edits(remotes.url));
    const before = readFiles(root);
    expect(await errorsOf(root, vendor)).toEqual([expect.stringMatching(message)]);
    expect(readFiles(root)).toEqual(before);
  });

  it('covers clusters that the workload is not on, where a failure is only a warning', async () => {
    const remotes = await startRemotes();
    remotes.addChart();
    const version = '${{ cluster.name == "dev" ? "9.0.0" : "1.0.0" }}';
    const root = appFleet(
      { helm: { chart: `${remotes.oci}/app`, version } },
      { 'policies/everywhere.yaml': yaml(placement('prod', { clusters: { names: ['prod'] } })) },
    );
    const { code, stdout, stderr } = await fanfold(root, ['vendor']);
    expect({ code, stdout }).toEqual({
      code: 0,
      stdout: `added    chart ${remotes.oci}/app 1.0.0\nCommit fanfold.lock and vendor/.\n`,
    });
    expect(stderr).toMatch(/warning: Helm could not fetch app 9.0.0/);
  });
});

describeWith(['git', 'kustomize'], 'vendoring bases', () => {
  async function withBase(files, ref = 'main') {
    const remotes = await startRemotes();
    const repository = makeRepository(files(remotes));
    remotes.addRepository('base.git', repository);
    const resources = [`${remotes.url}/git/base.git//deploy?ref=${ref}`];
    return {
      remotes,
      repository,
      root: appFleet(undefined, { 'templates/app/kustomization.yaml': yaml({ resources }) }),
    };
  }
  const simple = () => ({
    'deploy/kustomization.yaml': yaml({ resources: ['map.yaml'] }),
    'deploy/map.yaml': yaml(configMap('one')),
  });

  it('keeps just what a base reaches, at any depth, in a form that survives a clone', async () => {
    const { remotes, root } = await withBase(({ url }) => ({
      'deploy/kustomization.yaml': yaml({ resources: ['../common', `${url}/git/other.git`, `${url}/v1/install.yaml`] }),
      'common/kustomization.yaml': yaml({ resources: ['map.yaml'] }),
      'common/map.yaml': yaml(configMap('common')),
      'src/main.go': 'package main',
    }));
    remotes.addRepository(
      'other.git',
      makeRepository({ 'kustomization.yaml': yaml({ resources: ['a.yaml'] }), 'a.yaml': yaml(configMap('other')) }),
    );
    remotes.addFile('/v1/install.yaml', yaml(configMap('file')));
    expect((await vendor({ root })).pins.map(({ type }) => type)).toEqual(['base', 'base', 'file']);
    expect(Object.keys(readFiles(root)).join()).not.toContain('main.go');

    git(root, 'init');
    commit(root, { '.gitignore': 'map.yaml\n' });
    const copy = clone(root, '--config=core.autocrlf=true');
    remotes.requests.length = 0;
    await build({ root: copy });
    expect(Object.keys(rendered(copy))).toEqual(['common', 'file', 'other']);
    expect(remotes.requests).toEqual([]);
  });

  it('pins a branch to its commit', async () => {
    const { repository, root } = await withBase(simple);
    const first = git(repository, 'rev-parse', 'HEAD');
    const [{ path }] = (await vendor({ root })).pins;
    const second = commit(repository, { 'deploy/map.yaml': yaml(configMap('two')) });
    writeFiles(root, { [`${path}/deploy/extra.yaml`]: '' });
    expect(await errorsOf(root)).toEqual([expect.stringContaining('does not match its digest')]);
    expect(await actions(root)).toEqual([`restored ${first}`]);
    await build({ root });
    expect(Object.keys(rendered(root))).toEqual(['one']);
    expect(await actions(root, { update: true })).toEqual([`updated ${second}`]);
    await build({ root });
    expect(Object.keys(rendered(root))).toEqual(['two']);
  });

  it('refuses a base that links out of its repository', async () => {
    const { repository, root } = await withBase(simple);
    writeFiles(repository, { 'deploy/map.yaml': null });
    symlinkSync(
      join(makeFolder({ 'a.yaml': yaml(configMap('private')) }), 'a.yaml'),
      join(repository, 'deploy/map.yaml'),
    );
    commit(repository);
    expect(await errorsOf(root, vendor)).toEqual([
      expect.stringContaining('leads out of the repository that it came from'),
    ]);
  });

  it('fails for a base that a placed overlay shares with one that is not placed', async () => {
    const { root } = await withBase(simple, 'v9');
    writeFiles(root, {
      'templates/app/workload.yaml': yaml(workload('app', { kustomize: { path: '../_${{ cluster.name }}' } })),
      'templates/_dev/kustomization.yaml': yaml({ resources: ['../app'] }),
      'templates/_prod/kustomization.yaml': yaml({ resources: ['../_dev'] }),
      'policies/everywhere.yaml': yaml(placement('prod', { clusters: { names: ['prod'] } })),
    });
    expect(await errorsOf(root, vendor)).toEqual([expect.stringContaining('git could not fetch v9')]);
  });

  it("gives git's words for a ref that does not exist", async () => {
    const { root } = await withBase(simple, 'v9');
    expect(await errorsOf(root, vendor)).toEqual([
      expect.stringMatching(/kustomization.yaml:2: git could not fetch v9.*remote ref/s),
    ]);
  });
});
