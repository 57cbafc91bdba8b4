// A real Argo CD in a network of its own: its three controllers, Redis, a git server, and an API server for each
// cluster. Argo CD runs in the first cluster. There is no argocd-server; tests use the Kubernetes API.
import { readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';
import { fanfold } from './cli.js';
import { clusterTools, startClusters } from './cluster.js';
import { yaml } from './fleets.js';
import { makeFolder } from './folders.js';
import { playKubelet } from './kubelet.js';
import { corpus } from './tools.js';

/** What `startArgoCd` needs, for `describeWith`. */
export const argoTools = [...clusterTools, 'argocd', 'redis-server', 'git', 'kustomize', 'a private network'];

/** Waits for a condition that controllers must bring about. */
export const eventually = (check) => vi.waitFor(check, { timeout: 400_000, interval: 400 });

const APPLICATIONS = '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications';
const REPO_SERVER = ['127.0.0.1:8081', '--repo-server-plaintext'];
const CONTROLLERS = {
  'argocd-repo-server': ['--redis=127.0.0.1:6379', '--disable-tls', '--revision-cache-expiration=1s'],
  'argocd-application-controller': [
    ...['--namespace=argocd', '--redis=127.0.0.1:6379', '--repo-server', ...REPO_SERVER],
    ...['--app-resync=20', '--app-resync-jitter=0'],
  ],
  'argocd-applicationset-controller': [
    ...['--namespace=argocd', '--argocd-repo-server', ...REPO_SERVER],
    '--probe-addr=127.0.0.1:8091',
  ],
};

export async function startArgoCd(names) {
  const [hub] = names;
  const clusters = await startClusters(names, { controllers: true, isolated: true });
  const [home, repositories] = [makeFolder(), makeFolder()];
  await clusters.kubectl(hub, ['create', '-f', '-'], definitions());
  await eventually(() => clusters.kubectl(hub, ['get', 'applications,applicationsets,appprojects']));
  await clusters.kubectl(hub, ['create', '-f', '-'], yaml(...settings(clusters, names)));

  clusters.run('redis', ['redis-server', '--bind', '127.0.0.1', '--save', '', '--dir', home]);
  const daemon = ['git', 'daemon', '--listen=127.0.0.1', '--export-all', `--base-path=${repositories}`];
  clusters.run('git', daemon);
  const folders = ['HOME', 'TMPDIR', 'ARGOCD_PLUGINSOCKFILEPATH', 'ARGOCD_TLS_DATA_PATH', 'ARGOCD_SSH_DATA_PATH'];
  const env = {
    ...Object.fromEntries(folders.map((name) => [name, home])),
    KUBECONFIG: clusters.kubeconfig,
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_SYNC_WAVE_DELAY: '0',
    ARGOCD_APPLICATIONSET_CONTROLLER_REQUEUE_AFTER: '5s',
  };
  for (const [name, flags] of Object.entries(CONTROLLERS)) {
    clusters.run(name, ['argocd', ...flags, '--loglevel=warn'], { ...env, ARGOCD_BINARY_NAME: name });
  }
  const kubelet = playKubelet(clusters, names);

  /** The object at an API path, or nothing. */
  async function get(cluster, path) {
    const { status, body } = await clusters.request(cluster, path);
    if (status !== 200 && status !== 404) throw new Error(body);
    return status === 200 ? JSON.parse(body) : undefined;
  }
  function patch(cluster, path, change) {
    const call = { method: 'PATCH', contentType: 'application/merge-patch+json', body: JSON.stringify(change) };
    return clusters.request(cluster, path, call);
  }
  // Many tests poll this list at once, and it is costly to serve. Those that ask within a moment share one answer.
  let listing;
  const applications = () =>
    (listing ??= sleep(150).then(async () => {
      listing = undefined;
      return (await get(hub, APPLICATIONS)).items;
    }));
  const patchApplication = ({ metadata }, change) => patch(hub, `${APPLICATIONS}/${metadata.name}`, change);

  return {
    clusters,
    kubelet,
    get,
    patch,
    applications,
    patchApplication,
    /** A Secret by which Argo CD knows one of the clusters by a further name. */
    alias: (name, cluster) => clusterSecret(clusters, name, cluster),
    /** Runs kubectl where Argo CD runs. */
    kubectl: (args, input = '') => clusters.kubectl(hub, ['--namespace=argocd', ...args], input),
    /** Runs the command where it can reach the clusters. */
    fanfold: (folder, args) =>
      fanfold(folder, args, { env: { KUBECONFIG: clusters.kubeconfig }, through: clusters.enter }),
    /** The URL at which Argo CD can read a bare repository. */
    serve(remote) {
      symlinkSync(remote, join(repositories, basename(remote)));
      return `git://127.0.0.1/${basename(remote)}`;
    },
    /** Has Argo CD look for a new commit now, as a webhook would. */
    async refresh(matches = (_application) => true) {
      const change = { metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } } };
      await Promise.all((await applications()).filter(matches).map((each) => patchApplication(each, change)));
    },
    /** Ends the pause before an Application's next retry, if it is in one. */
    async hurry(application) {
      const { metadata, status } = application;
      if (status?.operationState?.phase !== 'Running' || !status.operationState.finishedAt) return;
      await patchApplication(application, {
        metadata: { resourceVersion: metadata.resourceVersion },
        status: { operationState: { finishedAt: '2000-01-01T00:00:00Z' } },
      });
    },
    async stop() {
      await kubelet.stop();
      await clusters.stop();
    },
  };
}

/** Argo CD's own CRDs where the corpus has them, and otherwise ones that accept anything. */
function definitions() {
  const define = (kind) => {
    const name = kind.toLowerCase();
    if (corpus) return readFileSync(join(corpus, `manifests/argocd-crds/${name}-crd.yaml`), 'utf8');
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const subresources = kind === 'ApplicationSet' ? { status: {} } : {};
    const versions = [{ name: 'v1alpha1', served: true, storage: true, schema, subresources }];
    return yaml({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${name}s.argoproj.io` },
      spec: { group: 'argoproj.io', scope: 'Namespaced', names: { kind, plural: `${name}s` }, versions },
    });
  };
  return ['Application', 'ApplicationSet', 'AppProject'].map(define).join('\n---\n');
}

export const project = (name, spec = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'AppProject',
  metadata: { name, namespace: 'argocd' },
  spec: {
    sourceRepos: ['*'],
    destinations: [{ server: '*', namespace: '*' }],
    clusterResourceWhitelist: [{ group: '*', kind: '*' }],
    ...spec,
  },
});

const inArgo = (kind, name, labels, rest) => ({
  ...{ apiVersion: 'v1', kind, metadata: { name, namespace: 'argocd', labels } },
  ...rest,
});

function clusterSecret(clusters, name, cluster = name) {
  const config = JSON.stringify({ bearerToken: clusters.token, tlsClientConfig: { insecure: true } });
  const stringData = { name, server: clusters.server(cluster), config };
  return inArgo('Secret', `cluster-${name}`, { 'argocd.argoproj.io/secret-type': 'cluster' }, { stringData });
}

function settings(clusters, names) {
  const partOf = { 'app.kubernetes.io/part-of': 'argocd' };
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'argocd' } },
    inArgo('ConfigMap', 'argocd-cm', partOf, {}),
    inArgo('Secret', 'argocd-secret', partOf, { stringData: { 'server.secretkey': 'test' } }),
    project('default'),
    ...names.map((name) => clusterSecret(clusters, name)),
  ];
}
