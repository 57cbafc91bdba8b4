import { place } from '../../src/compile/place/place.js';
import { Diagnostics } from '../../src/core/diagnostics.js';
import type { JsonObject } from '../../src/core/json.js';
import { loadFleet } from '../../src/fleet/load.js';
import type { Bench, Case, Measurement } from '../support/case.js';
import { describeMeasurement, makeCold, median, timeFanfold } from '../support/measure.js';
import { clustersOf, ours, writeDocuments, writePlainFleet } from '../support/plain-fleet.js';

const POLICIES = 500;

const PICKS: readonly JsonObject[] = [
  { count: 3, spread: [{ label: 'cloud' }] },
  { count: 8, spread: [{ label: 'region' }, { label: 'cloud' }] },
  { count: 12, spread: [{ label: 'region' }, { label: 'cloud' }, { label: 'zone', maxSkew: 2 }] },
  { onePer: 'region', spread: [{ label: 'cloud' }] },
  { count: 5, spread: [{ label: 'region' }], prefer: [{ clusters: { matchLabels: { cloud: 'gcp' } }, weight: 10 }] },
];

export const placement: Case = {
  name: 'placement',
  run(bench) {
    const plain = bench.plainBuild();
    const small = measurePlacement(bench, 1000);
    const large = measurePlacement(bench, 10_000);
    bench.target(`a build of ${POLICIES} picks, over the plain case`, small.build.seconds / plain.seconds, {
      atMost: 1,
    });
    bench.target('ten times the clusters, whole build', large.build.seconds / small.build.seconds, { atMost: 13 });
    bench.target('ten times the clusters, placing alone', large.placing / small.placing, { atMost: 13 });
  },
};

export const explain: Case = {
  name: 'explain',
  run(bench) {
    const plain = bench.plainBuild();
    const root = bench.scratch();
    writePlainFleet(root);
    timeFanfold(root, ['build']);
    for (const operands of [['shop-0'], ['shop-0', 'cluster-00001']]) {
      const run = median(5, () => timeFanfold(root, ['explain', ...operands]));
      bench.note(`explain ${operands.join(' ')}`, describeMeasurement(run));
      bench.target('over the cold build', run.seconds / plain.seconds, { atMost: 0.33 });
    }
  },
};

function measurePlacement(bench: Bench, clusters: number): { build: Measurement; placing: number } {
  const root = bench.scratch();
  writePickingFleet(root, clusters);
  const build = median(3, () => {
    makeCold(root);
    return timeFanfold(root, ['build']);
  });
  const diagnostics = new Diagnostics();
  const fleet = loadFleet(root, diagnostics);
  const { seconds: placing } = median(3, () => {
    const started = performance.now();
    place(fleet, { kept: new Map() }, diagnostics);
    return { seconds: (performance.now() - started) / 1000, megabytes: 0 };
  });
  diagnostics.stopOnErrors();
  bench.note(`${clusters} clusters`, `cold build ${describeMeasurement(build)}; placing alone ${placing.toFixed(2)} s`);
  return { build, placing };
}

/** Each policy places a small workload of its own, and every fourth goes through a Location. */
function writePickingFleet(root: string, clusters: number): void {
  const inventory = clustersOf(clusters).map(({ name, labels }, index) =>
    ours('Cluster', name, {}, { ...labels, zone: `zone-${index % 7}` }),
  );
  const prod = { matchLabels: { env: 'prod' } };
  const location = ours('Location', 'prod', { clusters: prod, expose: ['region', 'cloud', 'zone'] });
  writeDocuments(root, 'clusters/all.yaml', [...inventory, location]);
  const policies = Array.from({ length: POLICIES }, (_, index) => {
    const name = `app-${index}`;
    writeDocuments(root, `templates/${name}.yaml`, [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } }]);
    const where = index % 4 === 0 ? { locations: { names: ['prod'] } } : { clusters: prod };
    return ours('PlacementPolicy', name, { workloads: { names: [name] }, ...where, pick: PICKS[index % PICKS.length] });
  });
  writeDocuments(root, 'policies/all.yaml', policies);
}
