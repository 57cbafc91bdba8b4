import fc from 'fast-check';
import { service, serviceExport } from './fleets.js';

// Random exports of one service, for property tests.

export const seed = 1645;
export const CLUSTERS = ['a', 'b', 'c', 'd', 'e'];
const number = { port: fc.constantFrom(80, 81, 82), protocol: fc.constantFrom('TCP', 'UDP') };
const ports = fc.oneof(
  fc.tuple(fc.record(number)),
  fc
    .uniqueArray(fc.record({ name: fc.constantFrom('p', 'q', 'r', 's'), ...number }), {
      minLength: 1,
      selector: ({ name }) => name,
    })
    .filter((all) => new Set(all.map(({ port, protocol }) => port + protocol)).size === all.length),
);
const texts = fc.dictionary(fc.constantFrom('x', 'y'), fc.constantFrom('1', '2'));
export const spec = fc.record(
  {
    ports,
    clusterIP: fc.constant('None'),
    sessionAffinity: fc.constantFrom('None', 'ClientIP'),
    internalTrafficPolicy: fc.constantFrom('Local', 'Cluster'),
    trafficDistribution: fc.constant('PreferClose'),
    ipFamilies: fc.constantFrom(['IPv4'], ['IPv6']),
    exported: fc.record({ exportedLabels: texts, exportedAnnotations: texts }),
  },
  { requiredKeys: ['ports'] },
);
/** What each cluster exports in one build. */
export const exportsOn = (clusters) => fc.dictionary(fc.constantFrom(...clusters), spec);

export const objectsOf = ({ exported, ...rest }) => [
  service('web', { namespace: 'shop', ...rest }),
  serviceExport('web', { namespace: 'shop', spec: exported }),
];
