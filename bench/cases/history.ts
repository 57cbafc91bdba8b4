import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { joined } from '../../src/core/bytes.js';
import { shortHash } from '../../src/core/hash.js';
import { splitDocuments } from '../../src/core/kube/yaml/read-own.js';
import { fileContent } from '../../src/output/files.js';
import type { Case, Measurement } from '../support/case.js';
import { commitAll, committedFleet, git } from '../support/git.js';
import { describeMeasurement, inTurns, timeFanfold } from '../support/measure.js';
import { WORKLOADS } from '../support/plain-fleet.js';

const COMMITS = 1000;
const CLUSTER = 'cluster-00001';

/** `history` for one cluster of the plain case, against `git log -p` of its folder. */
export const history: Case = {
  name: 'history',
  run(bench) {
    const root = committedFleet(bench.scratch(), '{}');
    timeFanfold(root, ['build']);
    commitAll(root);
    execFileSync('git', ['fast-import', '--quiet'], { cwd: root, input: releases(root) });
    git(root, 'gc', '--quiet');

    const ask = (): Measurement => {
      const run = timeFanfold(root, ['history', '--cluster', CLUSTER]);
      const found = run.stdout.match(/: image: .* → /g)?.length;
      if (found !== COMMITS) throw new Error(`history listed ${found} new images, and not ${COMMITS}`);
      return run;
    };
    const log = (): Measurement => {
      const started = performance.now();
      execFileSync('git', ['log', '-p', '--', `rendered/${CLUSTER}`], { cwd: root, maxBuffer: 2 ** 30 });
      return { seconds: (performance.now() - started) / 1000, megabytes: 0 };
    };
    const [ours, gits, startUp, least] = inTurns(
      5,
      ask,
      log,
      () => timeFanfold(root, ['--version']),
      () => timeFanfold(root, ['history', '--cluster', CLUSTER, '--since', '2100-01-01']),
    );
    bench.note(`history of one cluster, over ${COMMITS} commits`, describeMeasurement(ours));
    bench.note('git log -p of its folder', `${gits.seconds.toFixed(2)} s`);
    bench.note('start-up, as --version', `${startUp.seconds.toFixed(2)} s`);
    bench.note('history of a span with no change', `${least.seconds.toFixed(2)} s`);
    bench.target(
      'history less start-up, against git',
      (ours.seconds - startUp.seconds) / gits.seconds,
      { atMost: 3 },
      '×',
    );
  },
};

/**
 * A stream for `git fast-import`, in which each commit changes all twelve images of one workload, in its source and its
 * output. Only the one cluster's output changes: neither command looks into the others' folders.
 */
function releases(root: string): string {
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const start = Math.ceil(Date.now() / 1000);
  const commits = Array.from({ length: COMMITS }, (_, index) => {
    const workload = WORKLOADS[index % WORKLOADS.length];
    const [source, output] = [`templates/${workload}/manifests.yaml`, `rendered/${CLUSTER}/${workload}/manifests.yaml`];
    const bumped = (path: string): string =>
      readFileSync(join(root, path), 'utf8').replaceAll(':1.0.0', `:1.1.${index}`);
    const documents = splitDocuments(bumped(output)).map((text) => ({
      text: text.includes(' image: ') ? text.replace(/(?<=\/digest: ).*/, `"${shortHash(text)}"`) : text,
    }));
    return [
      `commit refs/heads/main\ncommitter Bench <bench@localhost> ${start + index} +0000\n`,
      data(`Release ${workload} 1.1.${index}`),
      index === 0 ? 'from refs/heads/main^0\n' : '',
      `M 100644 inline ${source}\n${data(bumped(source))}`,
      `M 100644 inline ${output}\n${data(joined(fileContent(documents).parts()).toString())}`,
    ].join('');
  });
  return commits.join('');
}
