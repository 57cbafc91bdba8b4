import { getOrCreate, unique } from '../../core/collections.js';
import { sha256 } from '../../core/hash.js';
import { compact, filterFields, type JsonObject, listAt, setIn } from '../../core/json.js';
import { ARGO_COMPARE_OPTIONS, ARGO_SYNC_WAVE, DIGEST_ANNOTATION, WORKLOAD_LABEL } from '../../core/kube/marks.js';
import { groupKindOf, type KubeObject, mayBeCustom } from '../../core/kube/object.js';
import type { Settings } from '../../core/model/settings.js';
import { IMPORTS_UNIT, NAMESPACES_UNIT } from '../../output/layout.js';
import { ignoredIn, pathInRepository, type SyncUnit, withOverlay } from './units.js';

export const CLUSTER_LABEL = 'fanfold.dev/cluster';
/** Marks an Application that others wait for. The health check in assets/argocd/ reads it. */
export const AWAITED_ANNOTATION = 'fanfold.dev/awaited';
/** Has Argo CD delete an Application's objects with it. */
export const FINALIZER = 'resources-finalizer.argocd.argoproj.io';
const RESPECT_IGNORED = 'RespectIgnoreDifferences=true';
/** Common kinds of Kubernetes' own whose group has a dot, and to which the server adds nothing inside a list. */
const SETTLE_ANYWAY = [
  'Role.rbac.authorization.k8s.io',
  'ClusterRole.rbac.authorization.k8s.io',
  'Ingress.networking.k8s.io',
];

/**
 * Argo CD imitates server-side apply to compare objects, and misses the defaults that a server adds inside a list. So
 * these kinds would never be Synced. The cure: a field that Argo CD applied, and nobody has changed since, counts as in
 * sync. That rule would hide a new revision too, but it then removes the digest as well, since that differs. The jq
 * expression notices the missing digest, and removes a label from the live object alone, so that the two differ.
 *
 * Argo CD's server-side diff cures this too, but with it a release that the server refuses comes to show as Synced.
 */
const TRUST_WHAT_WAS_APPLIED = [
  { group: 'apps', kind: 'StatefulSet' },
  { group: '*.*', kind: '*' },
].map((kinds) => ({
  ...kinds,
  managedFieldsManagers: ['argocd-controller'],
  jqPathExpressions: [
    `.metadata | select(.uid and (.annotations["${DIGEST_ANNOTATION}"] | not)) | .labels["${WORKLOAD_LABEL}"]`,
  ],
}));

/** What the Application of every unit starts from. */
export const APPLICATION_DEFAULTS = {
  // For objects that name no namespace.
  destination: { namespace: 'default' },
  ignoreDifferences: TRUST_WHAT_WAS_APPLIED,
  syncPolicy: {
    automated: { prune: true, selfHeal: true },
    syncOptions: ['ServerSideApply=true', 'SkipDryRunOnMissingResource=true'],
    // About seven minutes. There must be an end, because an Application is not deleted while it retries.
    retry: { limit: 10, refresh: true, backoff: { duration: '5s', factor: 2, maxDuration: '1m' } },
  },
};

/** The Applications of a cluster's units. The root Application fills in the repository, the branch and the cluster. */
export function applications(cluster: string, units: readonly SyncUnit[], settings: Settings): KubeObject[] {
  const byName = new Map(units.map((unit) => [unit.name, unit]));
  const waves = new Map<string, number>();
  const waveOf = (name: string): number =>
    getOrCreate(waves, name, () => Math.max(0, ...(byName.get(name)?.after ?? []).map((other) => waveOf(other) + 1)));

  return units.map((unit) => {
    const { spec, comparesOnServer } = specOf(unit, pathInRepository(settings, 'argocd', `${cluster}/${unit.name}`));
    const annotations = {
      [ARGO_SYNC_WAVE]: `${waveOf(unit.name)}`,
      ...((unit.isAwaited || unit.name === NAMESPACES_UNIT) && { [AWAITED_ANNOTATION]: 'true' }),
      ...(comparesOnServer && { [ARGO_COMPARE_OPTIONS]: 'ServerSideDiff=true' }),
      // Waiting for a dependency is no fault of the root's.
      'argocd.argoproj.io/ignore-healthcheck': 'true',
      // An Application that an older ApplicationSet made has a value here, which makes Argo CD skip hooks.
      'argocd.argoproj.io/manifest-generate-paths': '',
    };
    const finalizers = unit.sync.prune === false ? undefined : [FINALIZER];
    const metadata = {
      name: applicationName(cluster, unit.name),
      labels: { [CLUSTER_LABEL]: cluster },
      annotations,
      ...(finalizers && { finalizers }),
    };
    return { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata, spec };
  });
}

function specOf(unit: SyncUnit, path: string): { spec: JsonObject; comparesOnServer: boolean } {
  const { prune = true, argocd } = unit.sync;
  const ignored = ignoredIn(unit).map(({ identity, pointers }) => ({
    ...filterFields(identity, (_key, value) => value !== ''),
    jsonPointers: pointers,
  }));
  // A plugin that decrypts the files need not read the unit's kustomization, which gives them their namespace.
  const [namespace, ...others] = unique(unit.sealed.flatMap(({ metadata }) => metadata.namespace ?? []));
  const isOnlyGap = others.length === 0 && unit.workload?.spec.namespace !== undefined;
  const ours = {
    project: 'default',
    ...(unit.isKustomized && namespace && isOnlyGap && { destination: { namespace } }),
    source: { path },
    syncPolicy: {
      automated: { prune },
      syncOptions: [...(prune ? [] : ['Delete=false']), ...(ignored.length > 0 ? [RESPECT_IGNORED] : [])],
    },
    ignoreDifferences: ignored,
  };
  const spec = withOverlay(withOverlay({ ...APPLICATION_DEFAULTS, ignoreDifferences: [] }, ours), argocd);
  const written = listAt(spec, 'syncPolicy', 'syncOptions') as readonly string[];
  const options = [...new Map(written.map((option) => [option.split('=')[0], option])).values()];

  const unsettled = unit.objects.filter((object) => groupKindOf(object) === 'StatefulSet.apps' || mayBeCustom(object));
  const hasHiddenDefaults =
    unit.name === IMPORTS_UNIT || unsettled.some((object) => !SETTLE_ANYWAY.includes(groupKindOf(object)));
  // With that option, a sync would keep the live value of every field that the rule trusts, and so never update it.
  const canTrust = !options.includes(RESPECT_IGNORED);
  const rules = [
    ...(hasHiddenDefaults && canTrust ? TRUST_WHAT_WAS_APPLIED : []),
    ...listAt(spec, 'ignoreDifferences'),
  ];
  const final = compact({ ...spec, ignoreDifferences: rules.length > 0 ? rules : undefined });
  return {
    spec: setIn(final, ['syncPolicy', 'syncOptions'], options),
    comparesOnServer: hasHiddenDefaults && !canTrust,
  };
}

/**
 * Short enough for a label value. The hash tells cluster a-b with workload c from cluster a with workload b-c. It must
 * stay as the ApplicationSet of `bootstrap argocd` has it: renaming an Application deletes its objects.
 */
function applicationName(cluster: string, unit: string): string {
  const path = `${cluster}/${unit}`;
  return `${path.replace(/[^a-z0-9]+/g, '-').slice(0, 54)}-${sha256(path).slice(0, 8)}`;
}
