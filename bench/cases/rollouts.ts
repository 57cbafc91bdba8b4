import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { PromoteResult } from '../../src/api/promote.js';
import type { ReleasesResult } from '../../src/api/releases.js';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { Output } from '../../src/output/output.js';
import { diskTree } from '../../src/system/store/disk.js';
import type { Bench, Case, Measurement } from '../support/case.js';
import { describeMeasurement, inTurns, makeCold, timeFanfold } from '../support/measure.js';
import { ours, WORKLOADS, writeDocuments, writePlainFleet } from '../support/plain-fleet.js';
import { shopObjects } from '../support/shop.js';
import { coldBuild } from './build.js';

const prod = { matchLabels: { env: 'prod' } };
const POLICY = ours('RolloutPolicy', 'careful', {
  workloads: {},
  overlap: true,
  waves: [
    { name: 'staging', clusters: { matchLabels: { env: 'staging' } }, soak: '30m' },
    { name: 'canary', clusters: prod, count: '1%' },
    { name: 'quarter', clusters: prod, count: '25%' },
    { name: 'prod', clusters: prod },
  ],
});
const [SINCE, NOW] = ['2026-01-01T00:00:00Z', '2026-01-01T01:00:00Z'];
const PROMOTE = ['promote', '--now', NOW, '--json'];

export const rollouts: Case = {
  name: 'rollouts',
  run(bench) {
    const root = bench.scratch();
    writePlainFleet(root);
    writeDocuments(root, 'policies/rollout.yaml', [POLICY]);
    timeFanfold(root, ['build']);
    const start = stateSize(root);

    // After three rounds, each of the first three waves has a release of its own, and the last has the one before them.
    const release = (version: number): void => {
      for (const name of WORKLOADS)
        writeDocuments(root, `templates/${name}/manifests.yaml`, shopObjects(name, `2.0.${version}`));
    };
    for (const version of [1, 2]) {
      release(version);
      timeFanfold(root, ['build']);
      reportAllWell(root);
      timeFanfold(root, PROMOTE);
    }
    release(3);
    compare('the build that makes a third release of every workload', fromHere(root, ['build'], bench), bench);
    const listed = (JSON.parse(timeFanfold(root, ['releases', '--json']).stdout) as ReleasesResult).releases;
    const rolling = listed.filter(({ state }) => state === 'rolling').length;
    if (rolling !== 3 * WORKLOADS.length) throw new Error(`${rolling} releases are in flight`);
    bench.note('the state, at first and with those in flight', `${start} and ${stateSize(root)}`);
    compare('a build with no change', fromHere(root, ['build'], bench), bench);

    reportAllWell(root);
    const promotion = fromHere(root, PROMOTE, bench, (run) => {
      const { opened } = (JSON.parse(run) as PromoteResult).promotion;
      if (opened.length !== 3 * WORKLOADS.length) throw new Error(`${opened.length} waves opened`);
    });
    compare('the promote that moves three waves of every workload', promotion, bench);
    const [workload = ''] = WORKLOADS;
    const inProd = listed.findLast((each) => each.workload === workload && each.state === 'rolling')?.id ?? '';
    const rollback = fromHere(root, ['rollback', workload, '--release', inProd], bench);
    compare('the rollback of the release in the largest wave', rollback, bench);
  },
};

/** Each run starts from the same output and cache, and the last one's result stays. Cold builds run between them. */
function fromHere(root: string, args: string[], bench: Bench, check?: (stdout: string) => void): Pair {
  const [parts, saved] = [['rendered', '.fanfold-cache'], bench.scratch()];
  for (const part of parts) cpSync(join(root, part), join(saved, part), { recursive: true });
  const measure = (): Measurement => {
    makeCold(root);
    cpSync(saved, root, { recursive: true });
    // The copies have new stamps. In the folder that they came from, the last build has seen every file.
    if (args[0] !== 'build') timeFanfold(root, ['build']);
    const run = timeFanfold(root, args);
    check?.(run.stdout);
    return run;
  };
  const pair = inTurns(3, measure, () => coldBuild(bench, {}));
  rmSync(saved, { recursive: true });
  return pair;
}

type Pair = readonly [measured: Measurement, cold: Measurement];

function stateSize(root: string): string {
  const tree = diskTree(join(root, 'rendered/.fanfold'));
  return `${(tree.paths.reduce((sum, path) => sum + (tree.read(path)?.length ?? 0), 0) / 1e6).toFixed(1)} MB`;
}

function compare(what: string, [measurement, cold]: Pair, bench: Bench): void {
  bench.note(what, `${describeMeasurement(measurement)}, beside a cold build of ${cold.seconds.toFixed(2)} s`);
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
