import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { explain } from '../../../../src/api/explain.js';
import { planFleet } from '../../../../src/api/plan-fleet.js';
import { plannedTree } from '../../../../src/output/files.js';
import { cluster, configMap, deployment, ours, placement, workload, yaml } from '../../../support/fleets.js';
import { makeFolder } from '../../../support/folders.js';
import { placed } from '../../../support/placement.js';

const location = (name, spec) => ours('Location', name, { clusters: {}, ...spec });
const clusters = [
  cluster('eu-1', { region: 'eu', cloud: 'aws', rack: 'r1' }, { capabilities: ['gpu', 'fips'] }),
  cluster('eu-2', { region: 'eu', cloud: 'gcp', rack: 'r2' }),
  cluster('us-1', { region: 'us', cloud: 'aws', rack: 'r3' }),
];
const europe = location('europe', {
  clusters: { matchLabels: { region: 'eu' } },
  expose: ['cloud'],
  capabilities: ['gpu'],
});
const through = (spec, name = 'p') => placement(name, { locations: { names: ['europe'] }, ...spec });
const viewOn = (result, name) => result.placement.assignments.get('shop').get(name).visibleFacts;

describe('a Location', () => {
  it('gives the Binding what it exposes, and a capability only where it is', () => {
    expect(placed([...clusters, europe, through()]).placement.bindings[0].destinations).toEqual([
      { name: 'eu-1', labels: { cloud: 'aws' }, capabilities: ['gpu'] },
      { name: 'eu-2', labels: { cloud: 'gcp' } },
    ]);
  });

  it('is narrowed by clusters', () => {
    expect(placed([...clusters, europe, through({ clusters: { matchLabels: { cloud: 'aws' } } })]).on()).toEqual([
      'eu-1',
    ]);
  });

  it('adds what it shows to what others show, until a policy comes directly', () => {
    const world = [location('world', { expose: ['region'] }), placement('q', { locations: { names: ['world'] } })];
    const result = placed([
      ...clusters,
      europe,
      through(),
      ...world,
      placement('r', { clusters: { names: ['eu-2'] } }),
    ]);
    expect(['eu-1', 'eu-2', 'us-1'].map((name) => viewOn(result, name)?.labels)).toEqual([
      { cloud: 'aws', region: 'eu' },
      undefined,
      { region: 'us' },
    ]);
  });

  const rack = { matchLabels: { rack: 'r1' } };
  it.each([
    ['clusters', { clusters: rack }],
    ['clusters', { clusters: { where: 'cluster.labels.rack == "r1"' } }],
    ['pick.onePer', { pick: { onePer: 'rack' } }],
    ['pick.spread[0].label', { pick: { count: 1, spread: [{ label: 'rack' }] } }],
    ['pick.prefer[0].clusters', { pick: { count: 1, prefer: [{ clusters: rack }] } }],
    ['pick.initial', { pick: { count: 1, initial: rack } }],
    ['replicas[0].weights[0].clusters', { replicas: [{ total: 4, weights: [{ clusters: rack, weight: 2 }] }] }],
  ])('is named when %s uses a label that it hides', (field, spec) => {
    expect(placed([...clusters, europe, through(spec)]).errors).toEqual([
      expect.stringContaining(`p.spec.${field} | the label "rack" is hidden by Location europe`),
    ]);
  });

  it('hides properties from where', () => {
    expect(placed([...clusters, europe, through({ clusters: { where: 'cluster.properties.x == 1' } })]).errors).toEqual(
      [expect.stringContaining('cluster.properties is hidden by Location europe')],
    );
  });

  it('warns of what none of its clusters has', () => {
    expect(
      placed([...clusters, location('europe', { expose: ['clod'], capabilities: ['tpu'] }), through()]).warnings,
    ).toEqual([
      expect.stringContaining('advertises the capability "tpu", which none of its clusters has'),
      expect.stringContaining('exposes the label "clod", which none of its clusters has | Did you mean "cloud"?'),
    ]);
  });
});

it('shows no hidden value in a Binding, a manifest, a message or an explanation, over random fleets', async () => {
  const hiddenCluster = fc.record({
    cloud: fc.constantFrom('aws', 'gcp'),
    taints: fc.constantFrom([], [], [{ key: 'hush-key', value: 'hush-taint', effect: 'NoExecute' }]),
    kubernetesVersion: fc.constantFrom('1.34.0-hush', '1.34.0-hush', '1.20.0-hush'),
  });
  const policy = fc.constantFrom(
    {},
    { pick: { count: 2, spread: [{ label: 'cloud' }] }, replicas: [{ total: 5 }] },
    { pick: { onePer: 'cloud' } },
    { pick: { count: 9 } },
    { clusters: { matchLabels: { cloud: 'nimbus' } } },
    { pick: { onePer: 'rack' } },
  );
  const expression = fc.constantFrom(
    '${{ cluster.labels.map(key, cluster.labels[key]).join(",") }}',
    '${{ cluster.capabilities.join(",") }} ${{ cluster.labels.cloud }}',
    '${{ has(cluster.properties.site) ? cluster.properties.site : cluster.labels.cloud }}',
    '${{ cluster.labels.rack }}',
  );
  let manifests = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(hiddenCluster, { minLength: 2, maxLength: 5 }),
      policy,
      expression,
      async (all, spec, text) => {
        const inventory = all.map(({ cloud, ...more }, index) =>
          cluster(
            `c${index}`,
            { cloud, rack: `hush-${index}` },
            { ...more, capabilities: ['gpu', 'hush'], properties: { site: 'hush' } },
          ),
        );
        const traits = [{ type: 'placementInfo' }, { type: 'env', properties: { set: { SEEN: text } } }];
        const root = makeFolder({
          'clusters/all.yaml': yaml(...inventory, location('europe', { expose: ['cloud'], capabilities: ['gpu'] })),
          'templates/shop/all.yaml': yaml(
            workload('shop', { namespace: 'shop', traits, requires: { kubernetesVersion: '>=1.30' } }),
            deployment('web'),
            configMap('seen', { text }, { annotations: { 'fanfold.dev/expand': 'true' } }),
          ),
          'policies/p.yaml': yaml(through(spec)),
        });
        const output = await planFleet({ root }).then(
          ({ files, diagnostics }) => [[...files.keys()].map(plannedTree(files).read), diagnostics],
          (error) => error.diagnostics,
        );
        const explanations = [undefined, 'c0', 'c1'].map((name) => explain({ root, workload: 'shop', cluster: name }));
        const everything = JSON.stringify([output, await Promise.all(explanations)]);
        expect(everything).not.toContain('hush');
        if (everything.includes('name: SEEN')) manifests++;
      },
    ),
    { seed: 4, numRuns: 40 },
  );
  expect(manifests).toBeGreaterThan(5);
});
