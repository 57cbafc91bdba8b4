import { describe, expect, it } from 'vitest';
import { cluster, deployment, service, traitPolicy, yaml } from '../../../../support/fleets.js';
import { applyTraits, itRefuses, object, podOf, use, withPod } from '../../../../support/traits.js';

const web = deployment('web');
const main = podOf(web).containers[0];
const proxy = { name: 'proxy', image: 'envoy:1' };
const crowded = withPod(web, { initContainers: [{ name: 'setup', image: 'busybox' }], containers: [main, proxy] });
const podAfter = async (source, ...traits) => podOf((await applyTraits([source], traits))['Deployment/web']);

describe('replicas', () => {
  it('scales what can be scaled, and to zero too', async () => {
    const result = await applyTraits([web, service('web')], [use('replicas', { count: 0 })]);
    expect(result['Deployment/web'].spec.replicas).toBe(0);
    expect(result['Service/web']).toEqual(service('web'));
  });
  itRefuses([
    ['a negative count', [web], [use('replicas', { count: -1 })], 'count'],
    ['to choose among several', [web, deployment('api')], [use('replicas', { count: 2 })], 'several objects'],
    ['an autoscaled object', [web], [use('autoscale', { max: 3 }), use('replicas', { count: 2 })], 'conflicts with'],
  ]);
});

describe('image', () => {
  const [old, pinned] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
  it.each([
    ['a tag', 'example.com:5000/web', { tag: 'v2' }, 'example.com:5000/web:v2'],
    ['a number as its digits', 'web:1', { tag: 12345678 }, 'web:12345678'],
    ['a huge number as its digits', 'web:1', { tag: 2026010112000012345n }, 'web:2026010112000012345'],
    ['a new tag, dropping the digest', `web:1@${old}`, { tag: 'v2' }, 'web:v2'],
    ['the same tag, keeping the digest', `web:v2@${old}`, { tag: 'v2' }, `web:v2@${old}`],
    ['a digest, keeping the tag', `web:1@${old}`, { digest: pinned }, `web:1@${pinned}`],
    ['a name, keeping the rest', `a.io/web:1@${old}`, { newName: 'team/app' }, `team/app:1@${old}`],
    ['a registry in place of another', 'a.io/team/web:1', { registry: 'b.io:5000' }, 'b.io:5000/team/web:1'],
    ['a registry where there was none', 'team/web', { registry: 'b.io/hub' }, 'b.io/hub/team/web'],
    ['a registry with a path only once', 'b.io/hub/web', { registry: 'b.io/hub' }, 'b.io/hub/web'],
  ])('sets %s', async (_name, image, properties, expected) => {
    expect((await podAfter(deployment('web', { image }), use('image', properties))).containers[0].image).toBe(expected);
  });

  it('changes only the images that the name matches', async () => {
    const pod = await podAfter(crowded, use('image', { name: '*.com/w*', tag: '2' }));
    expect(pod).toEqual({ ...podOf(crowded), containers: [{ ...main, image: 'example.com/web:2' }, proxy] });
  });

  it('moves every image to a mirror, in init containers and volumes too', async () => {
    const source = withPod(crowded, { volumes: [{ name: 'model', image: { reference: 'a.io/model:1' } }] });
    const pod = await podAfter(source, use('image', { registry: 'm.io' }));
    expect([...pod.initContainers, ...pod.containers].map(({ image }) => image)).toEqual([
      'm.io/busybox',
      'm.io/web:1.0',
      'm.io/envoy:1',
    ]);
    expect(pod.volumes[0].image.reference).toBe('m.io/model:1');
  });

  itRefuses([
    ['one tag for several images', [crowded], [use('image', { tag: '2' })], 'busybox, envoy and example.com/web'],
    ['one tag across objects', [web, deployment('api')], [use('image', { tag: '2' })], 'several images'],
    ['a fraction, which may have lost a digit', [web], [use('image', { tag: 1.1 })], 'tag'],
    ['a number that was rounded', [web], [use('image', { tag: 20260101120000123456n })], 'tag'],
    ['a bad tag', [web], [use('image', { tag: 'feature/x' })], 'the tag is not valid'],
    ['a bad digest', [web], [use('image', { digest: 'abc' })], 'the digest is not valid'],
    ['a tag inside newName', [web], [use('image', { newName: 'web:2' })], 'the newName is not valid'],
    ['a registry that is no host', [web], [use('image', { registry: 'mirror' })], 'the registry is not valid'],
    ['a tag inside name', [web], [use('image', { name: 'example.com/web:1.0', tag: '2' })], 'name'],
    ['to do nothing', [web], [use('image', { name: 'example.com/web' })], 'changes nothing'],
  ]);
});

describe('env', () => {
  const HOST = { name: 'HOST', value: 'db' };
  const secret = { name: 'KEY', valueFrom: { secretKeyRef: { name: 's', key: 'k' } } };
  it.each([
    [
      'adds last, so $(HOST) still resolves',
      [HOST],
      { set: { A_URL: '$(HOST)/x' } },
      [HOST, { name: 'A_URL', value: '$(HOST)/x' }],
    ],
    ['replaces in place, valueFrom too', [secret, HOST], { set: { KEY: 'x' } }, [{ name: 'KEY', value: 'x' }, HOST]],
    [
      'writes a number as its digits',
      undefined,
      { set: { N: 12345678, M: 1e18 } },
      [
        { name: 'N', value: '12345678' },
        { name: 'M', value: `1${'0'.repeat(18)}` },
      ],
    ],
    ['keeps the string NO', undefined, { set: { LAND: 'NO' } }, [{ name: 'LAND', value: 'NO' }]],
    ['unsets', [secret, HOST], { unset: ['KEY', 'ABSENT'] }, [HOST]],
    ['leaves no empty list', [HOST], { unset: ['HOST'] }, undefined],
  ])('%s', async (_name, env, properties, expected) => {
    expect((await podAfter(deployment('web', { env }), use('env', properties))).containers[0].env).toEqual(expected);
  });

  it.each([
    [undefined, ['web', 'proxy']],
    ['proxy', ['proxy']],
    ['setup', ['setup']],
  ])('with container %s changes %j', async (container, names) => {
    const pod = await podAfter(crowded, use('env', { set: { A: 'b' }, container }));
    expect([...pod.initContainers, ...pod.containers].filter(({ env }) => env).map(({ name }) => name)).toEqual(names);
  });

  it("reaches a CronJob's pods", async () => {
    const job = object('batch/v1', 'CronJob', 'nightly', {
      spec: {
        schedule: '@daily',
        jobTemplate: { spec: { template: { spec: { restartPolicy: 'Never', containers: [proxy] } } } },
      },
    });
    const result = await applyTraits([job], [use('env', { set: { HOST: 'db' } })]);
    expect(podOf(result['CronJob/nightly'].spec.jobTemplate).containers[0].env).toEqual([HOST]);
  });

  itRefuses([
    ['a boolean, which an unquoted NO would be', [web], [use('env', { set: { LAND: false } })], 'LAND'],
    ['to set and unset one name', [web], [use('env', { set: { A: 'b' }, unset: ['A'] })], 'both set and unset'],
    ['a container that no pod has', [web], [use('env', { set: { A: 'b' }, container: 'wbe' })], 'no object'],
  ]);
});

describe('resources', () => {
  it('sets, keeps and removes entries', async () => {
    const source = withPod(web, { containers: [{ ...main, resources: { limits: { cpu: '1', memory: '1Gi' } } }] });
    const pod = await podAfter(source, use('resources', { requests: { cpu: 0.5 }, limits: { cpu: null } }));
    expect(pod.containers[0].resources).toEqual({ requests: { cpu: 0.5 }, limits: { memory: '1Gi' } });
  });
  itRefuses([
    ['a bad quantity', [web], [use('resources', { limits: { memory: '1GB' } })], 'limits.memory is not a quantity'],
    ['a negative one', [web], [use('resources', { limits: { cpu: -1 } })], 'limits.cpu is not a quantity'],
  ]);
});

describe('sidecar', () => {
  const volumes = [{ name: 'logs', emptyDir: {} }];
  it('adds a container and its volumes last', async () => {
    const pod = await podAfter(web, use('sidecar', { container: proxy, volumes }));
    expect(pod).toEqual({ containers: [main, proxy], volumes });
  });
  it('adds an init container', async () => {
    expect(await podAfter(web, use('sidecar', { container: proxy, init: true }))).toEqual({
      containers: [main],
      initContainers: [proxy],
    });
  });
  it('shares a volume that is already as asked', async () => {
    expect((await podAfter(withPod(web, { volumes }), use('sidecar', { container: proxy, volumes }))).volumes).toEqual(
      volumes,
    );
  });
  it('lets a later use change what an earlier one added', async () => {
    const pod = await podAfter(
      web,
      use('sidecar', { container: proxy }),
      use('sidecar', { container: { ...proxy, image: 'envoy:2' } }),
    );
    expect(pod.containers).toEqual([main, { ...proxy, image: 'envoy:2' }]);
  });
  itRefuses([
    [
      "the name of the pod's own container",
      [web],
      [use('sidecar', { container: { ...proxy, name: 'web' } })],
      'a container named "web"',
    ],
    [
      "an init container's name",
      [crowded],
      [use('sidecar', { container: { ...proxy, name: 'setup' } })],
      'an init container named "setup"',
    ],
    [
      "another volume's name",
      [withPod(web, { volumes: [{ name: 'logs', hostPath: { path: '/x' } }] })],
      [use('sidecar', { container: proxy, volumes })],
      'another volume named "logs"',
    ],
  ]);
});

describe('scheduling', () => {
  it("adds to the pod's own constraints", async () => {
    const gpu = { key: 'gpu', operator: 'Exists' };
    const gone = { key: 'gone', operator: 'Exists', effect: 'NoExecute' };
    const source = withPod(web, {
      nodeSelector: { os: 'linux' },
      tolerations: [{ ...gone, tolerationSeconds: 1 }, gpu],
    });
    const tolerations = [{ key: 'spot', value: 'yes' }, gpu, { ...gone, tolerationSeconds: 9 }];
    expect(
      await podAfter(source, use('scheduling', { nodeSelector: { rack: 7 }, tolerations, priorityClassName: 'high' })),
    ).toEqual({
      containers: [main],
      nodeSelector: { os: 'linux', rack: '7' },
      tolerations: tolerations.toReversed(),
      priorityClassName: 'high',
    });
  });
  it("spreads the object's own pods unless told otherwise", async () => {
    const zone = { topologyKey: 'zone', maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' };
    const rack = { ...zone, topologyKey: 'rack', labelSelector: { matchLabels: { team: 'a' } } };
    const pod = await podAfter(web, use('scheduling', { topologySpreadConstraints: [zone, rack] }));
    expect(pod.topologySpreadConstraints).toEqual([{ ...zone, labelSelector: web.spec.selector }, rack]);
  });
});

describe('two policies of one priority', () => {
  const rival = (trait) => ({ files: { 'policies/rival.yaml': yaml(traitPolicy('rival', { traits: [trait] })) } });
  const pin = { digest: `sha256:${'a'.repeat(64)}` };
  it.each([
    ['a tag and a digest', use('image', { tag: '2' }), use('image', pin)],
    ['a mirror and a tag', use('image', { registry: 'm.io/hub' }), use('image', { tag: '2' })],
    ['a sidecar and an env for all containers', use('sidecar', { container: proxy }), use('env', { set: { A: 'b' } })],
    [
      'two tolerations',
      use('scheduling', { tolerations: [{ key: 'a' }] }),
      use('scheduling', { tolerations: [{ key: 'b' }] }),
    ],
  ])('may give %s', async (_name, first, second) => {
    expect(await applyTraits([web], [second], rival(first))).toEqual(await applyTraits([web], [first, second]));
  });
  itRefuses(
    [
      ['tags', 'image', { tag: '2' }, { tag: '3' }],
      ['values', 'env', { set: { A: 'b' } }, { set: { A: 'c' } }],
      ['limits', 'resources', { limits: { cpu: 1 } }, { limits: { cpu: 2 } }],
      ['sidecars', 'sidecar', { container: proxy }, { container: { ...proxy, image: 'envoy:2' } }],
      ['namespaces', 'namespace', { name: 'a' }, { name: 'b' }],
      ['kinds', 'controller', { kind: 'DaemonSet' }, { kind: 'StatefulSet' }],
      ['autoscalers', 'autoscale', { max: 2 }, { max: 3 }],
    ].map(([name, type, first, second]) => [
      `different ${name}`,
      [web],
      [use(type, second)],
      'same priority',
      rival(use(type, first)),
    ]),
  );
});

it('gives a whole number from a cluster to env as its digits', async () => {
  const files = { 'clusters/all.yaml': yaml(cluster('eu-1', {}, { properties: { account: 12345678 } })) };
  const result = await applyTraits([web], [use('env', { set: { ACCOUNT: '${{ cluster.properties.account }}' } })], {
    files,
  });
  expect(podOf(result['Deployment/web']).containers[0].env).toEqual([{ name: 'ACCOUNT', value: '12345678' }]);
});
