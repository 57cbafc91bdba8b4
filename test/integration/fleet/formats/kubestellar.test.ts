import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { planFleet } from '../../../../src/api/plan-fleet.js';
import { build } from '../../../../src/index.js';
import { built, errorsOf, objectsIn } from '../../../support/builds.js';
import { cluster, configMap, placement, smallFleet, yaml } from '../../../support/fleets.js';
import { makeFolder, readFiles } from '../../../support/folders.js';
import { corpus, describeWith } from '../../../support/tools.js';

const theirs = (kind, spec, name = 'theirs') => ({
  apiVersion: 'control.kubestellar.io/v1alpha1',
  kind,
  metadata: { name },
  spec,
});
const binding = (downsync, clusterSelectors = [{}]) => ({
  'policies/everywhere.yaml': yaml(theirs('BindingPolicy', { clusterSelectors, downsync })),
});
const refusal = (files) => errorsOf(makeFolder(smallFleet(files)));

describe('a BindingPolicy', () => {
  const object = (apiVersion, kind, metadata) => ({ apiVersion, kind, metadata });
  const more = {
    'templates/base.yaml': yaml(
      object('v1', 'Namespace', { name: 'shop', labels: { team: 'retail' } }),
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', { name: 'reader', labels: { tier: 'a' } }),
      object('coordination.k8s.io/v1', 'Lease', { name: 'never', namespace: 'shop' }),
      object('example.com/v1', 'Policy', { name: 'custom', namespace: 'other' }),
      configMap('plain', {}, { labels: { tier: 'b' } }),
    ),
  };
  const everything = ['ClusterRole', 'ConfigMap', 'Deployment', 'Namespace', 'Policy', 'Service'];
  const tier = (value) => ({ matchLabels: { tier: value } });

  it.each([
    ['a group', [{ apiGroup: 'apps' }], ['Deployment']],
    ['the core group', [{ apiGroup: '' }], ['ConfigMap', 'Namespace', 'Service']],
    ['resources, known or not', [{ resources: ['services', 'policies'] }], ['Policy', 'Service']],
    ['all but what is never shipped', [{ resources: ['*'], namespaces: ['*'], objectNames: ['*'] }], everything],
    ['a namespace, but not the Namespace', [{ namespaces: ['shop'] }], ['Deployment', 'Service']],
    ['the default namespace', [{ namespaces: ['default'] }], ['ConfigMap']],
    [
      "the labels of another workload's Namespace",
      [{ namespaceSelectors: [{ matchLabels: { team: 'retail' } }] }],
      ['Deployment', 'Service'],
    ],
    ['everything by an empty namespace selector', [{ namespaceSelectors: [tier('x'), {}] }], everything],
    ['any of its object selectors', [{ objectSelectors: [tier('a'), tier('b')] }], ['ClusterRole', 'ConfigMap']],
    ['what meets every field of a clause', [{ apiGroup: '', objectNames: ['web'], resources: [] }], ['Service']],
    ['what meets any clause', [{ apiGroup: 'apps' }, { objectNames: ['reader'] }], ['ClusterRole', 'Deployment']],
  ])('takes %s', async (_name, downsync, kinds) => {
    const { bundles } = await planFleet({ root: makeFolder(smallFleet({ ...more, ...binding(downsync) })) });
    const taken = [...bundles.values()]
      .flatMap((byCluster) => byCluster.get('eu-1') ?? [])
      .flatMap(({ objects, namespaces }) => [...objects, ...namespaces.filter(({ created }) => !created)]);
    expect(taken.map((each) => each.object.kind).sort()).toEqual(kinds);
  });

  it('goes to any of its cluster selectors, and to none without one', async () => {
    const clustersOf = async (selectors) => {
      const { placement } = await planFleet({
        root: makeFolder(smallFleet(binding([{ apiGroup: 'apps' }], selectors))),
      });
      return [...placement.assignments.get('shop').keys()];
    };
    expect(await clustersOf([{ matchLabels: { env: 'dev' } }, { matchLabels: { region: 'us' } }])).toEqual([
      'dev-1',
      'us-1',
    ]);
    expect(await clustersOf([])).toEqual([]);
  });

  it('gives each object the flags of all the clauses that match it', async () => {
    const collector = theirs('StatusCollector', { combinedFields: [{ name: 'n', type: 'COUNT' }], limit: 5 }, 'count');
    const downsync = [
      { objectNames: ['web'], createOnly: true },
      { apiGroup: 'apps', wantMultiWECReportedState: true, statusCollectors: ['count'] },
    ];
    const { bundles } = await planFleet({
      root: makeFolder(smallFleet({ ...binding(downsync), 'policies/c.yaml': yaml(collector) })),
    });
    expect(
      bundles
        .get('shop')
        .get('eu-1')
        .objects.map(({ flags }) => flags),
    ).toMatchObject([
      { createOnly: true, wantMultiWECReportedState: false, statusCollectors: [] },
      { createOnly: true, wantMultiWECReportedState: true, statusCollectors: ['count'] },
    ]);
  });

  it.each([
    ['a clause that says nothing', binding([{ createOnly: true }]), ':9: this downsync clause does not say'],
    [
      'a kind in place of a resource',
      binding([{ resources: ['services', 'Deployment'] }]),
      ':11: "Deployment" is not the name',
    ],
    ['an unknown field', binding([{ objectName: ['web'] }]), 'Did you mean "objectNames"?'],
    ['clauses that take nothing', binding([{ apiGroup: 'batch' }]), ':8: policy theirs selects no object'],
    [
      'a slip in a label',
      binding([{ apiGroup: 'apps' }], [{ matchLabels: { env: 'prdo' } }]),
      ':6: policy theirs selects no cluster',
    ],
    [
      'a missing collector',
      binding([{ apiGroup: 'apps', statusCollectors: ['x'] }]),
      ':11: there is no StatusCollector',
    ],
    [
      'what KubeStellar itself writes',
      { 'policies/b.yaml': yaml(theirs('Binding', {})) },
      '"Binding" is not a KubeStellar kind',
    ],
  ])('is refused at its own line for %s', async (_name, files, error) => {
    expect(await refusal(files)).toEqual([expect.stringContaining(error)]);
  });
});

describe('a CustomTransform', () => {
  const removing = (...remove) => ({
    'policies/transform.yaml': yaml(theirs('CustomTransform', { apiGroup: 'apps', resource: 'deployments', remove })),
  });

  it('removes fields of its resource, and passes over those that are absent', async () => {
    const { objects } = await built(removing('$.spec["replicas"]', '$.spec.ports', '$.spec.a.b'));
    expect(Object.keys(objects('eu-1')['Deployment/web'].spec)).toEqual(['selector', 'template']);
    expect(objects('eu-1')['Service/web'].spec).toHaveProperty('ports');
  });

  it.each(['$', 'spec.replicas', '$.spec.containers[0]', '$.spec.*', '$ .spec', '$.metadata.name'])(
    'refuses %s',
    async (path) => {
      expect(await refusal(removing(path))).toEqual([expect.stringMatching(/^policies\/transform.yaml:9: /)]);
    },
  );
});

describe('expand-templates', () => {
  const annotations = { 'control.kubestellar.io/expand-templates': 'true' };
  const properties = (name, data) => configMap(name, data, { namespace: 'customization-properties' });
  const templated = (text, more = {}) => ({
    'clusters/all.yaml': yaml(
      {
        ...cluster('eu-1'),
        metadata: {
          name: 'eu-1',
          labels: { a: 'label', b: 'label', c: 'label' },
          annotations: { a: 'note', b: 'note' },
        },
        spec: { properties: { size: 3 } },
      },
      properties('eu-1', { a: 'map', namespace: 'reserved' }),
    ),
    'templates/shop/c.yaml': yaml(
      configMap('c', { text }, { annotations: { ...annotations, ...more } }),
      configMap('plain', { text }),
    ),
  });

  it.each([
    ['{{ .a }} {{.b}} {{ .c }} {{ .clusterName }}', 'map note label eu-1'],
    ['x \n {{- .a -}}  y', 'xmapy'],
    ['${{ .a }} $${{ .a }} ${HOME} }}', '$map $$map ${HOME} }}'],
    ['{{ .size }}', '3'],
    ['{{ .namespace }}', 'reserved'],
  ])('makes of %j the string %j, and only where it is asked', async (text, expected) => {
    const objects = (await built(templated(text))).objects('eu-1');
    expect([objects['ConfigMap/c'].data.text, objects['ConfigMap/plain'].data.text]).toEqual([expected, text]);
  });

  it.each([
    ['{{ .missing }}', /missing.*on cluster eu-1/],
    ['{{ if .a }}x{{ end }}', /more than a plain.*== "prod" \? /],
    ['{{ .a }} {{ index . "x" }}', /more than a plain.*cluster.labels\["example.com\/key"\]/],
    ['{{ .a.b }}', /more than a plain/],
    ['{{ .a', /more than a plain/],
  ])('refuses %j', async (text, error) => {
    expect(await refusal(templated(text))).toEqual([expect.stringMatching(error)]);
  });

  it('refuses an object that asks for both syntaxes', async () => {
    expect(await refusal(templated('x', { 'fanfold.dev/expand': 'true' }))).toEqual([
      expect.stringContaining('has both'),
    ]);
  });

  it('warns of properties for no cluster', async () => {
    const { result } = await built({ 'clusters/p.yaml': yaml(properties('eu-2', {})) });
    expect(result.diagnostics).toMatchObject([
      { severity: 'warning', message: 'these properties are for "eu-2", which is no cluster' },
    ]);
  });
});

describeWith(['corpus'], "KubeStellar's own examples", () => {
  const example = (path) => readFileSync(join(corpus, 'upstream/kubestellar+kubestellar', `${path}.yaml`), 'utf8');

  it('place the scenarios', async () => {
    const root = makeFolder({
      'clusters/all.yaml': yaml(
        ...['cluster1', 'cluster2'].map((name) => cluster(name, { name, 'location-group': 'edge' })),
      ),
      'templates/nginx.yaml': example('example-scenarios/2-deployment-nginx-deployment'),
      'templates/singleton.yaml': example('example-scenarios/5-deployment-nginx-singleton-deployment'),
      'policies/singleton.yaml': example('example-scenarios/4-bindingpolicy-nginx-singleton-bpolicy'),
      'policies/nginx.yaml': example('combined-status/2-bindingpolicy-example-binding-policy'),
      'policies/count.yaml': example('combined-status/1-statuscollector-count-wecs'),
    });
    expect((await build({ root })).diagnostics.map(({ message }) => message)).toEqual([
      expect.stringContaining('nginx-singleton-deployment names no namespace'),
    ]);
    const files = readFiles(join(root, 'rendered'));
    expect(Object.keys(files).filter((path) => path.endsWith('/manifests.yaml'))).toEqual([
      'cluster1/_namespaces/manifests.yaml',
      'cluster1/nginx/manifests.yaml',
      'cluster1/singleton/manifests.yaml',
      'cluster2/_namespaces/manifests.yaml',
      'cluster2/nginx/manifests.yaml',
    ]);
    expect(files['.fanfold/bindings/nginx-singleton-bpolicy.yaml']).toContain('wantSingletonReportedState: true');
  });

  it('transform', async () => {
    const pods = { spec: { restartPolicy: 'Never', containers: [{ name: 'once', image: 'once' }] } };
    const root = makeFolder({
      'clusters/all.yaml': yaml(cluster('virgo')),
      'clusters/virgo.yaml': example('transforming/3-configmap-virgo'),
      'templates/logs/forwarder.yaml': example('transforming/2-clusterlogforwarder-instance'),
      'templates/logs/job.yaml': yaml({
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata: { name: 'once' },
        spec: { suspend: true, template: pods },
      }),
      'policies/transform.yaml': example('transforming/1-customtransform-example'),
      'policies/all.yaml': yaml(placement('all')),
    });
    await build({ root });
    const objects = objectsIn(root, 'virgo', 'logs');
    expect(objects['ClusterLogForwarder/instance'].spec.outputs[0].url).toMatch(/\/virgo-1001-dead-beef$/);
    expect(objects['Job/once'].spec).toEqual({ template: pods });
  });
});
