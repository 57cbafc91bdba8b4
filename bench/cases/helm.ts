import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { JsonObject } from '../../src/core/json.js';
import { locate } from '../../src/system/programs/locate.js';
import type { Case, Measurement } from '../support/case.js';
import { describeMeasurement, median, timeFanfold, timeOnTwoProcesses } from '../support/measure.js';
import { writeDocuments } from '../support/plain-fleet.js';

const CLUSTERS = 1000;
const SIZES = 8;

export const helm: Case = {
  name: 'helm',
  async run(bench) {
    const root = bench.scratch();
    writeHelmFleet(root);
    const { env, takeRuns } = countingHelm(bench.scratch());
    const runs = { cold: 0, warm: 0 };
    const build = (state: keyof typeof runs): Measurement => {
      for (const folder of state === 'cold' ? ['rendered', '.fanfold-cache'] : ['rendered'])
        rmSync(join(root, folder), { recursive: true, force: true });
      const measurement = timeFanfold(root, ['build'], { env });
      const counted = takeRuns().filter((command) => state === 'warm' || command === 'template');
      runs[state] = Math.max(runs[state], counted.length);
      return measurement;
    };
    const cold = median(3, () => build('cold'));
    const warm = median(3, () => build('warm'));
    const chart = join(root, 'templates/shop');
    const peer = await timeOnTwoProcesses(
      Array.from(
        { length: CLUSTERS },
        (_, index) => ['helm', 'template', 'shop', chart, `--set=replicaCount=${sizeOf(index)}`] as const,
      ),
    );

    bench.note(`${CLUSTERS} clusters with ${SIZES} sets of values, cold`, describeMeasurement(cold));
    bench.note('with a warm cache', describeMeasurement(warm));
    bench.note('helm template once for each cluster, on two processes', `${peer.toFixed(1)} s`);
    bench.target('runs of helm template, cold', runs.cold, { atMost: 2 * SIZES });
    bench.target('Helm processes, warm', runs.warm, { atMost: 0 });
    bench.target('cold build, times faster than helm template', peer / cold.seconds, { atLeast: 10 });
  },
};

function sizeOf(cluster: number): number {
  return 1 + (cluster % SIZES);
}

/** Helm's own starter chart on every cluster, with a replica count from the cluster's properties. */
function writeHelmFleet(root: string): void {
  const ours = (kind: string, name: string, spec: JsonObject): JsonObject => ({
    apiVersion: 'fanfold.dev/v1',
    kind,
    metadata: { name },
    spec,
  });
  mkdirSync(join(root, 'templates'));
  execFileSync('helm', ['create', join(root, 'templates/shop')]);
  writeDocuments(
    root,
    'clusters/all.yaml',
    Array.from({ length: CLUSTERS }, (_, index) =>
      ours('Cluster', `c-${index}`, { properties: { size: sizeOf(index) } }),
    ),
  );
  writeDocuments(root, 'policies/all.yaml', [
    ours('PlacementPolicy', 'everywhere', { workloads: {}, clusters: {} }),
    ours('TraitPolicy', 'size', { workloads: {}, values: { replicaCount: '${{ cluster.properties.size }}' } }),
  ]);
}

/** An environment in which each start of Helm is noted. */
function countingHelm(folder: string): { env: NodeJS.ProcessEnv; takeRuns: () => string[] } {
  const log = join(folder, 'log');
  const script = `#!/bin/sh\necho "$1" >> '${log}'\nexec '${locate('helm')?.path}' "$@"\n`;
  writeFileSync(join(folder, 'helm'), script, { mode: 0o755 });
  const takeRuns = (): string[] => {
    const commands = readFileSync(log, 'utf8').split('\n').filter(Boolean);
    writeFileSync(log, '');
    return commands;
  };
  return { env: { PATH: `${folder}${delimiter}${process.env.PATH}` }, takeRuns };
}
