import type { Case } from '../support/case.js';
import { TIME, writeDumps } from '../support/dumps.js';
import { commitAll, committedFleet, git } from '../support/git.js';
import { timeFanfold } from '../support/measure.js';
import { ours, WORKLOADS, writeDocuments } from '../support/plain-fleet.js';
import { shopObjects } from '../support/shop.js';

const CLUSTERS = 100;
const HEARTBEATS_A_DAY = 4;
const HEARTBEAT_MS = (24 / HEARTBEATS_A_DAY) * 3_600_000;

/** How much a packed repository grows by a day's change, and by a day's reports. */
export const repository: Case = {
  name: 'repository',
  run(bench) {
    const [root, dumps] = [committedFleet(bench.scratch(), '{}', { clusters: CLUSTERS }), bench.scratch()];
    const packed = (): number => {
      git(root, 'gc', '--quiet', '--prune=now');
      return Number(/size-pack: (\d+)/.exec(git(root, 'count-objects', '-v'))?.[1]) / 1024;
    };
    let rounds = 0;
    const collect = (): void => {
      const now = new Date(Date.parse(TIME) + rounds++ * HEARTBEAT_MS).toISOString();
      timeFanfold(root, ['collect', '--from-dir', dumps, '--now', now, '--commit']);
    };
    timeFanfold(root, ['publish']);
    writeDumps(root, dumps);
    collect();
    const first = packed();

    // Each day, every image of one workload changes on every cluster.
    const changeEach = (version: string, ...flags: string[]): number => {
      for (const name of WORKLOADS) {
        writeDocuments(root, `templates/${name}/manifests.yaml`, shopObjects(name, version));
        commitAll(root);
        timeFanfold(root, ['publish']);
        if (flags.length > 0) timeFanfold(root, ['publish', ...flags]);
      }
      return packed();
    };
    const changed = changeEach('2.0.0');
    writeDumps(root, dumps);
    const days = 3;
    for (let round = 0; round < days * HEARTBEATS_A_DAY; round++) collect();
    const reported = packed();

    const waves = [{ name: 'canary', count: '10%' }];
    writeDocuments(root, 'policies/rollout.yaml', [
      ours('RolloutPolicy', 'careful', { workloads: {}, overlap: true, waves }),
    ]);
    commitAll(root);
    timeFanfold(root, ['publish']);
    const tracked = packed();
    const released = changeEach('3.0.0', '--promote', '--force');

    const yearly = (megabytes: number, sampled: number): string =>
      `${((megabytes / sampled) * 365).toFixed(0)} MB a year`;
    bench.note(`${CLUSTERS} clusters, packed, at first`, `${first.toFixed(2)} MB`);
    bench.note(`a change a day, from ${WORKLOADS.length} days`, yearly(changed - first, WORKLOADS.length));
    bench.note('the same as tracked releases, in two waves', yearly(released - tracked, WORKLOADS.length));
    bench.note(`${HEARTBEATS_A_DAY} rounds of reports a day, from ${days} days`, yearly(reported - changed, days));
  },
};
