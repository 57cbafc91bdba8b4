import { describe, expect, it } from 'vitest';
import { configMap, deployment, service } from '../../../../support/fleets.js';
import { applyTraits, object, podOf, use, warningsOf, withPod } from '../../../../support/traits.js';

const custom = (spec, id = 'old/it') => object('example.com/v1', 'Thing', id, `spec: ${spec}`);

describe('a move', () => {
  const move = use('namespace', { name: 'new' });
  const own = [
    deployment('web', { namespace: 'old' }),
    service('web', { namespace: 'old' }),
    object('cert-manager.io/v1', 'Certificate', 'old/serving', 'spec: {secretName: tls}'),
  ];
  const namespace = object('v1', 'Namespace', 'old');

  it.each([
    '{filters: [{requestMirror: {backendRef: {name: web, namespace: NS}}}]}',
    '{sourceRef: {kind: Deployment, name: web, namespace: NS}, paramRef: {name: serving, namespace: NS}}',
    '{auth: {secretRef: {name: tls, namespace: NS}}, secretName: tls, secretNamespace: NS}',
    '{csi.storage.k8s.io/provisioner-secret-name: tls, csi.storage.k8s.io/provisioner-secret-namespace: NS}',
    '{subjects: [{kind: ServiceAccount, name: default, namespace: NS}], users: ["system:serviceaccount:NS:default"]}',
    '{principals: [cluster.local/ns/NS/sa/default], from: [{kind: Service, namespace: NS}]}',
    '{url: "https://a:b@web.NS/x", peers: "web-0.web.NS.svc.cluster.local:1,web.NS:2", serverName: web.NS}',
    '{args: [--publish-service=NS/web, --tls-secret, NS/tls], cert-manager.io/inject-ca-from-secret: NS/tls}',
    '{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}, podSelector: {matchLabels: {app: web}}}',
  ])('takes along %s, and leaves the same in another namespace', async (spec) => {
    const inBoth = (ns) => `{a: ${spec.replaceAll('NS', ns)}, b: ${spec.replaceAll('NS', 'audit')}}`;
    const objects = [...own, custom(inBoth('old'))];
    expect((await applyTraits(objects, [move]))['Thing/it']).toEqual(custom(inBoth('new'), 'new/it'));
    expect(await warningsOf(objects, [move])).toEqual([]);
  });

  it('takes along what means the whole namespace only if that is its own', async () => {
    const spec = (ns) => `{namespaces: [${ns}], dnsNames: ["*.${ns}.svc"], hosts: [${ns}/*]}`;
    const objects = [...own, custom(spec('old'))];
    expect((await applyTraits([...objects, namespace], [move]))['Thing/it']).toEqual(custom(spec('new'), 'new/it'));
    expect(await warningsOf(objects, [move])).toEqual([
      'trait namespace on Thing it: spec.namespaces[0], spec.dnsNames[0] and spec.hosts[0] may still point into the namespace old, which the workload has left (on cluster eu-1)',
    ]);
  });

  it.each([
    '{targetNamespace: old}',
    '{secretRef: {name: stranger, namespace: old}}',
    '{url: "http://stranger.old.svc"}',
    '{args: [-n, old]}',
    '{args: [--leader-election-namespace=old]}',
    '{env: [{name: WATCH_NAMESPACE, value: "audit,old"}]}',
    `{expr: 'up{namespace=~"audit|old"}'}`,
    `{expression: "request.namespace in ['old']"}`,
    '{middlewares: old-auth@kubernetescrd}',
    '{lock: old/web}',
    '{podAnnotations: {vault.hashicorp.com/agent-inject-secret-db: old/tls}}',
    '{env: [{name: SECRET_PATH, value: old/tls}, {name: OTEL_SERVICE_NAME, value: old/web}]}',
  ])('names %s, and leaves it', async (spec) => {
    const objects = [...own, namespace, custom(spec)];
    expect((await applyTraits(objects, [move]))['Thing/it']).toEqual(custom(spec, 'new/it'));
    expect(await warningsOf(objects, [move])).toEqual([expect.stringContaining('on Thing it: spec.')]);
  });

  it('neither changes nor names what only looks alike', async () => {
    const spec =
      '{image: old/web, chart: old/web, host: web.old.example.com, team: old, selector: {name: web, namespace: old}}';
    const objects = [...own, namespace, custom(spec)];
    expect((await applyTraits(objects, [move]))['Thing/it']).toEqual(custom(spec, 'new/it'));
    expect(await warningsOf(objects, [move])).toEqual([]);
  });

  it("leaves a public host that looks like a Service's, wherever it is written", async () => {
    const ingress = (id) => object('networking.k8s.io/v1', 'Ingress', id, 'spec: {rules: [{host: web.old}]}');
    const spec = (ns) => `{dnsNames: [web.old, web.${ns}.svc], url: "https://web.old/login"}`;
    const objects = [...own, ingress('old/web'), custom(spec('old'))];
    const moved = await applyTraits(objects, [move]);
    expect([moved['Ingress/web'], moved['Thing/it']]).toEqual([ingress('new/web'), custom(spec('new'), 'new/it')]);
    expect(await warningsOf(objects, [move])).toEqual([expect.stringContaining('on Thing it: spec.url may')]);
  });

  it("names a Secret's key, but never its value", async () => {
    const secret = object('v1', 'Secret', 'old/db', { data: { url: btoa('pg://me:hunter2@web.old.svc') } });
    const [warning, ...rest] = await warningsOf([...own, secret], [move]);
    expect([warning, rest]).toEqual([expect.stringMatching(/^(?!.*hunter2).*Secret db: data.url may/), []]);
  });

  it('names a reference outside its target, and none that a later trait sets', async () => {
    const objects = [...own, configMap('far', { url: 'http://web.old.svc' }, { namespace: 'audit' })];
    const narrow = { ...move, target: { namespace: 'old' } };
    expect(await warningsOf(objects, [narrow])).toEqual([expect.stringContaining('ConfigMap far: data.url')]);
    const patch = use('mergePatch', { patch: { data: { url: 'http://web.new.svc' } } }, { name: 'far' });
    expect(await warningsOf(objects, [narrow, patch])).toEqual([]);
  });
});

describe('the image trait', () => {
  const mirror = use('image', { registry: 'mirror.example.com' });
  const prometheus = (spec) => object('monitoring.coreos.com/v1', 'Prometheus', 'shop/it', `spec: ${spec}`);
  const web = deployment('web', { namespace: 'shop' });

  it('reaches well-known kinds, and containers in any kind', async () => {
    const made = (host) => [
      prometheus(`{image: ${host}/prom:v3, thanos: {image: ${host}/thanos:v1}}`),
      custom(`{a: [{spec: {initContainers: [{image: ${host}/a}], volumes: [{image: {reference: ${host}/b:1}}]}}]}`),
    ];
    expect(Object.values(await applyTraits(made('quay.io'), [mirror]))).toEqual(
      expect.arrayContaining(made('mirror.example.com')),
    );
    expect(await warningsOf(made('quay.io'), [mirror])).toEqual([]);
  });

  it('gives a custom resource a tag only when its image is meant', async () => {
    const objects = [web, prometheus('{image: quay.io/prom:v3}')];
    const images = async (properties) => {
      const result = await applyTraits(objects, [use('image', { tag: 'v4', ...properties })]);
      return [podOf(result['Deployment/web']).containers[0].image, result['Prometheus/it'].spec.image];
    };
    expect(await images({})).toEqual(['example.com/web:v4', 'quay.io/prom:v3']);
    expect(await images({ name: 'quay.io/prom' })).toEqual(['example.com/web:1.0', 'quay.io/prom:v4']);
  });

  const operator = (more) => withPod(web, { containers: [{ name: 'web', image: 'example.com/web:1', ...more }] });
  it.each([
    ['containers[0].args[0]', operator({ args: ['--reloader=quay.io/a/reloader:v1'] })],
    ['containers[0].env[0].value', operator({ env: [{ name: 'RELATED_IMAGE_DB', value: 'postgres:17' }] })],
    ['spec.agentImage', custom('{agentImage: team/agent}')],
    ['spec.values.image.repository', custom('{values: {image: {repository: nginx, tag: "1"}}}')],
    ['data.pod', configMap('helper', { pod: 'containers:\n- image: docker.io/library/busybox:1.37\n' })],
    ['spec.image is not set', prometheus('{version: v3.1.0}')],
  ])('names %s, which it passes over', async (field, holder) => {
    const objects = [holder, deployment('other')];
    expect(await warningsOf(objects, [mirror])).toEqual([expect.stringContaining(field)]);
  });

  it('says nothing of what is no image, or is in the mirror already', async () => {
    const args = ['--url=https://example.com/a:1', '--image=mirror.example.com/a:1', '--image-pull-policy=Always'];
    const rule = object('kyverno.io/v1', 'Policy', 'shop/it', 'spec: {containers: [{image: quay.io/a:1}]}');
    const objects = [operator({ args }), configMap('theme', { image: 'banners/autumn.png' }), rule];
    expect(await warningsOf(objects, [mirror])).toEqual([]);
    expect((await applyTraits(objects, [mirror]))['Policy/it']).toEqual(rule);
  });
});
