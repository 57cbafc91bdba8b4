import { afterAll, beforeAll, expect, it } from 'vitest';
import { builtInTraits } from '../../src/compile/render/traits/table.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { configMap, deployment, job, service, workload, yaml } from '../support/fleets.js';
import { describeWith } from '../support/tools.js';
import { applyTraits, object, podTemplate, use, withPod } from '../support/traits.js';

const web = withPod(deployment('web'), { volumes: [{ name: 'conf', configMap: { name: 'conf' } }] });
const CONTROLLERS = ['Deployment', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'];
const become = (kind) => use('controller', { kind, schedule: kind === 'CronJob' ? '0 3 * * *' : undefined });

/** Only so that the server takes the kind: the Gateway API is no part of Kubernetes. */
const definition = (group, kind, plural, version) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.${group}`, {
    metadata: { annotations: { 'api-approved.kubernetes.io': 'unapproved, for a test' } },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  });

describeWith(clusterTools, 'a real API server accepts', () => {
  let clusters;
  let made = 0;
  const apply = (objects) =>
    clusters.kubectl('a', ['apply', '--server-side', '--validate=strict', '-o', 'name', '-f', '-'], yaml(...objects));

  beforeAll(async () => {
    clusters = await startClusters(['a']);
    await apply([
      definition('gateway.networking.k8s.io', 'HTTPRoute', 'httproutes', 'v1'),
      definition('multicluster.x-k8s.io', 'ServiceExport', 'serviceexports', 'v1alpha1'),
    ]);
    await clusters.crdsEstablished('a');
  });
  afterAll(() => clusters?.stop());

  /** Stores the result in a namespace of its own, and gives it back. */
  async function accepted(objects, traits) {
    const files = { 'templates/shop/workload.yaml': yaml(workload('shop', { namespace: `case-${made++}` })) };
    const result = await applyTraits(objects, traits, { files });
    const all = Object.values(result).toReversed();
    expect((await apply(all)).trim().split('\n')).toHaveLength(all.length);
    return result;
  }

  it.each(builtInTraits)('the output of $type', async ({ type, example }) => {
    await accepted([web, service('web'), configMap('conf')], [{ type, ...example }]);
  });

  it.each(CONTROLLERS)('a PodTemplate as a %s, and that as each other kind', async (kind) => {
    const first = (
      await accepted(
        [podTemplate('web', { restartPolicy: 'Never', activeDeadlineSeconds: 60 })],
        [use('expose'), become(kind)],
      )
    )[`${kind}/web`];
    const others = CONTROLLERS.filter((other) => other !== kind);
    const copies = others.map((other) => ({ ...first, metadata: { name: other.toLowerCase() } }));
    const result = await accepted(
      copies,
      others.map((other) => ({ ...become(other), target: { name: other.toLowerCase() } })),
    );
    expect(Object.keys(result)).toEqual(
      expect.arrayContaining(others.map((other) => `${other}/${other.toLowerCase()}`)),
    );
  });

  it('many traits on one object', async () => {
    const result = await accepted(
      [podTemplate()],
      [
        use('scheduling', {
          topologySpreadConstraints: [{ topologyKey: 'zone', maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
        }),
        use('sidecar', {
          init: true,
          container: { name: 'proxy', image: 'envoy', restartPolicy: 'Always', ports: [{ containerPort: 9901 }] },
        }),
        use('expose', { type: 'NodePort' }),
        use('route', { host: '*.example.com', gateway: 'edge/public', port: 8080 }),
        use('disruptionBudget', { minAvailable: '50%' }),
        become('Deployment'),
        use('autoscale', { max: 4, cpu: 60, memory: 80 }),
        become('StatefulSet'),
        use('namespace', { name: 'many' }),
      ],
    );
    expect(Object.keys(result).sort()).toEqual([
      'HTTPRoute/web',
      'HorizontalPodAutoscaler/web',
      'Namespace/many',
      'PodDisruptionBudget/web',
      'Service/web',
      'StatefulSet/web',
    ]);
  });

  it('copies of its own objects, beside the originals', async () => {
    const pod = object('v1', 'Pod', 'original', { spec: { containers: [{ name: 'a', image: 'example.com/a:1' }] } });
    const balancer = service('original', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' });
    const originals = yaml(
      object('v1', 'ServiceAccount', 'default'),
      pod,
      balancer,
      job('original', 'example.com/a:1'),
    );
    await clusters.kubectl('a', ['create', '-f', '-'], originals);
    const { items } = JSON.parse(await clusters.kubectl('a', ['get', 'pod,service,job', 'original', '-o', 'json']));
    const copies = items.map((each) => ({ ...each, metadata: { ...each.metadata, name: 'copy' } }));
    const built = await applyTraits(copies, [use('labels', { set: { copied: 'yes' } })]);
    expect((await apply(Object.values(built))).match(/\/copy$/gm)).toHaveLength(3);
  });
});
