// Fetches the outside programs that the tests and the benchmark run, into the ignored .tools/ folder.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const environments: Record<string, readonly string[]> = {
  main: [
    'kustomize',
    'kubernetes-client=1.34',
    'kubernetes-server=1.34',
    'etcd',
    'kubernetes-helm=4',
    'go-sops',
    'age',
    'actionlint',
  ],
  gitops: ['argocd-cli=3.4.3', 'redis-server', 'flux=2.8'],
  prometheus: ['prometheus'],
  helm3: ['kubernetes-helm=3'],
};

for (const [name, packages] of Object.entries(environments)) {
  const prefix = resolve(import.meta.dirname, '../.tools', name);
  const receipt = join(prefix, 'fetched.txt');
  const wanted = packages.join(' ');
  if (existsSync(receipt) && readFileSync(receipt, 'utf8') === wanted) continue;

  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const { error, status } = spawnSync('micromamba', ['create', ...options, ...packages], { stdio: 'inherit' });
  if (error) {
    console.error('micromamba is not on PATH, so tests that need a missing outside program will be skipped.');
    break;
  }
  if (status === 0) writeFileSync(receipt, wanted);
  else console.error(`Could not fetch ${wanted}; tests that need them will be skipped.`);
}
