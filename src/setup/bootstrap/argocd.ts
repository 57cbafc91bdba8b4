import { posix } from 'node:path';
import { type Diagnostic, failure } from '../../core/diagnostics.js';
import type { JsonObject } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import { asNamePart } from '../../core/model/names.js';
import { FLUX_UNIT, STATE_FOLDER } from '../../output/layout.js';
import {
  type BootstrapOptions,
  type BootstrapResult,
  type Connection,
  checkName,
  loadConnection,
} from './connection.js';

export interface ArgoCdOptions extends BootstrapOptions {
  /** Where Argo CD runs. Default: argocd. */
  readonly namespace?: string;
  /** Default: default. */
  readonly project?: string;
  /** Argo CD runs in `cluster` itself, and does not know it by name. */
  readonly inCluster?: boolean;
  /** Leaves a workload's objects running when its folder, or the ApplicationSet, goes. */
  readonly preserve?: boolean;
}

const CLUSTER = '(.path.path | dir | base)';
const UNIT = `(printf "%s/%s" ${CLUSTER} .path.basename)`;
/** Short enough for a label value. The hash tells cluster a-b with workload c from cluster a with workload b-c. */
const APPLICATION_NAME = `{{ regexReplaceAll "[^a-z0-9]+" ${UNIT} "-" | trunc 54 }}-{{ sha256sum ${UNIT} | trunc 8 }}`;

/** An ApplicationSet that makes an Application of each sync unit, of one cluster or of all. */
export async function bootstrapArgoCd(options: ArgoCdOptions): Promise<BootstrapResult> {
  if (options.inCluster && options.cluster === undefined) {
    throw failure("--in-cluster would send every cluster's workloads to one", 'Name the cluster that Argo CD runs in.');
  }
  const { connection } = await loadConnection(options);
  return { objects: [applicationSet(connection, options)], diagnostics: warningsFor(connection) };
}

function applicationSet(connection: Connection, options: ArgoCdOptions): KubeObject {
  const { cluster, namespace = 'argocd', preserve = false } = options;
  const { url, branch, folder } = connection;
  const name = cluster === undefined ? 'fanfold' : `fanfold-${asNamePart(cluster)}`;
  const directories = [
    { path: posix.join(folder, cluster ?? '*', '*') },
    { path: posix.join(folder, '*', FLUX_UNIT), exclude: true },
    { path: posix.join(folder, STATE_FOLDER, '*'), exclude: true },
  ];
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name, namespace: checkName(namespace, '--namespace') },
    spec: {
      goTemplate: true,
      goTemplateOptions: ['missingkey=error'],
      generators: [{ git: { repoURL: url, revision: branch, directories } }],
      syncPolicy: { preserveResourcesOnDeletion: preserve },
      template: application(connection, options),
    },
  };
}

function application({ url, branch }: Connection, { project = 'default', inCluster }: ArgoCdOptions): JsonObject {
  return {
    metadata: {
      name: APPLICATION_NAME,
      labels: { 'fanfold.dev/cluster': `{{ ${CLUSTER} }}` },
      // Argo CD then skips commits that do not touch this folder, such as status commits.
      annotations: { 'argocd.argoproj.io/manifest-generate-paths': '.' },
    },
    spec: {
      project: checkName(project, '--project'),
      source: { repoURL: url, targetRevision: branch, path: '{{ .path.path }}' },
      destination: inCluster ? { server: 'https://kubernetes.default.svc' } : { name: `{{ ${CLUSTER} }}` },
      syncPolicy: {
        automated: { prune: true, selfHeal: true },
        syncOptions: ['ServerSideApply=true', 'SkipDryRunOnMissingResource=true'],
        // Applications cannot depend on one another, so each retries until its Namespace and CRDs exist.
        retry: { limit: -1, refresh: true, backoff: { duration: '5s', factor: 2, maxDuration: '3m' } },
      },
    },
  };
}

function warningsFor({ url }: Connection): Diagnostic[] {
  if (/^(https?|ssh|git):\/\/|^[\w.-]+@[\w.-]+:/.test(url)) return [];
  const remedy = 'Give the URL that Argo CD should read with --repo.';
  return [{ severity: 'warning', message: `${url} is a path on this machine`, remedy }];
}
