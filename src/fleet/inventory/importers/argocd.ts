import { type Json, stringAt } from '../../../core/json.js';
import { isName } from '../../../core/model/names.js';
import { at } from '../../../core/origin.js';
import { type InventoryImporter, isKind, nameAndLabelsOf, versionAt } from './importer.js';

const PREFIX = 'argocd.argoproj.io/';

export const argoCdSecret: InventoryImporter = {
  source: 'argocd',
  holdsCredentials: true,
  claims: (value) =>
    isKind(value, 'Secret', '') && stringAt(value, 'metadata', 'labels', `${PREFIX}secret-type`) === 'cluster',
  read(document, diagnostics) {
    const { value, origin } = document;
    const name = dataAt(value, 'name') || hostOf(dataAt(value, 'server'));
    if (name.includes('\ufffd')) {
      diagnostics.error(at(origin, 'data', 'name'), 'this name is not base64', 'Put plain text under stringData.');
      return [];
    }
    if (name !== '' && !isName(dataAt(value, 'name'))) {
      diagnostics.warning(
        origin,
        'Argo CD knows this cluster by a name that is not valid here',
        'Give its Secret the name that the Cluster gets: `fanfold bootstrap argocd` addresses clusters by name.',
      );
    }
    const labels = Object.entries(nameAndLabelsOf(document).labels).filter(([key]) => !key.startsWith(PREFIX));
    const kubernetesVersion = versionAt(document, ['metadata', 'labels', `${PREFIX}kubernetes-version`], diagnostics);
    return [{ kind: 'Cluster', name, labels: Object.fromEntries(labels), spec: { kubernetesVersion }, origin }];
  },
};

function dataAt(secret: Json, key: 'name' | 'server'): string {
  const encoded = stringAt(secret, 'data', key) ?? '';
  return (stringAt(secret, 'stringData', key) ?? Buffer.from(encoded, 'base64').toString()).trim();
}

/** Argo CD knows a cluster without a name by its address, which may hold a password before the host. */
function hostOf(server: string): string {
  const address = server.replace(/:\/\/.*@/s, '://');
  return URL.canParse(address) ? new URL(address).host : '';
}
