import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bootstrapArgoCd } from '../../../../src/api/bootstrap.js';
import { build } from '../../../../src/api/build.js';
import { planFleet } from '../../../../src/api/plan-fleet.js';
import { compileGlob } from '../../../../src/core/glob.js';
import { cluster, configMap, placement, service, serviceExport, traitPolicy, yaml } from '../../../support/fleets.js';
import { exportFrom, multiclusterCrd, only, ServiceFleet } from '../../../support/multicluster.js';
import { corpus, describeWith } from '../../../support/tools.js';

const namespace = 'shop';
const at = (addresses) => ({ export: { addresses } });
const noBase = { 'templates/base.yaml': null, 'policies/base.yaml': null };
const importers = (fleet) => ['a', 'b', 'c'].filter((name) => fleet.spec(name));
const withSpecs = (specs) => ({
  'clusters/all.yaml': yaml(...['a', 'b', 'c'].map((name) => cluster(name, {}, specs[name]))),
});

describe('importers', () => {
  it.each([
    ['the Namespace', { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, ['a', 'b']],
    ['an object in it', configMap('x', undefined, { namespace }), ['a', 'b']],
    ['only another namespace', configMap('x', undefined, { namespace: 'other' }), ['a']],
  ])('when b has %s', async (_name, object, expected) => {
    const fleet = new ServiceFleet(noBase);
    await fleet.build(exportFrom('a'), only('b', object));
    expect(importers(fleet)).toEqual(expected);
  });

  it('of a service that names no namespace are those with something in default', async () => {
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'x' } };
    const fleet = new ServiceFleet(noBase, only('b', configMap('x')), only('c', role));
    await fleet.build(only('a', service('web', { namespace: 'default' }), serviceExport('web')));
    expect(importers(fleet)).toEqual(['a', 'b']);
    expect(fleet.imported('b')[0].metadata.namespace).toBe('default');
  });

  it('share one list of manifests', async () => {
    const { services } = await planFleet({ root: new ServiceFleet(exportFrom('a'), exportFrom('b')).root });
    expect([services.imports.size, new Set(services.imports.values()).size]).toEqual([3, 1]);
  });

  it('stay within their cluster set, whatever it is called', async () => {
    const fleet = new ServiceFleet(withSpecs({ b: { clusterSet: 'edge.eu' }, c: { clusterSet: 'idle' } }));
    const { diagnostics } = await fleet.build(exportFrom('a'), exportFrom('b', { clusterIP: 'None' }));
    expect(['a', 'b', 'c'].map((name) => fleet.spec(name)?.type)).toEqual(['ClusterSetIP', 'Headless', undefined]);
    expect(diagnostics).toEqual([]);
    expect((await fleet.build()).outcome).toBe('unchanged');
  });

  it('each get a version that they serve', async () => {
    const fleet = new ServiceFleet(withSpecs({ b: { apis: ['multicluster.x-k8s.io/v1beta1'] } }));
    const crd = multiclusterCrd('ServiceImport', ['v1beta1']);
    await fleet.build(exportFrom('a', { export: { version: 'v1beta1' } }), only('c', crd));
    const versions = ['a', 'b', 'c'].map((name) => fleet.imported(name)[0].apiVersion.split('/')[1]);
    expect(versions).toEqual(['v1alpha1', 'v1beta1', 'v1beta1']);
  });

  it('are none with imports: check, which still reports and holds nothing', async () => {
    const fleet = new ServiceFleet({ 'fanfold.yaml': 'services: {imports: check}' });
    const { diagnostics } = await fleet.build(exportFrom('a', at('192.0.2.1')), exportFrom('b', { clusterIP: 'None' }));
    expect(diagnostics.map(({ message }) => message.includes('TypeConflict'))).toEqual([true, true]);
    expect(Object.keys(fleet.output).filter((path) => path.includes('_imports'))).toEqual([]);
    expect((await fleet.build(only('a'))).diagnostics).toEqual([]);
  });
});

describe('the _imports unit', () => {
  it('is listed, synced by Flux after the Namespaces, and not counted', async () => {
    const fleet = new ServiceFleet({ 'fanfold.yaml': 'output: {flux: {source: fleet}}' });
    const made = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
    expect(await fleet.build(exportFrom('a'), only('c', made))).toMatchObject({ workloads: 3, objects: 5 });
    expect(fleet.output['c/kustomization.yaml']).toContain('_imports/manifests.yaml');
    expect(fleet.objects('c', '_flux').find(({ spec }) => spec.path.endsWith('/c/_imports')).spec).toMatchObject({
      prune: true,
      dependsOn: [{ name: 'fanfold--namespaces' }],
    });
  });

  it("gets an Application from Argo CD's bootstrap", async () => {
    const fleet = new ServiceFleet(exportFrom('a'));
    const { objects } = await bootstrapArgoCd({
      root: fleet.root,
      repo: 'https://example.com/fleet.git',
      branch: 'main',
    });
    const matching = objects[0].spec.generators[0].git.directories.filter(({ path }) =>
      compileGlob(path)('rendered/c/_imports'),
    );
    expect(matching).toEqual([{ path: 'rendered/*/*' }]);
  });

  it('leaves every cluster without alarming the guard', async () => {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('a', at('192.0.2.1')));
    fleet.edit(only('a', service('web', { namespace })));
    expect(await build({ root: fleet.root })).toMatchObject({ outcome: 'written', removals: [] });
  });

  it('keeps its workload label for as long as that workload exports', async () => {
    const fleet = new ServiceFleet();
    const label = () => fleet.imported('c')[0].metadata.labels['fanfold.dev/workload'];
    await fleet.build(exportFrom('b'));
    await fleet.build(exportFrom('a'));
    expect(label()).toBe('on-b');
    await fleet.build(only('b'));
    expect(label()).toBe('on-a');
  });
});

describe('an export', () => {
  it('is judged after all traits', async () => {
    const patch = {
      type: 'mergePatch',
      target: { kind: 'Service' },
      properties: { patch: { spec: { clusterIP: 'None' } } },
    };
    const policy = traitPolicy('late', { clusters: { names: ['b'] }, traits: [patch] });
    const fleet = new ServiceFleet(exportFrom('a'), exportFrom('b'), { 'policies/late.yaml': yaml(policy) });
    await fleet.build();
    expect(fleet.state().conditions[0].message).toBe('type: ClusterSetIP in a, against Headless in b');
  });

  it("finds its Service in another workload, but not in another's cluster", async () => {
    const fleet = new ServiceFleet(only('b', service('web', { namespace })), {
      'templates/base.yaml': yaml(configMap('x', undefined, { namespace }), serviceExport('web', { namespace })),
    });
    const { diagnostics } = await fleet.build();
    expect(diagnostics).toMatchObject([
      { file: 'templates/base.yaml', line: 9, message: expect.stringContaining('NoService'), clusters: ['a', 'c'] },
    ]);
    expect(fleet.state()).toMatchObject({ arrivals: { b: 1 }, invalid: { a: 'NoService', c: 'NoService' } });
    expect(importers(fleet)).toEqual(['a', 'b', 'c']);
  });

  it('that is not valid leaves the others alone', async () => {
    const fleet = new ServiceFleet(exportFrom('a', { type: 'ExternalName', externalName: 'example.com' }));
    const { diagnostics } = await fleet.build(exportFrom('b'));
    expect(diagnostics).toMatchObject([
      { file: 'templates/on-a.yaml', message: expect.stringContaining('ExternalName') },
    ]);
    expect(fleet.state().conditions).toMatchObject([{ type: 'Conflict', status: 'False' }]);
    expect(fleet.spec().type).toBe('ClusterSetIP');
  });

  it.each([
    ['it', 1, 'is in a SOPS file, so it is not merged'],
    ['its Service', 0, 'its Service is in a SOPS file'],
  ])('is passed over with a warning when %s is encrypted', async (_name, sealed, message) => {
    const sops = { mac: 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]', version: '3.9.0' };
    const objects = [service('web', { namespace }), serviceExport('web', { namespace })];
    const fleet = new ServiceFleet(
      { 'templates/base.yaml': null },
      ...objects.map((object, index) => ({
        [`templates/base/${index}.yaml`]: yaml(index === sealed ? { ...object, sops } : object),
      })),
    );
    const { diagnostics } = await fleet.build();
    expect(diagnostics).toMatchObject([{ file: 'templates/base/1.yaml', message: expect.stringContaining(message) }]);
    expect(importers(fleet)).toEqual([]);
  });

  it('with a label that no object may have is an error', async () => {
    const fleet = new ServiceFleet(exportFrom('a', { export: { spec: { exportedLabels: { team: 'a b' } } } }));
    const [error] = await fleet.errors();
    expect(error).toMatchObject({ file: 'templates/on-a.yaml', line: 14 });
    expect(error.message).toContain('ServiceImport shop/web: metadata.labels.team');
  });

  it('of a malformed Service is no crash when validation is off', async () => {
    const fleet = new ServiceFleet({ 'fanfold.yaml': 'validation: "off"' });
    await fleet.build(exportFrom('a', { ports: [null, 'x', { port: '80' }], ipFamilies: 4, sessionAffinity: {} }));
    expect(fleet.spec()).toEqual({ type: 'ClusterSetIP', sessionAffinity: 'None', ports: [] });
  });
});

describe('traffic', () => {
  it('gets a Service with no selector and no local policy, and a slice for each cluster and family', async () => {
    const spec = { type: 'LoadBalancer', internalTrafficPolicy: 'Local', sessionAffinity: 'ClientIP' };
    const fleet = new ServiceFleet(exportFrom('a', { ...spec, ...at('2001:DB8:0::1, 192.0.2.9,192.0.2.1,192.0.2.1') }));
    await fleet.build();
    const [derived, ...slices] = fleet.imported('c').filter(({ kind }) => kind !== 'ServiceImport');
    const ports = [{ name: 'http', port: 80, protocol: 'TCP' }];
    expect(derived.metadata.name).toBe('web-clusterset');
    expect(derived.spec).toEqual({
      type: 'ClusterIP',
      sessionAffinity: 'ClientIP',
      ipFamilyPolicy: 'PreferDualStack',
      ports,
    });
    expect(slices).toMatchObject([
      {
        metadata: { name: 'web-clusterset.a.ipv4' },
        addressType: 'IPv4',
        endpoints: [{ addresses: ['192.0.2.1'] }, { addresses: ['192.0.2.9'] }],
        ports,
      },
      { addressType: 'IPv6', endpoints: [{ addresses: ['2001:db8::1'] }], ports },
    ]);
  });

  it('goes to no cluster that serves none of the ports', async () => {
    const fleet = new ServiceFleet(exportFrom('a', at('192.0.2.1')));
    await fleet.build(exportFrom('b', { ports: [{ name: 'metrics', port: 80 }], ...at('192.0.2.2') }));
    expect(fleet.imported('c', 'EndpointSlice').map(({ metadata }) => metadata.name)).toEqual([
      'web-clusterset.a.ipv4',
    ]);
  });

  it('is missed where an export gives no addresses, unless it says so', async () => {
    const fleet = new ServiceFleet(exportFrom('a', at('192.0.2.1')), exportFrom('b', at('')), exportFrom('c'));
    expect((await fleet.build()).diagnostics).toMatchObject([
      { message: expect.stringContaining('gives no addresses'), clusters: ['c'] },
    ]);
  });

  it('keeps two long names apart', async () => {
    const [one, two] = ['a', 'b'].map((end) => `${'x'.repeat(62)}${end}`);
    const fleet = new ServiceFleet(exportFrom('a', { name: one, ...at('192.0.2.1') }));
    await fleet.build(exportFrom('b', { name: two, ...at('192.0.2.2') }));
    const names = fleet.imported('c', 'Service').map(({ metadata }) => metadata.name);
    expect([new Set(names).size, ...names.map(({ length }) => length)]).toEqual([2, 63, 63]);
  });
});

describe('errors write nothing', () => {
  const handWritten = {
    apiVersion: 'multicluster.x-k8s.io/v1beta1',
    kind: 'ServiceImport',
    metadata: { name: 'web', namespace },
    spec: { type: 'ClusterSetIP', ports: [] },
  };
  const slice = {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: { name: 'web-clusterset.a.ipv4', namespace },
    addressType: 'IPv4',
    endpoints: [],
  };

  it.each([
    ['a hand-written import', only('b', handWritten), 1, 'ServiceImport shop/web collides'],
    ['a Service of the derived name', only('b', service('web-clusterset', { namespace })), 1, 'collides'],
    ["a slice of one of ours' name", only('b', slice), 1, 'collides'],
    ['a bad address', exportFrom('b', at('192.0.2.2,lb.example.com')), 20, '"lb.example.com" is not an IP address'],
  ])('%s', async (_name, files, line, message) => {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('a', at('192.0.2.1')));
    const before = fleet.output;
    expect(await fleet.errors(files)).toMatchObject([
      { file: 'templates/on-b.yaml', line, message: expect.stringContaining(message), clusters: ['b'] },
    ]);
    expect(fleet.output).toEqual(before);
  });

  it.each([
    ['imports: check', { 'fanfold.yaml': 'services: {imports: check}' }],
    ['another cluster set', withSpecs({ b: { clusterSet: 'other' } })],
  ])('but a hand-written import is welcome with %s', async (_name, files) => {
    const fleet = new ServiceFleet(files, exportFrom('a'), only('b', handWritten));
    expect(await fleet.build()).toMatchObject({ outcome: 'written', diagnostics: [] });
  });
});

describeWith(['corpus'], "the AWS Cloud Map controller's samples", () => {
  const sample = (name) =>
    readFileSync(
      join(corpus, `upstream/aws+aws-cloud-map-mcs-controller-for-k8s/samples/example-${name}.yaml`),
      'utf8',
    );
  const on = (name, kind) => ({
    [`templates/${name}/service.yaml`]: sample(kind),
    [`templates/${name}/export.yaml`]: sample('serviceexport'),
    [`policies/${name}.yaml`]: yaml(placement(name, { workloads: { names: [name] }, clusters: { names: [name] } })),
  });

  it.each([
    ['service', 'ClusterSetIP'],
    ['headless', 'Headless'],
  ])('build with example-%s.yaml', async (kind, type) => {
    const fleet = new ServiceFleet(on('a', kind));
    expect((await fleet.build()).diagnostics).toEqual([]);
    expect(fleet.spec('a')).toMatchObject({ type, ports: [{ port: 80, protocol: 'TCP' }] });
  });

  it('conflict over the type when two clusters get one each', async () => {
    const { diagnostics } = await new ServiceFleet(on('a', 'service'), on('b', 'headless')).build();
    expect(diagnostics.map(({ file, message }) => [file, /\((\w+)\)/.exec(message)[1]])).toEqual([
      ['templates/a/export.yaml', 'TypeConflict'],
      ['templates/b/export.yaml', 'TypeConflict'],
    ]);
  });
});
