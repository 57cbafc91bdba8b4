import { setTimeout as sleep } from 'node:timers/promises';

const READY = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };

/**
 * Plays the kubelet of each cluster: a Job's Pod succeeds, and any other becomes ready. A Pod whose image is in `stuck`
 * stays as it is. `started` lists every Pod that was seen, in order.
 */
export function playKubelet(clusters, names) {
  const kubelet = { stuck: new Set(), started: [] };
  const seen = new Set();
  let isRunning = true;

  async function visit(cluster) {
    const { body } = await clusters.request(cluster, '/api/v1/pods?fieldSelector=status.phase%3DPending');
    for (const { metadata, spec } of JSON.parse(body).items) {
      const { image } = spec.containers[0];
      if (!seen.has(metadata.uid)) kubelet.started.push({ cluster, namespace: metadata.namespace, image });
      seen.add(metadata.uid);
      if (kubelet.stuck.has(image)) continue;
      const status = spec.restartPolicy === 'Always' ? READY : { phase: 'Succeeded' };
      const call = { method: 'PATCH', contentType: 'application/merge-patch+json', body: JSON.stringify({ status }) };
      await clusters.request(cluster, `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`, call);
    }
  }
  const loop = (async () => {
    while (isRunning) await Promise.allSettled([...names.map(visit), sleep(300)]);
  })();
  return {
    ...kubelet,
    async stop() {
      isRunning = false;
      await loop;
    },
  };
}
