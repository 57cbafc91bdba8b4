import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';

import { dirname, join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { importInventory, syncInventory } from '../../../src/api/inventory.js';
import { explainSystemError } from '../../../src/core/system-errors.js';
import * as api from '../../../src/index.js';
import { minute } from '../../support/dumps.js';
import { cluster, configMap, ours, workload, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { commit, git } from '../../support/git.js';
import { release } from '../../support/rollouts.js';
import { describeWith } from '../../support/tools.js';
import { observed } from './scenarios.js';

const now = minute(40);
const inventoryFile = join(makeFolder({ 'sites.csv': 'name,env\nnew-1,prod\n' }), 'sites.csv');
let fixture;

const commands = {
  diff: (root) => api.diff({ root }),
  explain: (root) => api.explain({ root, workload: 'shop', cluster: 'eu-1' }),
  describe: (root) => api.describe({ root }),
  status: (root) => api.status({ root, now }),
  bootstrap: (root) =>
    api.bootstrapCollector({
      root,
      cluster: 'eu-1',
      repo: 'https://example.com/fleet.git',
      image: 'example.com/fanfold:1',
    }),
  collect: (root) => api.collect({ root, fromDir: fixture.fromDir, now }),
  build: (root) => api.build({ root, approve: ['all'] }),
  promote: (root) => api.promote({ root, now, force: true, workload: 'shop' }),
  rebalance: (root) => api.rebalance({ root, approve: ['all'] }),
  vendor: (root) => api.vendor({ root }),
  'inventory import': (root) => importInventory({ root, file: inventoryFile }),
  'inventory sync': (root) => syncInventory({ root }),
  init: (root) => api.init({ root, ci: 'gitlab', from: 'https://example.com/fanfold-1.0.0.tgz' }),
};
const gitCommands = {
  publish: (root) => api.publish({ root, approve: ['all'] }),
  'collect --commit': (root) => api.collect({ root, fromDir: fixture.fromDir, now, commit: true }),
  'diff --base': (root) => api.diff({ root, base: 'HEAD' }),
};

/** Some commands are synchronous. */
const call = async (command, root) => command(root);

/** Runs the commands on `base/fleet`. A read of `base/outside` shows in an access time, whichever program made it. */
async function expectConfined(base, { withGit = false } = {}) {
  const [root, outside] = [join(base, 'fleet'), join(base, 'outside')];
  if (withGit) {
    git(root, 'init', '--initial-branch=main', '--template=');
    commit(root);
  }
  const files = readFiles(outside);
  const entries = ['.', ...readdirSync(outside, { recursive: true })].map((path) => join(outside, path));
  const long = new Date(1000);
  for (const entry of entries) utimesSync(entry, long, long);
  const touched = () =>
    entries.filter((entry) => [lstatSync(entry).atimeMs, lstatSync(entry).mtimeMs].some((time) => time !== 1000));

  for (const [name, command] of Object.entries({ ...(withGit && gitCommands), ...commands })) {
    await call(command, root).catch((error) => {
      if (!(error instanceof api.FanfoldError) && !explainSystemError(error)) throw error;
    });
    expect(touched(), name).toEqual([]);
  }
  expect(readFiles(outside)).toEqual(files);
  expect(readdirSync(base).sort()).toEqual(['fleet', 'outside']);
}

function trial(files = {}) {
  const base = makeFolder({
    'outside/secret.yaml': yaml(configMap('secret')),
    'outside/chart/Chart.yaml': 'name: a\n',
  });
  cpSync(fixture.root, join(base, 'fleet'), { recursive: true });
  writeFiles(join(base, 'fleet'), { ...release('3'), ...files });
  return base;
}

/** Moves what is at `path` out of the fleet, and leaves a link to it. */
function linkOut(base, path, { dangling = false } = {}) {
  const [link, target] = [join(base, 'fleet', path), join(base, 'outside/target')];
  mkdirSync(dirname(link), { recursive: true });
  if (dangling) rmSync(link, { recursive: true, force: true });
  else if (existsSync(link)) renameSync(link, target);
  else if (/\.(ya?ml|json|lock)$|\.git\w+$/.test(path)) writeFiles(base, { 'outside/target': '# Theirs.\n' });
  else writeFiles(target, { 'journal.json': '{"deletions":[],"moves":[]}', 'theirs.yaml': '' });
  symlinkSync(target, link);
}

const folders = [
  'rendered',
  'status',
  'status/clusters',
  'rendered/eu-1',
  '.fanfold-lock',
  '.fanfold-cache',
  'vendor',
  'clusters',
];
const others = [
  ...[
    'templates',
    'templates/batch',
    'templates/batch/job.yaml',
    'clusters/all.yaml',
    'policies/rollout.yaml',
    'fanfold.yaml',
  ],
  ...[
    'rendered/.fanfold',
    'rendered/.fanfold/bindings/one.yaml',
    'rendered/eu-1/shop/manifests.yaml',
    'status/clusters/eu-1.yaml',
  ],
  ...[
    '.fanfold-staging',
    'rendered/.fanfold-staging',
    'pulled-schemas',
    'fanfold.lock',
    '.gitlab-ci.yml',
    '.gitattributes',
  ],
];
const withSpec = (spec) => ({ 'templates/app/workload.yaml': yaml(workload('app', spec)) });

describeWith(['git'], 'no command leaves the root', () => {
  beforeAll(async () => {
    fixture = await observed();
  });

  it('and a read would be noticed', (context) => {
    const file = join(makeFolder({ a: '1' }), 'a');
    utimesSync(file, new Date(1000), new Date(1000));
    readFileSync(file);
    if (lstatSync(file).atimeMs === 1000)
      context.skip('this file system keeps no access times, so only writes are checked');
    expect(lstatSync(file).atimeMs).toBeGreaterThan(1000);
  });

  it('though each works on the fleet as it is', async () => {
    const root = join(trial(), 'fleet');
    git(root, 'init', '--initial-branch=main', '--template=');
    commit(root);
    for (const [name, command] of Object.entries({ ...gitCommands, ...commands }))
      await expect(call(command, root), name).resolves.toBeDefined();
  });

  it.each([...folders, ...others])('by a link at %s', async (path) => {
    const base = trial();
    linkOut(base, path);
    await expectConfined(base, {
      withGit: /^(rendered|status|status\/clusters|rendered\/eu-1|templates\/batch)$/.test(path),
    });
  });

  it.each([...folders, 'fanfold.yaml', 'status/clusters/eu-1.yaml'])('by a link to nothing at %s', async (path) => {
    const base = trial();
    linkOut(base, path, { dangling: true });
    await expectConfined(base);
  });

  const UP = '../../../outside';
  it.each([
    ['the output folder', { 'fanfold.yaml': 'paths: {rendered: ../outside}' }],
    ['the status folder', { 'fanfold.yaml': 'paths: {status: a/../../outside}' }],
    ['a listed file', withSpec({ files: [{ path: `${UP}/secret.yaml` }] })],
    ['a computed file', withSpec({ files: [{ path: `\${{ "." + "./../../outside" }}/secret.yaml` }] })],
    ['a chart', withSpec({ helm: { chart: `${UP}/chart` } })],
    ['an overlay', withSpec({ kustomize: { path: UP } })],
    ['a resource of a kustomization', { 'templates/app/kustomization.yaml': `resources: [${UP}/secret.yaml]\n` }],
    ["a cluster's name", { 'clusters/more.yaml': yaml(cluster('../../outside')) }],
    [
      "a policy's name",
      { 'policies/more.yaml': yaml(ours('PlacementPolicy', `../${UP}/secret`, { workloads: {}, clusters: {} })) },
    ],
  ])('by .. in %s', (_title, files) => expectConfined(trial(files)));

  it.each([
    ['a cluster', /\b(eu-1|old-1)\b/g],
    ['a workload', /\b(shop|batch)\b/g],
    ['a policy', /\b(one|two|careful)\b/g],
    ['a source file', /(templates\/)?batch\/job\.yaml/g],
  ])('by .. in the name of %s in the state or a report', async (_title, name) => {
    const state = Object.entries(readFiles(fixture.root)).filter(([path]) =>
      /^(status|rendered\/\.fanfold)\//.test(path),
    );
    const spoilt = state.filter(([, text]) => text.match(name));
    expect(spoilt).not.toEqual([]);
    // One file of each folder, as the others are read by the same code.
    for (const [path, text] of new Map(spoilt.map((entry) => [dirname(entry[0]), entry])).values()) {
      for (const up of ['../..', '../../..'])
        await expectConfined(trial({ [path]: text.replace(name, `${up}/outside/secret.yaml`) }));
    }
  });

  it.each([
    ['the output is the templates', 'rendered', 'templates', /overlaps the templates/],
    ['the output is the root', 'rendered', '.', /not inside/],
    ['the output is nowhere', 'rendered', 'gone', /leads nowhere/],
    ['the settings are nowhere', 'fanfold.yaml', 'gone', /leads nowhere/],
  ])('and a build refuses a link by which %s', async (_title, path, target, cause) => {
    const root = join(trial({ [path]: null }), 'fleet');
    symlinkSync(target, join(root, path));
    await expect(api.build({ root })).rejects.toThrow(cause);
  });
});
