import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { describe as describeFleet } from '../../../src/api/describe.js';
import { packageFile } from '../../../src/core/package-files.js';
import { healthOf } from '../../../src/status/judge/health/rules.js';
import { allShipped, findShipped, shippedRules } from '../../../src/status/shipped.js';
import { formatDetails } from '../../../src/views/describe/text.js';
import { ours, smallFleet, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles } from '../../support/folders.js';
import { conditions as is, live } from '../../support/statuses.js';

const object = (name, status, spec, metadata) => {
  const [kind, ...group] = name.split('.');
  return live(`${group.join('.')}/v1`, kind, status, spec, metadata);
};

describe('the shipped definitions', () => {
  it('hold only health, and each is in the file where it is looked for', () => {
    expect(allShipped().length).toBeGreaterThanOrEqual(readdirSync(packageFile('assets/health')).length);
    for (const each of allShipped()) {
      expect(Object.keys(each.spec)).toEqual(['group', 'kind', 'description', 'health']);
      expect(findShipped(each.spec.group.replace('*', 'some'), each.spec.kind.replace('*', 'Some'))).toBe(each);
    }
  });

  it("are valid as a user's own, and change no manifest there", async () => {
    const copied = allShipped()
      .map(({ text }) => text)
      .join('---\n');
    const [plain, root] = [makeFolder(smallFleet()), makeFolder(smallFleet({ 'policies/health.yaml': copied }))];
    await build({ root: plain });
    expect((await build({ root })).diagnostics).toEqual([]);
    expect(readFiles(`${root}/rendered`)).toEqual(readFiles(`${plain}/rendered`));
  });

  it.each([['text'], [[1]], [{ conditions: 'none' }], [{ conditions: [7] }]])(
    'call no status like %j Healthy',
    (status) => {
      const objects = allShipped().map(({ spec }) =>
        object(`${spec.kind}.${spec.group}`.replaceAll('*', 'some'), status),
      );
      const healths = objects.map((each) => [each.apiVersion, each.kind, healthOf(each, shippedRules).health]);
      expect(healths.filter(([, , health]) => health !== 'Unknown')).toEqual([]);
    },
  );

  const edge = { parentRefs: [{ name: 'edge' }] };
  const parent = (name, text) => ({ parentRef: { name, namespace: 'gateways' }, ...is(text) });
  const argo = (sync, health, more = {}) => ({ sync: { status: sync }, health: { status: health }, ...more });
  const postgres = { phase: 'Cluster in healthy state', readyInstances: 3, ...is('Ready=True') };
  const nodeSets = { nodeSets: [{ count: 3 }, { count: 2 }] };
  const green = { health: 'green', phase: 'Ready' };
  const annotated = (annotations) => ({ annotations });
  const samples = {
    'Rollout.argoproj.io': [
      ['Healthy', { phase: 'Healthy', observedGeneration: '2' }],
      ['Progressing', { phase: 'Healthy', observedGeneration: '1' }],
      ['Progressing', { phase: 'Progressing', ...is('Available=True Healthy=False:RolloutHealthy') }],
      [
        'Progressing',
        { phase: 'Healthy', workloadObservedGeneration: '4' },
        {},
        annotated({ 'rollout.argoproj.io/workload-generation': '5' }),
      ],
      ['Degraded', { phase: 'Progressing', abort: true }],
      ['Degraded', { replicas: 1, updatedReplicas: 1, ...is('Available=True Progressing=False:RolloutAborted') }],
      ['Progressing', { replicas: 1, updatedReplicas: 1, stableRS: 'a', currentPodHash: 'b', ...is('Available=True') }],
      ['Suspended', { phase: 'Paused', pauseConditions: [{ reason: 'CanaryPauseStep' }] }],
      ['Progressing', undefined],
    ],
    'Application.argoproj.io': [
      ['Healthy', argo('Synced', 'Healthy', { operationState: { phase: 'Failed' } })],
      ['Progressing', argo('OutOfSync', 'Healthy')],
      ['Degraded', argo('OutOfSync', 'Healthy', { operationState: { phase: 'Failed' } })],
      ['Degraded', argo('Unknown', 'Healthy', { conditions: [{ type: 'ComparisonError' }] })],
    ],
    'MetricTemplate.flagger.app': [['Healthy', {}]],
    'Workflow.argoproj.io': [
      ['Progressing', { phase: 'Running', ...is('PodRunning=True') }],
      ['Healthy', { phase: 'Succeeded', ...is('PodRunning=False Completed=True') }],
      ['Degraded', { phase: 'Failed', ...is('PodRunning=False Completed=True') }],
    ],
    'Gateway.gateway.networking.k8s.io': [
      ['Healthy', { ...is('Accepted=True@2 Programmed=True@2'), listeners: [is('Conflicted=False:NoConflicts@2')] }],
      ['Progressing', is('Accepted=Unknown:Pending Programmed=Unknown:Pending')],
      ['Progressing', is('Accepted=True@2')],
      ['Degraded', { ...is('Accepted=True Programmed=True'), listeners: [is('ResolvedRefs=False')] }],
    ],
    'GRPCRoute.gateway.networking.k8s.io': [
      ['Healthy', { parents: [parent('edge', 'Accepted=True@2 ResolvedRefs=True@2')] }, edge],
      ['Degraded', { parents: [parent('edge', 'Accepted=True@2 ResolvedRefs=False:BackendNotFound@2')] }, edge],
      ['Progressing', { parents: [parent('other', 'Accepted=True@2')] }, edge],
      ['Progressing', { parents: [parent('other', 'Accepted=True@2'), parent('edge', 'Accepted=True@1')] }, edge],
      ['Progressing', { parents: [parent('edge', 'ResolvedRefs=True@2')] }, edge],
      ['Progressing', undefined, edge],
      ['Healthy', undefined, {}],
    ],
    'HelmRelease.helm.toolkit.fluxcd.io': [
      ['Healthy', is('Ready=True@2 Released=True@1')],
      ['Degraded', { observedGeneration: 1, ...is('Ready=False:RollbackSucceeded@2') }],
      ['Progressing', is('Ready=False:DependencyNotReady@2')],
      ['Progressing', { observedGeneration: 1, ...is('Ready=False:SourceNotReady@2 Reconciling=True@2') }],
      ['Progressing', { observedGeneration: -1 }],
      ['Suspended', { observedGeneration: 1, ...is('Ready=True@1') }, { suspend: true }],
    ],
    'HelmRepository.source.toolkit.fluxcd.io': [
      ['Healthy', { observedGeneration: -1 }, { type: 'oci' }],
      ['Progressing', undefined],
    ],
    'Certificate.cert-manager.io': [
      ['Progressing', is('Ready=False:DoesNotExist Issuing=True:DoesNotExist')],
      ['Degraded', is('Ready=True Issuing=False:Failed')],
      ['Progressing', undefined],
    ],
    'ClusterIssuer.cert-manager.io': [['Degraded', is('Ready=False')]],
    'ExternalSecret.external-secrets.io': [
      ['Healthy', is('Ready=True:SecretSynced')],
      ['Degraded', is('Ready=False')],
    ],
    'SealedSecret.bitnami.com': [
      ['Healthy', is('Synced=True')],
      ['Degraded', is('Synced=False')],
      ['Progressing', undefined],
    ],
    'ScaledObject.keda.sh': [
      ['Healthy', is('Ready=True Active=False:ScalerNotActive Fallback=False Paused=Unknown')],
      ['Degraded', is('Ready=True Active=True Fallback=True')],
      ['Suspended', is('Ready=True Paused=True')],
    ],
    'Bucket.s3.aws.upbound.io': [
      ['Progressing', undefined, { forProvider: {} }],
      ['Degraded', is('Ready=True Synced=False'), { forProvider: {} }],
    ],
    'Function.pkg.crossplane.io': [['Progressing', is('Installed=True')]],
    'Cluster.cluster.x-k8s.io': [
      ['Healthy', { phase: 'Provisioned', ...is('Available=True RollingOut=False Paused=False Deleting=False') }],
      ['Progressing', { phase: 'Provisioned', ...is('Available=True RollingOut=True') }],
      ['Degraded', { phase: 'Provisioned', failureMessage: 'no quota', ...is('Ready=True') }],
    ],
    'MachineHealthCheck.cluster.x-k8s.io': [
      ['Healthy', { currentHealthy: 3, expectedMachines: 3 }],
      ['Progressing', { currentHealthy: 2, expectedMachines: 3 }],
      ['Degraded', { expectedMachines: 3, ...is('RemediationAllowed=False') }],
    ],
    'Alertmanager.monitoring.coreos.com': [
      ['Healthy', is('Available=True Reconciled=True')],
      ['Progressing', is('Available=Degraded:SomePodsNotReady Reconciled=True')],
      ['Degraded', is('Available=False:NoPodReady Reconciled=True')],
      ['Progressing', undefined],
    ],
    'Cluster.postgresql.cnpg.io': [
      ['Healthy', postgres, { instances: 3 }],
      ['Progressing', postgres, { instances: 4 }],
      ['Progressing', { ...postgres, phase: 'Upgrading cluster' }],
      ['Degraded', { ...postgres, phase: 'Failing over' }],
      ['Suspended', postgres, {}, annotated({ 'cnpg.io/hibernation': 'on' })],
    ],
    'Database.postgresql.cnpg.io': [
      ['Healthy', { applied: true }],
      ['Degraded', { applied: false }],
    ],
    'KafkaConnector.kafka.strimzi.io': [
      ['Healthy', is('Warning=True Ready=True')],
      ['Progressing', is('NotReady=True:Creating')],
      ['Degraded', is('NotReady=True')],
      ['Degraded', { ...is('Ready=True'), connectorStatus: { tasks: [{ state: 'RUNNING' }, { state: 'FAILED' }] } }],
    ],
    'Elasticsearch.elasticsearch.k8s.elastic.co': [
      ['Healthy', { ...green, availableNodes: 5 }, nodeSets],
      ['Progressing', { ...green, availableNodes: 3 }, nodeSets],
      ['Progressing', { ...green, availableNodes: 5, health: 'yellow' }, nodeSets],
      ['Degraded', { ...green, health: 'red' }, nodeSets],
    ],
    'Service.serving.knative.dev': [['Degraded', is('Ready=False:RevisionMissing')]],
    'CephCluster.ceph.rook.io': [
      ['Healthy', { phase: 'Ready', ceph: { health: 'HEALTH_WARN' } }],
      ['Degraded', { phase: 'Ready', ceph: { health: 'HEALTH_ERR' } }],
    ],
    'PerconaXtraDBCluster.pxc.percona.com': [
      ['Healthy', { state: 'ready', ...is('error=True ready=True') }],
      ['Degraded', { state: 'error' }],
    ],
    'FlinkSessionJob.flink.apache.org': [
      ['Healthy', { jobStatus: { state: 'RUNNING' } }, { job: {} }],
      ['Progressing', { jobStatus: { state: 'RESTARTING' } }, { job: {} }],
    ],
    'Subscription.operators.coreos.com': [
      ['Healthy', { state: 'AtLatestKnown', ...is('CatalogSourcesUnhealthy=False') }],
      ['Degraded', is('ResolutionFailed=True')],
    ],
    'OpenTelemetryCollector.opentelemetry.io': [
      ['Healthy', { version: '1', scale: { statusReplicas: '2/2' } }],
      ['Progressing', { version: '1', scale: { statusReplicas: '0/2' } }],
    ],
    'VirtualMachine.kubevirt.io': [['Suspended', is('Ready=False:VMINotExists'), { runStrategy: 'Halted' }]],
    'ServiceMonitor.monitoring.coreos.com': [['Degraded', { bindings: [is('Accepted=False')] }]],
    'TargetGroupBinding.elbv2.k8s.aws': [['Healthy', { observedGeneration: 2 }]],
  };
  const rows = Object.entries(samples).flatMap(([kind, list]) => list.map((sample) => [kind, ...sample]));
  it.each(rows)('call a %s %s with %j', (kind, health, status, spec = {}, metadata = {}) => {
    expect(healthOf(object(kind, status, spec, metadata), shippedRules).health).toBe(health);
  });

  it.each([
    'AppProject.argoproj.io',
    'AnalysisTemplate.argoproj.io',
    'Alert.notification.toolkit.fluxcd.io',
    'AWSMachineTemplate.infrastructure.cluster.x-k8s.io',
    'BackendConfig.cloud.google.com',
    'BackendTLSPolicy.gateway.networking.k8s.io',
    'CiliumNetworkPolicy.cilium.io',
    'Composition.apiextensions.crossplane.io',
    'IPAddressPool.metallb.io',
    'KafkaNodePool.kafka.strimzi.io',
    'Password.generators.external-secrets.io',
    'PeerAuthentication.security.istio.io',
    'Pipeline.tekton.dev',
    'PrometheusRule.monitoring.coreos.com',
    'ProviderConfig.aws.upbound.io',
    'ServiceImport.multicluster.x-k8s.io',
    'ServiceMonitor.monitoring.coreos.com',
    'TriggerAuthentication.keda.sh',
    'VirtualService.networking.istio.io',
  ])('raise no alarm for a %s, which declares a status and gets none', (kind) => {
    const around = { declaresStatus: () => true, storageClasses: () => [] };
    expect(healthOf(object(kind, undefined), shippedRules, around).health).toBe('Healthy');
  });
});

describe('describe', () => {
  const found = (name) => describeFleet({ name }).healthRules.map((each) => each.name);

  it.each([
    ['rollout', ['Rollout.argoproj.io']],
    ['HTTPRoute', ['*.gateway.networking.k8s.io']],
    ['ImagePolicy.image.toolkit.fluxcd.io', ['*.*.toolkit.fluxcd.io']],
    ['keda.sh', ['*.keda.sh']],
    ['Cluster.postgresql.cnpg.io', ['Cluster.postgresql.cnpg.io']],
    ['Cluster', []],
  ])('finds the shipped rule for %s', (name, rules) => {
    expect(found(name)).toEqual(rules);
  });

  it("shows the definition, and says when the fleet's own replaces it", () => {
    const textWith = (spec) => {
      const definition = ours('WorkloadDefinition', 'mine', { group: 'argoproj.io', kind: 'Rollout', ...spec });
      return formatDetails(
        describeFleet({ root: makeFolder(smallFleet({ 'policies/a.yaml': yaml(definition) })), name: 'Rollout' }),
      );
    };
    expect(textWith({ replicasPath: 'spec.replicas' })).toMatch(/can be scaled[^]*by this definition[^]*status\.abort/);
    expect(textWith({ health: { healthy: 'true' } })).toMatch(/uses the one at\spolicies\/a\.yaml:1/);
  });
});
