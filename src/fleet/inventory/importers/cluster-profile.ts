import { stringAt } from '../../../core/json.js';
import { type InventoryImporter, isKind, nameAndLabelsOf, propertiesAt, versionAt } from './importer.js';

export const clusterProfile: InventoryImporter = {
  source: 'clusterprofile',
  claims: (value) => isKind(value, 'ClusterProfile', 'multicluster.x-k8s.io'),
  read(document, diagnostics) {
    const identity = nameAndLabelsOf(document);
    const properties = propertiesAt(document, 'status', 'properties');
    const spec = {
      kubernetesVersion: versionAt(document, ['status', 'version', 'kubernetes'], diagnostics),
      clusterSet:
        stringAt(identity.labels, 'multicluster.x-k8s.io/clusterset') ?? stringAt(properties, 'clusterset.k8s.io'),
      properties,
    };
    return [{ kind: 'Cluster', ...identity, spec }];
  },
};
