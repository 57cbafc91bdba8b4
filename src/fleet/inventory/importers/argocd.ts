import type { Diagnostics } from '../../../core/diagnostics.js';
import { filterFields, type Json, type JsonObject, keysOf, objectAt, stringAt } from '../../../core/json.js';
import type { Document } from '../../../core/kube/yaml/read.js';
import { isName } from '../../../core/model/names.js';
import { at } from '../../../core/origin.js';
import { type InventoryImporter, isKind, nameAndLabelsOf, versionAt } from './importer.js';

const PREFIX = 'argocd.argoproj.io/';
/** Tools keep a copy of the whole Secret in an annotation: as JSON or YAML, or packed and encoded. */
const MAY_COPY_SECRET = /last-applied|\b(data|stringData|bearerToken|password|keyData)\\*"?\s*:|[\w+/]{100}/;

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
    const all = nameAndLabelsOf(document).labels;
    const labels = filterFields(all, (key) => !key.startsWith(PREFIX));
    const kubernetesVersion = versionAt(document, ['metadata', 'labels', `${PREFIX}kubernetes-version`], diagnostics);
    const properties = annotationsOf(document, diagnostics);
    const spec = { kubernetesVersion, ...(keysOf(properties).length > 0 && { properties }) };
    const access = { server: dataAt(value, 'server'), project: dataAt(value, 'project'), labels: all };
    return [{ kind: 'Cluster', name, labels, spec, access, origin }];
  },
};

/** Leaves out Argo CD's own, and those that may repeat the Secret's credential. Other checks follow for any property. */
function annotationsOf({ value, origin }: Document, diagnostics: Diagnostics): JsonObject {
  const config = dataAt(value, 'config');
  const fields = config.matchAll(/"(?:bearerToken|password|keyData)"\s*:\s*"([^"]{6,})"/g);
  const secrets = [...fields].map(([, secret = '']) => secret);
  return filterFields(objectAt(value, 'metadata', 'annotations') ?? {}, (key, text) => {
    if (key.startsWith(PREFIX)) return false;
    const isSafe =
      typeof text === 'string' &&
      !MAY_COPY_SECRET.test(`${key} ${text}`) &&
      !secrets.some((each) => text.includes(each));
    if (isSafe) return true;
    const remedy = 'If it holds none, add it to the Cluster by hand.';
    diagnostics.warning(origin, `"${key}" is left out, since it may hold a credential`, remedy);
    return false;
  });
}

function dataAt(secret: Json, key: 'name' | 'server' | 'project' | 'config'): string {
  const encoded = stringAt(secret, 'data', key) ?? '';
  return (stringAt(secret, 'stringData', key) ?? Buffer.from(encoded, 'base64').toString()).trim();
}

/** Argo CD knows a cluster without a name by its address, which may hold a password before the host. */
function hostOf(server: string): string {
  const address = server.replace(/:\/\/.*@/s, '://');
  return URL.canParse(address) ? new URL(address).host : '';
}
