import { getIn, listAt, stringAt } from '../../../core/json.js';
import { at } from '../../../core/origin.js';
import type { InventoryImporter } from './importer.js';

export const kubeconfig: InventoryImporter = {
  source: 'kubeconfig',
  holdsCredentials: true,
  // kubectl does not insist on the kind.
  claims: (value) => (stringAt(value, 'kind') ?? 'Config') === 'Config' && getIn(value, ['contexts']) !== undefined,
  read: ({ value, origin }) =>
    listAt(value, 'contexts').map((context, index) => {
      const name = stringAt(context, 'name') ?? '';
      const cluster = listAt(value, 'clusters').find(
        (each) => stringAt(each, 'name') === stringAt(context, 'context', 'cluster'),
      );
      const access = { server: stringAt(cluster, 'cluster', 'server') ?? '' };
      const place = at(origin, 'contexts', index);
      return { kind: 'Cluster', name, context: name, access, labels: {}, spec: {}, origin: place };
    }),
};
