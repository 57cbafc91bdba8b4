import fc from 'fast-check';
import { expect, it } from 'vitest';
import { planFleet } from '../../../../src/api/plan-fleet.js';
import { builtInTraits } from '../../../../src/compile/render/traits/table.js';
import { FanfoldError } from '../../../../src/index.js';
import { plannedTree } from '../../../../src/output/files.js';
import {
  cluster,
  configMap,
  deployment,
  ours,
  placement,
  service,
  traitPolicy,
  workload,
  yaml,
} from '../../../support/fleets.js';
import { makeFolder, writeFiles } from '../../../support/folders.js';

const web = { kind: 'Deployment', name: 'web' };

/** A use of each trait, given an expression that differs between clusters. */
const uses = {
  replicas: (text) => ({ target: { name: 'jobs' }, properties: { count: `\${{ size(${text}) }}` } }),
  image: (text) => ({ properties: { name: '*/web', tag: `\${{ ${text} }}` } }),
  env: (text) => ({ properties: { set: { WHERE: `\${{ ${text} }}` } } }),
  resources: (text) => ({
    target: web,
    properties: { container: 'web', requests: { cpu: `\${{ size(${text}) }}00m` } },
  }),
  labels: (text) => ({ properties: { set: { where: `\${{ ${text} }}` }, pods: true } }),
  annotations: (text) => ({ properties: { set: { where: `\${{ ${text} }}` } } }),
  namespace: (text) => ({ properties: { name: `\${{ workload.name }}-\${{ ${text} }}` } }),
  mergePatch: (text) => ({
    target: { kind: 'ConfigMap' },
    properties: { patch: { data: { merged: `\${{ ${text} }}` } } },
  }),
  jsonPatch: (text) => ({
    target: { kind: 'ConfigMap' },
    properties: { operations: [{ op: 'add', path: '/data/added', value: `\${{ ${text} }}` }] },
  }),
  remove: () => ({ target: { name: 'jobs' } }),
  sidecar: (text) => ({ target: web, properties: { container: { name: 'side', image: `side:\${{ ${text} }}` } } }),
  scheduling: (text) => ({ properties: { nodeSelector: { where: `\${{ ${text} }}` } } }),
  autoscale: (text) => ({ target: web, properties: { min: 1, max: `\${{ size(${text}) + 1 }}`, cpu: 50 } }),
  disruptionBudget: () => ({ target: web, properties: { maxUnavailable: 1 } }),
  expose: () => ({ target: { kind: 'Deployment', name: 'jobs' } }),
  route: (text) => ({ target: { kind: 'Service', name: 'web' }, properties: { host: `\${{ ${text} }}.example.com` } }),
  controller: () => ({ target: { kind: 'Deployment', name: 'jobs' }, properties: { kind: 'StatefulSet' } }),
  configHash: () => ({}),
  keep: () => ({ target: { kind: 'ConfigMap' } }),
  placementInfo: () => ({ properties: { name: 'where' } }),
  export: () => ({ target: { kind: 'Service', name: 'web' } }),
  defined: () => ({ target: web }),
};

const defined = ours('TraitDefinition', 'defined', {
  traits: [{ type: 'env', properties: { set: { REGION: '${{ cluster.labels.region }}' } } }, { type: 'configHash' }],
  emit: [configMap('${{ object.metadata.name }}-note', { of: '${{ object.kind }}' })],
});

function workloadFiles(name) {
  const user = deployment('web', {
    env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key: 'env' } } }],
  });
  const settings = configMap(
    'settings',
    { env: '${{ cluster.labels.env }}' },
    { annotations: { 'fanfold.dev/expand': 'true' } },
  );
  return {
    [`templates/${name}/all.yaml`]: yaml(
      workload(name, { namespace: name }),
      user,
      service('web'),
      deployment('jobs'),
      settings,
    ),
  };
}

const someOf = (...values) => fc.constantFrom(...values);
const policy = fc.record({
  type: someOf(...Object.keys(uses)),
  text: someOf('cluster.name', 'cluster.labels.env', 'cluster.labels.region', "'same'"),
  clusters: someOf({}, {}, { matchLabels: { env: 'prod' } }, { matchLabels: { region: 'eu' } }),
  workloads: someOf({}, { names: ['a'] }),
  priority: fc.integer({ min: 0, max: 9 }),
});
const fleet = fc.record({
  labels: fc.array(fc.record({ env: someOf('prod', 'dev'), region: someOf('eu', 'america') }), {
    minLength: 4,
    maxLength: 4,
  }),
  policies: fc.array(policy, { minLength: 3, maxLength: 10, size: 'max' }),
});

/** The clusters' files, but for the imports, which do depend on other clusters. Nothing, if the build is refused. */
async function filesOf(root, clusters) {
  writeFiles(root, { 'clusters/all.yaml': yaml(...clusters) });
  try {
    const next = plannedTree((await planFleet({ root })).files);
    const paths = next.paths.filter((path) => path.endsWith('/manifests.yaml') && !path.includes('/_imports/'));
    return Object.fromEntries(paths.map((path) => [path, next.read(path)]));
  } catch (error) {
    if (error instanceof FanfoldError) return undefined;
    throw error;
  }
}

it('rendering clusters together gives the bytes, or the refusal, of rendering each alone', async () => {
  const exercised = new Set();
  for (const { labels, policies } of fc.sample(fleet, { seed: 7, numRuns: 50, unbiased: true })) {
    const traitPolicies = policies.map(({ type, text, ...spec }, index) =>
      traitPolicy(`p${index}`, { ...spec, traits: [{ type, optional: true, ...uses[type](text) }] }),
    );
    const root = makeFolder({
      ...workloadFiles('a'),
      ...workloadFiles('b'),
      'policies/all.yaml': yaml(placement('all'), defined, ...traitPolicies),
    });
    const clusters = labels.map((each, index) => cluster(`c${index}`, each));
    const together = await filesOf(root, clusters);
    const alone = [];
    for (const one of clusters) alone.push(await filesOf(root, [one]));
    expect(together).toEqual(alone.includes(undefined) ? undefined : Object.assign({}, ...alone));
    if (together) for (const { type } of policies) exercised.add(type);
  }
  expect([...exercised].sort()).toEqual([...builtInTraits.map(({ type }) => type), 'defined'].sort());
});
