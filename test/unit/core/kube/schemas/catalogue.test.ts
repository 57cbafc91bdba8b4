import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { Catalogue } from '../../../../../src/core/kube/schemas/catalogue.js';
import { CHECKED_DEFINITIONS } from '../../../../../src/core/kube/schemas/checks/table.js';
import { ReleaseSchemas } from '../../../../../src/core/kube/schemas/release.js';
import { REQUIRED_FIELDS } from '../../../../../src/core/kube/schemas/required.js';
import { RULES } from '../../../../../src/core/kube/schemas/rules.js';
import { SHIPPED_MINORS } from '../../../../../src/core/kube/schemas/shipped.js';

const bare = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: 'one' } });
const said = ({ problems }) => problems.map(({ message, remedy }) => `${message}. ${remedy}`);

function definition(versions, { group = 'example.com', kind = 'Widget', scope = 'Namespaced' } = {}) {
  const spec = { group, scope, names: { kind, plural: `${kind.toLowerCase()}s` }, versions };
  return { ...bare('apiextensions.k8s.io/v1', 'CustomResourceDefinition'), spec };
}
const v1 = { name: 'v1', served: true, schema: { openAPIV3Schema: { type: 'object' } } };

describe('versions', () => {
  it.each([
    [undefined, '1.34'],
    ['v1.32.5-eks-1', '1.32'],
    ['1.9', '1.31'],
    ['1.35', '1.35'],
    ['1.99', '1.36'],
  ])('uses for %s the schemas of %s', (asked, shipped) => {
    expect(Catalogue.builtIn(asked).version).toBe(shipped);
  });

  it('makes one catalogue for each minor', () => {
    expect(Catalogue.builtIn('1.34.1')).toBe(Catalogue.builtIn());
  });

  it('knows a field only from the version that brought it', () => {
    const pod = { ...bare('v1', 'Pod'), spec: { hostnameOverride: 'a', containers: [{ name: 'a', image: 'a' }] } };
    expect(said(Catalogue.builtIn('1.34').validate(pod))).toEqual([]);
    expect(said(Catalogue.builtIn('1.33').validate(pod))).toEqual([expect.stringContaining('is not a known field')]);
  });

  it.each(SHIPPED_MINORS)('has in %s every type and field that our tables name', (minor) => {
    const fieldsOf = (name) => ReleaseSchemas.of(minor).definition(name).fieldNames;
    for (const [name, fields] of Object.entries(REQUIRED_FIELDS)) {
      expect(fieldsOf(name), name).toEqual(expect.arrayContaining(fields));
    }
    const checked = minor < '1.34' ? [] : CHECKED_DEFINITIONS;
    expect([...RULES.keys(), ...checked].filter((name) => fieldsOf(name).length === 0)).toEqual([]);
  });
});

describe('kinds', () => {
  it.each([
    ['v1', 'Endpoints', { plural: 'endpoints', namespaced: true }],
    ['v1', 'Namespace', { plural: 'namespaces', namespaced: false }],
    ['apps/v9', 'Deployment', { plural: 'deployments', namespaced: true }],
    ['extensions/v1beta1', 'Ingress', { plural: 'ingresses', namespaced: true }],
    ['multicluster.x-k8s.io/v1beta1', 'ServiceImport', { plural: 'serviceimports', namespaced: true }],
    ['example.com/v1', 'Deployment', undefined],
    ['v1', 'constructor', undefined],
  ])('gives the plural and scope of %s %s', (apiVersion, kind, info) => {
    expect(Catalogue.builtIn().kindInfo(apiVersion, kind)).toEqual(info);
  });

  it.each([
    ['batch/v1beta1', 'CronJob', 'batch/v1beta1 CronJob was removed in Kubernetes 1.25. Use batch/v1,'],
    ['policy/v1beta1', 'PodSecurityPolicy', 'removed in Kubernetes 1.25. Remove the object'],
    ['apps/v2', 'Deployment', 'Kubernetes 1.34 has no Deployment in apps/v2. Use apps/v1.'],
    ['v1', 'Deployment', 'Kubernetes 1.34 has no Deployment in v1. Use apps/v1.'],
    ['app/v1', 'Deployment', 'Kubernetes 1.34 has no Deployment in app/v1. Use apps/v1.'],
    ['rbac/v1', 'Role', 'Use rbac.authorization.k8s.io/v1.'],
    ['apps/v1', 'Deploymnet', 'Did you mean "Deployment"?'],
    ['batch/v1', 'Pipeline', 'This group has CronJob and Job.'],
    ['resource.k8s.io/v1beta1', 'DeviceClass', 'by default. Use resource.k8s.io/v1, or list resource.k8s.io/v1beta1'],
  ])('refuses %s %s', (apiVersion, kind, words) => {
    expect(said(Catalogue.builtIn().validate(bare(apiVersion, kind)))).toEqual([expect.stringContaining(words)]);
  });

  it.each([
    ['a kind without a CRD', undefined, 'example.com/v1', 'Deployment'],
    ['a removed API on a cluster that still has it', '1.24', 'batch/v1beta1', 'CronJob'],
    ['a new version on a newer cluster', '1.99', 'apps/v2', 'Deployment'],
    ['a new kind on a newer cluster', '1.99', 'batch/v1', 'Pipeline'],
  ])('has no opinion on %s', (_, version, apiVersion, kind) => {
    expect(Catalogue.builtIn(version).validate(bare(apiVersion, kind))).toEqual({ known: false, problems: [] });
  });

  it("takes a cluster's word for what it serves, but not for a misspelt kind", () => {
    const catalogue = Catalogue.builtIn().withApis(['resource.k8s.io/v1beta1', 'apps/v1']);
    expect(said(catalogue.validate(bare('resource.k8s.io/v1beta1', 'DeviceClass')))).toEqual([]);
    expect(said(catalogue.validate(bare('apps/v1', 'Deploymnet')))).toHaveLength(1);
  });

  it('lists what is served by default, and nothing else', () => {
    const asked = ['v1', 'apps/v1/Deployment', 'resource.k8s.io/v1', 'batch/v1beta1', 'multicluster.x-k8s.io/v1beta1'];
    const served = (version) => asked.filter((api) => Catalogue.builtIn(version).apis.has(api));
    expect(served('1.34')).toEqual(['v1', 'apps/v1/Deployment', 'resource.k8s.io/v1']);
    expect(served('1.24')).toEqual(['v1', 'apps/v1/Deployment', 'batch/v1beta1']);
  });
});

describe('definitions', () => {
  it('add kinds to a new catalogue, the later one winning', () => {
    const catalogue = Catalogue.builtIn().withDefinitions([definition([v1]), definition([v1], { scope: 'Cluster' })]);
    expect(catalogue.kindInfo('example.com/v7', 'Widget')).toEqual({ plural: 'widgets', namespaced: false });
    expect([...catalogue.apis].slice(-2)).toEqual(['example.com/v1', 'example.com/v1/Widget']);
    expect(Catalogue.builtIn().kindInfo('example.com/v1', 'Widget')).toBeUndefined();
  });

  it.each(['v1beta1', 'v2'])('refuse the unserved version %s', (name) => {
    const catalogue = Catalogue.builtIn().withDefinitions([
      definition([{ ...v1, name: 'v1beta1', served: false }, v1]),
    ]);
    expect(said(catalogue.validate(bare(`example.com/${name}`, 'Widget')))).toEqual([
      `the CustomResourceDefinition widgets.example.com does not serve example.com/${name}. Use example.com/v1.`,
    ]);
  });

  it('ignore keywords of the wrong type, rather than crash', () => {
    const spec = parse('{type: 7, required: size, enum: 1, anyOf: [null], properties: {a: null, b: {pattern: "("}}}');
    const crd = definition([{ ...v1, schema: { openAPIV3Schema: { properties: { spec } } } }, null]);
    const catalogue = Catalogue.builtIn().withDefinitions([crd, { ...crd, spec: null }]);
    const widget = { ...bare('example.com/v1', 'Widget'), spec: { a: 1, b: 'c' } };
    expect(catalogue.validate(widget)).toEqual({ known: true, problems: [] });
  });

  it("are built in for multi-cluster services, until the fleet's own win", () => {
    const exported = { ...bare('multicluster.x-k8s.io/v1alpha1', 'ServiceExport'), spec: { exportedLabel: {} } };
    expect(said(Catalogue.builtIn().validate(exported))).toEqual([expect.stringContaining('"exportedLabels"')]);

    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const own = definition([{ ...v1, name: 'v1alpha1', schema }], {
      group: 'multicluster.x-k8s.io',
      kind: 'ServiceExport',
    });
    expect(said(Catalogue.builtIn().withDefinitions([own]).validate(exported))).toEqual([]);
  });
});

it('describes lists, defaults and quantities to those who walk a schema', () => {
  const pod = Catalogue.builtIn().schemaOf('v1', 'Pod');
  const container = pod.field('spec').field('containers').items;
  expect(container.field('ports').listKeys).toEqual([{ name: 'containerPort' }, { name: 'protocol', default: 'TCP' }]);
  expect(container.field('args').listKeys).toEqual([]);
  expect(container.field('resources').field('limits').field('cpu').isQuantity).toBe(true);
  expect(container.field('image').isQuantity).toBe(false);
  expect(container.field('toString')).toBeUndefined();
  expect(pod.field('metadata').field('finalizers').isSet).toBe(true);
});
