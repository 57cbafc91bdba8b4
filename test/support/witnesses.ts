// Applications and Kustomizations as their controllers leave them, and a fleet with two releases for them to be about.
import { build } from '../../src/api/build.js';
import { objectsIn } from './builds.js';
import { cluster, configMap, deployment, job, placement, secret, workload, yaml } from './fleets.js';
import { writeFiles } from './folders.js';
import { commit, makeRepository } from './git.js';

export const PASSWORD = 'correct-horse-battery';
export const UNKNOWN_COMMIT = 'f'.repeat(40);
export const HOOK = { 'argocd.argoproj.io/hook': 'PostSync', 'argocd.argoproj.io/hook-delete-policy': 'HookSucceeded' };

/** What a workload holds in each of its releases. */
export const contents = {
  plain: (tag) => [deployment('web', { image: `web:${tag}` })],
  keyed: (tag) => [deployment('web'), secret('key', `${PASSWORD}-${tag}`)],
  hooked: (tag) => [deployment('web'), job('check', `check:${tag}`, HOOK)],
  shrinking: (tag) => [deployment('web'), ...(tag === 1 ? [configMap('old')] : [])],
};

/**
 * `clusters` gives each cluster the content of its one workload. The commits are `old` and `now`, which hold the two
 * releases, and `later`, which changes no output.
 */
export async function twoReleases(clusters, more = {}) {
  const workloads = [...new Set(Object.values(clusters))];
  const nameOf = (content) => `shop-${workloads.indexOf(content)}`;
  const placed = (content) => ({
    workloads: { names: [nameOf(content)] },
    clusters: { names: Object.keys(clusters).filter((name) => clusters[name] === content) },
  });
  const root = makeRepository({
    'clusters/all.yaml': yaml(...Object.keys(clusters).map((name) => cluster(name))),
    'policies/all.yaml': yaml(...workloads.map((each) => placement(nameOf(each), placed(each)))),
    ...more,
  });
  async function release(tag) {
    for (const each of workloads) {
      writeFiles(root, {
        [`templates/${nameOf(each)}/workload.yaml`]: yaml(workload(nameOf(each), { namespace: 'shop' })),
        [`templates/${nameOf(each)}/all.yaml`]: yaml(...each(tag)),
      });
    }
    await build({ root, approve: ['all'] });
    return commit(root);
  }
  const commits = { old: await release(1), now: await release(2), later: commit(root, { 'README.md': 'Hello' }) };
  return { root, commits, unitOn: (name) => nameOf(clusters[name]) };
}

/** A Synced and Healthy Application, which applied `now` and has compared with `later` since. */
export function application({ root, commits }, name, unit, time) {
  const source = { repoURL: 'https://example.com/fleet.git', path: `rendered/${name}/${unit}`, targetRevision: 'main' };
  const destination = { name, namespace: 'default' };
  const resources = Object.values(objectsIn(root, name, unit))
    .filter(({ metadata }) => !metadata.annotations['argocd.argoproj.io/hook'])
    .map(({ apiVersion, kind, metadata: { namespace, name } }) => ({
      ...{ group: apiVersion.includes('/') ? apiVersion.split('/')[0] : undefined, kind, namespace, name },
      status: 'Synced',
    }));
  const before = new Date(time - 60_000).toISOString();
  return JSON.parse(
    JSON.stringify({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: `${name}-${unit.replace('_', '')}`, namespace: 'argocd' },
      spec: { source, destination, syncPolicy: { automated: { prune: true, selfHeal: true } } },
      status: {
        reconciledAt: time.toISOString(),
        resourceHealthSource: 'appTree',
        health: { status: 'Healthy' },
        sync: { status: 'Synced', revision: commits.later, comparedTo: { source, destination } },
        resources,
        history: [{ revision: commits.now, source, deployedAt: before }],
        operationState: {
          operation: { sync: { revision: commits.now } },
          phase: 'Succeeded',
          finishedAt: before,
          syncResult: { revision: commits.now, source },
        },
      },
    }),
  );
}

/** Makes `commit` the last that an Application applied whole. */
export function applied({ status }, commit) {
  status.history[0].revision = status.operationState.syncResult.revision = commit;
}

/** A sync of `commit` has failed on one object, and waits to be tried again. */
export function failing({ status }, commit, culprit, attempt = 1) {
  const resources = culprit.kind ? [{ namespace: 'shop', status: 'SyncFailed', hookPhase: 'Failed', ...culprit }] : [];
  Object.assign(status.operationState, {
    phase: 'Running',
    retryCount: attempt,
    message: `one or more objects failed to apply, reason: ${culprit.message}. Retrying attempt #${attempt} at 5:0${attempt}AM.`,
    syncResult: { ...status.operationState.syncResult, revision: commit, resources },
  });
}

/** A sync has begun, and has no result yet. */
export function syncing(application) {
  application.operation = { sync: {} };
  application.status.operationState = { operation: { sync: {} }, phase: 'Running' };
}

const TIME = '2026-01-01T00:00:00Z';
const condition = (type, status, reason, message) => ({ type, status, reason, message, lastTransitionTime: TIME });
const retrying = condition('Reconciling', 'True', 'ProgressingWithRetry', 'Detecting drift');
const inProgress = condition('Ready', 'Unknown', 'Progressing', 'Reconciliation in progress');
const revisions = (attempted, passed) => ({
  lastAttemptedRevision: `main@sha1:${attempted}`,
  lastAppliedRevision: `main@sha1:${passed}`,
});
const succeeded = (commit) => ({
  conditions: [condition('Ready', 'True', 'ReconciliationSucceeded', `Applied revision: main@sha1:${commit}`)],
  ...revisions(commit, commit),
});
const failed =
  (reason, message) =>
  ({ old, now }) => ({
    conditions: [retrying, condition('Ready', 'False', reason, message)],
    ...revisions(now, old),
  });

/** Written from the source of Flux's kustomize-controller. `test/e2e/flux.test.ts` has an API server check them. */
export const fluxStatuses = {
  applied: ({ later }) => succeeded(later),
  behind: ({ old }) => succeeded(old),
  elsewhere: () => succeeded(UNKNOWN_COMMIT),
  fromArtifact: ({ now }) => ({
    ...succeeded(now),
    lastAttemptedRevision: `latest@sha256:${'a'.repeat(64)}`,
    lastAppliedRevision: `latest@sha256:${'a'.repeat(64)}`,
    lastAppliedOriginRevision: `main@sha1:${now}`,
  }),
  applying: ({ old, now }) => ({ conditions: [inProgress], ...revisions(now, old) }),
  applyingAgain: ({ now, later }) => ({ conditions: [inProgress], ...revisions(later, now) }),
  checking: ({ old, now }) => ({
    conditions: [
      condition('Reconciling', 'True', 'Progressing', `Running health checks for revision main@sha1:${now}`),
      inProgress,
      condition('Healthy', 'Unknown', 'Progressing', `Running health checks for revision main@sha1:${now}`),
    ],
    ...revisions(now, old),
  }),
  unhealthy: failed('HealthCheckFailed', "timeout waiting for: [Deployment/shop/web status: 'InProgress']"),
  unhealthyAndApplyingAgain: ({ old, now }) => ({
    conditions: [inProgress],
    ...revisions(now, old),
    history: [
      {
        ...{ digest: 'sha256:a', firstReconciled: TIME, lastReconciled: TIME, lastReconciledDuration: '5m0s' },
        ...{ lastReconciledStatus: 'HealthCheckFailed', totalReconciliations: 1 },
        metadata: { revision: `main@sha1:${now}` },
      },
    ],
  }),
  refusedSecret: failed(
    'ReconciliationFailed',
    `Secret/shop/key dry-run failed (Invalid): Secret "key" is invalid: data[value]: Invalid value: "${PASSWORD}"`,
  ),
  refused: failed(
    'ReconciliationFailed',
    'Deployment/shop/web dry-run failed (Forbidden): deployments.apps "web" is forbidden: exceeded quota: pods',
  ),
  unpruned: failed('PruneFailed', 'delete failed, errors: ConfigMap/shop/old delete failed: it is protected'),
  undecrypted: failed('BuildFailed', `decryption failed for 'key': cannot read ${PASSWORD}`),
  waiting: ({ old }) => ({
    conditions: [condition('Ready', 'False', 'DependencyNotReady', "dependency 'flux-system/fanfold-db' is not ready")],
    ...revisions(old, old),
  }),
};

export const kustomization = (path, status, spec = {}) => ({
  apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
  kind: 'Kustomization',
  metadata: { name: 'mine', namespace: 'flux-system' },
  spec: { interval: '10m', prune: true, sourceRef: { kind: 'GitRepository', name: 'fleet' }, path, ...spec },
  status,
});
