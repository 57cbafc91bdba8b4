import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bench, Case, Measurement } from '../support/case.js';
import { changeOneLine, timeHelmAndKustomize, writeChartFleet } from '../support/chart-fleet.js';
import { commitAll, git } from '../support/git.js';
import { describeMeasurement, median, middleOf, timeFanfold } from '../support/measure.js';

const CACHE = '.fanfold-cache';

export const charts: Case = {
  name: 'charts',
  async run(bench) {
    const { both, helmAlone } = await timeHelmAndKustomize(bench, 100);
    bench.note('Helm and kustomize on two processes', `${both.toFixed(1)} s`);
    bench.note('Helm alone, without crds/', `${helmAlone.toFixed(1)} s`);
    const report = (what: string, measured: Measurement, atLeast: number): void => {
      bench.note(what, describeMeasurement(measured));
      bench.target(`${what}, times faster than they`, both / measured.seconds, { atLeast });
    };

    const root = bench.scratch();
    const cold = median(3, () => coldCharts(root, 100));
    report('100 clusters, cold', cold, 1.1);
    bench.target('100 clusters, cold, peak', cold.megabytes, { atMost: 800 }, ' MB');

    const rounds = [1, 2, 3].map((round) => {
      changeOneLine(root, round);
      return { diff: timeFanfold(root, ['diff']), build: timeFanfold(root, ['build']) };
    });
    for (const command of ['diff', 'build'] as const)
      report(`one line changed, ${command}`, middleOf(rounds.map((round) => round[command])), 8);
    const explain = median(3, () => timeFanfold(root, ['explain', 'monitoring', 'cluster-00007']));
    bench.note('explain, for the chart on one cluster', describeMeasurement(explain));

    git(root, 'init', '--quiet', '--initial-branch=main');
    commitAll(root);
    timeFanfold(root, ['publish']);
    const published = [4, 5, 6].map((round) => {
      changeOneLine(root, round);
      commitAll(root);
      return timeFanfold(root, ['publish']);
    });
    report('one line changed, publish', middleOf(published), 8);
    timePipeline(bench, root);
  },
};

/** As a pipeline runs it: in a fresh shallow clone, with the cache of the run before. */
function timePipeline(bench: Bench, root: string): void {
  const inClone = (...args: string[]): Measurement => {
    const clone = bench.scratch();
    git(clone, 'clone', '--quiet', '--depth=2', '--no-checkout', `file://${root}`, '.');
    // The publishing job leaves the output in git.
    if (args[0] === 'publish') git(clone, 'sparse-checkout', 'set', '--no-cone', '/*', '!/rendered/');
    git(clone, 'checkout', '--quiet');
    cpSync(join(root, CACHE), join(clone, CACHE), { recursive: true });
    const measured = timeFanfold(clone, args);
    rmSync(clone, { recursive: true });
    return measured;
  };
  timeFanfold(root, ['publish', '--promote']);
  bench.note('in a fresh clone, the hourly publish --promote', describeMeasurement(inClone('publish', '--promote')));
  changeOneLine(root, 7);
  commitAll(root);
  for (const args of [['diff'], ['diff', '--since', 'HEAD^'], ['publish']])
    bench.note(`in a fresh clone, one line changed, ${args.join(' ')}`, describeMeasurement(inClone(...args)));
}

export const thousandCharts: Case = {
  name: 'thousand-charts',
  run(bench) {
    const [small, large] = [coldCharts(bench.scratch(), 100), coldCharts(bench.scratch(), 1000)];
    bench.note('100 clusters; 1,000 clusters', [small, large].map(describeMeasurement).join('; '));
    bench.target('over the time for 100', large.seconds / small.seconds, { atMost: 11 });
    bench.target('peak', large.megabytes, { atMost: 1536 }, ' MB');
  },
};

function coldCharts(root: string, clusters: number): Measurement {
  rmSync(root, { recursive: true });
  writeChartFleet(root, clusters);
  writeFileSync(join(root, 'fanfold.yaml'), '');
  return timeFanfold(root, ['build']);
}
