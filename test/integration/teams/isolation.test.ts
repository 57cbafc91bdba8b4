import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { build } from '../../../src/index.js';
import { chartFiles } from '../../support/charts.js';
import { configMap, deployment, ours, placement, serviceExport, traitPolicy, yaml } from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import {
  crd,
  described,
  object,
  outputOf,
  published,
  running,
  team,
  teamFleet,
  teamsFile,
} from '../../support/teams.js';
import { describeWith } from '../../support/tools.js';

// Team red edits its own files at random, by mistake or worse, while team blue ships a fix. Set FANFOLD_SEED and
// FANFOLD_RUNS to try others, or more.

const seed = Number(process.env.FANFOLD_SEED ?? 18);
const numRuns = Number(process.env.FANFOLD_RUNS ?? 30);
const OTHERS = /blue|core/;

const waves = [{ name: 'dev', clusters: { names: ['dev-1'] } }];
const size = (count, optional = true) => ({ type: 'replicas', properties: { count }, optional });
const fleet = teamFleet({
  'policies/platform.yaml': yaml(
    ours('RolloutPolicy', 'waves', { workloads: { names: ['*-web'] }, waves }),
    traitPolicy('large', { workloads: { matchLabels: { size: 'large' } }, traits: [size(4, false)] }),
    traitPolicy('last', { traits: [{ type: 'keep', target: { name: 'last' } }] }),
    traitPolicy('account', {
      workloads: { matchLabels: { 'fanfold.dev/team': 'red' } },
      sync: { serviceAccountName: 'red' },
    }),
    placement('picked', {
      workloads: { matchLabels: { picked: 'true' } },
      pick: { count: 1, initial: { names: ['us-1'] } },
    }),
  ),
  'policies/blue/place.yaml': yaml(
    placement('blue', { workloads: { names: ['blue-web'] } }),
    traitPolicy('blue', { sync: { timeout: '7m' } }),
  ),
  ...described('blue-job', { namespace: 'shared' }, { picked: 'true' }),
  'templates/blue-job/map.yaml': yaml(configMap('app'), object('example.com/v1', 'Widget', { name: 'one' })),
  'templates/blue-web/export.yaml': yaml(serviceExport('app')),
  ...described('red-db', {}, { size: 'large' }),
  'templates/red-db/last.yaml': yaml(configMap('last')),
  'templates/core/crd.yaml': yaml(crd('Widget', 'Namespaced')),
});
const fix = running('blue-web', '2');

const one = fc.constantFrom;
const own = one('red-web', 'red-db', 'red-new');
const namespace = one('red', 'red-web', 'blue-web', 'core', 'shared', undefined);
const workloads = one(
  {},
  undefined,
  { names: ['*'] },
  { names: ['blue-web'] },
  { names: ['red-wbe'] },
  { where: 'workload.labels.none' },
);
const trait = fc.oneof(
  one(size(9), size(9, false), { type: 'nonesuch' }, { type: 'labels', properties: { set: { red: 'was-here' } } }),
  namespace.map((name) => ({ type: 'namespace', properties: { name } })),
);
const sync = one(
  undefined,
  { timeout: '1m' },
  { prune: false, awaited: true },
  { serviceAccountName: 'admin' },
  { fluxNamespace: 'blue-web' },
);
const manifest = namespace.chain((name) =>
  one(
    configMap('app', { from: 'red' }, { namespace: name }),
    deployment('app', { namespace: name }),
    serviceExport('app', { namespace: name === 'shared' ? 'red' : name }),
    object('v1', 'Namespace', { name: name ?? 'default', labels: { red: 'was-here' } }),
    object('rbac.authorization.k8s.io/v1', 'ClusterRole', { name: 'mine' }),
    crd('Widget', 'Cluster'),
  ),
);
const policy = fc
  .record({ name: one('mine', 'blue', 'large', 'picked'), workloads, trait, sync })
  .chain(({ name, workloads = {}, trait, sync }) =>
    one(
      traitPolicy(name, { workloads, priority: 9, traits: [trait], sync }),
      traitPolicy(name, { traits: [size(9)], sync: { timeout: '1m' } }),
      placement(name, { workloads, pick: { count: 2 } }),
      ours('Hold', name, { workloads, reason: 'mine' }),
      ours('RolloutPolicy', name, { workloads, waves }),
      ours('TraitDefinition', 'replicas', { traits: [{ type: 'keep' }] }),
      team(name, { paths: ['templates/blue-web/**'] }),
      team('red', { paths: ['policies/**'] }),
      team('red', { paths: ['policies/teams.yaml'] }),
      object(
        'control.kubestellar.io/v1alpha1',
        'CustomTransform',
        { name },
        { spec: { apiGroup: 'apps', resource: 'deployments', remove: ['$.spec.replicas'] } },
      ),
    ),
  );
const spec = fc.record(
  {
    namespace,
    sync,
    traits: fc.array(trait, { maxLength: 1 }),
    requires: one({ capabilities: ['gpu'] }),
    dependsOn: fc.subarray(['red-web', 'red-db', 'blue-web', 'none'], { maxLength: 2 }),
    files: one([{ path: '../blue-web/app.yaml' }]),
  },
  { requiredKeys: [] },
);
const generated = fc.tuple(manifest, namespace, fc.boolean()).map(([document, name, isChart]) => ({
  ...described('red-new', isChart ? { helm: { chart: '../_red/chart' } } : { kustomize: { path: '../_red/base' } }),
  ...chartFiles('templates/_red/chart', { files: { 'templates/more.yaml': yaml(document) } }),
  'templates/_red/base/kustomization.yaml': yaml({ namespace: name, resources: ['more.yaml'] }),
  'templates/_red/base/more.yaml': yaml(document),
}));
const ownFile = one(...Object.keys(fleet).filter((path) => /\/red/.test(path)));
const edit = fc.oneof(
  fc.tuple(own, manifest).map(([name, document]) => ({ [`templates/${name}/more.yaml`]: yaml(document) })),
  fc
    .tuple(own, spec, one({}, { size: 'large' }, { picked: 'true' }, { 'fanfold.dev/team': 'blue' }))
    .map((args) => described(...args)),
  generated,
  policy.map((document) => ({ 'policies/red/more.yaml': yaml(document) })),
  fc
    .tuple(ownFile, fc.nat(200), one('', ': ['))
    .map(([path, length, end]) => ({ [path]: fleet[path].slice(0, length) + end })),
  one('templates/red-db', 'templates/red-web', 'policies/red').map((path) => ({ [path]: null })),
);

/** Its Namespaces are only counted, and its services left out: a sound workload may label or export them. */
const filesOf = (root, workload) =>
  Object.entries(outputOf(root, new RegExp(workload)))
    .filter(([path]) => !/_imports|services/.test(path))
    .map(([path, content]) => (path.includes('_namespaces') ? [path, content.length] : [path, content]));

/** Holds the promises for random edits, in the fleet with these changes and with these options. */
async function check(changes, options, runs) {
  const root = await published({ ...fleet, ...changes });
  const start = readFiles(root);
  writeFiles(root, fix);
  await build({ root });
  const expected = outputOf(root, OTHERS);
  const untouched = makeFolder(start);
  const outcomes = new Set();
  const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
    const root = makeFolder({ ...start, ...fix });
    for (const each of edits) writeFiles(root, each);
    const { kept } = await build({ root, ...options });
    expect(outputOf(root, OTHERS), "the others' output").toEqual(expected);
    for (const { workload } of kept ?? []) {
      expect(workload, 'who was kept').toMatch(/^red-/);
      expect(filesOf(root, workload), 'what was kept').toEqual(filesOf(untouched, workload));
    }
    for (const [path, text] of Object.entries(readFiles(join(root, 'rendered')))) {
      const objects = /\/red-\w+\//.test(path) && text !== start[`rendered/${path}`] ? parseAllDocuments(text) : [];
      for (const each of objects)
        expect(each.toJS().metadata.namespace ?? '', 'where red went').toMatch(/^(red|shared)/);
    }
    outcomes.add(kept?.[0]?.reason ?? 'sound');
  });
  await fc.assert(property, { seed, numRuns: runs, endOnFailure: true, includeErrorInReport: true });
  return outcomes;
}

describeWith(['helm', 'kustomize'], 'random edits', () => {
  it("no edit in one team's paths changes another's output, or keeps it from going out", {
    timeout: 600_000,
  }, async () => {
    expect([...(await check({}, { keepGoing: true }, numRuns))]).toEqual(
      expect.arrayContaining(['sound', 'error', 'team']),
    );
  });

  it.each([
    [
      'bounds that are too wide',
      teamsFile({ namespaces: ['red*', 'shared', 'core'], clusterKinds: ['*'] }),
      { keepGoing: true },
      /where red went|who was kept|the others' output/,
    ],
    ['a build that stops at any error', {}, {}, /FanfoldError/],
  ])('that test catches %s', async (_name, changes, options, cause) => {
    await expect(check(changes, options, 200)).rejects.toThrow(cause);
  });
});
