import { expect, it } from 'vitest';
import { parseAddress } from '../../../../src/core/kube/addresses.js';
import { merge } from '../../../../src/deliver/services/merge.js';
import { describePort, offerOf } from '../../../../src/deliver/services/offer.js';
import { service, serviceExport } from '../../../support/fleets.js';

const merged = (...specs) =>
  merge(
    specs.map(({ exported, addresses, ...spec }, index) => ({
      cluster: `c${index}`,
      offer: offerOf(service('web', spec), serviceExport('web', { spec: exported }), addresses?.map(parseAddress)),
    })),
  );
const sticky = (timeoutSeconds) => ({
  sessionAffinity: 'ClientIP',
  sessionAffinityConfig: timeoutSeconds && { clientIP: { timeoutSeconds } },
});
const [http, grpc] = [
  { name: 'http', port: 80 },
  { name: 'grpc', port: 90 },
];

it.each([
  ['PortConflict', {}, { ports: [{ ...http, appProtocol: 'h2c' }] }],
  ['TypeConflict', {}, { clusterIP: 'None' }],
  ['SessionAffinityConflict', {}, sticky()],
  ['SessionAffinityConfigConflict', sticky(), sticky(10)],
  ['InternalTrafficPolicyConflict', {}, { internalTrafficPolicy: 'Local' }],
  ['TrafficDistributionConflict', {}, { trafficDistribution: 'PreferClose' }],
  ['LabelsConflict', {}, { exported: { exportedLabels: { a: 'b' } } }],
  ['AnnotationsConflict', { exported: { exportedAnnotations: { a: 'b' } } }, {}],
  ['IPFamilyConflict', { ipFamilies: ['IPv4'] }, { ipFamilies: ['IPv6'] }],
  ['IPFamilyConflict', {}, { ipFamilyPolicy: 'RequireDualStack' }],
  ['IPFamilyConflict', { addresses: ['192.0.2.1'] }, { addresses: ['192.0.2.2', '2001:db8::2'] }],
])('finds a %s between %j and %j, and the older stands', (reason, older, newer) => {
  const { conflicts, properties, ports } = merged(older, newer);
  expect(conflicts.map((conflict) => conflict.reason)).toEqual([reason]);
  expect({ properties, ports }).toEqual({ properties: merged(older).properties, ports: merged(older).ports });
});

it.each([
  ['the order of ports', { ports: [http, grpc] }, { ports: [grpc, http] }],
  ['target ports', { ports: [{ ...http, targetPort: 1 }] }, { ports: [{ ...http, targetPort: 2 }] }],
  ['a default protocol', { ports: [http] }, { ports: [{ ...http, protocol: 'TCP' }] }],
  ['an empty port name', { ports: [{ port: 80 }] }, { ports: [{ name: '', port: 80 }] }],
  ['the kind of load balancing', {}, { type: 'LoadBalancer' }],
  ['defaults that are spelt out', {}, { sessionAffinity: 'None', internalTrafficPolicy: 'Cluster' }],
  ['the default timeout', sticky(), sticky(10_800)],
  ['the order of families', { ipFamilies: ['IPv4', 'IPv6'] }, { ipFamilies: ['IPv6', 'IPv4'] }],
  ['an empty map', {}, { exported: { exportedLabels: {} } }],
  ['an export that takes no traffic', { addresses: ['2001:db8::2'] }, { addresses: [] }],
])('sees no conflict in %s', (_name, older, newer) => {
  expect(merged(older, newer).conflicts).toEqual([]);
});

it.each([
  ['a new name and number', [http], [grpc], ['http 80/TCP from c0', 'grpc 90/TCP from c1']],
  ['a second name for a number', [http], [{ name: 'web', port: 80 }], ['http 80/TCP from c0']],
  [
    'a second protocol for a number',
    [http],
    [{ name: 'quic', port: 80, protocol: 'UDP' }],
    ['http 80/TCP from c0', 'quic 80/UDP from c1'],
  ],
  ['a named port after an unnamed one', [{ port: 80 }], [grpc], ['80/TCP from c0']],
  ['an unnamed port after a named one', [http], [{ port: 90 }], ['http 80/TCP from c0']],
  ['two unnamed ports', [{ port: 80 }], [{ port: 90 }], ['80/TCP from c0']],
  ['a port after none', [], [{ port: 90 }], ['90/TCP from c1']],
])('merges ports: %s', (_name, older, newer, expected) => {
  const { ports, conflicts } = merged({ ports: older }, { ports: newer });
  expect(ports.map(({ port, from }) => `${describePort(port)} from ${from}`)).toEqual(expected);
  expect(conflicts).toMatchObject([{ reason: 'PortConflict' }]);
});

it('says who is on which side, briefly however many there are', () => {
  const others = [1, 2, 3, 4, 5].map((port) => ({ ports: [{ port }] }));
  expect(merged({}, {}, {}, {}, {}, ...others).conflicts[0].message).toBe(
    'ports: [http 80/TCP] in c0, c1, c2 and 2 more, against [1/TCP] in c5, against [2/TCP] in c6, against [3/TCP] in c7, against 2 more',
  );
});
