import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { healthOf } from '../../../../src/status/judge/health/rules.js';
import { conditions, live } from '../../../support/statuses.js';

const widget = (status, spec = {}, metadata = {}) => live('example.com/v1', 'Widget', status, spec, metadata);

describe('the general rule', () => {
  it.each([
    ['Ready=True', 'Healthy'],
    ['Ready=False', 'Progressing'],
    ['Ready=Unknown', 'Progressing'],
    ['Ready=False:Creating', 'Progressing'],
    ['Ready=False:InstallFailed', 'Degraded'],
    ['Ready=False:NoErrorsYet', 'Progressing'],
    ['Ready=True Synced=False:ReconcileError', 'Degraded'],
    ['Ready=True Synced=False', 'Degraded'],
    ['Ready=True Synced=False:ReconcilePaused', 'Suspended'],
    ['Synced=True:ReconcileSuccess', 'Progressing'],
    ['Installed=True Healthy=False', 'Degraded'],
    ['Accepted=False:Pending', 'Progressing'],
    ['Accepted=False:NotAllowedByListeners', 'Degraded'],
    ['Available=True Degraded=False Progressing=False', 'Healthy'],
    ['Available=True Degraded=True', 'Degraded'],
    ['Available=True Progressing=True:NewReplicaSetAvailable', 'Healthy'],
    ['Available=True Progressing=True:ReplicaSetUpdated', 'Progressing'],
    ['Available=True Progressing=True:NewReplicaSetCreated', 'Progressing'],
    ['Available=True Progressing=False:ProgressDeadlineExceeded', 'Degraded'],
    ['Ready=True Reconciling=True', 'Progressing'],
    ['Ready=True HasErrors=False:NoErrors', 'Healthy'],
    ['Ready=True Active=False:ScalerNotActive Paused=Unknown', 'Healthy'],
    ['Ready=True OptionalPartAvailable=False NodesHealthy=Unknown', 'Healthy'],
    ['Ready=True DatabaseReady=False', 'Progressing'],
    ['Ready=True LastOperation=False:UpdateFailure', 'Degraded'],
    ['Ready=True Paused=True', 'Suspended'],
    ['Ready=True UpToDate=False', 'Progressing'],
    ['Ready=True Applied=False', 'Progressing'],
    ['Ready=True ReconcileSuccess=False', 'Progressing'],
    ['Ready=True OutOfSync=True', 'Progressing'],
    ['Ready=True Unavailable=True', 'Degraded'],
    ['Ready=True RolledBack=True', 'Degraded'],
    ['Ready=TRUE Degraded=TRUE', 'Degraded'],
    ['Ready=True Warning=True ScalingLimited=True ScaleDown=True', 'Healthy'],
    ['Accepted=True Attached=False', 'Progressing'],
    ['Available=True Progressing=True:ReplicationControllerUpdated', 'Progressing'],
    ['Approved=True', 'Unknown'],
    ['NotReady=True:TimeoutException', 'Degraded'],
    ['NotReady=True:Creating', 'Progressing'],
    ['example.com/app-ready=true', 'Healthy'],
    ['Complete=True:JobFailed', 'Degraded'],
    ['Failure=True Failure=False Successful=True', 'Healthy'],
    ['Degraded=False', 'Unknown'],
    ['Initialized=True Frobbed=False', 'Unknown'],
    ['Ready=True@1', 'Progressing'],
    ['Available=True@1', 'Progressing'],
    ['Ready=True Synced=True@1', 'Progressing'],
    ['Ready=True@2 Released=False:UpgradeFailed@1', 'Healthy'],
    ['Ready=True@1 Synced=False@2', 'Degraded'],
  ])('reads the conditions %s as %s', (text, health) => {
    expect(healthOf(widget(conditions(text))).health).toBe(health);
  });

  const ready = conditions('Ready=True');
  const since = (status, day) => ({ type: 'Ready', status, lastTransitionTime: `${day}T00:00:00Z` });
  it.each([
    [{ phase: 'Running' }, 'Healthy'],
    [{ phase: 'ProvisioningSucceeded' }, 'Healthy'],
    [{ phase: 'Waiting for pods to be ready' }, 'Progressing'],
    [{ phase: 'NotReady' }, 'Progressing'],
    [{ phase: 'PartiallyFailed' }, 'Degraded'],
    [{ phase: 'Frobnicating' }, 'Unknown'],
    [{ state: 'UPDATE_IN_PROGRESS' }, 'Progressing'],
    [{ state: 'paused' }, 'Suspended'],
    [{ status: 'ERROR, no such key' }, 'Degraded'],
    [{ health: 'red', phase: 'Ready' }, 'Degraded'],
    [{ clusterStatus: 'UpdateFailed' }, 'Degraded'],
    [{ ready: true }, 'Healthy'],
    [{ ready: false }, 'Progressing'],
    [{ healthy: false }, 'Degraded'],
    [{ readyToUse: false, error: { message: 'no space' } }, 'Degraded'],
    [{ phase: 'Ready', error: '', errors: [] }, 'Healthy'],
    [{ replicas: 3, readyReplicas: 3 }, 'Healthy'],
    [{ phase: 'Running', replicas: 3, readyReplicas: 1 }, 'Progressing'],
    [{ ...ready, phase: 'Failed' }, 'Degraded'],
    [{ ...ready, phase: 'Frobnicating' }, 'Healthy'],
    [{ ...ready, atProvider: { state: 'failed' }, streamStatus: 'stopped' }, 'Healthy'],
    [{ ...ready, modelStatus: { state: 'FailedToLoad' } }, 'Degraded'],
    [{ ...ready, health: { status: 'Degraded' } }, 'Degraded'],
    [{ ...ready, environments: [{ phase: 'success' }, { phase: 'failure' }] }, 'Degraded'],
    [{ ...ready, members: [{ phase: 'Pending' }], recentRuns: [{ phase: 'Failed' }] }, 'Healthy'],
    [{ ...ready, syncStatus: 'Failed' }, 'Degraded'],
    [{ ...ready, lastBackupStatus: 'Failed', appState: 'Unknown' }, 'Healthy'],
    [{ ...ready, phase: 'Unknown' }, 'Unknown'],
    [{ state: 'UPDATE_ROLLBACK_COMPLETE' }, 'Degraded'],
    [{ phase: 'Running', failed: true }, 'Degraded'],
    [{ phase: 'Running', failed: 3, tasksReady: '2/2' }, 'Healthy'],
    [{ phase: 'Running', tasksReady: '2/10' }, 'Progressing'],
    [{ phase: 'Running', replicas: 3, unavailableReplicas: 2 }, 'Progressing'],
    [{ conditions: [since('False', '2026-01-02'), since('True', '2026-01-01')] }, 'Progressing'],
    [{ ...ready, history: [conditions('Ready=False:Failed')] }, 'Healthy'],
    [{ ...ready, observedGeneration: 1 }, 'Progressing'],
    [{ ...ready, observedGeneration: '1' }, 'Progressing'],
    [{ ...ready, observedGeneration: '0e5512' }, 'Healthy'],
    [{ ...conditions('Ready=False:BuildFailed@2'), observedGeneration: 1 }, 'Degraded'],
    [{ ...ready, listeners: [conditions('Accepted=True'), conditions('Conflicted=True')] }, 'Degraded'],
    [{ ancestors: [conditions('Accepted=True@2'), conditions('Accepted=False@1')] }, 'Healthy'],
    [{ ancestors: [conditions('Accepted=True@1')] }, 'Progressing'],
    [{ ancestors: [conditions('Accepted=True@2'), { conditions: [] }] }, 'Progressing'],
    [{ zones: { a: { state: 'Accepted' }, b: { state: 'Rejected' } } }, 'Degraded'],
    [{ zones: { a: { state: 'Accepted' }, b: { state: 'Odd' } } }, 'Unknown'],
    [{ mood: 'purple' }, 'Unknown'],
    [{ observedGeneration: 2 }, 'Unknown'],
    [{ observedGeneration: 2, conditions: [] }, 'Progressing'],
    [{}, 'Progressing'],
    ['Ready', 'Unknown'],
    [[ready], 'Unknown'],
    [{ phase: 'Ready', conditions: 'none' }, 'Unknown'],
    [{ conditions: [null, ...ready.conditions] }, 'Unknown'],
    [{ conditions: [{ type: 'Ready', status: 7 }] }, 'Unknown'],
  ])('reads %j as %s', (status, health) => {
    expect(healthOf(widget(status)).health).toBe(health);
  });

  it('knows that a kind which runs once is not done while Running', () => {
    const healthAs = (kind) => healthOf(live('example.com/v1', kind, { phase: 'Running' })).health;
    expect(['TrainingJob', 'Backup', 'CronBackup'].map(healthAs)).toEqual(['Progressing', 'Progressing', 'Healthy']);
  });

  it('believes a pause before an old status', () => {
    const old = { ...ready, observedGeneration: 1 };
    const annotated = (value) => widget(old, {}, { annotations: { 'example.com/paused': value } });
    expect(
      [widget(old, { suspend: true }), annotated('true'), annotated('false')].map((each) => healthOf(each).health),
    ).toEqual(['Suspended', 'Suspended', 'Progressing']);
  });

  it('names the part that failed', () => {
    const status = { listeners: [{ name: 'https', ...conditions('ResolvedRefs=False:InvalidCertificateRef') }] };
    expect(healthOf(widget(status)).message).toBe('https: ResolvedRefs is False: InvalidCertificateRef');
  });

  it("asks no verdict of Kubernetes' own kinds, but hears a fault", () => {
    const objects = [
      live('v1', 'ResourceQuota', { used: { pods: '1' } }),
      live('v1', 'Namespace', undefined),
      live('multicluster.x-k8s.io/v1alpha1', 'ServiceImport', { clusters: [{ cluster: 'a' }] }),
      live('v1', 'PersistentVolume', { phase: 'Failed' }),
    ];
    expect(objects.map((each) => healthOf(each).health)).toEqual(['Healthy', 'Healthy', 'Healthy', 'Degraded']);
  });

  it('takes a Pod with no restartPolicy to be one that stays up', () => {
    expect(healthOf(live('v1', 'Pod', { phase: 'Running', ...ready })).health).toBe('Healthy');
  });

  it('outlasts a huge and a deep status', () => {
    const deep = Array.from({ length: 50_000 }).reduce((inner) => ({ inner }), ready);
    const huge = { phase: 'x'.repeat(5_000_000), items: Array(200_000).fill({ state: 'odd' }) };
    expect([deep, huge].map((status) => healthOf(widget(status)).health)).toEqual(['Unknown', 'Unknown']);
  });

  it('never calls a status of meaningless values Healthy', () => {
    const key = fc.constantFrom('conditions', 'phase', 'state', 'type', 'status', 'parents', 'error', '__proto__');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(null, 0, 7, '', 'zzz'),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(key, tie('value'), { maxKeys: 4 }),
      ),
    }));
    const status = value.filter((each) => each !== null);
    fc.assert(
      fc.property(status, (each) => healthOf(widget(each)).health !== 'Healthy'),
      { numRuns: 500 },
    );
  });
});
