import { getOrCreate, type NonEmpty, splitBy, unique } from '../../core/collections.js';
import { canonicalJson, type Json } from '../../core/json.js';
import { fileAndLine, type Origin } from '../../core/origin.js';
import { count, listSome } from '../../core/words.js';
import type { Condition, ServiceId } from '../../output/state/services.js';
import { describeService, type Export, NO_CONFLICTS, type Service } from './decide.js';
import { describeMap } from './merge.js';
import { carriesTraffic, derivedName, importedOf } from './objects.js';
import { describePort } from './offer.js';
import type { ServicesPlan } from './services.js';

export type ServiceExplanation = ServiceId & {
  /** The oldest first, then those that are not valid. */
  readonly exports: readonly ExportExplanation[];
  /** What the merge gives. Empty when no export is valid. */
  readonly properties: readonly PropertyExplanation[];
  /** The import's conditions. */
  readonly conditions: readonly Condition[];
  readonly importers: readonly string[];
  /** The name that reaches the exports' addresses. */
  readonly host?: string;
};

export interface ExportExplanation {
  readonly cluster: string;
  readonly workload: string;
  /** `file:line`. */
  readonly source: string;
  /** Its place by age, where 1 is the oldest. Missing when it is not valid. */
  readonly age?: number;
  /** Exports that were added in the same build share this number. A later build has a higher one. */
  readonly arrival?: number;
  readonly conditions: readonly Condition[];
}

export interface PropertyExplanation {
  readonly property: string;
  readonly value: string;
  /** The cluster that it came from. Missing for a type that is held. */
  readonly from?: string;
}

const VALID: Condition = { type: 'Valid', status: 'True', reason: 'Valid' };

/** The services that a workload exports; with a cluster, those of them that this cluster exports or imports. */
export function explainServices(plan: ServicesPlan, workload: string, cluster?: string): ServiceExplanation[] {
  return plan.services.flatMap((service) => {
    const exports = [...service.valid, ...service.invalid];
    const importers = plan.importers.get(service) ?? [];
    const isThere = cluster === undefined || [...importers, ...exports.map((each) => each.cluster)].includes(cluster);
    return isThere && exports.some((each) => each.workload === workload) ? explainService(service, importers) : [];
  });
}

function explainService(service: Service, importers: readonly string[]): ServiceExplanation {
  const { state, valid, invalid } = service;
  const { name, namespace } = state.service;
  const lines = new Map<Origin, string>();
  const sourceOf = ({ cluster, workload, origin }: Export): Omit<ExportExplanation, 'conditions'> => ({
    cluster,
    workload,
    source: getOrCreate(lines, origin, () => fileAndLine(origin)),
  });
  const conditions = [VALID, ...state.conditions.filter(({ type }) => type === 'Conflict')];
  const imported = importedOf(service);
  const hasHost = imported && importers.length > 0 && carriesTraffic(imported);
  return {
    ...state.service,
    exports: [
      ...valid.map((each, index) => ({
        ...sourceOf(each),
        age: index + 1,
        arrival: state.arrivals[each.cluster],
        conditions,
      })),
      ...invalid.map((each) => ({
        ...sourceOf(each),
        conditions: [{ type: 'Valid', status: 'False', reason: each.reason } as const, NO_CONFLICTS],
      })),
    ],
    properties: propertiesOf(service),
    conditions: state.conditions.filter(({ type }) => type !== 'Conflict'),
    importers,
    ...(hasHost && { host: `${derivedName(name)}.${namespace}.svc` }),
  };
}

function propertiesOf({ merged, held }: Service): PropertyExplanation[] {
  if (merged === undefined) return [];
  const { type, labels, annotations, ...others } = merged.properties;
  const from = merged.winner;
  const maps = Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map).length > 0);
  return [
    held ? { property: 'type', value: held.from } : { property: 'type', value: type, from },
    ...merged.ports.map(({ port, from }) => ({ property: 'port', value: describePort(port), from })),
    ...Object.entries<Json | undefined>(others).flatMap(([property, value]) =>
      value === undefined ? [] : { property, value: typeof value === 'string' ? value : canonicalJson(value), from },
    ),
    ...maps.map(([property, map]) => ({ property, value: describeMap(map), from })),
  ];
}

/** A heading and the lines below it. With many exports, those of the same arrival and validity share a line. */
export function serviceSection(service: ServiceExplanation): { heading: string; lines: string[] } {
  const { exports, properties, importers, host } = service;
  const conflict = exports[0]?.conditions.find(({ type, status }) => type === 'Conflict' && status === 'True');
  const importedBy = `${count(importers.length, 'cluster')} (${listSome(importers)})${host ? `, where clients use ${host}` : ''}`;
  const lines = [
    'Exports, the oldest first:',
    ...groupExports(exports).map((group) => `  ${exportLine(group)}`),
    ...(conflict ? [`They conflict over ${conflict.message}`] : []),
    ...(properties.length > 0 ? ['Merged:'] : []),
    ...properties.map(({ property, value, from }) => `  ${property} ${value}, ${from ? `from ${from}` : 'held'}`),
    ...service.conditions.map((condition) => `${describeCondition(condition)}: ${condition.message}`),
    importers.length > 0 ? `Imported by ${importedBy}` : 'Fanfold writes no import for it',
  ];
  return { heading: `Multi-cluster ${describeService(service)}`, lines };
}

const MOST_SINGLE_LINES = 20;

function groupExports(exports: readonly ExportExplanation[]): NonEmpty<ExportExplanation>[] {
  if (exports.length <= MOST_SINGLE_LINES) return exports.map((each) => [each]);
  return splitBy(exports, ({ age, arrival, conditions }) => [age === 1, arrival, conditions[0]?.reason].join());
}

function exportLine(group: NonEmpty<ExportExplanation>): string {
  const [first, last] = [group[0], group.at(-1)];
  const ages = first === last ? `${first.age}.` : `${first.age}-${last?.age}.`;
  const clusters = listSome(group.map(({ cluster }) => cluster));
  const arrival = first.arrival === undefined ? '' : `arrival ${first.arrival}, `;
  const sources = listSome(unique(group.map(({ source }) => source)));
  const conditions = first.conditions.map(describeCondition).join(', ');
  return `${first.age === undefined ? '-' : ages} ${clusters} (${arrival}${sources}): ${conditions}`;
}

function describeCondition({ type, status, reason }: Condition): string {
  return `${type}=${status}${reason === type || reason === NO_CONFLICTS.reason ? '' : ` (${reason})`}`;
}
