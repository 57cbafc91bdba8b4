import { join } from 'node:path';
import type { JsonObject } from '../../src/core/json.js';
import type { Bench } from './case.js';
import { timeOnTwoProcesses } from './measure.js';
import { type BenchCluster, clustersOf, WORKLOADS, writeDocuments } from './plain-fleet.js';
import { SERVICES, shopObjects } from './shop.js';

/** 40 clusters hold every pairing of region and environment once. */
const SAMPLE = 40;

/**
 * The seconds that kustomize needs for 1,000 clusters, scaled from a sample. It is timed with one build for each
 * cluster, and with one for each cluster and workload, and the faster way counts.
 */
export async function timeKustomize(bench: Bench, differing: readonly string[]): Promise<number> {
  const folder = bench.scratch();
  for (const name of WORKLOADS) {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
    writeDocuments(folder, `bases/${name}/manifests.yaml`, [namespace, ...shopObjects(name)]);
    writeDocuments(folder, `bases/${name}/kustomization.yaml`, [{ resources: ['manifests.yaml'] }]);
  }
  const clusters = clustersOf(SAMPLE);
  for (const cluster of clusters) {
    writeDocuments(folder, `overlays/${cluster.name}/kustomization.yaml`, [{ resources: WORKLOADS }]);
    for (const workload of WORKLOADS) {
      writeDocuments(folder, `overlays/${cluster.name}/${workload}/kustomization.yaml`, [
        overlay(cluster, workload, differing.includes(workload)),
      ]);
    }
  }

  const time = async (overlays: readonly string[]): Promise<number> => {
    const commands = overlays.map(
      (path, index) =>
        ['kustomize', 'build', join(folder, 'overlays', path), '-o', join(folder, `${index}.yaml`)] as const,
    );
    return ((await timeOnTwoProcesses(commands)) * 1000) / SAMPLE;
  };
  const byCluster = await time(clusters.map(({ name }) => name));
  const byWorkload = await time(clusters.flatMap(({ name }) => WORKLOADS.map((workload) => `${name}/${workload}`)));
  bench.note(
    `kustomize on two processes, scaled from ${SAMPLE} clusters`,
    `${byCluster.toFixed(0)} s by cluster, ${byWorkload.toFixed(0)} s by cluster and workload`,
  );
  return Math.min(byCluster, byWorkload);
}

function overlay({ name, labels }: BenchCluster, workload: string, differs: boolean): JsonObject {
  const addEnv = [
    { op: 'add', path: '/spec/template/spec/containers/0/env/-', value: { name: 'CLUSTER_NAME', value: name } },
  ];
  return {
    resources: [`../../../bases/${workload}`],
    namespace: workload,
    labels: [{ pairs: { region: labels.region } }],
    ...(labels.env === 'prod' && { replicas: SERVICES.map((service) => ({ name: service, count: 3 })) }),
    ...(differs && { patches: [{ target: { kind: 'Deployment' }, patch: JSON.stringify(addEnv) }] }),
  };
}
