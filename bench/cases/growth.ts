import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import type { Bench, Case, Measurement } from '../support/case.js';
import { describeMeasurement, median, timeFanfold } from '../support/measure.js';

type Files = Readonly<Record<string, readonly object[]>>;

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i));
const filesOf = (count: number, make: (index: number) => Files): Files =>
  Object.fromEntries(times(count, make).flatMap((files) => Object.entries(files)));

const ours = (kind: string, name: string, spec: object): object => ({
  apiVersion: 'fanfold.dev/v1',
  kind,
  metadata: { name },
  spec,
});
const configMap = (name: string, keys = 3): object => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default' },
  data: Object.fromEntries(times(keys, (key) => [`key-${key}`, `value: ${key}`])),
});
const deployment = (name: string): object => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace: 'default' },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: 'main', image: 'example.com/a:1', envFrom: [{ configMapRef: { name } }] }] },
    },
  },
});
const pair = (index: number): object[] => [deployment(`app-${index}`), configMap(`app-${index}`)];
const traits = (name: string, list: readonly object[], more: object = {}): object =>
  ours('TraitPolicy', name, { traits: list, ...more });
const label = (key: string): object => ({ type: 'labels', properties: { set: { [key]: 'set' } } });

const base: Files = {
  'clusters/all.yaml': times(3, (index) => ours('Cluster', `cluster-${index}`, {})),
  'policies/all.yaml': [ours('PlacementPolicy', 'all', { workloads: {}, clusters: {} })],
  'templates/first.yaml': [configMap('first')],
};

/** Each makes a fleet of a size, beside the largest that is usual. */
const shapes: Readonly<Record<string, readonly [usual: number, make: (size: number) => Files]>> = {
  'keys in one object': [4000, (size) => ({ 'templates/a.yaml': [configMap('a', size)] })],
  'pairs of objects in one file': [500, (size) => ({ 'templates/a.yaml': times(size, pair).flat() })],
  'files in one workload': [500, (size) => filesOf(size, (i) => ({ [`templates/a/${i}.yaml`]: pair(i) }))],
  'pairs of objects under traits': [
    300,
    (size) => ({
      'templates/a.yaml': times(size, pair).flat(),
      'policies/traits.yaml': [
        traits('all', [
          label('team'),
          { type: 'configHash' },
          { type: 'disruptionBudget', target: { kind: 'Deployment' }, properties: { maxUnavailable: 1 } },
          { type: 'namespace', properties: { name: 'moved' } },
        ]),
      ],
    }),
  ],
  workloads: [300, (size) => filesOf(size, (i) => ({ [`templates/app-${i}/a.yaml`]: pair(i) }))],
  'workloads with policies of their own': [
    300,
    (size) =>
      filesOf(size, (i) => {
        const workloads = { names: [`app-${i}`] };
        return {
          [`templates/app-${i}/a.yaml`]: pair(i),
          [`policies/app-${i}.yaml`]: [
            ours('PlacementPolicy', `app-${i}`, { workloads, clusters: {} }),
            traits(`app-${i}`, [label('team')], { workloads }),
          ],
        };
      }),
  ],
  'clusters with policies of their own': [
    300,
    (size) =>
      filesOf(size, (i) => ({
        [`clusters/edge-${i}.yaml`]: [ours('Cluster', `edge-${i}`, {})],
        [`policies/edge-${i}.yaml`]: [
          traits(`edge-${i}`, [label(`edge-${i}`)], { clusters: { names: [`edge-${i}`] } }),
        ],
      })),
  ],
};

/** Start-up flatters a small run, so each figure is what a fleet costs beyond the smallest. */
export const growth: Case = {
  name: 'growth',
  run(bench) {
    const floor = measure(bench, {});
    for (const [title, [usual, make]] of Object.entries(shapes)) {
      const [small, large] = [measure(bench, make(usual)), measure(bench, make(usual * 10))];
      bench.note(`${usual} ${title}; ten times`, `${describeMeasurement(small)}; ${describeMeasurement(large)}`);
      for (const key of ['seconds', 'megabytes'] as const) {
        bench.target(`  growth in ${key}`, (large[key] - floor[key]) / (small[key] - floor[key]), { atMost: 15 });
      }
    }
  },
};

function measure(bench: Bench, files: Files): Measurement {
  // A comment inside each document keeps it from the quick reader of the plain style.
  const texts = Object.entries({ ...base, ...files }).map(
    ([path, documents]) => [path, documents.map((each) => `${stringify(each)}# A note.\n`).join('---\n')] as const,
  );
  return median(Number(process.env.FANFOLD_RUNS ?? 3), () => {
    const root = bench.scratch();
    for (const [path, text] of texts) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    return timeFanfold(root, ['build']);
  });
}
