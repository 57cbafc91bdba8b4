import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeTree } from '../../src/system/store/scratch.js';
import type { Bench } from './case.js';
import { timeOnTwoProcesses } from './measure.js';
import { clustersOf, ours, writeDocuments } from './plain-fleet.js';

const PLAIN = { ingress: 'ingress-nginx/deploy.yaml', boutique: 'online-boutique/kubernetes-manifests.yaml' };

function published(path: string): string {
  const corpus = process.env.FANFOLD_CORPUS;
  if (corpus) return join(corpus, 'manifests', path);
  throw new Error('this case needs FANFOLD_CORPUS, with kube-prometheus, ingress-nginx and online-boutique');
}

/** kube-prometheus as a chart: its CRDs under crds/, a template for each other file, and one line with the cluster's name. */
function writeChart(folder: string): void {
  const filesIn = (from: string, to: (name: string) => string): (readonly [string, string])[] =>
    readdirSync(published(from))
      .filter((name) => name.endsWith('.yaml'))
      .map((name) => [`${to(name)}/${name}`, readFileSync(published(`${from}/${name}`), 'utf8')]);
  const files = new Map(
    [
      ...filesIn('kube-prometheus/setup', (name) => (name.includes('CustomResource') ? 'crds' : 'templates')),
      ...filesIn('kube-prometheus', () => 'templates'),
    ].map(([path, text]) => [path, path.startsWith('crds/') ? text : text.replaceAll('{{', '{{ "{{" }}')]),
  );
  const named = 'templates/prometheus-prometheus.yaml';
  const labels = 'externalLabels:\n    cluster: {{ .Values.cluster }}';
  files.set(named, files.get(named)?.replace('externalLabels: {}', labels) ?? '');
  files.set('Chart.yaml', 'apiVersion: v2\nname: monitoring\nversion: 1.0.0\n').set('values.yaml', 'cluster: none\n');
  writeTree(folder, files);
}

/** The chart on every cluster, beside two plain workloads that get a region label. */
export function writeChartFleet(root: string, clusters: number): void {
  for (const { name, labels } of clustersOf(clusters))
    writeDocuments(root, `clusters/${name}.yaml`, [ours('Cluster', name, {}, labels)]);
  writeChart(join(root, 'templates/monitoring'));
  for (const [name, path] of Object.entries(PLAIN)) {
    mkdirSync(join(root, 'templates', name));
    writeFileSync(join(root, 'templates', name, 'manifests.yaml'), readFileSync(published(path)));
  }
  writeDocuments(root, 'templates/boutique/workload.yaml', [ours('Workload', 'boutique', { namespace: 'boutique' })]);
  writeDocuments(root, 'policies/all.yaml', [
    ours('PlacementPolicy', 'everywhere', { workloads: {}, clusters: {} }),
    ours('TraitPolicy', 'name', { workloads: { names: ['monitoring'] }, values: { cluster: '${{ cluster.name }}' } }),
    ours('TraitPolicy', 'region', {
      workloads: { names: Object.keys(PLAIN) },
      traits: [{ type: 'labels', properties: { set: { region: '${{ cluster.labels.region }}' } } }],
    }),
  ]);
}

/** Changes one line of a workload that is not the chart. */
export function changeOneLine(root: string, round: number): void {
  const file = join(root, 'templates/boutique/manifests.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace(/(\/frontend):.*/, `$1:v1.0.${round}`));
}

/** The seconds that the same takes with `helm template` and `kustomize build` for each cluster, and with Helm alone. */
export async function timeHelmAndKustomize(bench: Bench, count: number): Promise<{ both: number; helmAlone: number }> {
  const folder = bench.scratch();
  writeChart(join(folder, 'chart'));
  for (const [name, path] of Object.entries(PLAIN)) {
    cpSync(published(path), join(folder, name, 'manifests.yaml'));
    const namespace = name === 'boutique' && { namespace: name };
    writeDocuments(folder, `${name}/kustomization.yaml`, [{ resources: ['manifests.yaml'], ...namespace }]);
  }
  const clusters = clustersOf(count);
  for (const { name, labels } of clusters) {
    const resources = Object.keys(PLAIN).map((each) => `../${each}`);
    writeDocuments(folder, `${name}/kustomization.yaml`, [
      { resources, labels: [{ pairs: { region: labels.region } }] },
    ]);
  }
  const helm = (name: string) =>
    ['helm', 'template', 'monitoring', join(folder, 'chart'), `--set=cluster=${name}`] as const;
  const both = clusters.flatMap(({ name }) => [
    [...helm(name), '--include-crds'] as const,
    ['kustomize', 'build', join(folder, name)] as const,
  ]);
  return {
    both: await timeOnTwoProcesses(both),
    helmAlone: await timeOnTwoProcesses(clusters.map(({ name }) => helm(name))),
  };
}
