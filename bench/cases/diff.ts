import type { Case } from '../support/case.js';
import { commitAll, committedFleet } from '../support/git.js';
import { describeMeasurement, inTurns, median, timeFanfold } from '../support/measure.js';
import { WORKLOADS, writeDocuments, writePlainFleet } from '../support/plain-fleet.js';
import { shopObjects } from '../support/shop.js';

export const diff: Case = {
  name: 'diff',
  run(bench) {
    const cold = bench.plainBuild();
    const root = bench.scratch();
    writePlainFleet(root);
    timeFanfold(root, ['build']);

    // The first workload is the one that differs on every cluster, so no two of its files are alike.
    const bumps = { 'one workload': WORKLOADS.slice(0, 1), 'every workload': WORKLOADS };
    for (const [what, workloads] of Object.entries(bumps)) {
      for (const name of workloads)
        writeDocuments(root, `templates/${name}/manifests.yaml`, shopObjects(name, '9.9.9'));
      const measured = median(3, () => timeFanfold(root, ['diff']));
      bench.note(`new images in ${what}`, describeMeasurement(measured));
      bench.target(`${what}, over a cold build`, measured.seconds / cold.seconds, { atMost: 2 });
      bench.target(`${what}, peak`, measured.megabytes, { atMost: 1536 }, ' MB');
    }
  },
};

export const since: Case = {
  name: 'since',
  run(bench) {
    const root = committedFleet(bench.scratch(), '{}');
    timeFanfold(root, ['build']);
    commitAll(root);

    const bumps = { 'a workload that differs on every cluster': WORKLOADS[0], 'another workload': WORKLOADS[1] };
    for (const [what, name = ''] of Object.entries(bumps)) {
      const file = `templates/${name}/manifests.yaml`;
      writeDocuments(root, file, shopObjects(name, '9.9.9'));
      const [plain, measured] = inTurns(
        3,
        () => timeFanfold(root, ['diff']),
        () => timeFanfold(root, ['diff', '--since', 'main']),
      );
      bench.note(`new images in ${what}, diff`, describeMeasurement(plain));
      bench.note(`new images in ${what}, diff --since`, describeMeasurement(measured));
      bench.target(`${what}, over diff`, measured.seconds / plain.seconds, { atMost: 1.5 });
      writeDocuments(root, file, shopObjects(name));
    }
  },
};
