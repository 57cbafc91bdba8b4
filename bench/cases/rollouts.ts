import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { PromoteResult } from '../../src/api/promote.js';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { Output } from '../../src/output/output.js';
import { diskTree } from '../../src/system/store/disk.js';
import type { Bench, Case, Measurement } from '../support/case.js';
import { describeMeasurement, median, timeFanfold } from '../support/measure.js';
import { ours, WORKLOADS, writeDocuments, writePlainFleet } from '../support/plain-fleet.js';
import { shopObjects } from '../support/shop.js';

const prod = { matchLabels: { env: 'prod' } };
const POLICY = ours('RolloutPolicy', 'careful', {
  workloads: {},
  waves: [
    { name: 'staging', clusters: { matchLabels: { env: 'staging' } }, soak: '30m' },
    { name: 'canary', clusters: prod, count: '1%' },
    { name: 'quarter', clusters: prod, count: '25%' },
    { name: 'prod', clusters: prod },
  ],
});
const [SINCE, NOW] = ['2026-01-01T00:00:00Z', '2026-01-01T01:00:00Z'];

export const rollouts: Case = {
  name: 'rollouts',
  run(bench) {
    const root = bench.scratch();
    writePlainFleet(root);
    writeDocuments(root, 'policies/rollout.yaml', [POLICY]);
    timeFanfold(root, ['build']);

    let version = 0;
    const held = median(3, () => {
      version++;
      for (const name of WORKLOADS)
        writeDocuments(root, `templates/${name}/manifests.yaml`, shopObjects(name, `2.0.${version}`));
      return timeFanfold(root, ['build']);
    });
    compare('a build with every workload changed, and three of four waves held', held, bench);

    for (const wave of ['canary', 'quarter', 'prod']) {
      reportAllWell(root);
      compare(`the promote that opens ${wave} for every workload`, timePromote(root, wave, bench), bench);
    }
  },
};

/** Each run starts from the same output. */
function timePromote(root: string, wave: string, bench: Bench): Measurement {
  const [rendered, saved] = [join(root, 'rendered'), bench.scratch()];
  cpSync(rendered, saved, { recursive: true });
  const measurement = median(3, () => {
    rmSync(rendered, { recursive: true });
    cpSync(saved, rendered, { recursive: true });
    const run = timeFanfold(root, ['promote', '--now', NOW, '--json']);
    const opened = (JSON.parse(run.stdout) as PromoteResult).promotion.opened.filter((each) => each.wave === wave);
    if (opened.length !== WORKLOADS.length) throw new Error(`${wave} opened for ${opened.length} workloads`);
    return run;
  });
  rmSync(saved, { recursive: true });
  return measurement;
}

function compare(what: string, measurement: Measurement, bench: Bench): void {
  const cold = bench.plainBuild();
  bench.note(what, describeMeasurement(measurement));
  bench.target('  over cold', measurement.seconds / cold.seconds, { atMost: 2 });
  bench.target('  peak', measurement.megabytes, { atMost: 1024 }, ' MB');
}

function reportAllWell(root: string): void {
  const output = Output.read(diskTree(join(root, 'rendered')), 'rendered', new Diagnostics());
  for (const name of output.clusters) {
    const entries = WORKLOADS.map(
      (workload) =>
        [
          workload,
          { revision: output.revision(name, workload), sync: 'Current', health: 'Healthy', since: SINCE },
        ] as const,
    );
    const report = { metadata: { name }, observedAt: NOW, reachable: true, workloads: Object.fromEntries(entries) };
    writeDocuments(root, `status/clusters/${name}.yaml`, [
      { apiVersion: 'fanfold.dev/v1', kind: 'ClusterReport', ...report },
    ]);
  }
}
