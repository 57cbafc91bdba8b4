import { unique } from '../../../core/collections.js';
import { getIn, listAt, stringAt } from '../../../core/json.js';
import { at } from '../../../core/origin.js';
import { type InventoryImporter, isKind, nameAndLabelsOf } from './importer.js';

export const syncTarget: InventoryImporter = {
  source: 'kcp',
  claims: (value) => isKind(value, 'SyncTarget', 'workload.kcp.io', 'workload.kcp.dev'),
  read(document, diagnostics) {
    const { value, origin } = document;
    const isLeaving = stringAt(value, 'spec', 'evictAfter') !== undefined;
    if (isLeaving) {
      diagnostics.warning(
        at(origin, 'spec', 'evictAfter'),
        'a build reads no clock, so evictAfter only cordons the cluster',
        'When the time comes, give its Cluster a taint with the effect NoExecute.',
      );
    }
    const unschedulable = isLeaving || getIn(value, ['spec', 'unschedulable']) || undefined;
    return [{ kind: 'Cluster', ...nameAndLabelsOf(document), spec: { unschedulable } }];
  },
};

export const kcpLocation: InventoryImporter = {
  source: 'kcp',
  claims: (value) => isKind(value, 'Location', 'scheduling.kcp.io', 'scheduling.kcp.dev'),
  read(document) {
    const { value } = document;
    const keys = listAt(value, 'spec', 'availableSelectorLabels').flatMap((label) => stringAt(label, 'key') ?? []);
    const spec = { clusters: getIn(value, ['spec', 'instanceSelector']) ?? {}, expose: unique(keys) };
    return [{ kind: 'Location', ...nameAndLabelsOf(document), spec }];
  },
};
