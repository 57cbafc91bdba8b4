import { expect, it } from 'vitest';
import { cluster, deployment, service, traitPolicy, yaml } from '../../../../support/fleets.js';
import { ServiceFleet } from '../../../../support/multicluster.js';

const namespace = 'shop';
const fleetWith = (traits, specs = {}) =>
  new ServiceFleet({
    'clusters/all.yaml': yaml(...['a', 'b', 'c'].map((name) => cluster(name, {}, specs[name]))),
    'templates/base.yaml': yaml(deployment('api', { namespace }), service('web', { namespace })),
    'policies/traits.yaml': yaml(traitPolicy('traits', { clusters: { names: ['a', 'b'] }, traits })),
  });
const exportOf = (fleet, name = 'a') => fleet.objects(name, 'base', 'ServiceExport')[0];

it('adds a bare export, in a version that the cluster serves', async () => {
  const fleet = fleetWith([{ type: 'export' }], { b: { apis: ['multicluster.x-k8s.io/v1beta1'] } });
  expect((await fleet.build()).diagnostics).toEqual([]);
  expect(Object.keys(exportOf(fleet))).toEqual(['apiVersion', 'kind', 'metadata']);
  expect(exportOf(fleet).metadata).toMatchObject({ name: 'web', namespace });
  expect(['a', 'b'].map((name) => exportOf(fleet, name).apiVersion.split('/')[1])).toEqual(['v1alpha1', 'v1beta1']);
  expect(fleet.state().arrivals).toEqual({ a: 1, b: 1 });
});

it('passes labels and annotations to the import', async () => {
  const fleet = fleetWith([{ type: 'export', properties: { labels: { a: 'b' }, annotations: { c: 'd' } } }]);
  await fleet.build();
  expect(exportOf(fleet).spec).toEqual({ exportedLabels: { a: 'b' }, exportedAnnotations: { c: 'd' } });
  expect(fleet.imported('c')[0].metadata).toMatchObject({ labels: { a: 'b' }, annotations: { c: 'd' } });
});

it("takes each cluster's addresses from an expression, as one or as a list", async () => {
  const fleet = fleetWith([{ type: 'export', properties: { addresses: '${{ cluster.properties.balancer }}' } }], {
    a: { properties: { balancer: '192.0.2.1' } },
    b: { properties: { balancer: ['192.0.2.2', '192.0.2.3'] } },
  });
  await fleet.build();
  const slices = fleet.imported('c', 'EndpointSlice');
  expect(slices.map(({ endpoints }) => endpoints.flatMap(({ addresses }) => addresses))).toEqual([
    ['192.0.2.1'],
    ['192.0.2.2', '192.0.2.3'],
  ]);
});

it('refuses a bad address at its line, naming the cluster', async () => {
  const fleet = fleetWith(
    [{ type: 'export', properties: { addresses: ['192.0.2.1', '${{ cluster.properties.ip }}'] } }],
    {
      a: { properties: { ip: '192.0.2.2' } },
      b: { properties: { ip: 'lb.example.com' } },
    },
  );
  expect(await fleet.errors()).toMatchObject([
    { file: 'policies/traits.yaml', line: 15, message: expect.stringContaining('not an IP address'), clusters: ['b'] },
  ]);
});

it('exports a Service that another trait made, and follows it to a new name and namespace', async () => {
  const rename = [{ op: 'replace', path: '/metadata/name', value: 'public' }];
  const fleet = fleetWith([
    { type: 'expose' },
    { type: 'export', target: { name: 'api' } },
    { type: 'jsonPatch', target: { kind: 'Service', name: 'api' }, properties: { operations: rename } },
    { type: 'namespace', properties: { name: 'moved' } },
  ]);
  expect((await fleet.build()).diagnostics).toEqual([]);
  expect(fleet.imported('a')[0].metadata).toMatchObject({ name: 'public', namespace: 'moved' });
});

it('goes with its Service', async () => {
  const fleet = fleetWith([{ type: 'export' }, { type: 'remove', target: { kind: 'Service' } }]);
  expect((await fleet.build()).diagnostics).toEqual([]);
  expect(exportOf(fleet)).toBeUndefined();
});
