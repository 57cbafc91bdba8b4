import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually } from '../../support/argocd.js';
import { freePorts } from '../../support/cluster.js';
import { cluster, deployment, ours, placement, workload, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
import { makeRepository } from '../../support/git.js';
import { check, prometheusCommand } from '../../support/prometheus.js';
import { syncedFleet } from '../../support/synced-fleet.js';

// A third fleet under the same Argo CD, with one workload that gets a stream of releases.

const [EARLY, LATE] = ['early', 'late'];
const BAD = 3;
const SERVE_FILE = `const [, port, file] = process.argv;
http.createServer((_, response) => response.end(fs.readFileSync(file))).listen(port, '127.0.0.1');`;

const release = (tag) => ({ 'templates/till/all.yaml': yaml(deployment('till', { image: `till:${tag}` })) });
const metrics = (tag) => ({ metrics: `error_ratio{cluster="${EARLY}"} ${tag === BAD ? 0.2 : 0.001}\n` });

/** `rig` gives an Argo CD that syncs the two clusters. */
export function shipsReleases(rig, [first, second]) {
  let argo, fleet, exported;
  const live = (real) => argo.get(real, '/apis/apps/v1/namespaces/third/deployments/till');
  const runs = (real, tag) =>
    eventually(async () => {
      const { metadata, spec, status } = await live(real);
      expect(spec.template.spec.containers[0].image).toBe(`till:${tag}`);
      expect(status).toMatchObject({
        observedGeneration: metadata.generation,
        replicas: 1,
        updatedReplicas: 1,
        readyReplicas: 1,
      });
    });
  const reports = (name, more = {}, ...flags) =>
    eventually(async () => {
      const { clusters } = await fleet.json('collect', '--push', `--cluster=${name}`, ...flags);
      expect(clusters[0].workloads.till).toEqual({ sync: 'Current', health: 'Healthy', ...more });
    });
  const releases = async () =>
    (await fleet.json('releases', 'till')).releases.map(({ images, state }) => `${images} ${state}`);

  /** No container really runs, so the test exports the metric of the image that it finds on the first cluster. */
  async function measures(tag, errors, ...flags) {
    await runs(first, tag);
    writeFiles(exported, metrics(tag));
    await reports(EARLY, { checks: { errors } }, ...flags);
  }
  /** What the pipeline does every hour, and after each report. */
  async function promote() {
    const { promotion } = await fleet.json('publish', '--promote', '--push');
    await fleet.refresh();
    return promotion;
  }

  it('has two releases in flight, and gives the second cluster the one that has passed', async () => {
    argo = rig();
    const [port, exporter] = await freePorts(2);
    exported = makeFolder(metrics(0));
    argo.clusters.run('exporter', [process.execPath, '-e', SERVE_FILE, `${exporter}`, join(exported, 'metrics')]);
    const scrape = {
      job_name: 'till',
      scrape_interval: '1s',
      static_configs: [{ targets: [`127.0.0.1:${exporter}`] }],
    };
    argo.clusters.run('prometheus', prometheusCommand(port, { config: { scrape_configs: [scrape] } }));

    const checks = [check('errors', '${{ cluster.properties.metrics }}', 'error_ratio{cluster="${{ cluster.name }}"}')];
    const waves = [{ name: EARLY, clusters: { names: [EARLY] }, checks }];
    const properties = { metrics: `http://127.0.0.1:${port}` };
    await argo.kubectl(['create', '-f', '-'], yaml(argo.alias(EARLY, first), argo.alias(LATE, second)));
    const root = makeRepository({
      'clusters/all.yaml': yaml(
        cluster(EARLY, {}, { context: first, properties }),
        cluster(LATE, {}, { context: second }),
      ),
      'policies/all.yaml': yaml(
        placement('all'),
        ours('RolloutPolicy', 'stream', { workloads: {}, overlap: true, onFailure: 'rollback', waves }),
      ),
      'templates/till/workload.yaml': yaml(workload('till', { namespace: 'third' })),
    });
    fleet = syncedFleet(argo, root);
    await fleet.publish(release(0));
    await Promise.all([EARLY, LATE].map((name) => fleet.bootstrap(name)));
    await Promise.all([first, second].map((real) => runs(real, 0)));

    await fleet.publish(release(1));
    await measures(1, 'passed');
    await fleet.publish(release(2));
    expect(await releases()).toEqual(['till:2 rolling', 'till:1 rolling', 'till:0 complete']);
    await promote();
    await Promise.all([runs(first, 2), runs(second, 1)]);
  });

  it('rolls back a third that fails its check, which the second cluster never sees', async () => {
    await reports(LATE);
    await measures(2, 'passed', '--from=argocd');
    await promote();
    await runs(second, 2);
    // The last wave is now free, so that only the check keeps the next release from it.
    await reports(LATE);

    await fleet.publish(release(BAD));
    await measures(BAD, 'failed');
    const { opened, rolledBack } = await promote();
    expect([opened, rolledBack.length]).toEqual([[], 1]);
    await measures(2, 'passed');
    expect((await promote()).opened).toEqual([]);
    expect((await releases())[0]).toBe(`till:${BAD} rejected`);

    // The generation counts every change to the spec, however brief.
    await fleet.synced(LATE, 'till');
    await runs(second, 2);
    expect((await live(second)).metadata.generation).toBe(3);
    const started = (real) =>
      argo.kubelet.started.filter((pod) => pod.cluster === real && pod.namespace === 'third').map(({ image }) => image);
    expect(started(first)).toEqual(['till:0', 'till:1', 'till:2', 'till:3', 'till:2']);
    expect(started(second)).toEqual(['till:0', 'till:1', 'till:2']);
  });
}
