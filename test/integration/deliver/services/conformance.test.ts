// The cases of the Multi-Cluster Services conformance suite that need no running pod.
import { describe, expect, it } from 'vitest';
import { service } from '../../../support/fleets.js';
import { exportFrom, only, ServiceFleet } from '../../../support/multicluster.js';

const tcp = { name: 'tcp', port: 42, protocol: 'TCP' };
const udp = { name: 'udp', port: 42, protocol: 'UDP' };
const sctp = { name: 'stcp', port: 142, protocol: 'SCTP' };
const affinity = { sessionAffinity: 'ClientIP', sessionAffinityConfig: { clientIP: { timeoutSeconds: 10 } } };
const base = { ports: [tcp, udp], ...affinity };
const at = (addresses) => ({ export: { addresses } });

/** Cluster b exports first, so that a result cannot come from the order of the names. */
async function olderAndNewer(older, newer) {
  const fleet = new ServiceFleet();
  await fleet.build(exportFrom('b', { ...base, ...older }));
  const { diagnostics } = await fleet.build(exportFrom('a', { ...base, ...newer }));
  return { fleet, diagnostics };
}

async function exported(spec) {
  const fleet = new ServiceFleet();
  await fleet.build(exportFrom('a', { ...base, ...spec }));
  return fleet;
}

function expectBothConflicted({ fleet, diagnostics }, reason) {
  expect(fleet.state().conditions).toMatchObject([{ type: 'Conflict', status: 'True', reason }]);
  expect(diagnostics).toMatchObject(
    ['a', 'b'].map((name) => ({
      severity: 'warning',
      file: `templates/on-${name}.yaml`,
      message: expect.stringContaining(reason),
      clusters: [name],
    })),
  );
}

const slicesOf = (fleet) =>
  fleet.imported('c', 'EndpointSlice').map(({ endpoints, ports }) => [endpoints[0].addresses[0], ports]);

describe('required cases', () => {
  it('keeps the import exactly as long as some cluster exports', async () => {
    const { fleet } = await olderAndNewer({}, {});
    await fleet.build(only('b'));
    expect(fleet.spec('b')).toBeDefined();
    await fleet.build(only('a'));
    expect(Object.keys(fleet.output).filter((path) => /_imports|services/.test(path))).toEqual([]);
  });

  it.each([
    ['ClusterIP', {}, 'ClusterSetIP'],
    ['NodePort', { type: 'NodePort' }, 'ClusterSetIP'],
    ['LoadBalancer', { type: 'LoadBalancer' }, 'ClusterSetIP'],
    ['headless', { clusterIP: 'None' }, 'Headless'],
    ['headless by clusterIPs', { clusterIP: 'None', clusterIPs: ['None'] }, 'Headless'],
  ])('imports a %s Service everywhere, until it is unexported', async (_name, spec, type) => {
    const fleet = await exported(spec);
    expect(['a', 'b', 'c'].map((name) => fleet.spec(name).type)).toEqual([type, type, type]);
    await fleet.build(only('a', service('web', { namespace: 'shop', ...spec })));
    expect(['a', 'b', 'c'].flatMap((name) => fleet.imported(name))).toEqual([]);
  });

  it.each([
    ['session affinity', affinity],
    ['internalTrafficPolicy', { internalTrafficPolicy: 'Local' }],
    ['trafficDistribution', { trafficDistribution: 'PreferClose' }],
    ['the IP families, in their order', { ipFamilies: ['IPv6', 'IPv4'] }],
  ])('carries over %s', async (_name, spec) => {
    expect((await exported(spec)).spec()).toMatchObject(spec);
  });

  it("has the Service's ports, without what is local to a cluster", async () => {
    const ports = [{ name: 'tcp', port: 42, targetPort: 8080, nodePort: 30042, appProtocol: 'http' }, udp];
    const fleet = await exported({ type: 'NodePort', ports });
    expect(fleet.spec().ports).toEqual([{ ...tcp, appProtocol: 'http' }, udp]);
  });

  it('unites the ports of two exports, and calls even a clean union a conflict', async () => {
    const result = await olderAndNewer({}, { ports: [tcp, sctp] });
    expect(result.fleet.spec().ports).toEqual([tcp, udp, sctp]);
    expectBothConflicted(result, 'PortConflict');
  });

  it('keeps the older of two ports with one name', async () => {
    const result = await olderAndNewer({}, { ports: [{ ...tcp, port: 43 }] });
    expect(result.fleet.spec().ports).toEqual([tcp, udp]);
    expectBothConflicted(result, 'PortConflict');
  });

  it('gives a headless import no IP', async () => {
    const fleet = await exported({ clusterIP: 'None', ...at('192.0.2.1') });
    expect(fleet.spec()).not.toHaveProperty('ips');
    expect(fleet.imported('c', 'Service')[0].spec.clusterIP).toBe('None');
  });

  it('finds the export of an ExternalName Service not valid', async () => {
    const fleet = await exported({ type: 'ExternalName', externalName: 'example.com' });
    expect(fleet.state().invalid).toEqual({ a: 'InvalidServiceType' });
    expect(fleet.spec()).toBeUndefined();
  });

  it('lets an older ClusterIP Service win over a newer headless one', async () => {
    const result = await olderAndNewer({}, { clusterIP: 'None' });
    expect(result.fleet.spec().type).toBe('ClusterSetIP');
    expectBothConflicted(result, 'TypeConflict');
  });

  it('gives other clusters no way to a Service that is not exported', async () => {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('a', at('192.0.2.1')), only('b', service('private', { namespace: 'shop' })));
    expect(fleet.output['c/_imports/manifests.yaml']).not.toContain('private');
  });
});

describe('optional cases', () => {
  it('passes on the exported labels and annotations, and no others', async () => {
    const spec = { exportedLabels: { tier: 'front' }, exportedAnnotations: { owner: 'retail' } };
    const fleet = new ServiceFleet(exportFrom('a', { export: { spec, addresses: '192.0.2.1' } }), {
      'policies/marks.yaml': `{apiVersion: fanfold.dev/v1, kind: TraitPolicy, metadata: {name: marks}, spec: {traits: [
        {type: labels, properties: {set: {local: x}}}, {type: annotations, properties: {set: {local: x}}}]}}`,
    });
    await fleet.build();
    const [{ metadata }] = fleet.imported('c', 'ServiceImport');
    expect(metadata.labels).toEqual({ tier: 'front', 'fanfold.dev/workload': 'on-a' });
    expect(metadata.annotations).toEqual({ owner: 'retail', 'fanfold.dev/digest': expect.any(String) });
  });

  it("takes only the older export's keys from disjoint maps", async () => {
    const maps = (key) => ({
      export: { spec: { exportedLabels: { [key]: 'x' }, exportedAnnotations: { [key]: 'x' } } },
    });
    const result = await olderAndNewer(maps('older'), maps('newer'));
    const [{ metadata }] = result.fleet.imported('c', 'ServiceImport');
    expect(Object.keys(metadata.labels)).toEqual(['fanfold.dev/workload', 'older']);
    expect(Object.keys(metadata.annotations)).toEqual(['fanfold.dev/digest', 'older']);
    expectBothConflicted(result, 'LabelsConflict,AnnotationsConflict');
  });

  it('leads only to the exporter when two clusters have the Service', async () => {
    const fleet = await exported(at('192.0.2.1'));
    await fleet.build(only('b', service('web', { namespace: 'shop', ...base })));
    expect(slicesOf(fleet)).toEqual([['192.0.2.1', [tcp, udp]]]);
  });

  it('leads a port only to the cluster that has its number', async () => {
    const { fleet } = await olderAndNewer(at('192.0.2.2'), { ports: [{ ...tcp, port: 43 }, udp], ...at('192.0.2.1') });
    expect(slicesOf(fleet)).toEqual([
      ['192.0.2.1', [udp]],
      ['192.0.2.2', [tcp, udp]],
    ]);
  });

  it('leads each of two differently named ports to its own cluster', async () => {
    const { fleet } = await olderAndNewer({ ports: [tcp], ...at('192.0.2.2') }, { ports: [sctp], ...at('192.0.2.1') });
    expect(slicesOf(fleet)).toEqual([
      ['192.0.2.1', [sctp]],
      ['192.0.2.2', [tcp]],
    ]);
  });

  it('labels EndpointSlices, and removes them with their export', async () => {
    const { fleet } = await olderAndNewer(at('192.0.2.2'), at('192.0.2.1'));
    await fleet.build(only('b'));
    expect(fleet.imported('c', 'EndpointSlice').map(({ metadata }) => metadata.labels)).toEqual([
      {
        'endpointslice.kubernetes.io/managed-by': 'fanfold.dev',
        'fanfold.dev/workload': 'on-a',
        'kubernetes.io/service-name': 'web-clusterset',
        'multicluster.kubernetes.io/service-name': 'web',
        'multicluster.kubernetes.io/source-cluster': 'a',
      },
    ]);
  });

  it('leaves the local Service, and so its cluster.local name, alone', async () => {
    const { fleet } = await olderAndNewer(at('192.0.2.2'), at('192.0.2.1'));
    expect(fleet.objects('a', 'on-a', 'Service')[0].spec).toEqual({ selector: { app: 'web' }, ...base });
    const slices = fleet.imported('a', 'EndpointSlice');
    expect(slices.map(({ metadata }) => metadata.labels['kubernetes.io/service-name'])).toEqual([
      'web-clusterset',
      'web-clusterset',
    ]);
  });
});
