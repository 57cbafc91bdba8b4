import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { JsonObject } from '../../src/core/json.js';
import { toYaml } from '../../src/core/kube/yaml/write.js';
import { shopObjects } from './shop.js';

export const REGIONS = 8;
export const WORKLOADS = Array.from({ length: 10 }, (_, index) => `shop-${index}`);

export interface BenchCluster {
  readonly name: string;
  readonly labels: { readonly env: string; readonly region: string; readonly cloud: string };
}

/** A fifth are staging, and the rest prod. */
export function clustersOf(count: number): BenchCluster[] {
  return Array.from({ length: count }, (_, index) => ({
    name: `cluster-${String(index).padStart(5, '0')}`,
    labels: {
      env: index % 5 === 0 ? 'staging' : 'prod',
      region: `region-${index % REGIONS}`,
      cloud: ['aws', 'gcp', 'azure'][index % 3] ?? '',
    },
  }));
}

export function ours(kind: string, name: string, spec: JsonObject, labels?: JsonObject): JsonObject {
  return { apiVersion: 'fanfold.dev/v1', kind, metadata: { name, ...(labels && { labels }) }, spec };
}

export function writeDocuments(root: string, path: string, documents: readonly JsonObject[]): void {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), documents.map((document) => toYaml(document)).join('---\n'));
}

export interface PlainOptions {
  readonly clusters?: number;
  /** The workloads whose Deployments get an env value that differs on every cluster. */
  readonly differing?: readonly string[];
}

/** The plain case: a region label on everything, replicas in prod, and one workload that differs on every cluster. */
export function writePlainFleet(
  root: string,
  { clusters = 1000, differing = WORKLOADS.slice(0, 1) }: PlainOptions = {},
): void {
  for (const { name, labels } of clustersOf(clusters))
    writeDocuments(root, `clusters/${name}.yaml`, [ours('Cluster', name, {}, labels)]);
  for (const name of WORKLOADS) {
    writeDocuments(root, `templates/${name}/workload.yaml`, [ours('Workload', name, { namespace: name })]);
    writeDocuments(root, `templates/${name}/manifests.yaml`, shopObjects(name));
  }
  writeDocuments(root, 'policies/placement.yaml', [
    ours('PlacementPolicy', 'everywhere', { workloads: {}, clusters: {} }),
  ]);
  writeDocuments(root, 'policies/traits.yaml', [
    ours('TraitPolicy', 'region', {
      traits: [{ type: 'labels', properties: { set: { region: '${{ cluster.labels.region }}' } } }],
    }),
    ours('TraitPolicy', 'prod', {
      clusters: { matchLabels: { env: 'prod' } },
      traits: [{ type: 'replicas', target: { kind: 'Deployment' }, properties: { count: 3 } }],
    }),
    ours('TraitPolicy', 'identity', {
      workloads: { names: differing },
      traits: [{ type: 'env', properties: { set: { CLUSTER_NAME: '${{ cluster.name }}' } } }],
    }),
  ]);
}
