import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { guarded } from '../../../src/cli/outcome.js';
import { build, promote, publish } from '../../../src/index.js';
import { buildText } from '../../../src/views/results.js';
import { errorsOf, objectsIn } from '../../support/builds.js';
import {
  cluster,
  configMap,
  deployment,
  ours,
  placement,
  serviceExport,
  traitPolicy,
  yaml,
} from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { commit, git, makeRepository } from '../../support/git.js';
import {
  crd,
  described,
  keepGoing,
  object,
  outputOf,
  published,
  running,
  team,
  teamFleet,
  teamsFile,
} from '../../support/teams.js';

const BROKEN = 'a: [';
const fix = running('blue-web', '2');
const imageOn = (root, cluster, name) =>
  objectsIn(root, cluster, name)['Deployment/app']?.spec.template.spec.containers[0].image;
const reasons = ({ kept }) => Object.fromEntries(kept.map(({ workload, reason }) => [workload, reason]));
const platformPolicy = (...documents) => ({ 'policies/more.yaml': yaml(...documents) });
const rollout = ours('RolloutPolicy', 'waves', {
  workloads: {},
  waves: [{ name: 'dev', clusters: { names: ['dev-1'] } }],
});
const withoutTeams = (more = {}) =>
  teamFleet({
    ...{ 'policies/teams.yaml': null, 'policies/red/place.yaml': null, 'policies/blue/place.yaml': null },
    'policies/core.yaml': yaml(placement('all')),
    ...more,
  });

/** `red-web` has all that a workload can leave in the output, and is in the middle of a rollout. */
async function busy(fleet) {
  const root = await published(
    fleet({
      ...platformPolicy(
        { ...rollout, spec: { ...rollout.spec, workloads: { names: ['red-web'] } } },
        placement('status', { workloads: { names: ['red-web'] }, wantSingletonReportedState: true }),
      ),
      ...described('red-web', { dependsOn: ['core'], sync: { timeout: '9m' } }),
      'templates/red-web/more.yaml': yaml(
        serviceExport('app'),
        configMap('old'),
        object('v1', 'Namespace', { name: 'red-web', labels: { a: 'b' } }),
      ),
    }),
  );
  const more = readFileSync(join(root, 'templates/red-web/more.yaml'), 'utf8');
  writeFiles(root, { 'templates/red-web/more.yaml': more.replace('name: old', 'name: new') });
  await build({ root });
  return root;
}

describe.each([
  ['with Teams', teamFleet],
  ['without', withoutTeams],
])('%s', (_name, fleet) => {
  it('no error changes any file but those of the workload that is sound', async () => {
    const root = await busy(fleet);
    const before = readFiles(root);
    const cases = [
      { 'templates/red-web/app.yaml': BROKEN },
      { 'templates/red-web/workload.yaml': BROKEN },
      described('red-web', { traits: [{ type: 'nonesuch' }] }),
      described('red-web', { files: [{ path: '_none.yaml' }] }),
      { 'templates/red-web/app.yaml': yaml(object('v1', 'Service', { name: 'app' }, { spek: {} })) },
      // The platform's policies still name it.
      { 'templates/red-web': null },
    ];
    for (const [index, edits] of cases.entries()) {
      const result = await keepGoing(root, { ...edits, ...running('blue-web', `0.${index}`) });
      expect(reasons(result)).toEqual({ 'red-web': 'error' });
      expect(result.changes.map(({ path }) => path)).toEqual(
        ['dev-1', 'eu-1', 'us-1'].map((name) => `${name}/blue-web/manifests.yaml`),
      );
      expect(guarded(result, '').exitCode).toBe(1);
      writeFiles(root, Object.fromEntries(Object.entries(before).filter(([path]) => path.startsWith('templates/red'))));
    }
    expect(await build({ root, keepGoing: true })).toMatchObject({ outcome: 'unchanged', kept: [] });
  });

  it('a new workload with an error leaves no trace, and those that depend on a kept one are kept', async () => {
    const root = await published(fleet({ ...described('red-web', { dependsOn: ['red-db'] }) }));
    const before = outputOf(root, /red/);
    const result = await keepGoing(root, {
      ...fix,
      ...running('red-web', '2'),
      'templates/red-db/app.yaml': BROKEN,
      ...described('red-new'),
      'templates/red-new/a.yaml': BROKEN,
    });
    expect(reasons(result)).toEqual({ 'red-db': 'error', 'red-new': 'error', 'red-web': 'dependency' });
    expect(outputOf(root, /red/)).toEqual(before);
    expect(JSON.stringify(readFiles(join(root, 'rendered')))).not.toContain('red-new');
    expect(buildText(result)).toContain(
      'Kept red-db unchanged, because of the error at templates/red-db/app.yaml:1.\n',
    );
    expect(buildText(result)).toContain('Kept red-web unchanged, because it depends on red-db.');
  });

  it.each([
    ['the inventory', { 'clusters/more.yaml': BROKEN }],
    ["a policy file of the platform's that cannot be read", { 'policies/more.yaml': BROKEN }],
    [
      'a selector that may have reached others',
      platformPolicy(traitPolicy('t', { workloads: { names: ['core', 'blue-wbe'] }, sync: { prune: false } })),
    ],
    ["the output's state", { 'rendered/.fanfold/output.yaml': BROKEN }],
  ])('an error in %s stops everything', async (_name, edits) => {
    const root = await published(fleet());
    writeFiles(root, { ...fix, ...edits, 'templates/red-db/app.yaml': BROKEN });
    expect(await errorsOf(root, { keepGoing: true })).toEqual(
      expect.arrayContaining([
        expect.stringContaining(Object.keys(edits)[0]),
        expect.stringContaining('red-db/app.yaml'),
      ]),
    );
  });
});

describe('whom an error holds up', () => {
  const unknown = [{ type: 'env', properties: { set: { A: '${{ workload.labels.tier }}' } } }];
  it.each([
    [
      "a team's file that cannot be read",
      { 'policies/red/place.yaml': BROKEN },
      { 'red-db': 'team', 'red-web': 'team' },
    ],
    [
      'also what it deletes',
      { 'policies/red/place.yaml': BROKEN, 'templates/red-db': null },
      { 'red-db': 'team', 'red-web': 'team' },
    ],
    [
      "a misspelt name in a team's policy",
      { 'policies/red/place.yaml': yaml(placement('red', { workloads: { names: ['red-db', 'red-wbe'] } })) },
      { 'red-db': 'team', 'red-web': 'team' },
    ],
    [
      "the platform's trait, failing for one workload",
      platformPolicy(traitPolicy('t', { workloads: { names: ['red-db'] }, traits: unknown })),
      { 'red-db': 'error' },
    ],
    [
      "the platform's PlacementPolicy, for what it placed",
      { 'policies/core.yaml': yaml(placement('core', { workloads: { names: ['croe'] } })) },
      { core: 'error' },
    ],
    [
      "the name of another team's PlacementPolicy",
      { 'policies/red/more.yaml': yaml(placement('blue')) },
      { 'red-db': 'team', 'red-web': 'team' },
    ],
    [
      'a copy of a published object',
      {
        'templates/red-db/copy.yaml': yaml(
          object('v1', 'Service', { name: 'app', namespace: 'red-web' }, { spec: { ports: [{ port: 1 }] } }),
        ),
      },
      { 'red-db': 'error' },
    ],
    [
      'half of a rename',
      { 'templates/red-db': null, ...described('red-data'), 'templates/red-data/a.yaml': BROKEN },
      { 'red-data': 'error', 'red-db': 'rename' },
    ],
  ])('%s', async (_name, edits, kept) => {
    const root = await published(teamFleet());
    const before = outputOf(root, /red|core/);
    expect(reasons(await keepGoing(root, { ...fix, ...edits }, { approve: ['all'] }))).toEqual(kept);
    expect(outputOf(root, /red|core/)).toEqual(before);
    expect(imageOn(root, 'eu-1', 'blue-web')).toBe('example.com/blue-web:2');
  });

  it("of another team's workloads, only the one that depends on it", async () => {
    const root = await published(
      teamFleet({
        ...described('blue-job', { dependsOn: ['red-db'] }),
        ...running('blue-job'),
        'policies/blue/job.yaml': yaml(placement('job', { workloads: { names: ['blue-job'] } })),
      }),
    );
    const result = await keepGoing(root, { ...fix, 'policies/red/place.yaml': BROKEN });
    expect(reasons(result)).toEqual({ 'blue-job': 'dependency', 'red-db': 'team', 'red-web': 'team' });
  });

  it('a workload whose folder is a link that leads nowhere', async () => {
    const root = await published(withoutTeams());
    writeFiles(root, { 'templates/red-db': null });
    symlinkSync('gone', join(root, 'templates/red-db'));
    expect(reasons(await keepGoing(root, fix))).toEqual({ 'red-db': 'error' });
  });

  it('those that share a pick with it, only when the pick moves', async () => {
    const pick = (name) => ({
      'policies/core.yaml': yaml(placement('all', { clusters: { names: [name] }, pick: { count: 1 } })),
    });
    const root = await published(withoutTeams(pick('eu-1')));
    expect(reasons(await keepGoing(root, { ...fix, 'templates/red-db/app.yaml': BROKEN }))).toEqual({
      'red-db': 'error',
    });
    expect(await keepGoing(root, pick('us-1'))).toMatchObject({ changes: [], kept: [{ reason: 'pick' }, {}, {}, {}] });
  });
});

describe("a kept workload's part in others' files stays", () => {
  it("its CRDs, and its labels on another's Namespace", async () => {
    const namespace = (labels) => object('v1', 'Namespace', { name: 'blue-web', labels });
    const root = await published(
      withoutTeams({
        'templates/core/more.yaml': yaml(crd('Widget', 'Cluster'), namespace({ enforce: 'restricted' })),
        'templates/blue-web/more.yaml': yaml(
          object('example.com/v1', 'Widget', { name: 'one' }),
          namespace({ a: 'b' }),
        ),
      }),
    );
    expect(await keepGoing(root, { 'templates/core/more.yaml': BROKEN })).toMatchObject({
      changes: [],
      kept: [{ workload: 'core' }],
    });
  });

  it("its Namespaces still judge others' pods, and a Rule holds up only those that break it", async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
    const root = await published(
      teamFleet({
        'templates/core/more.yaml': yaml(object('v1', 'Namespace', { name: 'red-web', labels })),
        ...described('red-web', { createNamespace: false }),
      }),
    );
    const onHost = {
      type: 'mergePatch',
      target: { kind: 'Deployment' },
      properties: { patch: { spec: { template: { spec: { hostPID: true } } } } },
    };
    const result = await keepGoing(root, {
      ...fix,
      ...described('red-web', { createNamespace: false, traits: [onHost] }),
      ...platformPolicy(
        ours('Rule', 'r', { objects: [{ kind: 'Service' }], check: 'workload.name != "red-db"', message: 'No' }),
      ),
      'templates/core/more.yaml': BROKEN,
    });
    expect(reasons(result)).toEqual({ core: 'error', 'red-db': 'error', 'red-web': 'error' });
    expect(result.diagnostics.filter(({ severity }) => severity === 'error')).toHaveLength(3);
  });

  it('a Binding that it shares gives a new cluster to the others alone, until it is sound', async () => {
    const root = await published(withoutTeams());
    await keepGoing(root, { 'clusters/new.yaml': yaml(cluster('new-1')), 'templates/red-db/app.yaml': BROKEN });
    expect(readFiles(root)['rendered/.fanfold/bindings/all.yaml']).toMatch(/name: new-1\n +without:\n +- red-db\n/);
    expect([imageOn(root, 'new-1', 'red-web'), imageOn(root, 'new-1', 'red-db')]).toEqual([
      'example.com/red-web:1',
      undefined,
    ]);
    await keepGoing(root, running('red-db'));
    expect(readFiles(root)).toEqual(
      readFiles(await published(withoutTeams({ 'clusters/new.yaml': yaml(cluster('new-1')) }))),
    );
  });
});

describe("one team's edit holds up no other", () => {
  const sized = {
    workloads: { matchLabels: { size: 'large' } },
    traits: [{ type: 'replicas', properties: { count: 4 } }],
  };
  const onMaps = (name) => traitPolicy('maps', { traits: [{ type: 'keep', target: { kind: 'ConfigMap', name } }] });
  const withSize = (kind) =>
    described('red-db', { parameters: [{ name: 'size', target: { kind }, fieldPaths: ['spec.replicas'] }] });
  const withMap = { 'templates/red-db/map.yaml': yaml(configMap('last')) };
  const collector = ours('StatusCollector', 'sizes', { select: [{ name: 'one', def: '1' }], limit: 1 });
  const onHost = deployment('agent', { namespace: 'red-db' });
  onHost.spec.template.spec.hostPID = true;
  const restricting = object('v1', 'Namespace', {
    name: 'red-db',
    labels: { 'pod-security.kubernetes.io/enforce': 'baseline' },
  });
  const demanding = crd('Widget', 'Namespaced');
  demanding.spec.versions[0].schema.openAPIV3Schema.required = ['spec'];
  const plain = object('v1', 'Namespace', { name: 'red-db', labels: { a: 'b' } });

  it.each([
    [
      "leaving a policy of the platform's with no workload",
      { ...platformPolicy(traitPolicy('large', sized)), ...described('red-db', {}, { size: 'large' }) },
      described('red-db'),
      {},
    ],
    [
      'or with no object',
      { ...platformPolicy(onMaps('last')), ...withMap },
      { 'templates/red-db/map.yaml': yaml(configMap('other')) },
      {},
    ],
    [
      'or with no cluster',
      { ...platformPolicy(placement('maps', { objects: [{ name: 'last' }] })), ...withMap },
      described('red-db', { requires: { capabilities: ['none'] } }),
      { 'red-db': 'error' },
    ],
    [
      'a slip in a parameter that the platform sets',
      { ...platformPolicy(traitPolicy('size', { parameters: { size: 2 } })), ...withSize('Deployment') },
      withSize('StatefulSet'),
      { 'red-db': 'error' },
    ],
    [
      'claiming the file of the real Teams',
      {},
      { 'policies/red/more.yaml': yaml(team('red', { paths: ['policies/teams.yaml'] })) },
      { 'red-db': 'team', 'red-web': 'team' },
    ],
    [
      'a cycle',
      {},
      { ...described('red-web', { dependsOn: ['red-db'] }), ...described('red-db', { dependsOn: ['red-web'] }) },
      { 'red-db': expect.any(String), 'red-web': expect.any(String) },
    ],
    [
      "the name of another's StatusCollector",
      { 'policies/blue/more.yaml': yaml(collector) },
      { 'policies/red/more.yaml': yaml(collector) },
      {},
    ],
    [
      'moving its Kustomization',
      platformPolicy(
        traitPolicy('home', { workloads: { matchLabels: { home: 'own' } }, sync: { fluxNamespace: 'red' } }),
      ),
      described('red-db', {}, { home: 'own' }),
      { 'red-db': 'approval' },
    ],
    [
      "a CRD that refuses another's objects",
      {
        ...teamsFile({ clusterKinds: ['CustomResourceDefinition'] }),
        'templates/red-db/crd.yaml': yaml(crd('Widget', 'Namespaced')),
        'templates/blue-web/widget.yaml': yaml(object('example.com/v1', 'Widget', { name: 'one' })),
      },
      { 'templates/red-db/crd.yaml': yaml(demanding) },
      { 'red-db': 'error' },
    ],
    [
      "a label on its Namespace that refuses the platform's pods",
      { 'templates/core/agent.yaml': yaml(onHost, plain) },
      { 'templates/red-db/namespace.yaml': yaml(restricting) },
      { 'red-db': 'error' },
    ],
  ])('%s', async (_name, start, edits, kept) => {
    const root = await published(teamFleet({ 'clusters/all.yaml': yaml(cluster('eu-1')), ...start }));
    const result = await keepGoing(root, { ...fix, ...edits });
    expect(reasons(result)).toEqual(kept);
    expect(guarded(result, '').exitCode).not.toBe(0);
    expect(imageOn(root, 'eu-1', 'blue-web')).toBe('example.com/blue-web:2');
    expect(JSON.stringify(objectsIn(root, 'eu-1', '_namespaces'))).not.toContain('baseline');
  });

  it("but a slip in the platform's policy takes its trait from nobody, however often it is built", async () => {
    const root = await published(teamFleet({ ...platformPolicy(onMaps('last')), ...withMap }));
    for (const edits of [platformPolicy(onMaps('lats')), {}])
      expect((await keepGoing(root, edits)).changes).toEqual([]);
  });
});

describe('the guard', () => {
  it('holds up only the workload whose removal lacks approval, and its token still works', async () => {
    const root = await published(teamFleet());
    const before = outputOf(root, /red/);
    const result = await keepGoing(root, { ...fix, 'templates/red-db': null });
    expect(result).toMatchObject({
      outcome: 'written',
      kept: [{ workload: 'red-db', team: 'red', reason: 'approval' }],
    });
    expect(outputOf(root, /red/)).toEqual(before);
    expect(guarded(result, '').exitCode).toBe(3);
    expect(buildText(result)).toContain(`--approve ${result.approval}`);
    expect(await keepGoing(root, {}, { approve: [result.approval] })).toMatchObject({ outcome: 'written', kept: [] });
    expect(outputOf(root, /red-db/)).toEqual({});
  });

  it('stops everything when a cluster would go', async () => {
    const root = await published(teamFleet());
    const result = await keepGoing(root, { ...fix, 'clusters/all.yaml': yaml(cluster('dev-1'), cluster('eu-1')) });
    expect([result.outcome, imageOn(root, 'eu-1', 'blue-web')]).toEqual(['needsApproval', 'example.com/blue-web:1']);
  });
});

it('it says which error stopped everything, and gives no warning that only follows from an error', async () => {
  const root = makeFolder(teamFleet({ 'templates/red-db/app.yaml': BROKEN }));
  const { diagnostics } = await build({ root, keepGoing: true });
  expect(diagnostics.filter(({ file }) => file.includes('red-db'))).toMatchObject([{ severity: 'error' }]);
  const error = await keepGoing(root, { 'clusters/more.yaml': BROKEN }).catch((thrown) => thrown);
  expect(error.diagnostics[0].message).toContain('because the error at clusters/more.yaml:1 belongs to no workload');
});

it('a first build goes on too', async () => {
  const root = makeFolder(teamFleet({ 'templates/red-db/app.yaml': BROKEN }));
  expect(reasons(await build({ root, keepGoing: true }))).toEqual({ 'red-db': 'error' });
  expect(imageOn(root, 'eu-1', 'red-web')).toBe('example.com/red-web:1');
});

it("promote opens the others' waves, and not those of a kept workload", async () => {
  const root = await published(teamFleet(platformPolicy(rollout)));
  await keepGoing(root, { ...fix, ...running('red-web', '2') });
  writeFiles(root, { 'policies/red/place.yaml': BROKEN });
  const { promotion } = await promote({ root, force: true, keepGoing: true });
  expect(promotion.opened).toMatchObject([{ workload: 'blue-web', clusters: ['eu-1', 'us-1'] }]);
  expect(imageOn(root, 'eu-1', 'red-web')).toBe('example.com/red-web:1');
});

it('publish commits the rest, and says what it kept', async () => {
  const root = makeRepository(teamFleet());
  await publish({ root });
  commit(root, { ...fix, 'templates/red-db/app.yaml': BROKEN });
  expect(await publish({ root, keepGoing: true })).toMatchObject({
    outcome: 'committed',
    kept: [{ workload: 'red-db' }],
  });
  expect(git(root, 'log', '-1', '--format=%B')).toMatch(/^Publish blue-web to 3 clusters\n\nKept red-db unchanged/);
});
