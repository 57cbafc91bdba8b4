import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { BuildResult } from '../../src/index.js';
import type { Bench, Case } from '../support/case.js';
import { timeKustomize } from '../support/kustomize.js';
import {
  bin,
  describeMeasurement,
  makeCold,
  median,
  middleOf,
  repository,
  timeFanfold,
  timeNode,
} from '../support/measure.js';
import { WORKLOADS, writeDocuments, writePlainFleet } from '../support/plain-fleet.js';
import { shopObjects } from '../support/shop.js';

export const plain: Case = {
  name: 'plain',
  async run(bench) {
    const cold = bench.plainBuild();
    const peer = await timeKustomize(bench, WORKLOADS.slice(0, 1));
    bench.target('cold build, times faster than kustomize', peer / cold.seconds, { atLeast: 110 });
    bench.target('cold build, peak', cold.megabytes, { atMost: 1024 }, ' MB');

    const root = bench.scratch();
    writePlainFleet(root);
    timeFanfold(root, ['build']);
    notePlainWrite(join(root, 'rendered'), bench);

    // The three are close, so they take turns: a machine whose speed drifts then favours none.
    let strays = 0;
    const rounds = Array.from({ length: 7 }, (_, round) => {
      const fresh = coldBuild(bench, {});
      const same = timeFanfold(root, ['build']);
      writeDocuments(root, 'templates/shop-5/manifests.yaml', shopObjects('shop-5', `1.0.${round + 1}`));
      const changed = timeFanfold(root, ['build', '--json']);
      const { changes } = JSON.parse(changed.stdout) as BuildResult;
      strays += changes.filter(({ path }) => !path.includes('/shop-5/')).length;
      return { fresh, same, changed };
    });
    const fresh = middleOf(rounds.map((round) => round.fresh));
    bench.note('cold, between these', describeMeasurement(fresh));
    for (const [what, key, atMost] of [
      ['no change', 'same', 0.4],
      ['one workload changed', 'changed', 0.5],
    ] as const) {
      const warm = middleOf(rounds.map((round) => round[key]));
      bench.note(what, describeMeasurement(warm));
      bench.target(`${what}, over cold`, warm.seconds / fresh.seconds, { atMost });
    }
    bench.target("other workloads' files written", strays, { atMost: 0 });
  },
};

export const allDiffer: Case = {
  name: 'all-differ',
  async run(bench) {
    const rounds = [1, 2, 3].map(() => {
      const root = bench.scratch();
      writePlainFleet(root, { differing: WORKLOADS });
      return { cold: timeFanfold(root, ['build']), same: timeFanfold(root, ['build']) };
    });
    const [cold, same] = [middleOf(rounds.map((round) => round.cold)), middleOf(rounds.map((round) => round.same))];
    const peer = await timeKustomize(bench, WORKLOADS);
    bench.note('every Deployment differs on every cluster', describeMeasurement(cold));
    bench.target('times faster than kustomize', peer / cold.seconds, { atLeast: 50 });
    bench.note('no change', describeMeasurement(same));
    bench.target('no change, over cold', same.seconds / cold.seconds, { atMost: 0.4 });
  },
};

export const tenThousand: Case = {
  name: 'ten-thousand',
  run(bench) {
    const small = bench.plainBuild();
    const large = coldBuild(bench, { clusters: 10_000 });
    bench.note('10,000 clusters', describeMeasurement(large));
    bench.target('over the time for 1,000', large.seconds / small.seconds, { atMost: 12 });
    bench.target('peak', large.megabytes, { atMost: 1536 }, ' MB');
  },
};

export const startUp: Case = {
  name: 'start-up',
  run(bench) {
    const root = bench.scratch();
    for (const part of ['templates', 'clusters', 'policies', 'fanfold.yaml'])
      cpSync(join(repository, part), join(root, part), { recursive: true });
    writeFileSync(join(root, 'empty.js'), '');
    const bare = median(15, () => timeNode([join(root, 'empty.js')]));
    const help = median(15, () => timeNode([bin, '--help']));
    const example = median(9, () => {
      makeCold(root);
      return timeFanfold(root, ['build']);
    });
    bench.note(
      'bare node; --help; the example fleet',
      [bare, help, example].map(({ seconds }) => `${(seconds * 1000).toFixed(0)} ms`).join('; '),
    );
    bench.target('--help, over bare node', help.seconds / bare.seconds, { atMost: 2 });
    bench.target('the example fleet, over bare node', example.seconds / bare.seconds, { atMost: 10 });
  },
};

export function coldBuild(
  bench: Pick<Bench, 'scratch'>,
  options: Parameters<typeof writePlainFleet>[1],
): ReturnType<typeof timeFanfold> {
  const root = bench.scratch();
  writePlainFleet(root, options);
  return timeFanfold(root, ['build']);
}

/** The floor: the same bytes, already in memory, written one file after another. */
function notePlainWrite(output: string, bench: Bench): void {
  const files = readdirSync(output, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((path) => [relative(output, path), readFileSync(path)] as const);
  const copy = bench.scratch();
  spawnSync('sync');
  const started = performance.now();
  for (const [path, bytes] of files) {
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    writeFileSync(join(copy, path), bytes);
  }
  const size = files.reduce((sum, [, bytes]) => sum + bytes.length, 0) / 1e6;
  bench.note(
    `a plain write of the same ${files.length} files, ${size.toFixed(0)} MB`,
    `${((performance.now() - started) / 1000).toFixed(2)} s`,
  );
}
