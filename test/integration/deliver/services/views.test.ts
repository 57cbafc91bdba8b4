import { describe, expect, it } from 'vitest';
import { diff } from '../../../../src/api/diff.js';
import { explain } from '../../../../src/api/explain.js';
import { serviceSection } from '../../../../src/deliver/services/explain.js';
import { cluster, ours, service, serviceExport, traitPolicy, yaml } from '../../../support/fleets.js';
import { exportFrom, only, ServiceFleet } from '../../../support/multicluster.js';

const namespace = 'shop';
const headless = { clusterIP: 'None' };
const sticky = { sessionAffinity: 'ClientIP' };

describe('diff', () => {
  const AFFINITY = 'sessionAffinity: None in b, against ClientIP in a';

  it.each([
    ['an export that agrees', [], exportFrom('a'), []],
    [
      'a conflict that begins',
      [],
      exportFrom('a', sticky),
      [`a conflict begins (SessionAffinityConflict): ${AFFINITY}`],
    ],
    ['a conflict that lasts', [exportFrom('a', sticky)], {}, []],
    [
      'a conflict that changes',
      [exportFrom('a', headless)],
      exportFrom('a', sticky),
      [`the conflict changes (from TypeConflict to SessionAffinityConflict): ${AFFINITY}`],
    ],
    [
      'a conflict that ends',
      [exportFrom('a', sticky)],
      exportFrom('a'),
      ['the conflict ends (SessionAffinityConflict)'],
    ],
    [
      'a winner that leaves',
      [exportFrom('a')],
      only('b'),
      ['the winner changes from b to a, as the export in b leaves'],
    ],
    [
      'a winner that loses its Service',
      [exportFrom('a')],
      only('b', serviceExport('web', { namespace })),
      ['the winner changes from b to a, as the export in b is no longer valid'],
    ],
    [
      'a held type',
      [exportFrom('b', headless)],
      {},
      [expect.stringMatching(/^type ClusterSetIP is unchanged because/)],
    ],
    [
      'a hold that is withdrawn',
      [exportFrom('b', headless)],
      exportFrom('b'),
      ['the change of type that was held is no longer wanted'],
    ],
  ])('tells of %s', async (_name, built, proposed, expected) => {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('b'));
    await fleet.build(...built);
    const { review } = await diff({ root: fleet.edit(proposed).root });
    expect(review.notices.map(({ message }) => message.replace('service shop/web: ', ''))).toEqual(expected);
  });

  it('tells of a type that an approval lets change', async () => {
    const fleet = new ServiceFleet();
    await fleet.build(exportFrom('b'));
    const { heldTypes } = await fleet.build(exportFrom('b', headless));
    const { review } = await diff({
      root: fleet.edit({ 'fanfold.yaml': yaml({ approvals: [heldTypes[0].approval] }) }).root,
    });
    expect(review.notices).toMatchObject([{ message: expect.stringContaining('from ClusterSetIP to Headless') }]);
  });
});

describe('explain', () => {
  it('shows ages, conditions, and where each port and property came from', async () => {
    const fleet = new ServiceFleet();
    await fleet.build(
      exportFrom('b', { export: { addresses: '192.0.2.1', spec: { exportedLabels: { tier: 'front' } } } }),
    );
    await fleet.build(
      exportFrom('a', { ports: [{ name: 'grpc', port: 90 }] }),
      only('c', serviceExport('web', { namespace })),
    );
    const { services } = await explain({ root: fleet.root, workload: 'on-a' });
    expect(services.map((each) => serviceSection(each).heading)).toEqual(['Multi-cluster service shop/web']);
    expect(serviceSection(services[0]).lines).toEqual([
      'Exports, the oldest first:',
      '  1. b (arrival 1, templates/on-b.yaml:14): Valid=True, Conflict=True (PortConflict,LabelsConflict)',
      '  2. a (arrival 2, templates/on-a.yaml:13): Valid=True, Conflict=True (PortConflict,LabelsConflict)',
      '  - c (templates/on-c.yaml:1): Valid=False (NoService), Conflict=False',
      'They conflict over ports: [http 80/TCP] in b, against [grpc 90/TCP] in a; exportedLabels: {tier: "front"} in b, against {} in a',
      'Merged:',
      '  type ClusterSetIP, from b',
      '  port http 80/TCP, from b',
      '  port grpc 90/TCP, from a',
      '  sessionAffinity None, from b',
      '  labels {tier: "front"}, from b',
      'Imported by 3 clusters (a, b and c), where clients use web-clusterset.shop.svc',
    ]);
  });

  it('gives the exports of a large fleet a few lines', async () => {
    const fleet = new ServiceFleet({
      'clusters/all.yaml': yaml(...Array.from({ length: 30 }, (_, index) => cluster(`c${index + 10}`))),
      'templates/base.yaml': yaml(service('web', { namespace }), serviceExport('web', { namespace })),
    });
    const { services } = await explain({ root: fleet.root, workload: 'base', cluster: 'c20' });
    expect(serviceSection(services[0]).lines.slice(1, 4)).toEqual([
      expect.stringMatching(/^ {2}1\. c10 /),
      expect.stringMatching(/^ {2}2-30\. c11, c12, c13 and 26 more /),
      'Merged:',
    ]);
  });
});

it('goes by the files that a rollout holds, addresses included', async () => {
  const release = (port, network) => ({
    'templates/base.yaml': yaml(service('web', { namespace, ports: [{ name: 'http', port }] })),
    'policies/export.yaml': yaml(
      traitPolicy('export', {
        traits: [{ type: 'export', properties: { addresses: `${network}.\${{ cluster.properties.host }}` } }],
      }),
    ),
  });
  const fleet = new ServiceFleet({
    'clusters/all.yaml': yaml(
      ...['a', 'b'].map((name, index) => cluster(name, {}, { properties: { host: index + 1 } })),
    ),
    'policies/rollout.yaml': yaml(
      ours('RolloutPolicy', 'careful', { workloads: {}, waves: [{ name: 'first', clusters: { names: ['b'] } }] }),
    ),
  });
  const addresses = () => fleet.imported('a', 'EndpointSlice').map(({ endpoints }) => endpoints[0].addresses[0]);
  await fleet.build(release(80, '192.0.2'));
  await fleet.build(release(80, '198.51.100'));
  expect(addresses()).toEqual(['192.0.2.1', '198.51.100.2']);
  await fleet.build(release(81, '198.51.100'));
  expect(fleet.spec('a').ports).toMatchObject([{ port: 80 }]);
  expect(fleet.state().conditions).toMatchObject([{ reason: 'PortConflict' }]);
  expect((await fleet.build()).outcome).toBe('unchanged');
});
