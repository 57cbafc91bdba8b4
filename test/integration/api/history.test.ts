import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { build, collect, getImages, history, promote, publish, rollback } from '../../../src/index.js';
import { historyAsText } from '../../../src/views/history/text.js';
import { makeDumps, minute } from '../../support/dumps.js';
import { configMap, deployment, secret, smallFleet, workload, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { clone, commit, git, makeRepository } from '../../support/git.js';
import { failingOn, inEnv, inventory, policy, release } from '../../support/rollouts.js';
import { repository } from '../../support/tools.js';

afterEach(() => vi.unstubAllEnvs());

/** Later commits are made at this minute, and by this author. */
function at(minutes, author = 'Person') {
  vi.stubEnv('GIT_COMMITTER_DATE', minute(minutes).toISOString());
  vi.stubEnv('GIT_AUTHOR_NAME', author);
}

function start(files = {}) {
  at(0);
  return makeRepository(smallFleet(files));
}

async function buildAndCommit(root, files = {}) {
  writeFiles(root, files);
  await build({ root, approve: ['all'] });
  return commit(root);
}

/** The commit that `publish` makes, for a fraction of its processes. */
async function buildAndName(root) {
  await build({ root });
  return commit(root, {}, `Publish\n\nFanfold-Source: ${git(root, 'rev-parse', 'HEAD')}`);
}

/** Commits what the clusters say of the rendered folder. */
async function report(root, minutes, change = undefined) {
  at(minutes);
  await collect({ root, fromDir: makeDumps(root, change), now: minute(minutes) });
  commit(root);
}

const eventsOf = async (root, options = {}) => (await history({ root, cluster: 'eu-1', ...options })).events;
const bump = (from, to) => `Deployment shop/web: image: example.com/web:${from} → example.com/web:${to}`;
const INSTALLED = 'installed 2 objects: Deployment and Service';
const problemOf = (asked) => asked.catch(({ diagnostics: [{ message, remedy }] }) => `${message} | ${remedy}`);
const mail = (key) => ({
  'templates/mail/workload.yaml': yaml(workload('mail', { namespace: 'shop' })),
  'templates/mail/settings.yaml': yaml(configMap('mail', { key })),
});
const twoWaves = [
  { name: 'dev', clusters: inEnv('dev') },
  { name: 'prod', clusters: inEnv('prod') },
];

describe('with the output beside the source', () => {
  it('gives each change its time, its source and the health that followed, and no health that was not seen', async () => {
    const root = start();
    const first = git(root, 'rev-parse', 'HEAD');
    await buildAndName(root);
    await report(root, 2);
    at(10, 'Author');
    const source = commit(root, release('1.1'), 'Release 1.1');
    at(12);
    await publish({ root });
    const output = git(root, 'rev-parse', 'HEAD');
    await report(root, 15);
    await report(root, 75, failingOn('eu-1'));
    at(80);
    const revert = commit(root, release('1.0'));
    await buildAndName(root);

    const events = await eventsOf(root);
    expect(events).toMatchObject([
      // The same revision was Healthy before, which says nothing of this time.
      { action: 'update', source: revert, summary: bump('1.1', '1.0'), health: 'Unknown', reports: [] },
      {
        ...{ time: '2026-01-01T00:12:00Z', workload: 'shop', cluster: 'eu-1', commit: output },
        ...{ source, author: 'Author', subject: 'Release 1.1', summary: bump('1.0', '1.1'), health: 'Degraded' },
      },
      { action: 'install', source: first, summary: INSTALLED, health: 'Healthy', revision: events[0].revision },
    ]);
    const { events: everywhere } = await history({ root, workload: 'shop', since: minute(12), until: minute(12) });
    expect(historyAsText(everywhere).replaceAll(source.slice(0, 12), '<the source>').split('\n')).toEqual([
      'TIME                  WORKLOAD  CLUSTERS        SOURCE        AUTHOR  HEALTH',
      '2026-01-01T00:12:00Z  shop      dev-1 and us-1  <the source>  Author  Healthy after 3m',
      `  ${bump('1.0', '1.1')}`,
      '2026-01-01T00:12:00Z  shop      eu-1            <the source>  Author  Healthy after 3m, Degraded after 1h3m',
      `  ${bump('1.0', '1.1')}`,
    ]);

    // Nor does what is reported now say anything of the first time.
    await report(root, 85, failingOn('eu-1'));
    expect((await eventsOf(root)).map(({ health }) => health)).toEqual(['Degraded', 'Degraded', 'Healthy']);
    expect(await eventsOf(root, { until: first })).toMatchObject([{ action: 'install', health: 'Healthy' }]);
    expect(await history({ root, limit: 2 })).toMatchObject({ truncated: true, events: { length: 2 } });
    expect(await history({ root, cluster: 'eu-*', since: '2026-01-02' })).toMatchObject({ events: [] });

    const shallow = await history({ root: clone(root, '--depth=4'), cluster: 'eu-1' });
    expect(shallow).toMatchObject({ events: [{ source: revert }], visibleSince: '2026-01-01T01:15:00Z' });
    expect(shallow.diagnostics).toMatchObject([
      { message: 'this shallow clone sees only what happened after 2026-01-01T01:15:00Z' },
    ]);
  });

  it('takes a cluster that stays Behind as not seen to be healthy', async () => {
    const root = start();
    await buildAndCommit(root);
    const fromDir = makeDumps(root);
    await buildAndCommit(root, release('1.1'));
    await collect({ root, fromDir });
    commit(root);
    expect(await eventsOf(root)).toMatchObject([
      { health: 'Unknown', reports: [{ sync: 'Behind' }] },
      { health: 'Unknown', reports: [] },
    ]);
  });

  it('names the right commit for each workload when several are published together', async () => {
    const root = start(mail('a'));
    await buildAndName(root);
    const sources = [release('1.1'), mail('b'), { 'README.md': 'Words' }, { 'policies/new.yaml': '# Empty.\n' }].map(
      (files, index) => {
        at(1, ['Author', 'Writer', 'Editor', 'Author'][index]);
        return commit(root, files);
      },
    );
    await buildAndName(root);
    const events = await eventsOf(root);
    expect(events.slice(0, 2)).toMatchObject([
      { workload: 'mail', source: sources[1], summary: 'ConfigMap shop/mail: data.key: a → b' },
      { workload: 'shop', source: sources[0] },
    ]);
    // A policy may reach any workload, so its author cannot be ruled out.
    expect(events.map(({ otherAuthors }) => otherAuthors).slice(0, 2)).toEqual([['Author'], undefined]);
    expect(historyAsText(events)).toContain('Writer (or Author)');
    expect((await eventsOf(clone(root, '--depth=2'))).map(({ author }) => author)).toEqual([undefined, undefined]);
  });

  it("dates a pull request by its merge and credits its author, and is not misled by a git pull's merge", async () => {
    const root = start();
    await buildAndCommit(root);
    const copy = clone(root);
    git(root, 'switch', '--create', 'topic');
    at(5, 'Author');
    await buildAndCommit(root, release('draft'));
    const source = commit(root, release('1.1'));
    await buildAndCommit(root);
    git(root, 'switch', 'main');
    at(30, 'Reviewer');
    git(root, 'merge', '--no-ff', 'topic');
    const merge = git(root, 'rev-parse', 'HEAD');
    at(60);
    commit(copy, { 'README.md': 'Words' });
    git(copy, 'pull', '--no-rebase');
    expect(await eventsOf(copy)).toMatchObject([
      { time: '2026-01-01T00:30:00Z', commit: merge, source, author: 'Author', summary: bump('1.0', '1.1') },
      { action: 'install' },
    ]);
    expect(await getImages({ root: copy, at: minute(45).toISOString() })).toMatchObject({ at: { commit: merge } });
  });

  it('words each kind of change, hides Secrets, and remembers what has left the fleet', async () => {
    const keys = (value) => ({ 'templates/shop/keys.yaml': yaml(secret('keys', value)) });
    const root = start({ ...keys('first-value'), ...mail('a') });
    await buildAndCommit(root);
    await buildAndCommit(root, keys('second-value'));
    await buildAndCommit(root, {
      ...keys('third-value'),
      'templates/shop/web.yaml': yaml(deployment('web', { image: 'example.com/web:2', replicas: 2 }), configMap('new')),
    });
    const file = 'rendered/eu-1/shop/manifests.yaml';
    commit(root, { [file]: readFileSync(join(root, file), 'utf8').replace('replicas: 2', 'replicas: 9') });
    git(root, 'revert', '--no-edit', 'HEAD');
    await buildAndCommit(root, { 'templates/mail/workload.yaml': null, 'templates/mail/settings.yaml': null });
    const source = await buildAndCommit(root, inventory({ 'us-1': 'prod' }));

    const events = await eventsOf(root, { details: true });
    expect(events.map((each) => `${each.workload} ${each.source ? '' : '(no source) '}${each.summary}`)).toEqual([
      'shop removed 3 objects: ConfigMap, Deployment and Secret',
      'mail removed 1 object: ConfigMap',
      'shop (no source) Deployment shop/web: spec.replicas: 9 → 2',
      'shop (no source) edited by hand: Deployment shop/web: spec.replicas: 2 → 9',
      `shop removed Service shop/web; added ConfigMap shop/new; ${bump('1.0', '2')}, and 1 more field; 1 more object changed`,
      'shop Secret shop/keys: stringData.value: changed, value hidden',
      'mail installed 1 object: ConfigMap',
      'shop installed 3 objects: Deployment, Secret and Service',
    ]);
    expect(events[0]).toMatchObject({ action: 'remove', source });
    expect(events[0]).not.toHaveProperty('health');
    expect(events[4].details).toContain('  ~ spec.replicas: 1 → 2');
    expect(JSON.stringify(events)).not.toMatch(/-value/);
    expect(await eventsOf(root, { workload: 'mail', since: minute(1) })).toEqual([]);
  });
});

it('reads SOPS files, both for what changed and for the revision that reports name', async () => {
  const sealed = (text) => {
    const { metadata, ...rest } = secret('keys', `ENC[AES256_GCM,data:${text},type:str]`);
    const sops = { mac: `ENC[AES256_GCM,data:${text},type:str]` };
    return { 'templates/shop/keys.yaml': yaml({ ...rest, metadata: { ...metadata, namespace: 'shop' }, sops }) };
  };
  const root = start(sealed('b25l'));
  await buildAndCommit(root);
  await buildAndCommit(root, sealed('dHdv'));
  await report(root, 5);
  expect(await eventsOf(root)).toMatchObject([
    { summary: 'Secret shop/keys: stringData.value: changed, value hidden', reports: [{ health: 'Healthy' }] },
    { summary: 'installed 3 objects: Deployment, Secret and Service', reports: [] },
  ]);
});

describe('with waves', () => {
  it('names the source of the release that reached the cluster, through overlap, rollback and removal', async () => {
    const root = start(policy({ overlap: true, covers: ['updates', 'removals'] }, twoWaves));
    const first = git(root, 'rev-parse', 'HEAD');
    await buildAndName(root);
    const second = commit(root, release('1.1'));
    await buildAndName(root);
    const [{ release: id }] = await eventsOf(root, { cluster: 'dev-1' });
    const third = commit(root, release('1.2'));
    await buildAndName(root);
    await promote({ root, workload: 'shop', release: id, force: true });
    commit(root);
    await rollback({ root, workload: 'shop', release: id });
    commit(root);
    const removal = await buildAndCommit(root, {
      'policies/everywhere.yaml': smallFleet()['policies/everywhere.yaml'].replace(
        'clusters: {}',
        'clusters: {names: [us-1]}',
      ),
    });
    commit(root, mail('a'));
    await promote({ root, workload: 'shop', force: true, approve: ['all'] });
    commit(root);

    expect(await eventsOf(root, { workload: 'shop' })).toMatchObject([
      { action: 'remove', source: removal },
      { action: 'rollback', source: first, summary: `rolled back: ${bump('1.1', '1.0')}` },
      { action: 'update', source: second, release: id, wave: 'prod', summary: bump('1.0', '1.1') },
      { action: 'install', source: first },
    ]);
    const inDev = await eventsOf(root, { workload: 'shop', cluster: 'dev-1' });
    expect(inDev.map(({ source }) => source)).toEqual([removal, third, second, first]);
    // The release was made before this clone begins.
    const [, , promoted] = await eventsOf(clone(root, '--depth=6'), { workload: 'shop' });
    expect(promoted).toMatchObject({ release: id });
    expect(promoted).not.toHaveProperty('source');
  });
});

describe('when the output moves', () => {
  it('follows a fleet into a subfolder, and its output and reports onto branches of their own', async () => {
    const top = start();
    await buildAndName(top);
    const root = join(top, 'ops [eu]');
    writeFiles(root, { 'fanfold.yaml': '{}\n' });
    git(top, 'mv', 'clusters', 'policies', 'templates', 'rendered', root);
    commit(top);
    at(10);
    const second = commit(root, release('1.1'));
    await buildAndName(root);
    at(20);
    commit(root, { 'fanfold.yaml': yaml({ output: { branch: 'output' }, collect: { branch: 'status' } }) });
    await publish({ root, init: true });
    at(30, 'Author');
    const third = commit(root, release('1.2'));
    await publish({ root });
    await build({ root });
    at(35);
    await collect({ root, fromDir: makeDumps(root, failingOn('eu-1')), now: minute(35), commit: true });

    const cloned = join(clone(top), 'ops [eu]');
    expect(await history({ root: cloned, workload: 'shop', cluster: 'eu-1' })).toMatchObject({
      diagnostics: [],
      events: [
        { commit: git(top, 'rev-parse', 'output'), source: third, author: 'Author', health: 'Degraded' },
        { source: second, summary: bump('1.0', '1.1'), health: 'Unknown' },
        { action: 'install', time: '2026-01-01T00:00:00Z' },
      ],
    });
    git(cloned, 'update-ref', '-d', 'refs/remotes/origin/status');
    expect(await history({ root: cloned, cluster: 'eu-1', since: third })).toMatchObject({
      events: [{ health: 'Unknown' }],
      diagnostics: [{ file: 'fanfold.yaml', message: expect.stringContaining('no reports from the branch status') }],
    });

    at(40);
    git(top, 'rm', '-rf', '--quiet', 'ops [eu]/rendered');
    git(top, 'read-tree', '-u', '--prefix=ops [eu]/rendered/', 'output');
    commit(root, { 'fanfold.yaml': '{}\n' });
    expect((await eventsOf(root)).map(({ source }) => source).slice(0, 2)).toEqual([third, second]);
  });
});

describe('what release 0.1.0 wrote', () => {
  const record = join(repository, 'test/fixtures/releases/0.1.0');

  it('is read from its branches', async () => {
    const root = makeFolder();
    git(root, 'init', '--initial-branch=main');
    execFileSync('git', ['fast-import', '--quiet'], { cwd: root, input: readFileSync(join(record, 'branches.txt')) });
    git(root, 'reset', '--hard');
    expect(await eventsOf(root, { cluster: 'dev-1' })).toMatchObject([
      { action: 'update', source: git(root, 'rev-parse', 'main'), wave: 'dev', health: 'Healthy' },
      { action: 'install', source: git(root, 'rev-parse', 'main^'), health: 'Unknown' },
    ]);
  });

  it('gives the source of a rollout that it began', async () => {
    const root = makeRepository();
    cpSync(join(record, 'fleet'), root, { recursive: true });
    const source = commit(root);
    commit(root, { 'policies/notes.yaml': '# Nothing yet.\n' });
    await promote({ root, workload: 'shop', force: true });
    const promoted = commit(root);
    const [newest] = (await history({ root, workload: 'shop' })).events;
    expect(newest).toMatchObject({ commit: promoted, action: 'update', source });
  });
});

it('gives the cause and the remedy for bad input', async () => {
  expect(await problemOf(history({ root: makeFolder(smallFleet()) }))).toMatch(/not in a git work tree.*git init/s);
  const root = start();
  expect(await problemOf(history({ root }))).toMatch(/^git holds no output in rendered \| Run `fanfold publish`/);
  await buildAndCommit(root);
  const cases = [
    [{ workload: 'shpo' }, /^there is no workload "shpo" in the output.*Did you mean "shop"/],
    [{ workload: 'eu-1' }, /^there is no workload "eu-1".*--cluster eu-1/],
    [{ cluster: 'ap-*' }, /^there is no cluster "ap-\*".*It now has dev-1, eu-1 and us-1/],
    [{ cluster: '../x' }, /^there is no cluster "\.\.\/x"/],
    [{ since: 'last night' }, /^"last night" is neither.*such as 12h/],
    [{ since: new Date(Number.NaN) }, /is not a time/],
    [{ since: '1h', until: '2h' }, /which is after --until.*Swap/],
    [{ until: '2025-12-31' }, /is before the first commit, which was made at 2026-01-01T00:00:00Z/],
  ];
  for (const [options, expected] of cases) expect(await problemOf(history({ root, ...options }))).toMatch(expected);
});
