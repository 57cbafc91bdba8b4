import { spawn } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { build } from '../../../src/api/build.js';
import { collect } from '../../../src/api/collect.js';
import { promote } from '../../../src/api/promote.js';
import { publish } from '../../../src/api/publish.js';
import { bin, quickStart } from '../../support/cli.js';
import { makeDumps, minute } from '../../support/dumps.js';
import { configMap, deployment, placement, smallFleet, traitPolicy, workload, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { commit, git } from '../../support/git.js';
import { inventory, release, waves } from '../../support/rollouts.js';

export const stateful = smallFleet({
  ...inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod', 'old-1': 'prod' }),
  ...waves(),
  'templates/batch/workload.yaml': yaml(workload('batch', { namespace: 'batch' })),
  'templates/batch/job.yaml': `# Runs once in the fleet.\n${yaml(deployment('job'))}`,
  'templates/cache/workload.yaml': yaml(workload('cache', { namespace: 'cache' })),
  'templates/cache/settings.yaml': yaml(configMap('settings')),
  'policies/everywhere.yaml': yaml(
    placement('everywhere', { workloads: { names: ['shop'] } }),
    placement('one', {
      workloads: { names: ['batch'] },
      clusters: { names: ['*u*'] },
      pick: { count: 1 },
      wantSingletonReportedState: true,
    }),
    placement('two', { workloads: { names: ['cache'] }, pick: { count: 2, initial: { names: ['old-*', 'eu-1'] } } }),
    traitPolicy('share', { workloads: { names: ['shop'] }, traits: [{ type: 'export', target: { name: 'web' } }] }),
  ),
});
/** A release that waves hold, a cluster that arrives, and one that leaves with a pick and the oldest export. */
const change = { ...release('2'), ...inventory({ 'dev-1': 'dev', 'eu-1': 'prod', 'us-1': 'prod', 'ap-1': 'prod' }) };

// A scenario's `base` holds `fleet/`, and for some `remote/`, so that one copy is a whole new trial.
async function changed(more = {}) {
  const base = makeFolder();
  const root = join(base, 'fleet');
  writeFiles(root, { ...stateful, ...more });
  await build({ root });
  return { base, root };
}

async function approvalOf(root) {
  const { approval } = await build({ root, dryRun: true });
  expect(approval).toBeDefined();
  return approval;
}

function startRepository(root) {
  git(root, 'init', '--initial-branch=main', '--template=');
  commit(root);
}

function addRemote(root) {
  git(root, 'init', '--bare', '--initial-branch=main', '--template=', '../remote');
  git(root, 'remote', 'add', 'origin', '../remote');
  git(root, 'push', '--set-upstream', 'origin', 'main');
}

export async function observed() {
  const { base, root } = await changed();
  await collect({ root, fromDir: makeDumps(root), now: minute(0) });
  writeFiles(root, change);
  await build({ root, approve: ['all'] });
  const fromDir = makeDumps(root, (objects) => {
    for (const { status } of objects) if (status) status.collisionCount = 1;
  });
  return { base, root, fromDir };
}

const collecting = (flag) => async () => {
  const { base, root, fromDir } = await observed();
  if (flag) startRepository(root);
  if (flag === 'push') addRemote(root);
  const now = minute(1);
  return {
    base,
    args: ['collect', '--from-dir', fromDir, '--now', now.toISOString(), ...(flag ? [`--${flag}`] : [])],
    again: (root) => collect({ root, fromDir, now, ...(flag && { [flag]: true }) }),
  };
};

const publishing =
  ({ push, branch }) =>
  async () => {
    const ownBranch = { 'fanfold.yaml': 'output: {branch: rendered}\n', '.gitignore': 'rendered/\n' };
    const { base, root } = await changed();
    if (branch) writeFiles(root, { ...ownBranch, rendered: null });
    startRepository(root);
    if (push) addRemote(root);
    if (branch) await publish({ root, push, init: true });
    commit(root, change);
    if (push) git(root, 'push');
    const token = await approvalOf(root);
    return {
      base,
      args: ['publish', '--approve', token, ...(push ? ['--push'] : [])],
      again: (root) => publish({ root, push, approve: [token] }),
    };
  };

/** Each makes a fleet in which its command has much to do, and gives the command as arguments and as a call. */
export const scenarios = {
  'a first build'() {
    const base = makeFolder();
    writeFiles(join(base, 'fleet'), stateful);
    return { base, args: ['build'], again: (root) => build({ root }) };
  },
  async build() {
    const { base, root } = await changed();
    writeFiles(root, change);
    const token = await approvalOf(root);
    return { base, args: ['build', '--approve', token], again: (root) => build({ root, approve: [token] }) };
  },
  async 'a large build, with a cache and threads'() {
    const base = makeFolder();
    const root = join(base, 'fleet');
    const clusters = (count) =>
      inventory(Object.fromEntries(Array.from({ length: count }, (_, i) => [`c-${i}`, 'prod'])));
    const named = traitPolicy('named', {
      traits: [{ type: 'env', properties: { set: { NAME: '${{ cluster.name }}' } } }],
    });
    writeFiles(root, smallFleet({ ...clusters(150), 'policies/named.yaml': yaml(named) }));
    await build({ root });
    writeFiles(root, { ...clusters(400), ...release('2') });
    return { base, args: ['build', '--jobs', '2'], again: (root) => build({ root, jobs: 2 }) };
  },
  async promote() {
    const { base, root, fromDir } = await observed();
    for (const minutes of [1, 31]) await collect({ root, fromDir, now: minute(minutes) });
    const now = minute(32);
    return { base, args: ['promote', '--now', now.toISOString()], again: (root) => promote({ root, now }) };
  },
  collect: collecting(undefined),
  'collect --commit': collecting('commit'),
  'collect --push': collecting('push'),
  publish: publishing({ push: false }),
  'publish --push': publishing({ push: true }),
  'publish --push to an output branch': publishing({ push: true, branch: true }),
};

export function copyOf({ base }, into = makeFolder()) {
  cpSync(base, into, { recursive: true });
  return join(into, 'fleet');
}

/** Runs the whole command under the saboteur, as the leader of a process group of its own. */
export function run(root, args, { fault = 'count', at = 0, uid = undefined } = {}) {
  const scratch = makeFolder();
  chmodSync(scratch, 0o777);
  const saboteur = ['--import', new URL('saboteur.mjs', import.meta.url).href];
  const child = spawn(process.execPath, [...quickStart, ...saboteur, bin, ...args], {
    uid,
    cwd: root,
    env: { ...process.env, FAULT: fault, FAULT_AT: String(at), TMPDIR: scratch, HOME: scratch },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const printed = ['', ''];
  for (const index of [0, 1]) child.stdio[index + 2].on('data', (chunk) => (printed[index] += chunk));
  return new Promise((resolve) => {
    child.on('close', (code, signal) =>
      resolve({ code: code ?? signal, stderr: printed[0], steps: JSON.parse(printed[1] || '[]') }),
    );
  });
}

const seed = Number(process.env.FANFOLD_SEED ?? 1);

/** Distinct steps; those that change the disk come up three times as often as those that start git. */
export function pointsIn(steps, count) {
  const tickets = steps.flatMap((name, index) => Array(name === 'spawn' ? 1 : 3).fill(index));
  const [drawn] = fc.sample(fc.shuffledSubarray(tickets, { minLength: tickets.length }), { seed, numRuns: 1 });
  return [...new Set(drawn)].slice(0, count);
}

const UNSEEN = /^(\.git|\.fanfold-cache)(\/|$)/;

export function workFiles(root) {
  return Object.fromEntries(Object.entries(readFiles(root)).filter(([path]) => !UNSEEN.test(path)));
}

/** Files, folders, what is not committed, and the content of every branch. Commit ids hold a time, so they are left out. */
export function stateOf(root) {
  const entries = readdirSync(root, { recursive: true }).filter((path) => !UNSEEN.test(path));
  const branches = (folder) =>
    existsSync(folder) && git(folder, 'for-each-ref', '--format=%(refname) %(tree)', 'refs/heads');
  return {
    files: workFiles(root),
    entries: entries.sort(),
    uncommitted: existsSync(join(root, '.git')) && git(root, '--no-optional-locks', 'status', '--porcelain'),
    branches: [join(root, '.git'), join(root, '../remote')].map(branches),
  };
}

/** A scenario, with what an unbroken run does in it. */
export async function rehearse(name) {
  const scenario = await scenarios[name]();
  const root = copyOf(scenario);
  const before = stateOf(root);
  const { code, stderr, steps } = await run(root, scenario.args);
  expect(code, stderr).toBe(0);
  const after = stateOf(root);
  expect(after).not.toEqual(before);
  return { ...scenario, before, after, steps };
}

/** Each file is as it was or as it will be, and none is missing that both have. */
export function expectWhole(root, { before, after }, when) {
  const files = workFiles(root);
  const paths = new Set(
    [files, before.files].flatMap(Object.keys).filter((path) => !/\.fanfold-(staging|checkout)\//.test(path)),
  );
  const broken = [...paths].filter((path) => files[path] !== before.files[path] && files[path] !== after.files[path]);
  expect(broken, when).toEqual([]);
}

export async function expectRecovery(root, rehearsed, when) {
  expectWhole(root, rehearsed, when);
  await rehearsed.again(root).catch((error) => expect.fail(`${when}: ${error.message}`));
  expect(stateOf(root), when).toEqual(rehearsed.after);
}
