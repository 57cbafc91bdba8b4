import { groupBy, unique } from '../../core/collections.js';
import { numberAt, type StringMap } from '../../core/json.js';
import { listSome } from '../../core/words.js';
import { describePort, type Offer, type Port, type Properties } from './offer.js';

/** One cluster's valid export. */
export interface ClusterOffer {
  readonly cluster: string;
  readonly offer: Offer;
}

export interface Conflict {
  /** As the Multi-Cluster Services API names it. */
  readonly reason: string;
  /** Which clusters have which value, the oldest first. */
  readonly message: string;
}

export interface Merged {
  /** The cluster of the oldest export. */
  readonly winner: string;
  readonly properties: Properties;
  /** The union, each with the oldest cluster that has it. */
  readonly ports: readonly { readonly port: Port; readonly from: string }[];
  readonly conflicts: readonly Conflict[];
}

interface Rule {
  readonly reason: string;
  readonly subject: string;
  /** The offer's value as text, with Kubernetes' defaults filled in. Undefined if the rule does not apply to it. */
  valueOf(offer: Offer): string | undefined;
}

const DEFAULT_AFFINITY_SECONDS = 10_800;
const MOST_SIDES = 4;

const RULES: readonly Rule[] = [
  { reason: 'PortConflict', subject: 'ports', valueOf: ({ ports }) => listed(ports.map(describePort).sort()) },
  { reason: 'TypeConflict', subject: 'type', valueOf: ({ properties }) => properties.type },
  {
    reason: 'SessionAffinityConflict',
    subject: 'sessionAffinity',
    valueOf: ({ properties }) => properties.sessionAffinity,
  },
  {
    reason: 'SessionAffinityConfigConflict',
    subject: 'sessionAffinityConfig',
    valueOf: ({ properties: { sessionAffinity, sessionAffinityConfig } }) =>
      sessionAffinity === 'None'
        ? undefined
        : `${numberAt(sessionAffinityConfig, 'clientIP', 'timeoutSeconds') ?? DEFAULT_AFFINITY_SECONDS} seconds`,
  },
  {
    reason: 'InternalTrafficPolicyConflict',
    subject: 'internalTrafficPolicy',
    valueOf: ({ properties }) => properties.internalTrafficPolicy ?? 'Cluster',
  },
  {
    reason: 'TrafficDistributionConflict',
    subject: 'trafficDistribution',
    valueOf: ({ properties }) => properties.trafficDistribution ?? 'none',
  },
  { reason: 'LabelsConflict', subject: 'exportedLabels', valueOf: ({ properties }) => describeMap(properties.labels) },
  {
    reason: 'AnnotationsConflict',
    subject: 'exportedAnnotations',
    valueOf: ({ properties }) => describeMap(properties.annotations),
  },
  { reason: 'IPFamilyConflict', subject: 'ipFamilies', valueOf: ({ families }) => listed(families) },
  {
    reason: 'IPFamilyConflict',
    subject: 'addresses',
    valueOf: ({ addresses = [] }) =>
      addresses.length > 0 ? listed(unique(addresses.map(({ family }) => family)).sort()) : undefined,
  },
];

/** Merges a service's valid exports, given oldest first, by the rules of KEP-1645. Nothing when there is none. */
export function merge(members: readonly ClusterOffer[]): Merged | undefined {
  const [oldest] = members;
  if (oldest === undefined) return undefined;
  const byOffer = groupBy(members, ({ offer }) => offer);
  const ports: { port: Port; from: string }[] = [];
  for (const [offer, [first = oldest]] of byOffer) {
    for (const port of offer.ports) {
      if (!ports.some((older) => clashes(older.port, port))) ports.push({ port, from: first.cluster });
    }
  }
  const conflicts = RULES.flatMap((rule) => conflictOver(rule, byOffer) ?? []);
  return { winner: oldest.cluster, properties: oldest.offer.properties, ports, conflicts };
}

/** Whether one Service cannot have both ports: they share a name or a number, or one is unnamed. */
function clashes(older: Port, newer: Port): boolean {
  if (older.name === undefined || newer.name === undefined || older.name === newer.name) return true;
  return older.protocol === newer.protocol && older.port === newer.port;
}

function conflictOver(rule: Rule, byOffer: ReadonlyMap<Offer, readonly ClusterOffer[]>): Conflict | undefined {
  const sides = groupBy(byOffer, ([offer]) => rule.valueOf(offer));
  sides.delete(undefined);
  if (sides.size < 2) return undefined;
  const parts = [...sides].slice(0, MOST_SIDES).map(([value, offers]) => {
    const clusters = offers.flatMap(([, members]) => members.map(({ cluster }) => cluster));
    return `${value} in ${listSome(clusters)}`;
  });
  if (sides.size > MOST_SIDES) parts.push(`${sides.size - MOST_SIDES} more`);
  return { reason: rule.reason, message: `${rule.subject}: ${parts.join(', against ')}` };
}

function listed(values: readonly string[]): string {
  return `[${values.join(', ')}]`;
}

export function describeMap(map: StringMap): string {
  const pairs = Object.entries(map).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return `{${pairs.join(', ')}}`;
}
