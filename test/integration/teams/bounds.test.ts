import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build, explain } from '../../../src/index.js';
import { errorsOf, objectsIn } from '../../support/builds.js';
import { chartFiles } from '../../support/charts.js';
import { cluster, configMap, ours, placement, traitPolicy, yaml } from '../../support/fleets.js';
import { makeFolder, writeFiles } from '../../support/folders.js';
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
import { describeWith, repository } from '../../support/tools.js';

const inRed = (...documents) => ({ 'templates/red-web/more.yaml': yaml(...documents) });
const redPolicy = (...documents) => ({ 'policies/red/more.yaml': yaml(...documents) });
const platformPolicy = (...documents) => ({ 'policies/more.yaml': yaml(...documents) });
const replicas = (count) => [{ type: 'replicas', properties: { count }, optional: true }];
const clusterRole = object('rbac.authorization.k8s.io/v1', 'ClusterRole', { name: 'reader' });
const release = object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', { name: 'chart' });
const widget = object('example.com/v1', 'Widget', { name: 'one' });
const sealed = (metadata) => object('v1', 'Secret', metadata, { data: { a: 'ENC[a]' }, sops: { mac: 'ENC[b]' } });
const patch = (value) => ({ type: 'mergePatch', target: { kind: 'Service' }, properties: { patch: value } });

describe('a team is refused', () => {
  it.each([
    [
      "another's namespace",
      inRed(configMap('a', {}, { namespace: 'blue' })),
      /more.yaml:5: ConfigMap blue\/a of workload red-web is outside the namespaces of team red.*add blue to namespaces in the Team \(policies\/teams.yaml:1\)/,
    ],
    [
      'the same in a List',
      inRed({ apiVersion: 'v1', kind: 'List', items: [configMap('a', {}, { namespace: 'blue' })] }),
      /ConfigMap blue\/a .* is outside/,
    ],
    ['the same in a SOPS file', inRed(sealed({ name: 'a', namespace: 'blue' })), /Secret blue\/a .* is outside/],
    [
      'the same by a trait',
      described('red-web', { traits: [{ type: 'namespace', properties: { name: 'blue' } }] }),
      /Namespace blue of workload red-web is not among/,
    ],
    [
      'no namespace',
      { ...described('red-web', { namespace: undefined }), 'templates/red-web/app.yaml': yaml(configMap('a')) },
      /names no namespace, so it lands in default/,
    ],
    [
      "another's Namespace",
      inRed(object('v1', 'Namespace', { name: 'core', labels: { a: 'b' } })),
      /Namespace core .* is not among/,
    ],
    [
      'labels on a shared Namespace',
      inRed(object('v1', 'Namespace', { name: 'shared', labels: { a: 'b' } })),
      /is shared by teams red and blue/,
    ],
    [
      'a cluster-wide kind',
      inRed(clusterRole),
      /more.yaml:2: ClusterRole reader .* is cluster-wide.*add ClusterRole.rbac.authorization.k8s.io to clusterKinds/,
    ],
    [
      'one that names a namespace',
      inRed({ ...clusterRole, metadata: { name: 'a', namespace: 'red' } }),
      /is cluster-wide/,
    ],
    ['a kind of unknown scope', inRed(widget), /Widget red-web\/one .* has no CRD for/],
    [
      'a kind that its own unplaced CRD calls namespaced',
      {
        ...inRed(widget),
        'templates/core/crd.yaml': yaml(crd('Widget', 'Cluster')),
        'templates/red-zz/crd.yaml': yaml(crd('Widget', 'Namespaced')),
        'policies/red/place.yaml': yaml(placement('red', { workloads: { names: ['red-web'] } })),
      },
      /Widget one .* is cluster-wide/,
    ],
    [
      'an object that installs others',
      {
        ...inRed(release),
        'templates/core/crd.yaml': yaml(crd('HelmRelease', 'Namespaced', 'helm.toolkit.fluxcd.io')).replace(
          'name: v1',
          'name: v2',
        ),
      },
      /has a controller install objects/,
    ],
    [
      'items that a patch adds',
      { 'fanfold.yaml': 'validation: "off"', ...described('red-web', { traits: [patch({ items: [clusterRole] })] }) },
      /has items, which would be applied unchecked/,
    ],
    [
      "another's cluster",
      {
        ...teamsFile({ clusters: { matchLabels: { env: 'prod' } } }),
        'templates/red-db': null,
        'templates/red-db/app.yaml': null,
        'templates/red-db/workload.yaml': null,
      },
      /place.yaml:7: policy red places workload red-web outside the clusters of team red \(on cluster dev-1\)/,
    ],
    [
      "a policy that names another's workload",
      redPolicy(ours('Hold', 'h', { reason: 'r', workloads: { names: ['blue-web'] } })),
      /more.yaml:9: Hold h is team red's, but workload blue-web belongs to team blue/,
    ],
    [
      "another's team label",
      described('red-web', {}, { 'fanfold.dev/team': 'blue' }),
      /belongs to team red, not to team blue/,
    ],
    [
      "the name of the platform's policy",
      redPolicy(placement('core')),
      /red\/more.yaml:4: PlacementPolicy "core" is already defined at policies\/core.yaml/,
    ],
    [
      "another's StatusCollector",
      {
        ...redPolicy(placement('p', { statusCollectors: ['c'] })),
        'policies/blue/c.yaml': yaml(ours('StatusCollector', 'c', { select: [{ name: 'a', def: '1' }] })),
      },
      /no StatusCollector named "c"/,
    ],
    [
      'a Team, even one that claims nothing',
      redPolicy(team('green')),
      /more.yaml:2: this file is team red's, and only the platform's files may hold the kind Team/,
    ],
    [
      'a definition',
      redPolicy(ours('TraitDefinition', 'mine', { traits: [{ type: 'keep' }] })),
      /may hold the kind TraitDefinition/,
    ],
    [
      "KubeStellar's CustomTransform",
      redPolicy(
        object(
          'control.kubestellar.io/v1alpha1',
          'CustomTransform',
          { name: 't' },
          { spec: { apiGroup: '', resource: 'services' } },
        ),
      ),
      /may hold the kind CustomTransform/,
    ],
    [
      "OAM's definitions",
      inRed(object('core.oam.dev/v1alpha2', 'TraitDefinition', { name: 'a.b.c' })),
      /may hold the kind TraitDefinition/,
    ],
    [
      "a file of another's",
      described('red-web', { files: [{ path: '../_blue/later.yaml', optional: true }] }),
      /workload.yaml:8: team red cannot build on templates\/_blue\/later.yaml, which is team blue's/,
    ],
    [
      'an account',
      described('red-web', { sync: { serviceAccountName: 'admin' } }),
      /team red may not set sync.serviceAccountName/,
    ],
    [
      'a project',
      redPolicy(traitPolicy('t', { sync: { argocd: { project: 'default' } } })),
      /may not set sync.argocd.project/,
    ],
    [
      'a destination',
      described('red-web', { sync: { argocd: { destination: { namespace: 'blue' } } } }),
      /sync.argocd.destination/,
    ],
    ["Flux's patches", described('red-web', { sync: { flux: { patches: [] } } }), /sync.flux.patches/],
    ["Flux's own prune", described('red-web', { sync: { flux: { prune: false } } }), /Set sync.prune instead/],
  ])('%s', async (_name, edits, error) => {
    expect(await errorsOf(makeFolder(teamFleet(edits)))).toEqual([expect.stringMatching(error)]);
  });

  it("a link into its paths from the platform's", async () => {
    const root = makeFolder(teamFleet({ 'templates/_red/map.yaml': yaml(configMap('a')) }));
    symlinkSync('../_red/map.yaml', join(root, 'templates/core/link.yaml'));
    expect(await errorsOf(root)).toEqual([
      expect.stringContaining('the platform cannot build on templates/_red/map.yaml'),
    ]);
  });
});

describe("a Team's own faults", () => {
  it.each([
    [
      'paths that share a file',
      { paths: ['templates/*-web/**', 'policies/red/**'] },
      /teams.yaml:\d+: .* overlaps .* both take in templates\/blue-web\/app.yaml \| A file has one team/,
    ],
    ['paths that would', { paths: ['templates/_blue/mine/**'] }, /both take in templates\/_blue\/mine\/x/],
    ['the settings', { paths: ['**/*.yaml'] }, /reaches fanfold.yaml/],
    ['the inventory', { paths: ['clusters/red/**'] }, /reaches clusters/],
    ['the pipeline', { paths: ['.github/**'] }, /reaches .github/],
    ['a path outside', { paths: ['../red/**'] }, /leads out of the fleet/],
    ['braces', { paths: ['templates/{a,b}/**'] }, /is not a pattern that CODEOWNERS can hold/],
    ['its own file', { paths: ['policies/**'] }, /Team red is in a file that the paths of team red/],
    ['an owner without @', { owners: ['example/red'] }, /"example\/red" is not an owner/],
    ['a plural', { clusterKinds: ['clusterroles'] }, /"clusterroles" is not a kind/],
  ])('%s', async (_name, spec, error) => {
    expect(await errorsOf(makeFolder(teamFleet(teamsFile(spec))))).toContainEqual(expect.stringMatching(error));
  });

  it('a path that matches nothing is a warning, however paths are written', async () => {
    const paths = ['./templates/red-web', '/templates/red-db/', 'policies\\red\\*.yaml', 'templates/gone/**'];
    const root = makeFolder(teamFleet(teamsFile({ paths }, { paths: ['templates/blue-web/**', 'policies/blue'] })));
    expect((await build({ root })).diagnostics).toMatchObject([
      { severity: 'warning', line: 12, message: 'the path templates/gone/** of team red matches no file' },
    ]);
    expect(await explain({ root, workload: 'red-db' })).toMatchObject({ team: 'red' });
    expect(await explain({ root, workload: 'core' })).not.toHaveProperty('team');
  });
});

describe('within its bounds', () => {
  const warningsOf = async (root) => (await build({ root })).diagnostics.map(({ message }) => message).join('\n');
  const sizes = (root) =>
    ['red-web', 'blue-web'].map((name) => objectsIn(root, 'eu-1', name)['Deployment/app'].spec.replicas);

  it('adding Teams changes no file of any cluster', async () => {
    const exact = (name) => yaml(placement(name, { workloads: { names: [`${name}-*`] } }));
    const policies = { 'policies/red/place.yaml': exact('red'), 'policies/blue/place.yaml': exact('blue') };
    const root = await published(teamFleet({ ...policies, 'policies/teams.yaml': null }));
    writeFiles(root, teamsFile());
    expect((await build({ root })).changes.map(({ path }) => path)).toEqual(['.fanfold/teams/all.yaml']);
  });

  it('it may render the kinds that it was given, namespaced custom kinds, and into a shared namespace', async () => {
    const root = await published(
      teamFleet({
        ...teamsFile({ clusterKinds: ['ClusterRole', 'HelmRelease.helm.toolkit.fluxcd.io'] }),
        ...inRed(clusterRole, release, widget),
        ...described('red-db', { namespace: 'shared', sync: { prune: false, flux: { interval: '1m' } } }),
        'templates/core/crd.yaml': yaml(crd('Widget', 'Namespaced')),
      }),
    );
    expect(Object.keys(objectsIn(root, 'eu-1', 'red-web'))).toEqual(
      expect.arrayContaining(['ClusterRole/reader', 'HelmRelease/chart', 'Widget/one']),
    );
  });

  it("its policies reach only its workloads, and the platform's come after them", async () => {
    const size = { name: 'size', target: { kind: 'Service' }, fieldPaths: ['spec.ports[0].port'] };
    const policy = (name, priority, count) =>
      traitPolicy(name, {
        priority,
        traits: replicas(count),
        parameters: { size: count },
        sync: { timeout: `${count}m` },
      });
    const root = await published(
      teamFleet({ ...redPolicy(policy('red', 9, 5)), ...described('red-web', { parameters: [size] }) }),
    );
    expect(sizes(root)).toEqual([5, 1]);
    for (const priority of [-9, 9]) {
      writeFiles(root, platformPolicy(policy('all', priority, 2)));
      await build({ root });
      expect(sizes(root)).toEqual([2, 2]);
      expect(objectsIn(root, 'eu-1', 'red-web')['Service/app'].spec.ports[0].port).toBe(2);
      expect(objectsIn(root, 'eu-1', '_flux')['Kustomization/fanfold-red-web'].spec.timeout).toBe('2m');
    }
  });

  it("the fleet's sync settings come after a team's, with a warning", async () => {
    const settings = yaml({ output: { flux: { source: 'fleet' }, sync: { timeout: '3m' } } });
    const own = described('red-web', { sync: { timeout: '9m', prune: false } });
    const root = makeFolder(teamFleet({ 'fanfold.yaml': settings, ...own }));
    expect(await warningsOf(root)).toMatch('overrides sync.timeout');
    expect(objectsIn(root, 'eu-1', '_flux')['Kustomization/fanfold-red-web'].spec).toMatchObject({
      timeout: '3m',
      prune: false,
    });
  });

  it("only a workload's own team makes other teams wait for it", async () => {
    const root = makeFolder(teamFleet(described('red-web', { dependsOn: ['blue-web'] })));
    const waits = () => objectsIn(root, 'eu-1', '_flux')['Kustomization/fanfold-blue-web'].spec.wait;
    expect(await warningsOf(root)).toMatch('may start before blue-web is healthy');
    expect(waits()).toBeUndefined();
    writeFiles(root, described('blue-web', { sync: { awaited: true } }));
    expect(await warningsOf(root)).not.toMatch('may start before');
    expect(waits()).toBe(true);
  });

  it('the policies that a Team leaves behind do not come to reach everyone', async () => {
    const root = await published(teamFleet());
    writeFiles(root, { 'policies/teams.yaml': yaml(team('blue')) });
    expect(await errorsOf(root, { keepGoing: true })).toEqual([
      expect.stringMatching(/red\/place.yaml.*was team red's .* also reach blue-web and core/),
    ]);
    writeFiles(root, { 'policies/red/place.yaml': yaml(placement('red', { workloads: { names: ['red-*'] } })) });
    expect((await build({ root })).changes.map(({ path }) => path)).toEqual(['.fanfold/teams/all.yaml']);
  });

  it('a stored release is rendered in that order too', async () => {
    const waves = [{ name: 'dev', clusters: { names: ['dev-1'] } }];
    const root = await published(
      teamFleet({
        ...redPolicy(
          traitPolicy('red', { priority: 9, traits: replicas(5) }),
          ours('RolloutPolicy', 'r', { workloads: {}, waves }),
        ),
        ...platformPolicy(traitPolicy('all', { traits: replicas(2) })),
      }),
    );
    writeFiles(root, running('red-web', '2'));
    await build({ root });
    writeFiles(root, { 'clusters/new.yaml': yaml(cluster('new-1')) });
    await build({ root });
    expect(objectsIn(root, 'new-1', 'red-web')['Deployment/app'].spec).toMatchObject({
      replicas: 2,
      template: { spec: { containers: [{ image: 'example.com/red-web:1' }] } },
    });
  });

  it('what it requires does not move a pick that it shares', async () => {
    const picked = placement('picked', {
      workloads: { names: ['*-web'] },
      pick: { count: 2, initial: { names: ['eu-1', 'us-1'] } },
    });
    const root = await published(teamFleet({ ...platformPolicy(picked), 'policies/blue/place.yaml': null }));
    const before = outputOf(root, /blue/);
    writeFiles(root, described('red-web', { requires: { capabilities: ['gpu'] } }));
    const { diagnostics } = await build({ root, approve: ['all'] });
    expect(outputOf(root, /blue/)).toEqual(before);
    expect(diagnostics).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('cannot take red-web') }),
    );
  });

  it('the example builds', async () => {
    const root = makeFolder();
    cpSync(join(repository, 'examples/two-teams'), root, { recursive: true });
    expect((await build({ root })).diagnostics).toEqual([]);
    const size = (cluster, name, kind) => objectsIn(root, cluster, name)[kind].spec.replicas;
    expect([
      size('prod-1', 'shop', 'Deployment/web'),
      size('staging-1', 'shop', 'Deployment/web'),
      size('prod-1', 'ledger', 'Deployment/api'),
    ]).toEqual([4, 1, 2]);
  });
});

describeWith(['helm', 'kustomize'], 'after Helm and Kustomize', () => {
  const chart = (folder) =>
    chartFiles(folder, {
      name: 'c',
      files: { 'templates/info.yaml': yaml(configMap('a', {}, { namespace: '{{ .Values.to }}' })) },
    });
  const generated = (spec) => ({ ...described('red-web', spec), 'templates/red-web/app.yaml': null });

  it("the result is judged, with the platform's values last", async () => {
    const values = (name, priority, to) =>
      traitPolicy(name, { workloads: { names: ['red-web'] }, priority, values: { to } });
    const root = makeFolder(
      teamFleet({
        ...chart('templates/_charts/c'),
        ...generated({ helm: { chart: '../_charts/c' } }),
        ...redPolicy(values('red', 0, 'blue')),
      }),
    );
    await expect(build({ root })).rejects.toThrow('ConfigMap blue/a of workload red-web is outside');
    writeFiles(root, platformPolicy(values('all', 0, 'red')));
    await build({ root });
    expect(objectsIn(root, 'eu-1', 'red-web')['ConfigMap/a'].metadata.namespace).toBe('red');
  });

  it.each([
    ['chart', { ...chart('templates/_blue/c'), ...generated({ helm: { chart: '../_blue/c' } }) }],
    [
      'base',
      {
        ...generated({ kustomize: {} }),
        'templates/red-web/kustomization.yaml': 'resources: [../_blue/b]',
        'templates/_blue/b/kustomization.yaml': 'resources: []',
      },
    ],
  ])("another's %s is refused", async (_name, edits) => {
    expect(await errorsOf(makeFolder(teamFleet(edits)))).toEqual([
      expect.stringContaining('team red cannot build on templates/_blue/'),
    ]);
  });
});
