import { chmodSync, cpSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'vitest';
import { makeDumps } from '../../support/dumps.js';
import { configMap, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { commit, git, makeRemote } from '../../support/git.js';
import { release } from '../../support/rollouts.js';
import { at, place } from './releases.js';
import { RISKY_CHANGE } from './troubled.js';

export const INVENTORY = 'name,env,region,version\ndev-1,dev,eu,v1.34\neu-1,prod,eu,v1.34\nus-1,prod,us,v1.33\n';

export const workerIn = (region, prefer = undefined) =>
  place('worker', { clusters: { matchLabels: { env: 'prod', region } }, pick: { count: 1, prefer, handover: true } });

const settings = { 'app/settings.yaml': yaml(configMap('settings', { a: 'b' }, { namespace: 'default' })) };
const OLD_REPOSITORIES = {
  flux: {
    ...settings,
    'clusters/eu/app.yaml': yaml({
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name: 'app', namespace: 'flux-system' },
      spec: { sourceRef: { kind: 'GitRepository', name: 'flux-system' }, path: './app', interval: '10m', prune: true },
    }),
  },
  argocd: {
    ...settings,
    'argocd/app.yaml': yaml({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: 'app', namespace: 'argocd' },
      spec: {
        project: 'default',
        source: { repoURL: 'https://git.example.com/ops.git', path: 'app' },
        destination: { server: 'https://kubernetes.default.svc' },
      },
    }),
  },
};

/** A copy of a release's fleet, committed and with a remote. */
export function checkOut(fleet) {
  const root = makeFolder();
  cpSync(fleet, root, { recursive: true });
  git(root, 'init', '--initial-branch=main');
  git(root, 'remote', 'add', 'origin', makeRemote());
  commit(root);
  git(root, 'push', '--set-upstream', 'origin', 'main');
  return root;
}

/** An environment whose `kubectl` answers with one CRD, whatever it is asked. */
export function withOneDefinition() {
  const spec = { type: 'object', properties: { colour: { type: 'string' } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const names = { kind: 'Widget', plural: 'widgets' };
  const versions = [{ name: 'v1', served: true, schema }];
  const items = [{ spec: { group: 'example.com', scope: 'Namespaced', names, versions } }];
  const folder = makeFolder({ kubectl: `#!/bin/sh\necho '${JSON.stringify({ items })}'\n` });
  chmodSync(join(folder, 'kubectl'), 0o755);
  return { PATH: `${folder}${delimiter}${process.env.PATH}` };
}

/**
 * Runs every command with `--json` on a copy of a release's fleet, then some on its troubled one.
 * Gives each one's output by a lasting name.
 * `fanfold(folder, args, {env})` starts the program under test.
 */
export async function runEveryCommand(fanfold, fleet) {
  let root = checkOut(fleet);
  const env = withOneDefinition();
  const outputs = {};
  const run = async (name, args = [], exitCode = 0) => {
    const command = name.replace(/ \(.*/, '').split(' ');
    const { code, stdout, stderr } = await fanfold(root, [...command, ...args, '--json'], { env });
    expect(code, `${name}: ${stderr}`).toBe(exitCode);
    outputs[name] = JSON.parse(stdout);
  };
  const repo = '--repo=https://git.example.com/fleet.git';

  await run('init', ['-C', makeFolder()]);
  expect(await fanfold(root, ['build', '--no-such-flag', '--json'], { env })).toMatchObject({ code: 2, stdout: '' });
  await run('describe');
  await run('completion', ['bash']);
  await run('vendor');
  await run('codeowners', ['--check']);
  await run('schemas pull');
  await run('tools install', [makeFolder()]);
  for (const [tool, files] of Object.entries(OLD_REPOSITORIES))
    await run(`import ${tool}`, [makeFolder(files), '-C', makeFolder()]);
  await run('explain', ['shop', at(1)]);
  await run('explain (a cluster)', ['shop', 'eu-1', at(1)]);
  await run('explain (a field)', ['shop', 'eu-1', '--object=Deployment/web', '--field=spec.replicas', at(1)]);
  await run('status', [at(1)]);
  await run('releases');
  for (const question of ['images', 'versions', 'requests', 'objects']) await run(`get ${question}`);
  await run('drill', ['--without=us-1']);
  await run('status (unwell)', ['--check', at(10_000)], 4);
  await run('bootstrap argocd', [repo]);
  await run('bootstrap flux', ['eu-1', repo]);
  await run('bootstrap collector', ['eu-1', repo, '--image=example.com/fanfold:1']);
  await run('collect', ['--from-dir', makeDumps(root), '--push', at(30)]);
  await run('promote', [at(31)]);

  commit(root, { ...release('1.2'), 'templates/widget.yaml': null, 'policies/widget.yaml': null });
  await run('diff');
  await run('diff (since)', ['--since=origin/main']);
  await run('approve', ['--dry-run']);
  await run('build (needs approval)', [], 3);
  const approve = `--approve=${outputs['build (needs approval)'].approval}`;
  await run('build (stale)', ['--check', approve], 4);
  await run('publish', ['--push', '--promote', approve, at(32)]);
  await run('history', ['shop', '--details']);
  await run('rollback', ['shop', '--dry-run']);

  await run('inventory import', [join(makeFolder({ 'all.csv': `${INVENTORY}us-2,prod,us,v1.34\n` }), 'all.csv')]);
  await run('inventory sync');
  writeFiles(root, workerIn('us', [{ clusters: { names: ['us-2'] }, weight: 1 }]));
  await run('build');
  await run('rebalance');
  writeFiles(root, { 'policies/broken.yaml': 'kind: [' });
  await run('build (an error)', [], 1);

  root = checkOut(join(fleet, '../troubled'));
  await run('status (troubled)', [at(1)]);
  await run('explain (a conflict)', ['on-eu-1', at(1)]);
  await run('explain (a held type)', ['on-us-1', at(1)]);
  await run('explain (a handover)', ['api', at(1)]);
  await run('explain (a share)', ['api', 'us-1', at(1)]);
  await run('explain (not placed)', ['paused', 'eu-1', at(1)]);
  await run('promote (halted)', ['shop', at(1)]);
  writeFiles(root, RISKY_CHANGE);
  await run('diff (risky)');
  await run('build (risky)', [], 3);
  return outputs;
}
