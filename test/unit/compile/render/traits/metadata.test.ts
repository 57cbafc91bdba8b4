import { describe, expect, it } from 'vitest';
import { ARGO_COMPARE_OPTIONS, ARGO_SYNC_OPTIONS, FLUX_PRUNE } from '../../../../../src/core/kube/marks.js';
import { cluster, configMap, deployment, ours, placement, service, yaml } from '../../../../support/fleets.js';
import { applyTraits, itRefuses, object, use, withPod } from '../../../../support/traits.js';

const web = deployment('web');

describe('labels', () => {
  it('changes no Deployment selector, Service selector or NetworkPolicy peer', async () => {
    const policy = object(
      'networking.k8s.io/v1',
      'NetworkPolicy',
      'web',
      'spec: {podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {matchLabels: {app: api}}}]}]}',
    );
    const result = await applyTraits(
      [web, service('web'), policy],
      [use('labels', { set: { build: 12345678 }, pods: true })],
    );
    expect(Object.values(result).map(({ metadata }) => metadata.labels)).toEqual(Array(3).fill({ build: '12345678' }));
    expect(result['Deployment/web'].spec.template.metadata.labels).toEqual({ app: 'web', build: '12345678' });
    expect(result['Deployment/web'].spec.selector).toEqual(web.spec.selector);
    expect(result['Service/web'].spec).toEqual(service('web').spec);
    expect(result['NetworkPolicy/web'].spec).toEqual(policy.spec);
  });
  it('leaves pods alone by default', async () => {
    expect((await applyTraits([web], [use('labels', { set: { app: 'other' } })]))['Deployment/web'].spec).toEqual(
      web.spec,
    );
  });
  it('leaves no empty map', async () => {
    const result = await applyTraits(
      [configMap('a', {}, { labels: { old: 'x' } })],
      [use('labels', { unset: ['old'] })],
    );
    expect(result['ConfigMap/a'].metadata).toEqual({ name: 'a' });
  });

  const blue = [
    use('labels', { set: { colour: 'blue' }, pods: true }),
    use('labels', { set: { colour: 'green' }, pods: true }),
  ];
  const bare = object('v1', 'Pod', 'web', { metadata: { labels: { app: 'web' } }, spec: web.spec.template.spec });
  itRefuses([
    [
      'to change a label that the selector needs',
      [web],
      [use('labels', { set: { app: 'x' }, pods: true })],
      'its own selector',
    ],
    ['to unset one', [web], [use('labels', { unset: ['app'], pods: true })], 'its own selector'],
    [
      'to take pods from a Service',
      [web, service('web', { selector: { colour: 'blue' } })],
      blue,
      'Service web would no longer select',
    ],
    [
      'to take a bare Pod from a Service',
      [bare, service('web')],
      [use('labels', { unset: ['app'] })],
      'Service web would no longer select',
    ],
    ['a bad key', [web], [use('labels', { set: { 'a b': 'c' } })], 'not a valid key'],
    ['a bad value', [web], [use('labels', { set: { a: 'b/c' } })], 'not valid in a label'],
    ['our own mark', [web], [use('labels', { set: { 'fanfold.dev/workload': 'x' } })], 'itself'],
  ]);
});

describe('annotations and keep', () => {
  const annotationsAfter = async (source, ...traits) =>
    (await applyTraits([source], traits))['ConfigMap/a'].metadata.annotations;
  const protection = {
    [ARGO_COMPARE_OPTIONS]: 'IgnoreExtraneous',
    [ARGO_SYNC_OPTIONS]: 'Replace=true,Prune=false,Delete=false',
    [FLUX_PRUNE]: 'disabled',
  };

  it('annotates pods when asked', async () => {
    const result = await applyTraits([web], [use('annotations', { set: { 'Example.com/note': 'a b/c' }, pods: true })]);
    const { metadata, spec } = result['Deployment/web'];
    expect([metadata.annotations, spec.template.metadata.annotations]).toEqual(
      Array(2).fill({ 'Example.com/note': 'a b/c' }),
    );
  });
  it('keeps the sync options that are there', async () => {
    const source = configMap('a', {}, { annotations: { [ARGO_SYNC_OPTIONS]: 'Replace=true' } });
    expect(await annotationsAfter(source, use('keep'))).toEqual(protection);
  });
  it('does not undo keep with another sync option', async () => {
    const option = use('annotations', { set: { [ARGO_SYNC_OPTIONS]: 'Replace=true' } });
    expect(await annotationsAfter(configMap('a'), use('keep'), option)).toEqual(protection);
  });
});

describe('configHash', () => {
  const secret = (value, more = {}) => object('v1', 'Secret', 'shop/conf', { stringData: { key: value }, ...more });
  const config = (value, more = {}) => configMap('conf', { key: value }, { namespace: 'shop', ...more });
  const running = (container, pod = {}) =>
    withPod(deployment('web', { namespace: 'shop' }), {
      containers: [{ name: 'web', image: 'web', ...container }],
      ...pod,
    });
  const mounting = (volume) => running({}, { volumes: [{ name: 'v', ...volume }] });
  const hashOf = async (objects, later = [], options = {}) =>
    (await applyTraits(objects, [use('configHash'), ...later], options))['Deployment/web'].spec.template.metadata
      .annotations?.['fanfold.dev/config-hash'];
  const user = mounting({ configMap: { name: 'conf' } });

  it.each([
    ['a volume', user, config],
    ['a projected volume', mounting({ projected: { sources: [{ secret: { name: 'conf' } }] } }), secret],
    ['a secret volume', mounting({ secret: { secretName: 'conf' } }), secret],
    ['envFrom', running({ envFrom: [{ configMapRef: { name: 'conf' } }] }), config],
    ['a key', running({ env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'conf', key: 'key' } } }] }), secret],
  ])('changes with what is used through %s', async (_name, pods, make) => {
    expect(await hashOf([pods, make('a')])).not.toBe(await hashOf([pods, make('b')]));
  });
  it('ignores labels, other kinds and other namespaces', async () => {
    const others = [config('a', { labels: { a: 'b' } }), secret('x'), config('x', { namespace: 'other' })];
    expect(await hashOf([user, ...others])).toBe(await hashOf([user, config('a')]));
    expect(await hashOf([user])).toBeUndefined();
  });
  it('sees the traits that come after it', async () => {
    const patch = use('mergePatch', { patch: { data: { key: 'b' } } }, { kind: 'ConfigMap' });
    expect(await hashOf([user, config('a')], [patch])).toBe(await hashOf([user, config('b')]));
  });
  it('counts a SOPS Secret by its ciphertext', async () => {
    const sealed = (text) => ({
      files: {
        'templates/shop/secret.yaml': yaml(
          secret(`ENC[AES256_GCM,data:${text},type:str]`, { sops: { mac: 'ENC[x]', version: '3.9.0' } }),
        ),
      },
    });
    const pods = [mounting({ secret: { secretName: 'conf' } })];
    expect(await hashOf(pods, [], sealed('YQ=='))).not.toBe(await hashOf(pods, [], sealed('Yg==')));
  });
  it('leaves a Job alone, since its template cannot change', async () => {
    const job = object('batch/v1', 'Job', 'shop/once', {
      spec: { template: withPod(user, { restartPolicy: 'Never' }).spec.template },
    });
    expect((await applyTraits([user, job, config('a')], [use('configHash')]))['Job/once']).toEqual(job);
  });
});

describe('placementInfo', () => {
  const clusters = (labels) => ({
    'clusters/all.yaml': yaml(cluster('eu-1', labels, { capabilities: ['gpu', 'arm'], properties: { token: 'x' } })),
  });
  const files = clusters({ 'example.com/zone': 'a', cost: 'low' });

  it("makes one ConfigMap, beside the workload's pods", async () => {
    const objects = [
      configMap('a', {}, { namespace: 'kube-system' }),
      deployment('web', { namespace: 'shop' }),
      deployment('api', { namespace: 'shop' }),
    ];
    const { metadata, data } = (await applyTraits(objects, [use('placementInfo')], { files }))[
      'ConfigMap/shop-placement'
    ];
    expect(metadata.namespace).toBe('shop');
    expect(data).toEqual({
      name: 'eu-1',
      capabilities: 'arm,gpu',
      'labels.cost': 'low',
      'labels.example.com_zone': 'a',
    });
  });
  it('shows only what a Location exposes', async () => {
    const located = {
      ...files,
      'clusters/europe.yaml': yaml(
        ours('Location', 'europe', { clusters: {}, expose: ['example.com/zone'], capabilities: ['gpu'] }),
      ),
      'policies/everywhere.yaml': yaml(placement('everywhere', { locations: {} })),
    };
    const { data } = (await applyTraits([web], [use('placementInfo', { name: 'here' })], { files: located }))[
      'ConfigMap/here'
    ];
    expect(data).toEqual({ name: 'eu-1', capabilities: 'gpu', 'labels.example.com_zone': 'a' });
  });
  itRefuses([
    [
      'two labels with one key',
      [web],
      [use('placementInfo')],
      'no ConfigMap key of its own',
      { files: clusters({ 'a/b': 'x', a_b: 'y' }) },
    ],
  ]);
});
