import { createHash } from 'node:crypto';
import { cluster, deployment, job, ours, placement, service, serviceExport, workload, yaml } from './fleets.js';

export const REGIONS = ['ap', 'eu', 'us'];

/** The files of a small fleet with picks, divided replicas, dependencies, exports and capacities, the same for one seed. */
export function randomFleet(seed) {
  let drawn = 0;
  const below = (limit) => {
    return createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() % limit;
  };
  const oneOf = (...items) => items[below(items.length)];
  const clusters = Array.from({ length: 5 }, (_, index) =>
    cluster(`c${index}`, { region: REGIONS[index % 3] }, { capacity: { cpu: 2 + below(4), memory: '64Gi' } }),
  );
  const files = { 'clusters/all.yaml': yaml(...clusters) };
  for (const name of ['a', 'b', 'c', 'd']) {
    const web = deployment(name, { replicas: 1 + below(2), image: `example.com/${oneOf('x', 'y')}:1.${below(3)}` });
    const resources = { requests: { cpu: `${250 * (1 + below(3))}m`, memory: `${1 + below(4)}Gi` } };
    Object.assign(web.spec.template.spec.containers[0], { resources });
    if (below(2)) Object.assign(web.spec.template.spec, { initContainers: [{ name: 'init', image: 'busybox:1' }] });
    const more = oneOf([], [service(name), serviceExport(name)], [job('once', 'example.com/job:2')]);
    const dependsOn = name === 'd' && below(2) ? ['a'] : undefined;
    const where = oneOf(
      {},
      { clusters: { matchLabels: { region: oneOf(...REGIONS) } } },
      { pick: { count: 1 } },
      { pick: { count: 2, spread: [{ label: 'region' }] }, replicas: [{ total: 4 }] },
      { replicas: [{ total: 6 }] },
    );
    files[`templates/${name}/workload.yaml`] = yaml(workload(name, { namespace: name, dependsOn }));
    files[`templates/${name}/all.yaml`] = yaml(web, ...more);
    files[`policies/${name}.yaml`] = yaml(
      placement(name, { workloads: { names: [name] }, allowEmpty: true, ...(dependsOn ? {} : where) }),
    );
  }
  const mirror = { type: 'image', properties: { registry: 'mirror.example.com' } };
  const inRegion = { matchLabels: { region: oneOf(...REGIONS) } };
  files['policies/mirror.yaml'] = yaml(ours('TraitPolicy', 'mirror', { clusters: inRegion, traits: [mirror] }));
  return { files, clusters };
}
