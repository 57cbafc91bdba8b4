import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { approve, build, diff, promote, publish } from '../../../src/index.js';
import { reviewAsHtml } from '../../../src/views/diff/html.js';
import { reviewAsMarkdown } from '../../../src/views/diff/markdown.js';
import { reviewAsText } from '../../../src/views/diff/text.js';
import { claim } from '../../support/approvals.js';
import { cluster, ours, placement, secret, traitPolicy, yaml } from '../../support/fleets.js';
import { readFiles, writeFiles } from '../../support/folders.js';
import { clone, commit, git, makeRemote, makeRepository } from '../../support/git.js';
import { inEnv, waves } from '../../support/rollouts.js';
import { crd, described, object, running, teamFleet, teamsFile } from '../../support/teams.js';

const gate = (prod = { manual: true, soak: '1h' }) =>
  waves(
    [
      { name: 'dev', clusters: inEnv('dev') },
      { name: 'prod', clusters: inEnv('prod'), ...prod },
    ],
    {},
  );
const changed = ({ changes }) => [...new Set(changes.flatMap(({ workloads }) => workloads))].sort();
const since = async (root, options = {}) => (await diff({ root, since: 'main', ...options })).review;

/** A repository whose main is built and committed, checked out on another branch. */
async function branched(more = {}) {
  const root = makeRepository(teamFleet(more));
  await build({ root });
  commit(root);
  git(root, 'switch', '--create', 'mine');
  return root;
}

function onMain(root, files) {
  git(root, 'switch', 'main');
  commit(root, files);
  git(root, 'switch', 'mine');
}

describe('diff --since', () => {
  it('leaves out what is held, unpublished or new on main, on a branch and in a merge of it', async () => {
    const root = await branched(gate());
    git(root, 'switch', 'main');
    writeFiles(root, running('blue-web', 'held'));
    await build({ root });
    commit(root, running('red-db', 'unpublished'));
    git(root, 'switch', '--force-create', 'mine');
    onMain(root, { ...described('blue-new'), ...running('blue-new') });
    writeFiles(root, { ...running('red-web', '2'), 'templates/red-web/key.yaml': yaml(secret('key', 'hunter2')) });

    const before = readFiles(join(root, 'rendered'));
    const review = await since(root);
    expect(readFiles(join(root, 'rendered'))).toEqual(before);
    expect([changed(review), review.teams, review.safeguards, review.notices]).toEqual([['red-web'], ['red'], [], []]);
    expect(review.schedule.map(({ wave, when, clusters }) => [wave, when, clusters.names])).toEqual([
      ['dev', 'at once', ['dev-1']],
      ['prod', 'when a person opens the wave', ['eu-1', 'us-1']],
    ]);
    for (const text of [reviewAsText, reviewAsMarkdown, reviewAsHtml].map((format) => format(review))) {
      expect(text).toMatch(/Teams touched: `?red/);
      expect(text).toContain('when a person opens the wave');
      expect(text).not.toMatch(/hunter2|:held|:unpublished/);
    }

    commit(root);
    git(root, 'merge', '--no-commit', 'main');
    expect((await since(root)).changes).toEqual(review.changes);
    await build({ root });
    commit(root);
    expect(await since(root)).toMatchObject({ changes: review.changes, schedule: review.schedule, notices: [] });
    await promote({ root, workload: 'blue-web', wave: 'prod', force: true });
    expect((await since(root)).notices).toEqual([{ message: expect.stringContaining('also leaves') }]);
  });

  it('puts each change to what protects production at the top, even when no manifest changes', async () => {
    const hold = ours('Hold', 'freeze', { clusters: { matchLabels: { frozen: 'yes' } }, reason: 'Sale' });
    const rule = ours('Rule', 'named', { check: 'has(object.metadata.name)' });
    const inventory = (dev, eu) => ({
      'clusters/all.yaml': yaml(
        cluster('dev-1', dev),
        cluster('eu-1', eu),
        cluster('us-1', { env: 'prod', frozen: 'yes' }),
      ),
    });
    const root = await branched({
      ...{ ...gate(), ...inventory({ env: 'dev' }, { env: 'prod', frozen: 'yes' }) },
      ...{ 'policies/hold.yaml': yaml(hold), 'policies/rule.yaml': yaml(rule) },
    });
    const after = async (edits) => {
      git(root, 'restore', '.');
      writeFiles(root, edits);
      const review = await since(root);
      expect(review.changes).toEqual([]);
      expect(reviewAsMarkdown(review)).toMatch(/^### Fanfold: \d changes? to what protects production/);
      return review.safeguards.map(({ message, clusters }) => `${message}${clusters ? ` @ ${clusters.names}` : ''}`);
    };
    const check = { name: 'up', prometheus: { url: 'https://example.com', query: 'up' }, pass: 'value > 0' };
    const settings = teamFleet()['fanfold.yaml'];
    expect(
      await after({
        ...gate({ soak: '5m', checks: [check] }),
        ...teamsFile({ clusterKinds: ['ClusterRole'] }),
        ...{ 'policies/rule.yaml': null, 'fanfold.yaml': `${settings}validation: warn\n` },
      }),
    ).toEqual([
      'RolloutPolicy careful: wave prod: it no longer waits for a person to open it (manual)',
      'RolloutPolicy careful: wave prod: soak changes from 1h to 5m',
      expect.stringMatching(/^RolloutPolicy careful: wave prod: check up is added .*value > 0/),
      expect.stringMatching(/^Rule named is removed, so it no longer judges blue-web, core/),
      'Team red: clusterKinds is set to [ClusterRole]',
      'fanfold.yaml: validation changes from strict to warn',
    ]);
    expect(await after(inventory({ env: 'dev' }, { env: 'dev' }))).toEqual([
      'Hold freeze no longer holds this cluster @ eu-1',
      expect.stringMatching(/the earlier wave dev takes over from wave prod @ eu-1$/),
    ]);
    expect(await after(inventory({ env: 'prod' }, { env: 'prod', frozen: 'yes' }))).toContainEqual(
      expect.stringContaining('wave dev has no cluster left'),
    );
  });

  it('finds the workloads that a change reaches from outside their folders', async () => {
    const root = await branched({
      'templates/_shared/data.yaml': claim('data'),
      ...described('red-db', { files: [{ path: '../_shared/data.yaml' }] }),
      'templates/core/crd.yaml': yaml(crd('Widget', 'Cluster')),
      ...described('tools'),
      'templates/tools/widget.yaml': yaml(object('example.com/v1', 'Widget', { name: 'one' })),
      'policies/tools.yaml': yaml(placement('tools', { workloads: { names: ['tools'] } })),
    });
    const traits = [{ type: 'replicas', properties: { count: 5 } }];
    for (const [edits, workloads] of [
      [{ 'templates/_shared/data.yaml': claim('data', '2Gi') }, ['red-db']],
      [{ 'templates/core/crd.yaml': yaml(crd('Widget', 'Namespaced')) }, ['core', 'tools']],
      [{ 'policies/blue/more.yaml': yaml(traitPolicy('more', { traits })) }, ['blue-web']],
    ]) {
      git(root, 'restore', '.');
      writeFiles(root, edits);
      expect(changed(await since(root))).toEqual(workloads);
    }
  });

  it('names a team of which only the sync settings change', async () => {
    const root = await branched();
    const sync = { workloads: { names: ['blue-web'] }, sync: { prune: false } };
    writeFiles(root, { 'policies/sync.yaml': yaml(traitPolicy('sync', sync)) });
    expect((await since(root)).teams).toEqual(['blue']);
  });

  it('works in a subfolder, with the output on its own branch, and asks about its own removals alone', async () => {
    const files = teamFleet({
      ...{ ...gate(), 'fanfold.yaml': 'output: {branch: out}' },
      ...{ 'templates/red-db/data.yaml': claim('data'), 'templates/blue-web/data.yaml': claim('data') },
    });
    const top = makeRepository(Object.fromEntries(Object.entries(files).map(([path, text]) => [`ops/${path}`, text])));
    const root = join(top, 'ops');
    await publish({ root, init: true });
    commit(root, { 'templates/blue-web/data.yaml': null });
    git(root, 'switch', '--create', 'mine');
    writeFiles(root, { 'templates/red-db/data.yaml': null });
    const removals = [{ what: 'PersistentVolumeClaim red-db/data', clusters: { names: ['dev-1', 'eu-1', 'us-1'] } }];
    expect(await since(root)).toMatchObject({ teams: ['red'], approval: { approved: false, removals } });
    await approve({ root });
    expect((await since(root)).approval).toMatchObject({ approved: true, removals });
  });

  it('gives cause and remedy for a ref that is missing, out of reach or broken', async () => {
    const root = await branched(gate());
    const refusal = (folder, ref) =>
      diff({ root: folder, since: ref }).then(
        () => '',
        ({ diagnostics }) =>
          diagnostics.map(({ file, message, remedy }) => `${file} ${message} | ${remedy}`).join('\n'),
      );
    expect(await refusal(root, 'mian')).toMatch(/"mian" is not a commit.*\| Check the name/);
    commit(root);
    onMain(root, { 'templates/red-web/app.yaml': 'kind: [', ...running('blue-web', 'unpublished') });
    const shallow = clone(root, '--depth=1', '--no-single-branch');
    expect(await refusal(shallow, 'origin/main')).toMatch(/shallow clone.*git fetch --unshallow/);

    git(root, 'merge', '--no-edit', 'main');
    writeFiles(root, { ...running('red-web', 'mended'), ...gate({ soak: '1h' }) });
    expect(await refusal(root, 'main')).toMatch(
      /red-web\/app\.yaml in the source of main[^]*does not build.*--fall-back/,
    );
    const review = await since(root, { fallBack: true });
    expect([changed(review), review.safeguards.length]).toEqual([['red-web'], 1]);
    expect(review.notices[0].message).toContain('does not build (templates/red-web/app.yaml)');
  });

  it("shows a change while another team's file is broken, unless the change adds an error", async () => {
    const root = await branched({ ...gate(), 'templates/blue-web/data.yaml': claim('data') });
    commit(root, {
      'policies/red/bad.yaml': 'kind: [',
      ...running('red-db', 'unpublished'),
      ...running('core', 'held'),
    });
    writeFiles(root, { 'templates/blue-web/data.yaml': null, ...gate({ manual: true, soak: '5m' }) });
    const options = { root, since: 'HEAD', fallBack: true };
    const { review, diagnostics } = await diff(options);
    expect(changed(review)).toEqual(['blue-web']);
    expect(review).toMatchObject({
      approval: { approved: false, removals: [{ clusters: { names: ['dev-1', 'eu-1', 'us-1'] } }] },
      safeguards: [{ message: expect.stringContaining('soak changes from 1h to 5m') }],
      notices: [{ message: expect.stringMatching(/policies\/red\/bad\.yaml.*shown for red-db and red-web$/) }],
    });
    expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
    await expect(diff({ ...options, fallBack: false })).rejects.toThrow();
    writeFiles(root, { 'templates/blue-web/app.yaml': 'kind: [' });
    await expect(diff(options)).rejects.toMatchObject({
      diagnostics: [{ file: 'templates/blue-web/app.yaml' }],
    });
  });

  it('says at the top that it cannot compare the gates of a source that does not load', async () => {
    const root = makeRepository(teamFleet({ ...gate(), 'fanfold.yaml': 'output: [' }));
    writeFiles(root, { 'fanfold.yaml': '{}', ...gate({}) });
    expect((await since(root, { fallBack: true })).safeguards).toMatchObject([
      { message: expect.stringMatching(/^Not known/) },
    ]);
  });

  it('falls back when the earlier source has a submodule that the checkout lacks', async () => {
    const root = makeRepository(teamFleet());
    git(root, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},templates/_charts`);
    git(root, 'commit', '--message', 'Add a submodule');
    expect((await since(root, { fallBack: true })).notices).toMatchObject([
      { message: expect.stringContaining('the submodule templates/_charts') },
    ]);
  });

  it('reviews a change that mends damaged output', async () => {
    const root = await branched();
    const index = 'rendered/.fanfold/output.yaml';
    const intact = readFiles(root)[index];
    onMain(root, { [index]: 'format: [' });
    git(root, 'merge', 'main');
    writeFiles(root, { [index]: intact, ...running('red-web', '2') });
    expect(changed(await since(root))).toEqual(['red-web']);
  });
});

describe('three pull requests, two of them with approved removals', () => {
  const requests = {
    'red-db': { 'templates/red-db/data.yaml': null },
    'blue-web': { 'templates/blue-web/data.yaml': null },
    'red-web': running('red-web', '2'),
  };
  const names = Object.keys(requests);

  it('merge in every order without a conflict, each shows only itself, and every order publishes', async () => {
    const claims = { 'templates/red-db/data.yaml': claim('data'), 'templates/blue-web/data.yaml': claim('data') };
    const remote = makeRemote(teamFleet({ ...gate(), ...claims }));
    const root = clone(remote);
    await publish({ root, push: true });
    const start = git(root, 'rev-parse', 'HEAD');
    for (const name of names) {
      git(root, 'switch', '--create', name, start);
      writeFiles(root, requests[name]);
      await approve({ root });
      // One author also commits the output, and with it what that build spent.
      if (name === 'red-db') await build({ root });
      commit(root);
      git(root, 'push', 'origin', name);
    }
    git(root, 'switch', 'main');

    const results = [];
    // Orders that begin alike share those merges.
    const mergeEach = async (open, tip) => {
      for (const name of open) {
        git(root, 'reset', '--hard', tip);
        git(root, 'push', '--force', 'origin', 'main');
        git(root, 'merge', '--no-ff', '--no-edit', `origin/${name}`);
        const review = await since(root, { since: 'origin/main' });
        expect([changed(review), review.teams]).toEqual([[name], [name.split('-')[0]]]);
        expect(review.approval?.removals.map(({ what }) => what)).toEqual(
          name === 'red-web' ? undefined : [`PersistentVolumeClaim ${name}/data`],
        );
        expect(review.approval?.approved).not.toBe(false);
        git(root, 'push', 'origin', 'main');
        expect((await publish({ root, push: true })).outcome).not.toBe('needsApproval');
        const rest = open.filter((each) => each !== name);
        if (rest.length > 0) await mergeEach(rest, git(root, 'rev-parse', 'HEAD'));
        else {
          await publish({ root, push: true, promote: { wave: 'prod', force: true } });
          expect(git(remote, 'show', 'main:rendered/us-1/red-web/manifests.yaml')).toContain('red-web:2');
          results.push(git(remote, 'show', ...names.map((each) => `main:rendered/us-1/${each}/manifests.yaml`)));
          expect((await approve({ root, clear: true, dryRun: true })).spent).toHaveLength(2);
        }
      }
    };
    await mergeEach(names, start);
    expect(results).toEqual(Array(6).fill(results[0]));
    expect(results[0]).not.toContain('PersistentVolumeClaim');
  }, 240_000);
});
