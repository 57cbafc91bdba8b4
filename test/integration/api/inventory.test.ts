import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build } from '../../../src/api/build.js';
import { importInventory, syncInventory } from '../../../src/api/inventory.js';
import { Diagnostics } from '../../../src/core/diagnostics.js';
import { loadFleet } from '../../../src/fleet/load.js';
import { fanfold } from '../../support/cli.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';
import { commit, git, makeRepository } from '../../support/git.js';
import { corpus, describeWith } from '../../support/tools.js';

const ours = (kind, rest) => `apiVersion: fanfold.dev/v1\nkind: ${kind}\n${rest}\n`;
const cluster = (rest) => ours('Cluster', rest);
const kubeconfig = (...names) => JSON.stringify({ kind: 'Config', contexts: names.map((name) => ({ name })) });
const managed =
  'apiVersion: cluster.open-cluster-management.io/v1\nkind: ManagedCluster\nmetadata: {name: a, labels: {env: prod}}\n';

const run = (root, input, options = {}) =>
  importInventory({ root, file: join(makeFolder({ input }), 'input'), ...options });

function clustersIn(root) {
  const diagnostics = new Diagnostics();
  const { clusters } = loadFleet(root, diagnostics, { only: ['clusters'] });
  diagnostics.stopOnErrors();
  return Object.fromEntries(clusters.map((each) => [each.name, each]));
}

function replaceIn(root, file, old, next) {
  writeFiles(root, { [file]: readFiles(root)[file].replace(old, next) });
}

describe('import', () => {
  it('updates its own values and keeps what people added, changed and removed', async () => {
    const root = makeFolder();
    await run(root, 'name,env,tier,zone,team,rack,capabilities\na,dev,small,z1,red,r1,gpu ssd');
    replaceIn(root, 'clusters/a.yaml', 'tier: small', 'tier: large # ours\n    owner: me');
    replaceIn(root, 'clusters/a.yaml', '    team: red\n', '');
    replaceIn(root, 'clusters/a.yaml', '- ssd', '- ssd\n    - tape');

    const next = 'name,env,tier,zone,team,capabilities\na,prod,medium,,blue,gpu arm';
    const { documents } = await run(root, next);
    expect(clustersIn(root).a.labels).toEqual({ env: 'prod', tier: 'large', owner: 'me', rack: 'r1' });
    expect(clustersIn(root).a.capabilities).toEqual(['arm', 'gpu', 'tape']);
    expect(documents[0].fields.filter(({ action }) => action === 'kept').map(({ field }) => field)).toEqual([
      'labels.tier',
      'labels.team',
    ]);
    const files = readFiles(root);
    expect(files['clusters/a.yaml']).toContain('tier: large # ours');
    expect((await run(root, next)).documents[0].action).toBe('unchanged');
    expect(readFiles(root)).toEqual(files);
  });

  it('gives a file its bytes back when the source has no more to say', async () => {
    const files = {
      'clusters/deep/all.yml': `# Ours\n${cluster('metadata: {name: b}')}---\n${cluster('metadata:\n  name: a # first')}`,
    };
    const root = makeFolder(files);
    await run(root, 'name,env,apis\na,prod,a.io/v1\nb,dev,');
    expect(clustersIn(root)).toMatchObject({ a: { apis: ['a.io/v1'] }, b: { labels: { env: 'dev' } } });
    await run(root, 'name,env,apis\na,,\nb,,');
    expect(readFiles(root)).toEqual(files);
  });

  it("leaves one source's labels to it", async () => {
    const root = makeFolder();
    await run(root, managed);
    await run(root, 'name,env,tier\na,dev,small');
    await run(root, managed);
    expect(clustersIn(root).a.labels).toEqual({ env: 'prod', tier: 'small' });
  });

  it('knows a renamed cluster by its context', async () => {
    const root = makeFolder();
    await run(root, kubeconfig('admin@Prod', 'kind'), { clusters: ['admin*'] });
    replaceIn(root, 'clusters/admin-prod.yaml', 'name: admin-prod', 'name: prod');
    expect((await run(root, kubeconfig('admin@Prod'))).documents).toMatchObject([
      { name: 'prod', action: 'unchanged' },
    ]);
    expect(Object.values(clustersIn(root)).map(({ context }) => context)).toEqual(['admin@Prod']);
  });

  it('never overwrites a file that holds something else', async () => {
    const root = makeFolder({ 'clusters/A.yaml': cluster('metadata: {name: b}') });
    expect((await run(root, 'name\na')).documents[0].file).toBe('clusters/a_2.yaml');
  });

  it.each([
    ['names that collide', {}, kubeconfig('ok', 'a_b', 'A/b'), 'would both be Cluster a-b'],
    [
      'a name with another context',
      { 'clusters/a.yaml': cluster('metadata: {name: a}\nspec: {context: other}') },
      kubeconfig('A'),
      'has another context',
    ],
    ['a broken Cluster file', { 'clusters/a.yaml': cluster('metadata: {nmae: a}') }, 'name\na', 'clusters/a.yaml:3'],
    [
      'a damaged record',
      { 'clusters/a.yaml': cluster('metadata: {name: a, annotations: {fanfold.dev/from-csv: "{"}}') },
      'name\n0\na',
      'is damaged',
    ],
    [
      'shared labels',
      { 'clusters/a.yaml': cluster('metadata: {name: a, labels: &l {b: c}}\nspec: {properties: *l}') },
      'name,env\n0,x\na,x',
      'cannot be edited safely',
    ],
    [
      'a cluster on which the defaults would fail',
      {
        'clusters/d.yaml': ours(
          'ClusterDefaults',
          'metadata: {name: d}\nspec: {clusters: {where: cluster.labels.env == "prod"}}',
        ),
      },
      'name\na',
      'clusters/d.yaml:4',
    ],
  ])('writes nothing on %s', async (_name, files, input, message) => {
    const root = makeFolder(files);
    await expect(run(root, input)).rejects.toThrow(message);
    expect(readFiles(root)).toEqual(files);
  });

  it('says on a dry run what it would do', async () => {
    const files = {
      'clusters/a.yaml': cluster('metadata: {name: a, labels: {env: dev}}'),
      'in.csv': 'name,env,tier\na,prod,big\nB,dev,',
    };
    const root = makeFolder(files);
    expect(
      (await fanfold(root, ['inventory', 'import', 'in.csv', '--dry-run'])).stdout,
    ).toBe(`updated   Cluster a (clusters/a.yaml)
  = labels.env: dev was set by hand or by another source, and stays (this one says prod)
  + labels.tier: big
created   Cluster b (clusters/b.yaml), from "B"
1 created and 1 updated. This was a dry run: nothing was written.
`);
    expect(readFiles(root)).toEqual(files);
  });
});

describe('sync', () => {
  const [ARCH, ZONE] = ['kubernetes.io/arch', 'topology.kubernetes.io/zone'];
  const report = (facts, reachable = true) => ({
    'status/clusters/a.yaml': ours(
      'ClusterReport',
      `metadata: {name: a}\nobservedAt: "2026-01-01T00:00:00Z"\nreachable: ${reachable}\nfacts: ${JSON.stringify(facts)}`,
    ),
  });
  const facts = {
    kubernetesVersion: '1.33',
    apis: ['a.io/v1', 'b.io/v1'],
    labels: { [ARCH]: 'amd64', [ZONE]: 'z1' },
    capabilities: ['gpu'],
  };
  it('reads the reports on collect.branch', async () => {
    const root = makeRepository({
      'fanfold.yaml': 'collect: {branch: status}',
      'clusters/a.yaml': cluster('metadata: {name: a}'),
    });
    git(root, 'switch', '--create', 'status');
    commit(root, report(facts));
    git(root, 'switch', 'main');
    await syncInventory({ root });
    expect(clustersIn(root).a.labels[ZONE]).toBe('z1');
  });

  async function synced() {
    const root = makeFolder({
      'clusters/a.yaml': cluster(`metadata:\n  name: a\n  labels: {${ZONE}: mine} # by hand`),
      'clusters/defaults.yaml': ours('ClusterDefaults', 'metadata: {name: all}\nspec: {apis: [b.io/v1]}'),
      ...report(facts),
    });
    await syncInventory({ root });
    return root;
  }

  it("follows the facts, but not over a person's label or a default", async () => {
    const root = await synced();
    expect(clustersIn(root).a).toMatchObject({ ...facts, labels: { [ARCH]: 'amd64', [ZONE]: 'mine' } });
    expect(readFiles(root)['clusters/a.yaml']).not.toContain('b.io');
    writeFiles(root, report({ kubernetesVersion: '1.34', apis: [], labels: {}, capabilities: [] }));
    await syncInventory({ root });
    expect(clustersIn(root).a).toMatchObject({ kubernetesVersion: '1.34', apis: ['b.io/v1'], capabilities: [] });
    expect(readFiles(root)['clusters/a.yaml']).toContain(`labels: {${ZONE}: mine} # by hand`);
  });

  it("records an API's kinds, and keeps them when they could not be read", async () => {
    const root = await synced();
    for (const kinds of [{ 'c.io/v1': ['Thing'] }, undefined]) {
      writeFiles(root, report({ apis: ['c.io/v1'], kinds }));
      await syncInventory({ root });
      expect(clustersIn(root).a.apis).toEqual(expect.arrayContaining(['c.io/v1', 'c.io/v1/Thing']));
    }
  });

  it.each([
    ['the same facts', report(facts)],
    ['facts that were not read', report({})],
    ['an unreachable cluster', report({ kubernetesVersion: '1.34', labels: {} }, false)],
    ['no report', { status: null }],
  ])('changes no byte on %s', async (_name, files) => {
    const root = await synced();
    writeFiles(root, files);
    const before = readFiles(root);
    await syncInventory({ root });
    expect(readFiles(root)).toEqual(before);
  });

  it("leaves another system's document alone", async () => {
    const root = makeFolder({ 'clusters/a.yaml': managed, ...report(facts) });
    expect((await syncInventory({ root })).diagnostics).toMatchObject([
      { severity: 'warning', file: 'clusters/a.yaml' },
    ]);
    expect(readFiles(root)['clusters/a.yaml']).toBe(managed);
  });
});

describe("other systems' documents in the clusters folder", () => {
  it('mean what an import writes', async () => {
    const imported = makeFolder();
    await run(imported, managed);
    expect(clustersIn(makeFolder({ 'clusters/a.yaml': managed })).a.facts).toEqual(clustersIn(imported).a.facts);
  });

  it('are refused when they hold credentials', () => {
    expect(() => clustersIn(makeFolder({ 'clusters/a.json': kubeconfig('a') }))).toThrow(
      "holds a cluster's credentials",
    );
  });
});

describeWith(['corpus'], "KEP-4322's ClusterProfiles", () => {
  it('build unchanged', async () => {
    const root = makeFolder({
      'templates/app.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app, namespace: default}\n',
      'policies/p.yaml': ours(
        'PlacementPolicy',
        'metadata: {name: p}\nspec: {workloads: {}, clusters: {where: cluster.properties.location == "apac"}}',
      ),
    });
    writeFiles(join(root, 'clusters'), readFiles(join(corpus, 'upstream/kubernetes+enhancements/kep-4322')));
    await build({ root });
    expect(
      Object.keys(readFiles(join(root, 'rendered'))).filter((path) => path.endsWith('app/manifests.yaml')),
    ).toEqual(['generated-cluster-name/app/manifests.yaml']);
    expect(clustersIn(root)['my-cluster-1']).toMatchObject({
      kubernetesVersion: '1.28',
      clusterSet: 'some-clusterset',
    });
  });
});
