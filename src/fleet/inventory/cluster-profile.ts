import { stringAt } from '../../core/json.js';
import { identityOf, propertiesAt, versionAt } from './fields.js';
import { type Importer, isKind } from './importer.js';

export const clusterProfile: Importer = {
  source: 'clusterprofile',
  claims: (value) => isKind(value, 'ClusterProfile', 'multicluster.x-k8s.io'),
  read(document, diagnostics) {
    const identity = identityOf(document);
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
