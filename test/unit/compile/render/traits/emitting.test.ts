import { describe, expect, it } from 'vitest';
import { deployment, service } from '../../../../support/fleets.js';
import { applyTraits, itRefuses, object, podOf, podTemplate, use, withPod } from '../../../../support/traits.js';

const web = deployment('web', { replicas: 3 });
const become = (kind, schedule = undefined) => use('controller', { kind, schedule });
const patch = (kind, fields) => use('mergePatch', { patch: fields }, { kind });
const written = object(
  'autoscaling/v2',
  'HorizontalPodAutoscaler',
  'mine',
  'spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}',
);
const host = 'shop.example.com';

describe('autoscale', () => {
  const aim = (name, averageUtilization) => ({
    type: 'Resource',
    resource: { name, target: { type: 'Utilization', averageUtilization } },
  });
  it.each([
    [{}, [aim('cpu', 80)]],
    [{ memory: 60 }, [aim('memory', 60)]],
    [{ cpu: 50, memory: 60 }, [aim('cpu', 50), aim('memory', 60)]],
  ])('hands the count to an autoscaler that aims for %j', async (aims, metrics) => {
    const result = await applyTraits([web], [use('autoscale', { min: 2, max: 5, ...aims })]);
    expect(result['Deployment/web'].spec).not.toHaveProperty('replicas');
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    expect(result['HorizontalPodAutoscaler/web'].spec).toEqual({
      scaleTargetRef,
      minReplicas: 2,
      maxReplicas: 5,
      metrics,
    });
  });
  it('lets a later use replace an earlier one', async () => {
    const result = await applyTraits([web], [use('autoscale', { max: 5 }), use('autoscale', { max: 9 })]);
    expect(result['HorizontalPodAutoscaler/web'].spec.maxReplicas).toBe(9);
  });
  itRefuses([
    ['min above max', [web], [use('autoscale', { min: 3, max: 2 })], 'min (3) is above max (2)'],
    [
      'a second autoscaler',
      [web, written],
      [use('autoscale', { max: 2 })],
      'HorizontalPodAutoscaler mine already scales it',
    ],
    [
      'an owner that can no longer be scaled',
      [web],
      [use('autoscale', { max: 2 }), become('DaemonSet')],
      'a DaemonSet cannot be scaled',
    ],
    [
      'a count that comes back',
      [web],
      [use('autoscale', { max: 2 }), patch('Deployment', { spec: { replicas: 1 } })],
      'sets the number of pods',
    ],
  ]);
});

describe('disruptionBudget', () => {
  it("takes the owner's selector", async () => {
    const result = await applyTraits([web], [use('disruptionBudget', { maxUnavailable: '25%' })]);
    expect(result['PodDisruptionBudget/web'].spec).toEqual({ maxUnavailable: '25%', selector: web.spec.selector });
  });
  it('follows to a DaemonSet with a plain minAvailable', async () => {
    expect(
      await applyTraits([web], [use('disruptionBudget', { minAvailable: 1 }), become('DaemonSet')]),
    ).toHaveProperty(['PodDisruptionBudget/web']);
  });
  itRefuses([
    ['both bounds', [web], [use('disruptionBudget', { minAvailable: 1, maxUnavailable: 1 })], 'exactly one'],
    [
      'a second budget',
      [web, object('policy/v1', 'PodDisruptionBudget', 'all', 'spec: {minAvailable: 1, selector: {}}')],
      [use('disruptionBudget', { minAvailable: 1 })],
      'PodDisruptionBudget all already covers',
    ],
    ['neither', [web], [use('disruptionBudget')], 'exactly one'],
    ['a bad share', [web], [use('disruptionBudget', { minAvailable: '150%' })], 'minAvailable'],
    [
      'a budget that would block every drain',
      [web],
      [use('disruptionBudget', { maxUnavailable: 1 }), become('DaemonSet')],
      'for a DaemonSet',
    ],
  ]);
});

describe('expose', () => {
  const ports = [{ name: 'dns', containerPort: 53, protocol: 'UDP' }, { containerPort: 53 }];
  const dns = withPod(web, {
    containers: [{ name: 'a', image: 'a', ports }],
    initContainers: [{ name: 'b', image: 'b', ports: [{ containerPort: 1 }] }],
  });
  it.each([
    ['the declared port', web, undefined, [{ name: 'http', port: 8080, targetPort: 8080 }]],
    [
      'several, each with a name',
      dns,
      undefined,
      [
        { name: 'dns', port: 53, protocol: 'UDP', targetPort: 53 },
        { name: 'tcp-53', port: 53, targetPort: 53 },
      ],
    ],
    ['a bare number', web, [9000], [{ port: 9000, targetPort: 9000 }]],
    [
      'two ports to one',
      web,
      [8080, { port: 80, targetPort: 'http' }],
      [
        { name: 'tcp-8080', port: 8080, targetPort: 8080 },
        { name: 'tcp-80', port: 80, targetPort: 'http' },
      ],
    ],
  ])('serves %s', async (_name, source, given, expected) => {
    expect((await applyTraits([source], [use('expose', { ports: given })]))['Service/web'].spec).toEqual({
      selector: { app: 'web' },
      ports: expected,
    });
  });
  it('lets a later use replace an earlier one, and keeps the route to it', async () => {
    const result = await applyTraits(
      [web],
      [use('expose'), use('route', { host }), use('expose', { type: 'NodePort' })],
    );
    expect(result['Service/web'].spec.type).toBe('NodePort');
    expect(result).toHaveProperty(['Ingress/web']);
  });
  it('keeps its selector when pods get more labels', async () => {
    const result = await applyTraits(
      [podTemplate()],
      [use('expose'), use('labels', { set: { version: 'v2' }, pods: true })],
    );
    expect(result['Service/web'].spec.selector).toEqual({ 'fanfold.dev/pods-of': 'web' });
  });
  const loose = { ...web, spec: { ...web.spec, selector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } } };
  itRefuses([
    ['a selector that a Service cannot hold', [loose], [use('expose')], 'cannot express'],
    [
      'an unknown port name',
      [web],
      [use('expose', { ports: [{ port: 80, targetPort: 'htp' }] })],
      'no container has a port named "htp"',
    ],
    ['one port twice', [web], [use('expose', { ports: [80, 80] })], 'listed twice'],
    [
      'a nodePort that would be rejected',
      [web],
      [use('expose', { ports: [{ port: 80, nodePort: 30000 }] })],
      'no nodePort',
    ],
    [
      'to lose its pods',
      [podTemplate()],
      [use('expose'), patch('PodTemplate', { template: { metadata: { labels: null } } })],
      'no longer select its pods',
    ],
  ]);
});

describe('route', () => {
  it.each([[undefined], [{ name: 'web' }], [{ kind: 'Deployment' }]])(
    'makes one Ingress with the target %j',
    async (target) => {
      const result = await applyTraits(
        [web, service('web')],
        [use('route', { host, class: 'nginx', tlsSecret: 'tls' }, target)],
      );
      const backend = { service: { name: 'web', port: { number: 80 } } };
      expect(result['Ingress/web'].spec).toEqual({
        ingressClassName: 'nginx',
        tls: [{ hosts: [host], secretName: 'tls' }],
        rules: [{ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }],
      });
    },
  );
  it('serves a second host under a name of its own', async () => {
    const result = await applyTraits(
      [service('web')],
      [use('route', { host }), use('route', { host: 'old.example.com', name: 'old' })],
    );
    expect(['web', 'old'].map((name) => result[`Ingress/${name}`].spec.rules[0].host)).toEqual([
      host,
      'old.example.com',
    ]);
  });
  it('makes an HTTPRoute for a gateway', async () => {
    const result = await applyTraits([service('web')], [use('route', { host, gateway: 'edge/public', paths: ['/a'] })]);
    expect(result['HTTPRoute/web'].spec).toEqual({
      parentRefs: [{ name: 'public', namespace: 'edge' }],
      hostnames: [host],
      rules: [{ matches: [{ path: { type: 'PathPrefix', value: '/a' } }], backendRefs: [{ name: 'web', port: 80 }] }],
    });
  });
  const twoPorts = service('web', {
    ports: [
      { name: 'a', port: 1 },
      { name: 'b', port: 2 },
    ],
  });
  itRefuses([
    ['to guess a port', [twoPorts], [use('route', { host })], 'has several ports'],
    ['an unknown port', [twoPorts], [use('route', { host, port: 'c' })], 'has no port c'],
    ['one host for two Services', [service('a'), service('b')], [use('route', { host })], 'cannot lead to all of'],
    ['pods with no Service', [web], [use('route', { host })], 'no Service selects its pods'],
    [
      'a certificate with a gateway',
      [service('web')],
      [use('route', { host, gateway: 'g', tlsSecret: 't' })],
      'tlsSecret is for an Ingress',
    ],
    ['a URL as the host', [service('web')], [use('route', { host: `https://${host}` })], 'host'],
    [
      'to lose its port',
      [service('web')],
      [
        use('route', { host }),
        use(
          'jsonPatch',
          { operations: [{ op: 'replace', path: '/spec/ports/0/port', value: 81 }] },
          { kind: 'Service' },
        ),
      ],
      'port 80, which would be gone',
    ],
  ]);
});

describe('controller', () => {
  const selector = { matchLabels: { 'fanfold.dev/pods-of': 'web' } };
  it.each([['Deployment'], ['DaemonSet'], ['StatefulSet']])(
    'runs a PodTemplate as a %s, under a selector that never changes',
    async (kind) => {
      const source = podTemplate('web', { restartPolicy: 'Never', activeDeadlineSeconds: 5 });
      const result = await applyTraits([source], [use('labels', { set: { version: 'v2' }, pods: true }), become(kind)]);
      expect(Object.keys(result)).toEqual([`${kind}/web`]);
      expect(result[`${kind}/web`].spec).toEqual({
        selector,
        serviceName: kind === 'StatefulSet' ? 'web' : undefined,
        template: {
          metadata: { labels: { version: 'v2', ...selector.matchLabels } },
          spec: podTemplate().template.spec,
        },
      });
    },
  );
  it.each([
    ['StatefulSet', { replicas: 3, serviceName: 'web' }],
    ['DaemonSet', {}],
    ['Deployment', { replicas: 3, strategy: { type: 'Recreate' } }],
  ])('keeps of a Deployment what a %s can use', async (kind, kept) => {
    const source = { ...web, spec: { ...web.spec, minReadySeconds: 5, strategy: { type: 'Recreate' } } };
    const { selector, template } = web.spec;
    expect((await applyTraits([source], [become(kind)]))[`${kind}/web`].spec).toEqual({
      selector,
      template,
      minReadySeconds: 5,
      ...kept,
    });
  });
  it("lets a Job's pods end", async () => {
    const { spec } = (await applyTraits([web], [become('Job')]))['Job/web'];
    expect(spec).toEqual({ template: { ...web.spec.template, spec: { ...podOf(web), restartPolicy: 'OnFailure' } } });
  });
  it("carries a Job's settings to a CronJob and back", async () => {
    const settings = { backoffLimit: 1, template: podTemplate('web', { restartPolicy: 'Never' }).template };
    const job = object('batch/v1', 'Job', 'web', { spec: { ...settings, suspend: true } });
    const cron = (await applyTraits([job], [become('CronJob', '0 3 * * *')]))['CronJob/web'];
    expect(cron.spec).toEqual({ schedule: '0 3 * * *', suspend: true, jobTemplate: { spec: settings } });
    expect((await applyTraits([cron], [become('Job')]))['Job/web']).toEqual(job);
    expect((await applyTraits([cron], [become('CronJob', '@hourly')]))['CronJob/web'].spec.schedule).toBe('@hourly');
  });
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const stateful = {
    ...web,
    kind: 'StatefulSet',
    spec: { ...web.spec, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }] },
  };
  itRefuses([
    ['a CronJob without a schedule', [web], [become('CronJob')], 'needs a schedule'],
    ['a schedule of four fields', [web], [become('CronJob', '* * * *')], 'schedule'],
    ['a schedule for another kind', [web], [become('Job', '@daily')], 'a Job has no schedule'],
    ['a name too long for a CronJob', [deployment('a'.repeat(53))], [become('CronJob', '@daily')], 'at most 52'],
    ['to drop storage', [stateful], [become('Deployment')], 'lose their storage'],
    ['to strand an autoscaler', [web, written], [become('StatefulSet')], 'would be left scaling a Deployment'],
  ]);
});

describe('what was emitted', () => {
  it.each([['Service'], ['Deployment']])(
    "follows its owner's final kind, name, namespace and selector, with a route for the %s",
    async (kind) => {
      const labels = { app: 'store' };
      const { 'Namespace/moved': _created, ...result } = await applyTraits(
        [web],
        [
          use('autoscale', { max: 5 }),
          use('disruptionBudget', { maxUnavailable: 1 }),
          use('expose'),
          use('route', { host }, { kind }),
          use('labels', { set: { team: 'a' } }),
          become('StatefulSet'),
          patch('StatefulSet', {
            metadata: { name: 'store', namespace: 'moved' },
            spec: { selector: { matchLabels: labels }, template: { metadata: { labels } } },
          }),
        ],
      );
      expect(Object.values(result).map(({ metadata }) => metadata)).toEqual(
        Array(5).fill({ name: 'store', namespace: 'moved', labels: { team: 'a' } }),
      );
      expect(result['HorizontalPodAutoscaler/store'].spec.scaleTargetRef).toEqual({
        apiVersion: 'apps/v1',
        kind: 'StatefulSet',
        name: 'store',
      });
      expect(result['PodDisruptionBudget/store'].spec.selector).toEqual({ matchLabels: labels });
      expect(result['Service/store'].spec.selector).toEqual(labels);
      expect(result['Ingress/store'].spec.rules[0].http.paths[0].backend.service.name).toBe('store');
    },
  );
  it('is the same whether controller comes first or last', async () => {
    const traits = [use('expose'), use('disruptionBudget', { maxUnavailable: 1 })];
    expect(await applyTraits([podTemplate()], [...traits, become('Deployment')])).toEqual(
      await applyTraits([podTemplate()], [become('Deployment'), ...traits]),
    );
  });
});
