import type { Diagnostics } from '../../core/diagnostics.js';
import { shortHash } from '../../core/hash.js';
import { shape, type TypeOf } from '../../core/shape.js';
import type { Output } from '../output.js';
import { type StateFile, stateFile, stateKind, statePath } from './state.js';

// `.fanfold/services/<set>_<namespace>_<name>.yaml` records the exports of one multi-cluster service, because the
// oldest export wins a conflict. Each cluster has a line of its own, so that two pull requests seldom collide.

const text = shape.string('');
const serviceId = shape.stored({ clusterSet: text, namespace: text, name: text }, ['clusterSet', 'namespace', 'name']);
const condition = shape.stored({ type: text, status: shape.enum('', ['True', 'False']), reason: text, message: text }, [
  'type',
  'status',
  'reason',
]);
const invalidReason = shape.enum('', ['NoService', 'InvalidServiceType']);
const importState = shape.stored(
  {
    type: shape.enum('', ['ClusterSetIP', 'Headless']),
    typeChanges: shape.integer('How often the type has changed, so that an approval serves only once.', { minimum: 1 }),
    workload: shape.string('The value of its workload label.'),
  },
  ['type', 'workload'],
);
const stored = shape.stored(
  {
    service: serviceId,
    arrivals: shape.map(
      "The valid exports, by cluster. Those of one build share a number, and a later build's is higher.",
      shape.integer('', { minimum: 1, maximum: Number.MAX_SAFE_INTEGER }),
    ),
    invalid: shape.map('The exports that are not valid, by cluster.', invalidReason),
    conditions: shape.list('Those that all valid exports share.', condition),
    import: importState,
  },
  ['service', 'arrivals', 'conditions'],
);

/** Exports that agree in these three fields are one service. */
export type ServiceId = TypeOf<typeof serviceId>;
export type Condition = TypeOf<typeof condition>;
export type InvalidReason = TypeOf<typeof invalidReason>;
export type ImportState = TypeOf<typeof importState>;
export type ImportType = ImportState['type'];
/** `import` is missing when no export is valid. */
export type ServiceState = TypeOf<typeof stored>;

export const SERVICE = stateKind(
  'MultiClusterService',
  'services',
  stored,
  (state, name) => nameOf(state.service) === name && (state.import !== undefined || byAge(state).length === 0),
);

/** By path. A file that cannot be read is reported and left out. */
export function readServices(output: Output, diagnostics: Diagnostics): Map<string, ServiceState> {
  return new Map([...output.state(SERVICE, diagnostics)].map(([name, state]) => [statePath(SERVICE, name), state]));
}

export function serviceFile(state: ServiceState): StateFile {
  return stateFile(SERVICE, nameOf(state.service), state);
}

export function servicePath(id: ServiceId): string {
  return statePath(SERVICE, nameOf(id));
}

/** A hash stands in for a name that some file system might refuse, or confuse with another. */
function nameOf({ clusterSet, namespace, name }: ServiceId): string {
  const parts = [clusterSet, namespace, name];
  return parts.every((part) => /^[a-z0-9-]{1,63}$/.test(part)) ? parts.join('_') : shortHash(JSON.stringify(parts));
}

/** The clusters with a valid export, the oldest first. */
export function byAge({ arrivals }: Pick<ServiceState, 'arrivals'>): string[] {
  return Object.keys(arrivals)
    .sort()
    .sort((a, b) => (arrivals[a] ?? 0) - (arrivals[b] ?? 0));
}

/** The clusters with any export, in name order. */
export function exportersOf({ arrivals, invalid }: ServiceState): string[] {
  return Object.keys({ ...arrivals, ...invalid }).sort();
}

export function conditionOf(state: ServiceState | undefined, type: 'Conflict' | 'Held'): Condition | undefined {
  return state?.conditions.find((condition) => condition.type === type && condition.status === 'True');
}
