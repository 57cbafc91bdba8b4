import { sortBy, unique } from '../../core/collections.js';
import {
  isObject,
  type Json,
  type JsonObject,
  listAt,
  numberAt,
  objectAt,
  type StringMap,
  stringAt,
} from '../../core/json.js';
import type { Address } from '../../core/kube/addresses.js';
import type { KubeObject } from '../../core/kube/object.js';
import type { ImportType } from '../../output/state/services.js';

export type Port = {
  readonly name?: string;
  readonly protocol: string;
  readonly appProtocol?: string;
  readonly port: number;
};

/** What the oldest export decides. A property that its Service leaves to the default is missing. */
export interface Properties {
  readonly type: ImportType;
  readonly sessionAffinity: string;
  readonly sessionAffinityConfig?: JsonObject;
  readonly internalTrafficPolicy?: string;
  readonly trafficDistribution?: string;
  readonly ipFamilies?: readonly string[];
  readonly labels: StringMap;
  readonly annotations: StringMap;
}

/** The parts of a valid export and its Service that are merged. Clusters with the same manifests share one Offer. */
export interface Offer {
  readonly properties: Properties;
  readonly ports: readonly Port[];
  /** The IP families that its Service answers in, sorted. */
  readonly families: readonly string[];
  /** Missing when the export says nothing of addresses; empty when it asks for no traffic. */
  readonly addresses?: readonly Address[];
}

/** The Service may not have passed validation, so a value of the wrong type counts as missing. */
export function offerOf(service: KubeObject, serviceExport: KubeObject, addresses?: readonly Address[]): Offer {
  const { spec } = service;
  const sessionAffinity = textAt(spec, 'sessionAffinity') ?? 'None';
  const stated = unique(listAt(spec, 'ipFamilies').filter((family) => typeof family === 'string'));
  const isDualStack = textAt(spec, 'ipFamilyPolicy')?.endsWith('DualStack');
  return {
    properties: {
      type: (textAt(spec, 'clusterIP') ?? stringAt(spec, 'clusterIPs', 0)) === 'None' ? 'Headless' : 'ClusterSetIP',
      sessionAffinity,
      sessionAffinityConfig: sessionAffinity === 'None' ? undefined : objectAt(spec, 'sessionAffinityConfig'),
      internalTrafficPolicy: textAt(spec, 'internalTrafficPolicy'),
      trafficDistribution: textAt(spec, 'trafficDistribution'),
      ipFamilies: stated.length > 0 ? stated : undefined,
      labels: textsAt(serviceExport.spec, 'exportedLabels'),
      annotations: textsAt(serviceExport.spec, 'exportedAnnotations'),
    },
    ports: listAt(spec, 'ports').filter(isObject).flatMap(portOf),
    families: isDualStack ? ['IPv4', 'IPv6'] : stated.length > 0 ? stated.toSorted() : ['IPv4'],
    addresses,
  };
}

function portOf(written: JsonObject): Port[] {
  const [name, appProtocol] = [textAt(written, 'name'), textAt(written, 'appProtocol')];
  const [protocol, port] = [textAt(written, 'protocol') ?? 'TCP', numberAt(written, 'port')];
  return port === undefined ? [] : [{ ...(name && { name }), protocol, ...(appProtocol && { appProtocol }), port }];
}

/** Kubernetes treats an empty string as a missing one. */
function textAt(value: Json | undefined, key: string): string | undefined {
  const text = stringAt(value, key);
  return text === '' ? undefined : text;
}

function textsAt(value: Json | undefined, key: string): StringMap {
  const entries = Object.entries(objectAt(value, key) ?? {});
  const texts = entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string');
  return Object.fromEntries(sortBy(texts, ([name]) => name));
}

/** `http 80/TCP (h2c)`. */
export function describePort({ name, port, protocol, appProtocol }: Port): string {
  return `${name === undefined ? '' : `${name} `}${port}/${protocol}${appProtocol ? ` (${appProtocol})` : ''}`;
}
