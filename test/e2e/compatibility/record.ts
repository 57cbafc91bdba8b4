import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { fanfold } from '../../support/cli.js';
import { makeDumps } from '../../support/dumps.js';
import { deployment, ours, service, smallFleet, traitPolicy, workload, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { clone, commit, git, makeRemote } from '../../support/git.js';
import { startRemotes } from '../../support/remotes.js';
import { inEnv, release, waves } from '../../support/rollouts.js';
import { dumpsOfBranch, freshHashes, tokenOf } from './answers.js';
import { INVENTORY, runEveryCommand, withOneDefinition, workerIn } from './commands.js';
import { at, place } from './releases.js';
import { commandLineFacts, exportFacts, jsonFacts } from './surface.js';
import { makeTroubledFleet } from './troubled.js';

const sourceOf = (repo) => ({
  'fanfold.yaml': yaml({ output: { flux: { source: 'fleet' } } }),
  'clusters/europe.yaml': yaml(
    ours('Location', 'europe', { clusters: { matchLabels: { region: 'eu' } }, expose: ['env'] }),
  ),

  'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop' })),
  ...release('1.0'),
  ...place('shop', { statusCollectors: ['count'] }),
  ...waves([
    { name: 'dev', clusters: inEnv('dev'), soak: '30m' },
    { name: 'prod', clusters: inEnv('prod'), count: '100%' },
  ]),
  'policies/count.yaml': yaml(ours('StatusCollector', 'count', { combinedFields: [{ name: 'all', type: 'COUNT' }] })),
  'policies/share.yaml': yaml(
    traitPolicy('share', { workloads: { names: ['shop'] }, clusters: inEnv('prod'), traits: [{ type: 'export' }] }),
  ),

  'templates/ledger.yaml': yaml(deployment('ledger', { namespace: 'shop' }), service('ledger', { namespace: 'shop' })),
  ...place('ledger', { clusters: { names: ['eu-1'] }, wantSingletonReportedState: true }),

  'templates/worker.yaml': yaml(deployment('worker', { namespace: 'shop' })),
  ...workerIn('eu'),

  'templates/cache/workload.yaml': yaml(
    workload('cache', { namespace: 'shop', helm: { repo, chart: 'cache', version: '1.x' } }),
  ),
  ...place('cache', { locations: { names: ['europe'] }, pick: { onePer: 'env' } }),

  'templates/widget.yaml': yaml({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'widget', namespace: 'shop' },
    spec: { colour: 'red' },
  }),
  ...place('widget', { clusters: inEnv('dev') }),
});

async function run(root, ...args) {
  expect(await fanfold(root, args, { env: withOneDefinition() })).toMatchObject({ code: 0, stderr: '' });
}

async function makeFleet(remotes) {
  remotes.addChart({ name: 'cache' });
  const root = makeFolder(sourceOf(remotes.url));
  await run(root, 'inventory', 'import', join(makeFolder({ 'all.csv': INVENTORY }), 'all.csv'));
  await run(root, 'schemas', 'pull', 'eu-1');
  await run(root, 'vendor');
  await run(root, 'build');
  writeFiles(root, { ...release('1.1'), ...workerIn('us') });
  await run(root, 'build');
  await run(root, 'collect', '--from-dir', makeDumps(root), at(0));
  return root;
}

/** The history of a fleet in mid-rollout that has one branch for its output and another for its status. */
async function makeBranches() {
  const settings = { output: { branch: 'output' }, collect: { branch: 'status' } };
  const remote = makeRemote(smallFleet({ 'fanfold.yaml': yaml(settings), ...waves() }));
  const root = clone(remote);
  await run(root, 'publish', '--init', '--push');
  commit(root, release('1.1'));
  git(root, 'push');
  await run(root, 'publish', '--push');
  await run(root, 'collect', '--from-dir', dumpsOfBranch(remote), '--push', at(0));
  return `${git(remote, 'fast-export', '--all')}\n`;
}

/** The files of a fleet whose `promote` was killed when it had moved one of its new files into place. */
async function makeKilled() {
  const root = makeFolder(smallFleet(waves()));
  await run(root, 'build');
  writeFiles(root, release('1.1'));
  await run(root, 'build');
  const killer = `
    const fs = require('node:fs');
    const rename = fs.renameSync;
    fs.renameSync = (from, to) => {
      if (from.endsWith('.fanfold-staging/1')) process.kill(process.pid, 'SIGKILL');
      rename(from, to);
    };
    require('node:module').syncBuiltinESMExports();`;
  const env = { NODE_OPTIONS: `--require "${makeFolder({ 'kill.cjs': killer })}/kill.cjs"` };
  expect(await fanfold(root, ['promote', '--force'], { env })).toMatchObject({ code: 'SIGKILL' });
  return readFiles(root);
}

/** Has this release write every kind of file that it stores, and leaves its record in `folder`. */
export async function record(folder) {
  const remotes = await startRemotes();
  const [fleet, troubled] = [join(folder, 'fleet'), join(folder, 'troubled')];
  const options = { recursive: true, filter: (path) => !path.endsWith('.fanfold-cache') };
  rmSync(folder, { recursive: true, force: true });
  cpSync(await makeFleet(remotes), fleet, options);
  cpSync(await makeTroubledFleet(remotes), troubled, options);

  remotes.requests.length = 0;
  const facts = [...commandLineFacts(), ...exportFacts(), ...jsonFacts(await runEveryCommand(fanfold, fleet))];
  expect(remotes.requests, 'the fleets must not need the server again').toEqual([]);
  writeFiles(folder, {
    'surface.txt': `${[...new Set(facts)].sort().join('\n')}\n`,
    'branches.txt': await makeBranches(),
    'killed.yaml': yaml(await makeKilled()),
    'token.txt': `${await tokenOf(troubled)}\n`,
  });
  writeFiles(folder, { 'hashes.yaml': yaml(await freshHashes(folder)) });
}
