import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { fileOrigin } from '../../../../src/core/origin.js';
import { compileHealthRules } from '../../../../src/status/judge/health/defined.js';
import { asksForSuspension, healthOf } from '../../../../src/status/judge/health/rules.js';

const make =
  (apiVersion, kind) =>
  (spec, status, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'a', generation: 2, ...metadata },
    spec,
    status,
  });
const [deployment, statefulSet, daemonSet, replicaSet] = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map(
  (kind) => make('apps/v1', kind),
);
const [job, cronJob] = ['Job', 'CronJob'].map((kind) => make('batch/v1', kind));
const [pod, service, claim] = ['Pod', 'Service', 'PersistentVolumeClaim'].map((kind) => make('v1', kind));
const budget = make('policy/v1', 'PodDisruptionBudget');
const autoscaler = make('autoscaling/v2', 'HorizontalPodAutoscaler');
const widget = make('example.com/v1', 'Widget');
const is = (type, status = 'True', more = {}) => ({ conditions: [{ type, status, ...more }] });
const seen = { observedGeneration: 2 };
const rolled = { ...seen, replicas: 2, updatedReplicas: 2, availableReplicas: 2, readyReplicas: 2 };

describe('health', () => {
  it.each([
    ['a Deployment that has rolled out', deployment({ replicas: 2 }, rolled), 'Healthy'],
    [
      "a Deployment whose green status is the old rollout's",
      deployment({ replicas: 2 }, { ...rolled, observedGeneration: 1 }),
      'Progressing',
    ],
    ['a Deployment that still has old pods', deployment({ replicas: 2 }, { ...rolled, replicas: 3 }), 'Progressing'],
    ['a Deployment scaled to nothing', deployment({ replicas: 0 }, seen), 'Healthy'],
    [
      'a Deployment past its deadline',
      deployment({}, { ...seen, ...is('Progressing', 'False', { reason: 'ProgressDeadlineExceeded' }) }),
      'Degraded',
    ],
    ['a paused Deployment', deployment({ paused: true }, rolled), 'Suspended'],
    [
      'an object that is being deleted',
      deployment({}, rolled, { deletionTimestamp: '2026-01-01T00:00:00Z' }),
      'Progressing',
    ],
    [
      'an object that Argo CD is told to ignore',
      deployment({}, {}, { annotations: { 'argocd.argoproj.io/ignore-healthcheck': 'true' } }),
      'Healthy',
    ],
    [
      'a StatefulSet between revisions',
      statefulSet({ replicas: 2 }, { ...rolled, currentRevision: 'a', updateRevision: 'b' }),
      'Progressing',
    ],
    [
      'a StatefulSet updated up to its partition',
      statefulSet(
        { replicas: 2, updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1 } } },
        { ...rolled, updatedReplicas: 1 },
      ),
      'Healthy',
    ],
    [
      'a DaemonSet short of pods',
      daemonSet({}, { ...seen, desiredNumberScheduled: 2, updatedNumberScheduled: 2 }),
      'Progressing',
    ],
    ['a ReplicaSet that cannot make pods', replicaSet({}, { ...seen, ...is('ReplicaFailure') }), 'Degraded'],
    ['a Job that was resumed and still runs', job({}, is('Suspended', 'False')), 'Progressing'],
    ['a Job that is ending its pods after a failure', job({}, is('FailureTarget')), 'Degraded'],
    ['a CronJob that has never succeeded', cronJob({}, { lastScheduleTime: '2026-01-02T00:00:00Z' }), 'Degraded'],
    [
      'a CronJob on its first run',
      cronJob({}, { lastScheduleTime: '2026-01-02T00:00:00Z', active: [{}] }),
      'Progressing',
    ],
    ['a CronJob with no readable time', cronJob({}, { lastScheduleTime: 7 }), 'Unknown'],
    ['a built-in object whose status is no map', budget({}, 'fine'), 'Unknown'],
    [
      'a DaemonSet that is updated by hand, and short of pods',
      daemonSet({ updateStrategy: { type: 'OnDelete' } }, { ...seen, desiredNumberScheduled: 2, numberAvailable: 1 }),
      'Progressing',
    ],
    [
      'a Pod whose init container is in a crash loop',
      pod(
        { restartPolicy: 'Always' },
        { phase: 'Pending', initContainerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
      ),
      'Degraded',
    ],
    ['a claim that cannot grow', claim({}, { phase: 'Bound', ...is('ControllerResizeError') }), 'Degraded'],
    ['a claim that grows at its next use', claim({}, { phase: 'Bound', ...is('FileSystemResizePending') }), 'Healthy'],
    ['a CronJob that has never run', cronJob({}, {}), 'Healthy'],
    [
      'a CronJob whose last run failed',
      cronJob({}, { lastSuccessfulTime: '2026-01-01T00:00:00Z', lastScheduleTime: '2026-01-02T00:00:00Z' }),
      'Degraded',
    ],
    [
      'a Pod in a crash loop',
      pod(
        { restartPolicy: 'Always' },
        { phase: 'Running', containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
      ),
      'Degraded',
    ],
    ['a load balancer with no address', service({ type: 'LoadBalancer' }, {}), 'Progressing'],
    ['a lost claim', claim({}, { phase: 'Lost' }), 'Degraded'],
    [
      'a budget that allows no disruption',
      budget({}, is('DisruptionAllowed', 'False', { reason: 'InsufficientPods' })),
      'Healthy',
    ],
    [
      'an autoscaler that can scale but has no metrics',
      autoscaler(
        {},
        {
          conditions: [
            { type: 'AbleToScale', status: 'True' },
            { type: 'ScalingActive', status: 'False', reason: 'FailedGetResourceMetric' },
          ],
        },
      ),
      'Degraded',
    ],
    ['a custom object that says nothing', widget({}, undefined), 'Healthy'],
    ['a custom object that is not ready', widget({}, is('Ready', 'False')), 'Progressing'],
    ['a custom object that has stalled', widget({}, is('Stalled')), 'Degraded'],
    [
      'a custom object that was ready a generation ago',
      widget({}, is('Ready', 'True', { observedGeneration: 1 })),
      'Progressing',
    ],
    [
      'a status of the wrong shape',
      deployment({ replicas: 1 }, { ...seen, conditions: 'none', updatedReplicas: [] }),
      'Unknown',
    ],
  ])('%s', (_title, object, health) => {
    expect(healthOf(object).health).toBe(health);
  });
});

describe("a WorkloadDefinition's health", () => {
  const rules = (health, diagnostics = new Diagnostics()) =>
    compileHealthRules(
      [
        {
          name: 'widgets',
          origin: fileOrigin('policies/a.yaml'),
          spec: { group: 'example.com', kind: 'Widget', health },
        },
      ],
      diagnostics,
    );
  const phases = {
    healthy: 'object.status.phase == "Up"',
    degraded: 'object.status.phase == "Down"',
    message: 'object.status.why',
  };

  it.each([
    ['holds', phases, { phase: 'Up' }, { health: 'Healthy' }],
    ['gives its message', phases, { phase: 'Down', why: 'no disk' }, { health: 'Degraded', message: 'no disk' }],
    ['is not yet met by an object with no status', phases, undefined, { health: 'Progressing' }],
    [
      'does not believe an earlier generation',
      phases,
      { phase: 'Up', observedGeneration: '1' },
      { health: 'Progressing' },
    ],
    ['puts a fault first', { healthy: 'true', degraded: 'true' }, {}, { health: 'Degraded' }],
    ['leaves the rest to the convention', { degraded: 'false' }, is('Ready', 'False'), { health: 'Progressing' }],
    ['is Unknown when it gives no boolean', { healthy: 'object.status.phase' }, { phase: 'Up' }, { health: 'Unknown' }],
    [
      'is Unknown when it throws',
      { degraded: '1 / 0 == 1', healthy: 'true' },
      {},
      { health: 'Unknown', message: expect.stringContaining('divides by zero') },
    ],
    [
      'is Unknown when a status lacks what it reads',
      phases,
      { state: 'Up' },
      { health: 'Unknown', message: 'health.healthy of widgets: object.status.phase is not set' },
    ],
    [
      'takes an absent fault for none',
      { degraded: 'object.status.error != ""', healthy: 'true' },
      {},
      { health: 'Healthy' },
    ],
    ['sees the conditions by type', { healthy: 'conditions.Up.status == "True"' }, is('Up'), { health: 'Healthy' }],
    ['can ask for a status', { statusOptional: false }, undefined, { health: 'Progressing' }],
    ['is Unknown when statusOptional throws', { statusOptional: '1 / 0 == 1' }, undefined, { health: 'Unknown' }],
    ['is Unknown when it does not compile', { healthy: 'object.(' }, {}, { health: 'Unknown' }],
  ])('%s', (_title, health, status, verdict) => {
    expect(healthOf(widget({}, status), rules(health))).toMatchObject(verdict);
  });

  it('tells objects apart that differ only in a time that it reads', () => {
    const defined = rules({ healthy: 'object.status.conditions.all(c, c.lastTransitionTime > "2026")' });
    const since = (lastTransitionTime) =>
      healthOf(widget({}, is('Up', 'True', { lastTransitionTime })), defined).health;
    expect(['2025-06-01T00:00:00Z', '2026-06-01T00:00:00Z'].map(since)).toEqual(['Progressing', 'Healthy']);
  });

  it('tells a suspension that the manifest asks for', () => {
    const defined = rules({ suspended: 'object.spec.hold' });
    expect([true, false].map((hold) => asksForSuspension(widget({ hold }, undefined), defined))).toEqual([true, false]);
  });
});
