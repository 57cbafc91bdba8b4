import { groupBy, sortBy, unique } from '../../core/collections.js';
import type { JsonObject } from '../../core/json.js';
import { groupOf, isCrd, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { ALWAYS_LISTED, NODE, type ResourceType, STORAGE_CLASS } from '../../status/observe/kinds.js';
import { APPLICATION, SYNC_KINDS } from '../../status/observe/sync-tools.js';

/** Granted from the start, so that an ordinary new workload needs no new rights. */
const COMMON_TYPES: readonly ResourceType[] = Object.entries({
  v1: ['Namespace', 'ServiceAccount'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'batch/v1': ['Job'],
  'networking.k8s.io/v1': ['NetworkPolicy'],
  'policy/v1': ['PodDisruptionBudget'],
  'rbac.authorization.k8s.io/v1': ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'],
}).flatMap(([apiVersion, kinds]) => kinds.map((kind) => ({ apiVersion, kind })));

const ruleFor = ({ group, plural }: typeof APPLICATION): JsonObject => ({
  apiGroups: [group],
  resources: [plural],
  verbs: ['list'],
});

/** All that `collect --from argocd` needs, in Argo CD's namespace. */
export const HUB_RULES = [ruleFor(APPLICATION)];

/**
 * RBAC rules for listing what the collector reads. RBAC cannot say "all but Secrets", so the core group is always
 * listed by resource. Another group gets `*` only if a kind in it has no CRD to give its plural.
 */
export function collectorRules(expected: readonly KubeObject[]): JsonObject[] {
  const catalogue = Catalogue.builtIn().withDefinitions(expected.filter(isCrd));
  const listed = [NODE, STORAGE_CLASS, ...ALWAYS_LISTED, ...COMMON_TYPES, ...expected];
  const byGroup = groupBy(listed, ({ apiVersion }) => groupOf(apiVersion));
  const rules = sortBy(byGroup, ([group]) => group).map(([group, types]) => {
    const plurals = unique(types.map(({ apiVersion, kind }) => catalogue.kindInfo(apiVersion, kind)?.plural));
    const known = plurals
      .filter((plural) => plural !== undefined)
      .filter((plural) => group !== '' || plural !== 'secrets');
    const resources = group !== '' && plurals.includes(undefined) ? ['*'] : known.sort();
    return { apiGroups: [group], resources, verbs: ['list'] };
  });
  return [
    ...rules,
    ...SYNC_KINDS.map(ruleFor),
    { nonResourceURLs: ['/api/v1', '/apis', '/apis/*', '/version'], verbs: ['get'] },
  ];
}
