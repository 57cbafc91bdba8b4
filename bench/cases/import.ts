import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { JsonObject } from '../../src/core/json.js';
import { locate } from '../../src/system/programs/locate.js';
import type { Case } from '../support/case.js';
import { describeMeasurement, repository, timeFanfold, timeOnTwoProcesses } from '../support/measure.js';
import { writeDocuments } from '../support/plain-fleet.js';

const KUSTOMIZATIONS = Number(process.env.KUSTOMIZATIONS ?? 500);
const CLUSTERS = ['staging', 'production'];
const TOOLS = `${join(repository, '.tools/gitops/bin')}${delimiter}${process.env.PATH}`;

export const importFlux: Case = {
  name: 'import',
  async run(bench) {
    const old = bench.scratch();
    writeRepository(old);
    const args = ['import', 'flux', old];
    const whole = timeFanfold(bench.scratch(), args, { env: { PATH: TOOLS } });

    // A second import notes each run of a program, with a copy of its files, so that the runs can be repeated alone.
    const { env, runs } = recording(bench.scratch());
    timeFanfold(bench.scratch(), args, { env });
    const programs = await timeOnTwoProcesses(runs());

    bench.note(`${KUSTOMIZATIONS} Kustomizations on ${CLUSTERS.length} clusters`, describeMeasurement(whole));
    bench.note(`its ${runs().length} runs of flux and kustomize, on two processes`, `${programs.toFixed(1)} s`);
    bench.target('import, times the outside programs', whole.seconds / programs, { atMost: 2 });
  },
};

/** Each application has a base, an overlay for each cluster, variables, and a dependency on the first. */
function writeRepository(root: string): void {
  const overlay = (fields: JsonObject): JsonObject[] => [
    { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', ...fields },
  ];
  const names = Array.from({ length: KUSTOMIZATIONS / CLUSTERS.length }, (_, index) => `app-${index}`);
  for (const name of names) {
    writeDocuments(root, `apps/${name}/base/app.yaml`, application(name));
    writeDocuments(root, `apps/${name}/base/kustomization.yaml`, overlay({ resources: ['app.yaml'] }));
    for (const [index, cluster] of CLUSTERS.entries()) {
      const fields = { resources: ['../base'], replicas: [{ name, count: index + 1 }] };
      writeDocuments(root, `apps/${name}/${cluster}/kustomization.yaml`, overlay(fields));
    }
  }
  for (const cluster of CLUSTERS) {
    const metadata = (name: string): JsonObject => ({ name, namespace: 'flux-system' });
    const kustomizations = names.map((name, index) => ({
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: metadata(name),
      spec: {
        interval: '10m',
        prune: true,
        path: `./apps/${name}/${cluster}`,
        sourceRef: { kind: 'GitRepository', name: 'flux-system' },
        targetNamespace: 'default',
        postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'settings' }] },
        dependsOn: index === 0 ? [] : [{ name: 'app-0' }],
      },
    }));
    const data = { DOMAIN: `${cluster}.example.com` };
    writeDocuments(root, `clusters/${cluster}/apps.yaml`, kustomizations);
    writeDocuments(root, `clusters/${cluster}/settings.yaml`, [
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadata('settings'), data },
    ]);
  }
}

function application(name: string): JsonObject[] {
  const labels = { app: name };
  const container = { name, image: `example.com/${name}:1`, env: [{ name: 'DOMAIN', value: '${DOMAIN}' }] };
  const template = { metadata: { labels }, spec: { containers: [container] } };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      spec: { selector: { matchLabels: labels }, template },
    },
    { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: { selector: labels, ports: [{ port: 80 }] } },
  ];
}

function recording(folder: string): { env: NodeJS.ProcessEnv; runs: () => [string, ...string[]][] } {
  const [log, copies] = [join(folder, 'log'), join(folder, 'copies')];
  mkdirSync(copies);
  const programs = { flux: join(repository, '.tools/gitops/bin/flux'), kustomize: locate('kustomize')?.path };
  for (const [name, path] of Object.entries(programs)) {
    const script = `#!/bin/sh
from=$(echo "$*" | grep -o '/[^ =]*/fanfold-[^/]*/x[^/ ]*' | tail -n 1)
if [ -n "$from" ]; then
  cp -R "$from" '${copies}/'$$
  echo '${path}' "$*" | sed "s|$from|${copies}/$$|g" >> '${log}'
fi
exec '${path}' "$@"
`;
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  }
  const lines = (): string[] => readFileSync(log, 'utf8').split('\n').filter(Boolean);
  const runs = (): [string, ...string[]][] => lines().map((line) => line.split(' ') as [string, ...string[]]);
  return { env: { PATH: `${folder}${delimiter}${TOOLS}` }, runs };
}
