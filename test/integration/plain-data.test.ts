import { beforeAll, expect, it } from 'vitest';
import { build } from '../../src/api/build.js';
import { prepareFleet, storedRenderer } from '../../src/api/plan-fleet.js';
import { prepare } from '../../src/compile/compile.js';
import { place } from '../../src/compile/place/place.js';
import { reasonFor } from '../../src/compile/place/reasons.js';
import { schedulerOf } from '../../src/compile/place/scheduler.js';
import { createRegistry } from '../../src/compile/render/registry.js';
import { render } from '../../src/compile/render/render.js';
import { Diagnostics } from '../../src/core/diagnostics.js';
import { afterAllWaves, makePlan } from '../../src/deliver/plan/make-plan.js';
import { mergeNamespaces } from '../../src/deliver/plan/namespaces.js';
import { withHeldNamespaces } from '../../src/deliver/rollouts/kept-files.js';
import { planRollouts } from '../../src/deliver/rollouts/rollouts.js';
import { readSources } from '../../src/fleet/sources/sources.js';
import { plannedTree } from '../../src/output/files.js';
import { Cache } from '../../src/system/cache.js';
import { chartFiles } from '../support/charts.js';
import {
  configMap,
  deployment,
  ours,
  placement,
  service,
  smallFleet,
  traitPolicy,
  workload,
  yaml,
} from '../support/fleets.js';
import { makeFolder, writeFiles } from '../support/folders.js';
import { describeWith } from '../support/tools.js';

// What one stage hands to the next must be plain data, so that it can be cached or sent to a worker thread.

const prod = { matchLabels: { env: 'prod' } };
const only = (name) => ({ workloads: { names: [name] } });

const widgets = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

const shop = (tag) => ({
  'templates/shop/web.yaml': yaml(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { release: tag } } },
    deployment('web', { image: `example.com/web:${tag}` }),
    service('web'),
    { apiVersion: 'example.com/v1', kind: 'Note', metadata: { name: 'hello' } },
  ),
});

const files = smallFleet({
  ...shop('a'),
  ...chartFiles('templates/operator', { name: 'operator', files: { 'crds/widgets.yaml': yaml(widgets) } }),
  'clusters/prod.yaml': yaml(ours('Location', 'prod', { clusters: prod, expose: ['region'] })),
  'templates/shop/workload.yaml': yaml(
    workload('shop', {
      namespace: 'shop',
      dependsOn: ['operator'],
      requires: { apis: ['example.com/v1'] },
      parameters: [
        { name: 'size', default: 1, target: { name: 'web', kind: 'Deployment' }, fieldPaths: ['spec.replicas'] },
      ],
      traits: [{ type: 'export', properties: { addresses: '10.0.0.1' } }, { type: 'configHash' }],
    }),
  ),
  'templates/jobs.yaml': yaml(
    workload('jobs', {
      namespace: 'jobs',
      traits: [{ type: 'autoscale', target: { name: 'runner' }, properties: { max: 20 } }],
    }),
    deployment('runner'),
    deployment('helper'),
    configMap('where', { region: '${{ cluster.labels.region }}' }, { annotations: { 'fanfold.dev/expand': 'true' } }),
    service('unselected'),
  ),
  'policies/everywhere.yaml': yaml(
    placement('everywhere', { workloads: { names: ['shop', 'operator'] } }),
    placement('jobs', {
      ...only('jobs'),
      locations: { names: ['prod'] },
      pick: { count: 2, spread: [{ label: 'region' }] },
      objects: [{ kind: 'Deployment' }, { kind: 'ConfigMap' }],
      wantSingletonReportedState: true,
      replicas: [{ total: 5, target: { name: 'runner' } }],
    }),
  ),
  'policies/traits.yaml': yaml(
    ours('TraitDefinition', 'located', {
      appliesTo: { kind: 'Deployment' },
      traits: [{ type: 'env', properties: { set: { ENV: '${{ cluster.labels.env }}' } } }],
    }),
    ours('WorkloadDefinition', 'note', { group: 'example.com', kind: 'Note', emit: [configMap('note')] }),
    traitPolicy('prod', { ...only('shop'), clusters: prod, parameters: { size: 3 }, traits: [{ type: 'located' }] }),
    traitPolicy('values', { ...only('operator'), values: { env: '${{ cluster.labels.env }}' } }),
    ours('RolloutPolicy', 'careful', {
      ...only('shop'),
      waves: [
        { name: 'dev', clusters: { names: ['dev-1'] } },
        { name: 'prod', clusters: prod },
      ],
    }),
  ),
});

function textsOf(planned) {
  const tree = plannedTree(planned);
  return Object.fromEntries(tree.paths.map((path) => [path, tree.read(path)]));
}

describeWith(['helm'], 'the data between stages', () => {
  let root, previous, original;

  /** Runs the stages one by one. The hand-off called `cloned` is replaced by what `clone` makes of it. */
  async function runStages(cloned = undefined, clone = structuredClone) {
    const handOffs = {};
    const hand = (name, value) => (handOffs[name] = name === cloned ? clone(value) : value);
    const diagnostics = new Diagnostics();
    const fleet = hand('Fleet', (await prepareFleet({ root })).fleet);
    const read = async (demands, problems) =>
      hand('Sources', await readSources(fleet, hand('Demands', demands), problems, { cache: new Cache(root) }));
    const prepared = await prepare({ fleet, previous, readSources: read }, diagnostics);
    const { kept, providedApis } = prepared.placement;
    const placed = hand('Placement', place(fleet, hand('PlaceOptions', { kept, providedApis }), diagnostics));
    const made = fleet.workloads.flatMap((each) =>
      fleet.clusters.flatMap((cluster) => {
        const assignment = placed.assignments.get(each.name).get(cluster.name);
        return assignment ? prepared.makeJob(each, cluster, assignment, diagnostics) : [];
      }),
    );
    const jobs = hand('Jobs', made);
    const demands = jobs.flatMap(({ requests, cluster }) =>
      requests.map((request) => ({ request, cluster: cluster.name })),
    );
    // A registry of its own, as a worker would have.
    const registry = createRegistry(fleet, [], diagnostics);
    const sources = await read(demands, diagnostics);
    const wanted = hand('Bundles', await render({ fleet, registry, sources, jobs }, diagnostics));
    const { kinds } = registry;
    const input = {
      fleet,
      placement: placed,
      sources,
      wanted,
      kinds,
      previous,
      approve: [],
      renderStored: storedRenderer([], { cache: new Cache(root) }),
      ...(await prepared.rendering()),
    };
    const { bundles, heldNamespaces } = hand('RolloutsPlan', await planRollouts(input, diagnostics));
    const plan = hand('Plan', await makePlan(input, diagnostics));
    const scheduler = schedulerOf(plan.fleet, plan.placement);
    const results = {
      files: textsOf(plan.files),
      eventualFiles: textsOf(afterAllWaves(plan, previous).files),
      namespaces: withHeldNamespaces(mergeNamespaces(bundles, diagnostics), heldNamespaces),
      reasons: fleet.clusters.map(({ name }) => reasonFor(scheduler, 'jobs', name)),
      diagnostics: plan.diagnostics,
    };
    return { handOffs, results };
  }

  beforeAll(async () => {
    root = makeFolder(files);
    await build({ root });
    writeFiles(root, shop('b'));
    ({ previous } = await prepareFleet({ root }));
    original = await runStages();
  });

  it('comes from a fleet that uses each feature', () => {
    const { PlaceOptions, Placement, Jobs } = original.handOffs;
    const { files: now, eventualFiles } = original.results;
    expect(PlaceOptions.providedApis.get('operator').get('eu-1')).toContain('example.com/v1');
    expect(Placement.assignments.get('jobs').get('eu-1').visibleFacts.labels).toEqual({ region: 'eu' });
    expect(new Set(Jobs.flatMap(({ steps }) => steps.map(({ use }) => use.type)))).toEqual(
      new Set(['parameter size', 'note', 'export', 'configHash', 'located', 'autoscale', 'divide', 'divideBounds']),
    );
    expect(now['eu-1/_namespaces/manifests.yaml']).toContain('release: a');
    expect(now['eu-1/shop/manifests.yaml']).toContain('web:a');
    expect(eventualFiles['eu-1/shop/manifests.yaml']).toContain('web:b');
    expect(now['eu-1/jobs/manifests.yaml']).not.toContain('unselected');
    expect(now['eu-1/_imports/manifests.yaml']).toContain('ServiceImport');
  });

  it.each(['Fleet', 'Demands', 'Sources', 'PlaceOptions', 'Placement', 'Jobs', 'Bundles', 'RolloutsPlan', 'Plan'])(
    '%s survives a clone, from which the later stages give the same result',
    async (name) => {
      expect(structuredClone(original.handOffs[name])).toStrictEqual(original.handOffs[name]);
      expect((await runStages(name)).results).toEqual(original.results);
    },
  );

  it('lets clusters share their work even when each job is cloned alone', async () => {
    const { handOffs, results } = await runStages('Jobs', (jobs) => jobs.map((job) => structuredClone(job)));
    expect(results).toEqual(original.results);
    const bundles = handOffs.Bundles.get('shop');
    expect(bundles.get('eu-1')).toBe(bundles.get('us-1'));
    expect(bundles.get('eu-1')).not.toBe(bundles.get('dev-1'));
  });
});
