import { expect, it } from 'vitest';
import { amountIn, formatAmount } from '../../../../src/core/kube/amounts.js';
import { podRequest } from '../../../../src/core/kube/pod-request.js';
import { RequestCounter } from '../../../../src/core/kube/requests.js';
import { builtInKinds } from '../../../../src/core/kube/workload-kinds.js';

const asks = (cpu, more = {}) => ({ resources: { requests: { cpu } }, ...more });
const sidecar = (cpu) => asks(cpu, { restartPolicy: 'Always' });

it.each([
  ['containers add up', { containers: [asks('100m'), asks(0.07), {}] }, 170],
  ['a limit stands in for a request', { containers: [{ resources: { limits: { cpu: 2 } } }] }, 2000],
  ['but not for one of zero', { containers: [{ resources: { requests: { cpu: 0 }, limits: { cpu: 2 } } }] }, 0],
  [
    'the largest init container counts if it is larger',
    { initContainers: [asks(3), asks(2)], containers: [asks(1)] },
    3000,
  ],
  ['a sidecar runs beside the containers', { initContainers: [sidecar(1)], containers: [asks(2)] }, 3000],
  ['and beside later init containers', { initContainers: [sidecar(1), asks(4)], containers: [asks(1)] }, 5000],
  ['but not beside earlier ones', { initContainers: [asks(4), sidecar(1)], containers: [asks(1)] }, 4000],
  [
    "the pod's own request wins, and overhead is added",
    { ...asks(2), overhead: { cpu: '250m' }, containers: [asks(1)] },
    2250,
  ],
  ["the pod's limit counts if no container asks", { resources: { limits: { cpu: 4 } }, containers: [{}] }, 4000],
  ['and not if one does', { resources: { limits: { cpu: 4 } }, containers: [asks(1)] }, 1000],
])('in a pod, %s', (_name, spec, cpu) => {
  expect(podRequest(spec).cpu).toBe(cpu);
});

const object = (apiVersion, kind, fields, namespace = 'a') => ({
  apiVersion,
  kind,
  metadata: { name: 'web', namespace },
  ...fields,
});
const pods = (spec = {}) => ({ template: { spec: { containers: [asks(1)], ...spec } } });
const web = (replicas, spec = {}) => object('apps/v1', 'Deployment', { spec: { replicas, ...pods(spec) } });
const scaleTargetRef = { kind: 'Deployment', name: 'web' };
const hpa = (namespace) =>
  object(
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    { spec: { scaleTargetRef, minReplicas: 3, maxReplicas: 9 } },
    namespace,
  );
const job = (spec) => object('batch/v1', 'Job', { spec: { ...spec, ...pods() } });
const cronJob = (spec) => object('batch/v1', 'CronJob', { spec: { ...spec, jobTemplate: job({ parallelism: 2 }) } });
const limitRange = object('v1', 'LimitRange', {
  spec: { limits: [{ type: 'Container', default: { cpu: 2 }, max: { cpu: 8 } }] },
});
const runtimeClass = object('node.k8s.io/v1', 'RuntimeClass', { overhead: { podFixed: { cpu: 1 } } });

it.each([
  ['replicas', [web(4)], 4, 4, []],
  ['no replicas', [web(undefined)], 1, 1, []],
  ['an autoscaler', [web(undefined), hpa('a')], 3, 9, ['autoscaler']],
  ['more replicas than it allows', [web(20), hpa('a')], 9, 9, ['autoscaler']],
  ['an autoscaler of what is switched off', [web(0), hpa('a')], 0, 0, []],
  ["another namespace's autoscaler", [web(2), hpa('b')], 2, 2, []],
  [
    'KEDA',
    [web(undefined), object('keda.sh/v1alpha1', 'ScaledObject', { spec: { scaleTargetRef } })],
    1,
    100,
    ['autoscaler'],
  ],
  ['a DaemonSet', [object('apps/v1', 'DaemonSet', { spec: pods() })], 7, 7, ['nodes']],
  ['a Job', [job({ parallelism: 5, completions: 3 })], 3, 3, ['job']],
  ['a CronJob', [cronJob({})], 2, 2, ['job']],
  ['what is suspended', [cronJob({ suspend: true }), job({ suspend: true })], 0, 0, []],
  ['a PodTemplate', [object('v1', 'PodTemplate', pods())], 0, 0, []],
  ['a container that asks for nothing', [web(2, { containers: [{}] })], 0, 0, ['noRequests']],
  ['the same under a LimitRange', [web(2, { containers: [{}] }), limitRange], 4, 4, []],
  ['a RuntimeClass', [web(2, { runtimeClassName: 'web' }), runtimeClass], 4, 4, []],
  ['a value that Flux fills in', [web('${COUNT}'), web(1, { containers: [asks('${CPU}')] })], 0, 0, ['uncounted']],
  [
    'a kind with no definition',
    [object('argoproj.io/v1alpha1', 'Rollout', { spec: pods({ containers: [{ image: 'web:1' }] }) })],
    0,
    0,
    ['uncounted'],
  ],
])('on seven nodes, counts %s', (_name, objects, cpu, most, assumed) => {
  const requests = new RequestCounter(builtInKinds).count(objects, 7);
  expect([requests.cpu / 1000, requests.most.cpu / 1000, [...requests.assumed.keys()]]).toEqual([cpu, most, assumed]);
});

it.each([
  ['cpu', '0.1m', '1m'],
  ['cpu', '1500m', '1.5'],
  ['memory', '1536Mi', '1.5Gi'],
  ['memory', '1e9', '953.67Mi'],
] as const)('shows the %s %s as %s', (resource, written, shown) => {
  expect(formatAmount(resource, amountIn({ [resource]: written }, resource))).toBe(shown);
});
