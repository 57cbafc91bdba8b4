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
      return { kind: 'Cluster', name, context: name, labels: {}, spec: {}, origin: at(origin, 'contexts', index) };
    }),
};
