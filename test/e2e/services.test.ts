import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { clusterTools, startClusters } from '../support/cluster.js';
import { cluster, yaml } from '../support/fleets.js';
import { exportFrom, multiclusterCrds, ServiceFleet } from '../support/multicluster.js';
import { corpus, describeWith } from '../support/tools.js';

const exported = { exportedLabels: { tier: 'front' }, exportedAnnotations: { owner: 'retail' } };
const full = {
  type: 'LoadBalancer',
  ports: [
    { name: 'http', port: 80, appProtocol: 'kubernetes.io/h2c' },
    { name: 'dns', port: 53, protocol: 'UDP' },
  ],
  sessionAffinity: 'ClientIP',
  sessionAffinityConfig: { clientIP: { timeoutSeconds: 10 } },
  internalTrafficPolicy: 'Local',
  trafficDistribution: 'PreferClose',
  ipFamilies: ['IPv4'],
};
const addresses = '192.0.2.1,2001:DB8::1';

describeWith(clusterTools, 'imports on a real API server', () => {
  let clusters;
  const kubectl = (args, input) => clusters.kubectl('one', args, input);
  const apply = (...args) => kubectl(['apply', '--server-side', '--validate=strict', '--warnings-as-errors', ...args]);

  beforeAll(async () => {
    clusters = await startClusters(['one']);
    if (corpus) await apply('-f', join(corpus, 'manifests/mcs-api-crds'));
    else await kubectl(['apply', '-f', '-'], yaml(...multiclusterCrds));
    await clusters.crdsEstablished('one');
    await kubectl(['create', 'namespace', 'shop']);
  });
  afterAll(() => clusters?.stop());

  it.each([
    ['every property, from two clusters', 'full', [full, { ports: [{ name: 'sctp', port: 9, protocol: 'SCTP' }] }], 6],
    ['an unnamed port beside a named one', 'unnamed', [{ ports: [{ port: 80 }] }, {}], 4],
    ['a headless service', 'headless', [{ clusterIP: 'None' }], 4],
    ['a headless service with no port', 'portless', [{ clusterIP: 'None', ports: undefined }], 4],
    ['the longest name', 'n'.repeat(63), [{}], 4],
  ])('accepts %s', async (_title, name, specs, objects) => {
    const fleet = new ServiceFleet({
      'clusters/all.yaml': yaml(cluster('a'), cluster('b.eu', {}, { apis: ['multicluster.x-k8s.io/v1beta1'] })),
    });
    const options = { addresses, spec: exported };
    await fleet.build(
      ...specs.map((spec, index) => exportFrom(['a', 'b.eu'][index], { name, ...spec, export: options })),
    );

    await apply('-k', join(fleet.root, 'rendered/a'));
    const file = join(fleet.root, 'rendered/b.eu/_imports/manifests.yaml');
    const { items } = JSON.parse(await apply('-f', file, '-o', 'json'));
    expect(items).toHaveLength(objects);
    expect(items).toMatchObject(fleet.imported('b.eu'));

    const derived = items.find(({ kind }) => kind === 'Service');
    expect(derived.spec.clusterIP).toMatch(specs[0].clusterIP ?? /^10\.96\./);
  });
});
