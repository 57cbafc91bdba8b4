import { describe, expect, it } from 'vitest';
import { planInMemory } from '../../../support/compile.js';
import {
  cluster,
  configMap,
  deployment,
  ours,
  service,
  smallFleet,
  traitPolicy,
  workload,
  yaml,
} from '../../../support/fleets.js';
import { applyTraits, errorsOf, itRefuses, object, podOf, use } from '../../../support/traits.js';

const web = deployment('web');
const inShop = { 'templates/shop/workload.yaml': yaml(workload('shop', { namespace: 'shop' })) };
const defining = (spec) => ({
  files: { ...inShop, 'policies/mine.yaml': yaml(ours('TraitDefinition', 'mine', spec)) },
});
const RBAC = 'rbac.authorization.k8s.io';

describe('a boolean that an expression gives for a text', () => {
  const files = {
    'clusters/all.yaml': yaml(cluster('eu-1', { env: 'prod' }, { properties: { flags: { DEBUG: false } } })),
  };

  it('is spelt out, alone or within a map', async () => {
    const traits = [
      use('env', { set: '${{ cluster.properties.flags }}' }),
      use('labels', { set: { live: '${{ cluster.labels.env == "prod" }}' }, pods: '${{ true }}' }),
    ];
    const { 'Deployment/web': result } = await applyTraits([web], traits, { files });
    expect(podOf(result).containers[0].env).toEqual([{ name: 'DEBUG', value: 'false' }]);
    expect(result.spec.template.metadata.labels.live).toBe('true');
  });

  it('is spelt out in a definition, which without a schema takes the properties that it reads', async () => {
    const options = defining({ traits: [use('env', { set: { DEBUG: '${{ properties.debug }}' } })] });
    const result = await applyTraits([web], [use('mine', { debug: true })], options);
    expect(podOf(result['Deployment/web']).containers[0].env).toEqual([{ name: 'DEBUG', value: 'true' }]);
    expect(await errorsOf([web], [use('mine', { debg: true })], options)).toEqual([expect.stringContaining('"debg"')]);
  });

  itRefuses([['it as a tag', [web], [use('image', { tag: '${{ true }}' })], 'tag must be']]);
});

describe('the Namespace that Fanfold creates', () => {
  it('takes from patches without a target only those of metadata', async () => {
    const traits = [
      use('mergePatch', { patch: { spec: { minReadySeconds: 3 } } }),
      use('jsonPatch', { operations: [{ op: 'replace', path: '/spec/replicas', value: 2 }] }),
      use('mergePatch', { patch: { metadata: { labels: { team: 'retail' } } } }),
    ];
    const result = await applyTraits([web], traits, { files: inShop });
    expect(result['Deployment/web'].spec).toMatchObject({ minReadySeconds: 3, replicas: 2 });
    expect(result['Namespace/shop']).toEqual(
      object('v1', 'Namespace', 'shop', { metadata: { labels: { team: 'retail' } } }),
    );
  });

  it.each([
    ['nothing from a definition for every object', undefined, 'ConfigMap/web-notes'],
    ['what a definition for Namespaces emits', { kind: 'Namespace' }, 'ConfigMap/shop-notes'],
  ])('gets %s', async (_name, appliesTo, emitted) => {
    const options = defining({ appliesTo, emit: [configMap('${{ object.metadata.name }}-notes')] });
    const result = await applyTraits([web], [use('mine')], options);
    expect(Object.keys(result)).toEqual([emitted, 'Deployment/web', 'Namespace/shop']);
  });
});

it('leaves a built-in namespace alone when a workload with a Namespace of its own moves there', async () => {
  const own = object('v1', 'Namespace', 'shop', { metadata: { labels: { tier: 'restricted' } } });
  const result = await applyTraits([own, web], [use('namespace', { name: 'kube-system' })], { files: inShop });
  expect(Object.keys(result)).toEqual(['Deployment/web']);
});

describe('a definition', () => {
  it('emits once what comes out the same for several objects', async () => {
    const options = defining({
      appliesTo: { kind: 'Deployment' },
      emit: [configMap('agent')],
      traits: [use('placementInfo')],
    });
    const result = await applyTraits([web, deployment('api')], [use('mine')], options);
    expect(Object.keys(result).filter((key) => key.startsWith('ConfigMap'))).toEqual([
      'ConfigMap/agent',
      'ConfigMap/shop-placement',
    ]);
  });

  it('moves a workload as the namespace trait itself does', async () => {
    const objects = [
      web,
      object('v1', 'ServiceAccount', 'web'),
      object(`${RBAC}/v1`, 'ClusterRoleBinding', 'web', {
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'view' },
        subjects: [{ kind: 'ServiceAccount', name: 'web', namespace: 'shop' }],
      }),
    ];
    const move = use('namespace', { name: 'tenant' });
    const result = await applyTraits(objects, [use('mine')], defining({ traits: [move] }));
    expect(result['ClusterRoleBinding/web'].subjects[0].namespace).toBe('tenant');
    expect(result).toEqual(await applyTraits(objects, [move], { files: inShop }));
  });

  itRefuses([
    [
      'a use in which none of its traits matches',
      [service('web')],
      [use('mine')],
      'trait mine matches no object',
      defining({ traits: [use('env', { set: { A: 'b' } })] }),
    ],
  ]);
});

describe('a trait that is used again', () => {
  it('keeps what patches in between added to its object', async () => {
    const behavior = { scaleDown: { selectPolicy: 'Disabled' } };
    const patch = use(
      'mergePatch',
      { patch: { spec: { behavior, maxReplicas: 4 } } },
      { kind: 'HorizontalPodAutoscaler' },
    );
    const result = await applyTraits([web], [use('autoscale', { max: 3 }), patch, use('autoscale', { max: 9 })]);
    expect(result['HorizontalPodAutoscaler/web'].spec).toMatchObject({ behavior, maxReplicas: 9 });
  });

  const [first, second] = ['a.example.com', 'b.example.com'].map((host) => use('route', { host }));
  it.each([
    ['warns within one list', [traitPolicy('a', { traits: [first, second] })], 1],
    [
      'is silent from a higher priority',
      [traitPolicy('a', { traits: [first] }), traitPolicy('b', { priority: 1, traits: [second] })],
      0,
    ],
  ])('%s', async (_name, policies, count) => {
    const { diagnostics } = await planInMemory(smallFleet({ 'policies/routes.yaml': yaml(...policies) }));
    expect(JSON.stringify(diagnostics).match(/trait route replaces Ingress shop\/web/g) ?? []).toHaveLength(count);
  });

  itRefuses([
    [
      "a second sidecar with the name of the pod's own container",
      [web],
      ['logs', 'web'].map((name) => use('sidecar', { container: { name, image: 'example.com/agent:1' } })),
      'already has a container named "web"',
    ],
  ]);
});

describe('bad manifests', () => {
  const role = (namespace) => object(`${RBAC}/v1`, 'ClusterRole', `${namespace}/reader`);
  const expanded = {
    ...web,
    metadata: { name: '${{ cluster.labels.no }}', annotations: { 'fanfold.dev/expand': 'true' } },
  };
  const scaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'default/old', {
    spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
  });
  const list = (fields) => ({ apiVersion: 'v1', kind: 'List', ...fields });

  itRefuses([
    [
      'a ClusterRole that two workloads give in different namespaces',
      [role('a')],
      [],
      'is also defined',
      { files: { 'templates/other.yaml': yaml(role('b')) } },
    ],
    ['a List whose item lacks its dash', [web, list({ items: service('web') })], [], 'no list of items'],
    ['a List with misspelt items', [web, list({ item: [service('web')] })], [], 'no list of items'],
    [
      'a failed expression, and not the traits for its object too',
      [expanded],
      [use('replicas', { count: 2 })],
      'labels.no is not set',
    ],
    [
      'a second autoscaler where only one names the default namespace',
      [web, scaler],
      [use('autoscale', { max: 3 })],
      'already scales it',
    ],
    [
      'an empty label, with the way out for a chart',
      [configMap('a', {}, { labels: { version: null } })],
      [],
      "labels trait's unset",
    ],
  ]);

  it.each(
    [7, [null], [{ key: 'app', operator: 'In', values: 7 }], [{ key: 'app', operator: 'In', values: null }]].map(
      (each) => [each],
    ),
  )('names the line of the matchExpressions %j, which traits read', async (matchExpressions) => {
    const broken = { ...web, spec: { ...web.spec, selector: { matchExpressions } } };
    const errors = await errorsOf([broken], [use('labels', { set: { a: 'b' }, pods: true }), use('expose')]);
    expect(errors).toContainEqual(
      expect.stringMatching(/^(templates\/shop\/all|policies\/traits).yaml:\d+: .*selector/),
    );
  });

  it('takes a number for sync options or for the namespace in a SOPS file without a crash', async () => {
    const options = configMap('a', {}, { annotations: { 'argocd.argoproj.io/sync-options': 7 } });
    const files = {
      'templates/shop/secret.yaml': yaml({ ...configMap('b', {}, { namespace: 7 }), sops: { mac: 'x' } }),
    };
    expect(await errorsOf([options], [use('keep')], { files })).toEqual([
      expect.stringContaining('all.yaml'),
      expect.stringContaining('secret.yaml'),
    ]);
  });
});
