import type { Diagnostics } from '../../core/diagnostics.js';
import { shortHash } from '../../core/hash.js';
import { isList, isObject, type Json, type JsonObject, stringAt } from '../../core/json.js';
import { API_VERSION } from '../../core/model/kinds/kind.js';
import type { ImportType } from '../../deliver/services/offer.js';
import { STATE_FOLDER } from '../layout.js';
import { type Output, stateText } from '../output.js';

const TOPIC = 'services';
const KIND = 'MultiClusterService';

/** Exports that agree in these three are one service. */
export type ServiceId = {
  readonly clusterSet: string;
  readonly namespace: string;
  readonly name: string;
};

export type Condition = {
  readonly type: string;
  readonly status: 'True' | 'False';
  readonly reason: string;
  readonly message?: string;
};

export type InvalidReason = 'NoService' | 'InvalidServiceType';

/** What one build tells the next of a service. Each cluster has one line, so that two pull requests seldom collide. */
export type ServiceState = {
  readonly service: ServiceId;
  /** The valid exports, by cluster. Those of one build share a number, and a later build's is higher. */
  readonly arrivals: Readonly<Record<string, number>>;
  /** The exports that are not valid, by cluster. */
  readonly invalid?: Readonly<Record<string, InvalidReason>>;
  /** Those that all valid exports share. */
  readonly conditions: readonly Condition[];
  /** Missing when no export is valid. */
  readonly import?: ImportState;
};

export type ImportState = {
  readonly type: ImportType;
  /** How often the type has changed, so that an approval serves only once. */
  readonly typeChanges?: number;
  /** The value of its workload label. */
  readonly workload: string;
};

/** By path. A file that cannot be read is reported and left out. */
export function readStates(output: Output, diagnostics: Diagnostics): Map<string, ServiceState> {
  return new Map(
    output.stateNames(TOPIC).flatMap((name) => {
      const path = `${STATE_FOLDER}/${TOPIC}/${name}.yaml`;
      const state = output.state(path, (value) => isStateAt(path, value), diagnostics);
      return state ? [[path, state] as const] : [];
    }),
  );
}

export function textOf(state: ServiceState): string {
  return stateText({ apiVersion: API_VERSION, kind: KIND, ...state });
}

/** A name that some file system might refuse, or take for another, gives way to a hash. */
export function pathOf({ clusterSet, namespace, name }: ServiceId): string {
  const parts = [clusterSet, namespace, name];
  const isPlain = parts.every((part) => /^[a-z0-9-]{1,63}$/.test(part));
  return `${STATE_FOLDER}/${TOPIC}/${isPlain ? parts.join('_') : shortHash(JSON.stringify(parts))}.yaml`;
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

function isStateAt(path: string, value: JsonObject): value is ServiceState {
  const { kind, service, arrivals, invalid = {}, conditions } = value;
  return (
    kind === KIND &&
    hasTexts(service, ['clusterSet', 'namespace', 'name']) &&
    pathOf(service as ServiceId) === path &&
    isMapOf(arrivals, isCount) &&
    isMapOf(invalid, (reason) => reason === 'NoService' || reason === 'InvalidServiceType') &&
    isList(conditions) &&
    conditions.every((condition) => hasTexts(condition, ['type', 'status', 'reason'])) &&
    (value.import === undefined ? Object.keys(arrivals).length === 0 : isImportState(value.import))
  );
}

function isImportState(value: Json): boolean {
  if (!isObject(value) || typeof value.workload !== 'string') return false;
  return (value.type === 'ClusterSetIP' || value.type === 'Headless') && isCount(value.typeChanges ?? 1);
}

function hasTexts(value: Json | undefined, keys: readonly string[]): boolean {
  return keys.every((key) => stringAt(value, key) !== undefined);
}

function isMapOf(value: Json | undefined, isItem: (item: Json | undefined) => boolean): value is JsonObject {
  return isObject(value) && Object.values(value).every(isItem);
}

function isCount(value: Json | undefined): boolean {
  return typeof value === 'number' && Number.isSafeInteger(value) && value > 0;
}
