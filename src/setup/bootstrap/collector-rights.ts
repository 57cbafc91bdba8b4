import { groupBy, sortBy, unique } from '../../core/collections.js';
import type { JsonObject } from '../../core/json.js';
import { groupOf, isCrd, type KubeObject } from '../../core/kube/object.js';
import { Catalogue } from '../../core/kube/schemas/catalogue.js';
import { NODE, SWEPT_TYPES, type Type } from '../../status/observe/kinds.js';

/** Granted from the start, so that an ordinary new workload needs no new rights. */
const COMMON_TYPES: readonly Type[] = Object.entries({
  v1: ['Namespace', 'ServiceAccount'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'batch/v1': ['Job'],
  'networking.k8s.io/v1': ['NetworkPolicy'],
  'policy/v1': ['PodDisruptionBudget'],
  'rbac.authorization.k8s.io/v1': ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'],
}).flatMap(([apiVersion, kinds]) => kinds.map((kind) => ({ apiVersion, kind })));

/**
 * The rules for listing what the collector looks at. RBAC cannot say "all but Secrets", so the core group is always
 * spelt out. Only a custom group, of which no CRD is at hand to give the plural, is granted whole.
 */
export function collectorRules(expected: readonly KubeObject[]): JsonObject[] {
  const catalogue = Catalogue.builtIn().withDefinitions(expected.filter(isCrd));
  const byGroup = groupBy([NODE, ...SWEPT_TYPES, ...COMMON_TYPES, ...expected], ({ apiVersion }) =>
    groupOf(apiVersion),
  );
  const rules = sortBy(byGroup, ([group]) => group).map(([group, types]) => {
    const plurals = unique(types.map(({ apiVersion, kind }) => catalogue.kindInfo(apiVersion, kind)?.plural));
    const known = plurals
      .filter((plural) => plural !== undefined)
      .filter((plural) => group !== '' || plural !== 'secrets');
    const resources = group !== '' && plurals.includes(undefined) ? ['*'] : known.sort();
    return { apiGroups: [group], resources, verbs: ['list'] };
  });
  return [...rules, { nonResourceURLs: ['/api/v1', '/apis', '/apis/*', '/version'], verbs: ['get'] }];
}
