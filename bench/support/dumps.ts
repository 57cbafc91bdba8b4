import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { type JsonObject, listAt, mergeDeep, numberAt, setIn } from '../../src/core/json.js';
import type { KubeObject } from '../../src/core/kube/object.js';
import { Output } from '../../src/output/output.js';
import { diskTree } from '../../src/system/store/disk.js';

export const TIME = '2026-01-01T00:00:00Z';

/** Compact JSON, which parses faster than what kubectl prints and so sets the harder target. */
export function writeDumps(root: string, folder: string): number {
  const output = Output.read(diskTree(join(root, 'rendered')), 'rendered', new Diagnostics());
  let count = 0;
  for (const cluster of output.clusters) {
    const stored = [...output.units(cluster).keys()].flatMap((unit) => output.objects(cluster, unit));
    const items = stored.map(({ object }) => asServed(object, count++));
    writeFileSync(join(folder, `${cluster}.json`), JSON.stringify({ apiVersion: 'v1', items, kind: 'List' }));
  }
  return count;
}

/** The object with the metadata, the defaults and the status that a cluster adds. */
function asServed(object: KubeObject, serial: number): JsonObject {
  const uid = `00000000-0000-4000-8000-${String(serial).padStart(12, '0')}`;
  const served = mergeDeep(object, { metadata: { uid, resourceVersion: `${serial}`, creationTimestamp: TIME } });
  if (object.kind === 'Service') {
    const spec = { clusterIP: '10.96.0.10', clusterIPs: ['10.96.0.10'], ipFamilies: ['IPv4'], sessionAffinity: 'None' };
    return setIn(mergeDeep(served, { spec, status: { loadBalancer: {} } }), ['spec', 'ports', 0, 'protocol'], 'TCP');
  }
  if (object.kind !== 'Deployment') return served;
  const replicas = numberAt(object, 'spec', 'replicas') ?? 1;
  const containers = listAt(object, 'spec', 'template', 'spec', 'containers').map((container) => ({
    imagePullPolicy: 'IfNotPresent',
    terminationMessagePath: '/dev/termination-log',
    ...(container as JsonObject),
  }));
  const conditions = [
    { type: 'Available', status: 'True', reason: 'MinimumReplicasAvailable', lastTransitionTime: TIME },
    { type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable', lastTransitionTime: TIME },
  ];
  const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
  return mergeDeep(served, {
    metadata: { generation: 1 },
    spec: {
      replicas,
      revisionHistoryLimit: 10,
      strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } },
      template: { spec: { containers, dnsPolicy: 'ClusterFirst', restartPolicy: 'Always' } },
    },
    status: { observedGeneration: 1, ...counts, conditions },
  });
}
