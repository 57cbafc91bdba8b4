import { build } from '../../src/api/build.js';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { loadSettings } from '../../src/fleet/settings.js';
import { readPublished } from '../../src/output/find/published.js';
import { smallFleet, yaml } from './fleets.js';
import { makeFolder, writeFiles } from './folders.js';

export const NOW = '2026-01-01T12:00:00Z';

/** A built fleet whose clusters all report that they are well, but for `changes` (`null` for no report). */
export async function reported(changes = {}, files = {}) {
  const root = makeFolder(smallFleet(files));
  await build({ root });
  const published = await readPublished(root, loadSettings(root, new Diagnostics()), new Diagnostics());
  for (const name of published.output.clusters.filter((each) => changes[each] !== null)) {
    const { shop, ...rest } = changes[name] ?? {};
    const well = { sync: 'Current', health: 'Healthy', since: '2025-12-29T00:00:00Z' };
    const entry = (workload) => ({
      revision: published.output.revision(name, workload),
      ...well,
      ...(workload === 'shop' && shop),
    });
    const workloads = Object.fromEntries(published.output.workloadsOn(name).map((each) => [each, entry(each)]));
    const head = { apiVersion: 'fanfold.dev/v1', kind: 'ClusterReport', metadata: { name } };
    const report = { ...head, observedAt: '2026-01-01T11:55:00Z', reachable: true, workloads, ...rest };
    writeFiles(root, { [`status/clusters/${name}.yaml`]: yaml(report) });
  }
  return root;
}
