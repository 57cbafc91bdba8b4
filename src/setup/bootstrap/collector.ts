import { posix } from 'node:path';
import { createdNamespace } from '../../compile/namespaces.js';
import { Diagnostics, FanfoldError, failure } from '../../core/diagnostics.js';
import type { JsonObject } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import { toYaml } from '../../core/kube/yaml/write.js';
import type { Fleet } from '../../core/model/fleet.js';
import { packageManifest } from '../../core/package-files.js';
import { readPublished } from '../../output/find/published.js';
import { expectedOn } from '../../status/judge/cluster.js';
import { findRepository } from '../../system/store/git/repository.js';
import { collectorRules, HUB_RULES } from './collector-rights.js';
import { type BootstrapOptions, type BootstrapResult, checkName, loadConnection } from './connection.js';

export interface CollectorOptions extends BootstrapOptions {
  /** The collector runs in Argo CD's cluster, and reports from its Applications: on all clusters, unless one is named. */
  readonly from?: 'argocd';
  /** The namespace of those Applications. Default: argocd. */
  readonly argocdNamespace?: string;
  /** An image built from Fanfold's Dockerfile. */
  readonly image?: string;
  /** Default: fanfold-system. */
  readonly namespace?: string;
  /** The Secret that holds git's credentials. Default: fanfold-git. */
  readonly secret?: string;
}

const NAME = 'fanfold-collector';
const ACCOUNT_FILES = '/var/run/secrets/kubernetes.io/serviceaccount';
const [CONFIG, CREDENTIALS, WORK] = ['/etc/fanfold', '/etc/fanfold-git', '/tmp'];
/** An optional Secret for the waves' checks. Each key is a variable, and a file in the folder of the same name in /etc. */
const CHECKS = 'fanfold-checks';
/** The user `node` of the image. */
const USER = 1000;

/** git reads the credentials from their files, so they are in no URL, argument or variable. */
const GIT_CONFIG = `[core]
  sshCommand = ssh -i ${CREDENTIALS}/identity -o IdentitiesOnly=yes -o BatchMode=yes -o UserKnownHostsFile=${CREDENTIALS}/known_hosts
[credential]
  helper = "!f() { for key in username password; do printf '%s=%s\\\\n' $key \\"$(cat ${CREDENTIALS}/$key)\\"; done; }; f"
`;

/** What tells one collector from another. */
interface Assignment {
  readonly name: string;
  /** The kubeconfig context by which it asks for the cluster that it runs in. */
  readonly context: string;
  readonly flags: readonly string[];
  readonly schedule: string;
  readonly rules: readonly JsonObject[];
  /** The one namespace in which the rules hold. Default: all. */
  readonly within?: string;
}

/** A CronJob, and what it needs, with which a cluster collects status and pushes it to git. */
export async function bootstrapCollector(options: CollectorOptions): Promise<BootstrapResult> {
  const { fleet, connection } = await loadConnection(options);
  const diagnostics = new Diagnostics();
  const assignment =
    options.from === undefined ? await ofOneCluster(options, fleet, diagnostics) : ofHub(options, fleet, diagnostics);
  const { name, context, flags, schedule, rules, within } = assignment;
  const namespace = checkName(options.namespace ?? 'fanfold-system', '--namespace');
  const metadata = { name, namespace };
  const pod = podSpec(flags, {
    account: name,
    url: connection.url,
    folder: (await findRepository(fleet.root))?.prefix ?? '',
    image: options.image ?? defaultImage(diagnostics),
    secret: checkName(options.secret ?? 'fanfold-git', '--secret'),
  });
  const rbac = 'rbac.authorization.k8s.io';
  const [role, ofRole] = within === undefined ? ['ClusterRole', { name }] : ['Role', { name, namespace: within }];
  const objects: KubeObject[] = [
    createdNamespace(namespace),
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: `${rbac}/v1`, kind: role, metadata: ofRole, rules },
    {
      apiVersion: `${rbac}/v1`,
      kind: `${role}Binding`,
      metadata: ofRole,
      roleRef: { apiGroup: rbac, kind: role, name },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { gitconfig: GIT_CONFIG, kubeconfig: kubeconfig(context) } },
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata,
      spec: {
        schedule,
        concurrencyPolicy: 'Forbid',
        startingDeadlineSeconds: 300,
        successfulJobsHistoryLimit: 1,
        jobTemplate: { spec: { backoffLimit: 0, activeDeadlineSeconds: 900, template: { spec: pod } } },
      },
    },
  ];
  return { objects, diagnostics: diagnostics.list() };
}

async function ofOneCluster(options: CollectorOptions, fleet: Fleet, diagnostics: Diagnostics): Promise<Assignment> {
  const cluster = fleet.clusters.find(({ name }) => name === options.cluster);
  if (cluster === undefined) {
    throw failure(
      'a collector inside a cluster reports on that one alone',
      'Name it: `fanfold bootstrap collector CLUSTER`. Or report on all from Argo CD, with --from argocd.',
    );
  }
  if (options.argocdNamespace !== undefined) throw failure('--argocd-namespace needs --from argocd', 'Add it.');
  return {
    name: NAME,
    context: cluster.context,
    flags: ['--cluster', cluster.name],
    schedule: scheduleOf(fleet.clusters.indexOf(cluster), fleet.settings.collect.heartbeat, [10, 5, 2]),
    rules: collectorRules(await expectedObjects(cluster.name, fleet, diagnostics)),
  };
}

/** It is the fleet's only collector, so it can run more often. */
function ofHub(
  { cluster, argocdNamespace = 'argocd' }: CollectorOptions,
  { settings }: Fleet,
  diagnostics: Diagnostics,
): Assignment {
  diagnostics.warning(
    undefined,
    'Argo CD says Healthy of a cluster that is down until it rebuilds its cache, by default every 12 hours',
    'Set ARGOCD_CLUSTER_CACHE_RESYNC_DURATION on its application controller to less than your shortest soak.',
  );
  const within = checkName(argocdNamespace, '--argocd-namespace');
  const only = cluster === undefined ? [] : ['--cluster', cluster];
  return {
    name: `${NAME}-argocd`,
    context: 'argocd',
    flags: ['--from', 'argocd', '--context', 'argocd', '--namespace', within, ...only],
    schedule: scheduleOf(0, settings.collect.heartbeat, [2]),
    rules: HUB_RULES,
    within,
  };
}

/** Staggered by the cluster's position in the inventory, so that pushes seldom collide. */
function scheduleOf(position: number, heartbeat: number, periods: readonly number[]): string {
  const period = periods.find((minutes) => 2 * minutes * 60_000 <= heartbeat) ?? 1;
  return `${position % period}-59/${period} * * * *`;
}

type PodOptions = Readonly<Record<'account' | 'url' | 'folder' | 'image' | 'secret', string>>;

function podSpec(flags: readonly string[], { account, url, folder, image, secret }: PodOptions): JsonObject {
  const clone = `${WORK}/fleet`;
  const container = (name: string, ...mounts: JsonObject[]): JsonObject => ({
    name,
    image,
    env: [
      { name: 'HOME', value: WORK },
      { name: 'KUBECONFIG', value: `${CONFIG}/kubeconfig` },
      { name: 'GIT_CONFIG_GLOBAL', value: `${CONFIG}/gitconfig` },
      { name: 'GIT_TERMINAL_PROMPT', value: '0' },
    ],
    resources: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '1Gi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    volumeMounts: [
      { name: 'work', mountPath: WORK },
      { name: 'config', mountPath: CONFIG, readOnly: true },
      { name: 'credentials', mountPath: CREDENTIALS, readOnly: true },
      ...mounts,
    ],
  });
  return {
    serviceAccountName: account,
    restartPolicy: 'Never',
    securityContext: { runAsNonRoot: true, runAsUser: USER, fsGroup: USER, seccompProfile: { type: 'RuntimeDefault' } },
    initContainers: [{ ...container('clone'), command: ['git', 'clone', '--depth=1', '--', url, clone] }],
    containers: [
      {
        ...container('collect', { name: 'checks', mountPath: `/etc/${CHECKS}`, readOnly: true }),
        envFrom: [{ secretRef: { name: CHECKS, optional: true } }],
        args: ['collect', '-C', posix.join(clone, folder), ...flags, '--push'],
      },
    ],
    volumes: [
      { name: 'work', emptyDir: {} },
      { name: 'config', configMap: { name: account } },
      { name: 'credentials', secret: { secretName: secret, defaultMode: 0o440 } },
      { name: 'checks', secret: { secretName: CHECKS, optional: true, defaultMode: 0o440 } },
    ],
  };
}

/** `collect` always passes a context to kubectl, so the pod needs one of that name for its own cluster. */
function kubeconfig(context: string): string {
  const cluster = { server: 'https://kubernetes.default.svc', 'certificate-authority': `${ACCOUNT_FILES}/ca.crt` };
  return toYaml({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'local', cluster }],
    users: [{ name: NAME, user: { tokenFile: `${ACCOUNT_FILES}/token` } }],
    contexts: [{ name: context, context: { cluster: 'local', user: NAME } }],
  });
}

async function expectedObjects(
  cluster: string,
  { root, settings }: Fleet,
  diagnostics: Diagnostics,
): Promise<KubeObject[]> {
  try {
    return expectedOn(cluster, await readPublished(root, settings, new Diagnostics()));
  } catch (error) {
    if (!(error instanceof FanfoldError)) throw error;
    const remedy = 'Run this command again once the fleet is published.';
    diagnostics.warning(undefined, `the rights cover only the common kinds, as ${error.message}`, remedy);
    return [];
  }
}

function defaultImage(diagnostics: Diagnostics): string {
  const { version } = packageManifest();
  const remedy = "Build Fanfold's Dockerfile, push it to a registry of yours, and name it with --image.";
  diagnostics.warning(undefined, `the image fanfold:${version} is in no public registry`, remedy);
  return `fanfold:${version}`;
}
