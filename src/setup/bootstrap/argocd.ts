import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { reportUndecryptable } from '../../compile/sync/check.js';
import { catchFailure, Diagnostics, failure } from '../../core/diagnostics.js';
import { type JsonObject, mergeDeep, setIn } from '../../core/json.js';
import type { KubeObject } from '../../core/kube/object.js';
import { asNamePart } from '../../core/model/names.js';
import { SETTINGS_FILE, type Settings } from '../../core/model/settings.js';
import { packageFile } from '../../core/package-files.js';
import type { Planner } from '../../deliver/plan/plan.js';
import { checkOutputPath } from '../../deliver/publish/output-path.js';
import { APPLICATION_DEFAULTS, CLUSTER_LABEL } from '../../deliver/sync/argocd.js';
import { ARGOCD_UNIT, FLUX_UNIT, STATE_FOLDER } from '../../output/layout.js';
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
  /** The Applications' project; with `output.argocd`, only the root Applications'. Default: default. */
  readonly project?: string;
  /** Argo CD runs in `cluster` itself, and does not know it by name. */
  readonly inCluster?: boolean;
  /** Leaves a workload's objects running when its folder, or the ApplicationSet, goes. */
  readonly preserve?: boolean;
  /** Gives only the patch for `argocd-cm` that lets one Application wait for another. */
  readonly healthCheck?: boolean;
}

const IN_CLUSTER = { server: 'https://kubernetes.default.svc' };
/** A JSON patch for an Application, with or without a finalizer. The option covers one that an ApplicationSet left. */
const PRESERVE = [
  { op: 'add', path: '/metadata/finalizers', value: [] },
  { op: 'remove', path: '/metadata/finalizers' },
  { op: 'add', path: '/spec/syncPolicy/syncOptions/-', value: 'Delete=false' },
];

/** The ApplicationSet's name, the folders that it looks for, and the Application that it makes of each. */
interface SetPlan {
  readonly name: string;
  readonly directories: readonly JsonObject[];
  readonly preserve: boolean;
  readonly template: JsonObject;
}

export async function argoCdConnection(options: ArgoCdOptions, planner: Planner): Promise<BootstrapResult> {
  const namespace = checkName(options.namespace ?? 'argocd', '--namespace');
  if (options.healthCheck) return { objects: [healthCheck(namespace)], diagnostics: [] };
  if (options.inCluster && options.cluster === undefined) {
    throw failure("--in-cluster would send every cluster's workloads to one", 'Name the cluster that Argo CD runs in.');
  }
  const { fleet, connection } = await loadConnection(options);
  const { settings } = fleet;
  const hasRoots = settings.output.argocd !== undefined;
  if (hasRoots) checkOutputPath(settings, connection.folder);
  const { name, directories, preserve, template } = hasRoots
    ? roots(connection, options, namespace)
    : units(connection, options);
  const spec = {
    goTemplate: true,
    goTemplateOptions: ['missingkey=error'],
    generators: [{ git: { repoURL: connection.url, revision: connection.branch, directories } }],
    syncPolicy: { preserveResourcesOnDeletion: preserve },
    template: setIn(template, ['spec', 'project'], checkName(options.project ?? 'default', '--project')),
  };
  const diagnostics = new Diagnostics();
  if (!/^(https?|ssh|git):\/\/|^[\w.-]+@[\w.-]+:/.test(connection.url)) {
    diagnostics.warning(
      undefined,
      `${connection.url} is a path on this machine`,
      'Give the URL that Argo CD should read with --repo.',
    );
  }
  if (hasRoots) adviseOnRoots(settings, options, namespace, diagnostics);
  else await warnOfSealedFiles(options, planner, diagnostics);
  const set = { apiVersion: 'argoproj.io/v1alpha1', kind: 'ApplicationSet', metadata: { name, namespace }, spec };
  return { objects: [set], diagnostics: diagnostics.list() };
}

/** Without `output.argocd`: an Application for each sync unit, all alike. */
function units({ url, branch, folder }: Connection, options: ArgoCdOptions): SetPlan {
  const { cluster, inCluster, preserve = false } = options;
  const clusterName = '(.path.path | dir | base)';
  const destination = inCluster ? IN_CLUSTER : { name: `{{ ${clusterName} }}` };
  const source = { repoURL: url, targetRevision: branch, path: '{{ .path.path }}' };
  return {
    name: cluster === undefined ? 'fanfold' : `fanfold-${asNamePart(cluster)}`,
    directories: [
      { path: posix.join(folder, cluster ?? '*', '*') },
      { path: posix.join(folder, '*', FLUX_UNIT), exclude: true },
      { path: posix.join(folder, STATE_FOLDER, '*'), exclude: true },
    ],
    preserve,
    template: {
      metadata: metadataOf(clusterName, '.path.basename'),
      spec: mergeDeep(APPLICATION_DEFAULTS, { source, destination }),
    },
  };
}

/** With it: a root Application for each cluster, which syncs the Applications that the build wrote. */
function roots({ url, branch, folder }: Connection, options: ArgoCdOptions, namespace: string): SetPlan {
  const { cluster, inCluster, preserve } = options;
  const destination = inCluster ? IN_CLUSTER : { name: '{{ .path.basename }}' };
  const spec = { source: { repoURL: url, targetRevision: branch }, destination };
  const completion = [
    ...Object.entries(spec).flatMap(([part, fields]) =>
      Object.entries(fields).map(([key, value]) => ({ op: 'add', path: `/spec/${part}/${key}`, value })),
    ),
    ...(preserve ? PRESERVE : []),
  ];
  const kustomize = { patches: [{ target: { kind: 'Application' }, patch: JSON.stringify(completion) }] };
  return {
    // No cluster's name can produce the double dash.
    name: cluster === undefined ? 'fanfold--roots' : `fanfold--root-${asNamePart(cluster)}`,
    directories: [
      { path: posix.join(folder, cluster ?? '*') },
      { path: posix.join(folder, STATE_FOLDER), exclude: true },
    ],
    // Deleting a root leaves its Applications as they are.
    preserve: true,
    template: {
      metadata: metadataOf('.path.basename', `"${ARGOCD_UNIT}"`),
      spec: {
        source: { ...spec.source, path: `{{ .path.path }}/${ARGOCD_UNIT}`, kustomize },
        destination: { ...IN_CLUSTER, namespace },
        syncPolicy: {
          automated: { prune: true, selfHeal: true, allowEmpty: true },
          // It waits for a dependency by trying again, for as long as that takes.
          retry: { limit: -1, refresh: true, backoff: { duration: '2s', factor: 2, maxDuration: '30s' } },
        },
      },
    },
  };
}

/** The arguments are Go template expressions. The name must be the one that `applicationName` gives. */
function metadataOf(cluster: string, unit: string): JsonObject {
  const path = `(printf "%s/%s" ${cluster} ${unit})`;
  return {
    name: `{{ regexReplaceAll "[^a-z0-9]+" ${path} "-" | trunc 54 }}-{{ sha256sum ${path} | trunc 8 }}`,
    labels: { [CLUSTER_LABEL]: `{{ ${cluster} }}` },
  };
}

/** It is not printed with the ApplicationSet, because applying a part of `argocd-cm` could wipe the rest. */
function healthCheck(namespace: string): KubeObject {
  const script = readFileSync(packageFile('assets/argocd/application-health.lua'), 'utf8');
  const data = { 'resource.customizations.health.argoproj.io_Application': script };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm', namespace }, data };
}

function adviseOnRoots(
  { output }: Settings,
  { project }: ArgoCdOptions,
  namespace: string,
  diagnostics: Diagnostics,
): void {
  const print = `fanfold bootstrap argocd --health-check${namespace === 'argocd' ? '' : ` --namespace ${namespace}`}`;
  diagnostics.warning(
    undefined,
    'Applications wait for their Namespaces and dependencies only if Argo CD has a health check for Applications',
    `Add it once: ${print} | kubectl --namespace ${namespace} patch configmap argocd-cm --type merge --patch-file /dev/stdin`,
  );
  if (project !== undefined && output.sync?.argocd?.project === undefined) {
    const remedy = `For the workloads' Applications, set output.sync.argocd.project in ${SETTINGS_FILE}.`;
    diagnostics.warning(undefined, 'with output.argocd, --project applies only to the root Applications', remedy);
  }
}

/** With `output.argocd` the build checks this. A fleet that does not build can still be connected. */
async function warnOfSealedFiles(
  { root, cluster }: ArgoCdOptions,
  planner: Planner,
  diagnostics: Diagnostics,
): Promise<void> {
  const plan = await catchFailure(new Diagnostics(), () => planner({ root }));
  for (const [name, { sealed }] of [...(plan?.wanted.values() ?? [])].flatMap((byCluster) => [...byCluster])) {
    if (name !== (cluster ?? name)) continue;
    for (const file of sealed.values()) reportUndecryptable(file, 'warning', diagnostics);
  }
}
