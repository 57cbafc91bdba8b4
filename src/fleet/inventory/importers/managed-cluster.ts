import type { Diagnostics } from '../../../core/diagnostics.js';
import { compact, getIn, type JsonObject, listAt, own, stringAt } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { at } from '../../../core/origin.js';
import { type InventoryImporter, isKind, nameAndLabelsOf, propertiesAt, versionAt } from './importer.js';

const GROUP = 'cluster.open-cluster-management.io';
const EFFECTS = { NoSelect: 'NoExecute', NoSelectIfNew: 'NoSchedule' };
/** The hub sets these on an unreachable cluster. They are skipped, since status must never move a workload. */
const HEALTH_TAINTS = [`${GROUP}/unreachable`, `${GROUP}/unavailable`];

export const managedCluster: InventoryImporter = {
  source: 'ocm',
  claims: (value) => isKind(value, 'ManagedCluster', GROUP),
  read(document, diagnostics) {
    const identity = nameAndLabelsOf(document);
    const spec = {
      kubernetesVersion: versionAt(document, ['status', 'version', 'kubernetes'], diagnostics),
      clusterSet: stringAt(identity.labels, `${GROUP}/clusterset`),
      unschedulable: getIn(document.value, ['spec', 'hubAcceptsClient']) === false || undefined,
      taints: taintsOf(document, diagnostics),
      properties: propertiesAt(document, 'status', 'clusterClaims'),
    };
    return [{ kind: 'Cluster', ...identity, spec }];
  },
};

function taintsOf({ value, origin }: Document, diagnostics: Diagnostics): JsonObject[] {
  return listAt(value, 'spec', 'taints').flatMap((taint, index): JsonObject[] => {
    const [key, written = ''] = [stringAt(taint, 'key'), stringAt(taint, 'effect')];
    if (key !== undefined && HEALTH_TAINTS.includes(key)) return [];
    const effect = own(EFFECTS, written);
    if (key && effect) return [compact({ key, value: stringAt(taint, 'value') || undefined, effect })];
    const place = at(origin, 'spec', 'taints', index);
    if (written === 'PreferNoSelect') {
      diagnostics.warning(place, 'a PreferNoSelect taint has no effect here', 'Use pick.prefer in a PlacementPolicy.');
    } else {
      const remedy = 'Give it a key, and the effect NoSelect, NoSelectIfNew or PreferNoSelect.';
      diagnostics.error(place, 'this taint is not valid', remedy);
    }
    return [];
  });
}
