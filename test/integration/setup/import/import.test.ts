import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { build } from '../../../../src/api/build.js';
import { planFleet } from '../../../../src/api/plan-fleet.js';
import { importFrom } from '../../../../src/setup/import/import.js';
import { chartFiles, documentsIn } from '../../../support/charts.js';
import { configMap, deployment, job, secret, yaml } from '../../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../../support/folders.js';
import { makeRepository } from '../../../support/git.js';
import { describeWith } from '../../../support/tools.js';

// What every import shares, with a stand-in for the reader of Flux or Argo CD.

const inShop = (name, data) => configMap(name, data, { namespace: 'shop' });

function unit(cluster, name, files, { spec, after = [], objects, ...draft } = {}) {
  return {
    cluster,
    id: name,
    file: `${cluster}/${name}.yaml`,
    objects: objects ?? Object.values(files).flatMap(documentsIn),
    settings: {},
    after,
    draft: { name, spec: spec ?? {}, isPlain: !spec?.helm && !spec?.kustomize, files: Object.keys(files), ...draft },
    contents: files,
  };
}

async function run(units, { labels = {}, root = join(makeFolder(), 'fleet'), check } = {}) {
  const clusters = [...new Set(units.map(({ cluster }) => cluster))].map((name) => ({
    name,
    labels: labels[name] ?? {},
    spec: {},
  }));
  const unitsIn = (output, cluster) =>
    [...output.units(cluster).keys()]
      .filter((id) => id !== '_flux')
      .map((id) => ({
        cluster,
        id,
        objects: output.objects(cluster, id).map(({ object }) => object),
        settings: {},
        after: output
          .objects(cluster, '_flux')
          .filter(({ object }) => object.metadata.name === `fanfold-${id}`)
          .flatMap(({ object }) => (object.spec.dependsOn ?? []).map(({ name }) => name.replace('fanfold-', ''))),
      }));
  const tool = {
    read: async () => ({ clusters, output: { flux: { source: 'fleet' } }, units, skipped: [], left: [] }),
    synced: async (output) => output.clusters.flatMap((cluster) => unitsIn(output, cluster)),
    isHarmless: () => false,
    handover: (_repository, moves) => moves.map(({ unit, successor }) => `${unit.id} ${successor.id}\n`).join(''),
  };
  const folder = makeFolder(Object.assign({}, ...units.map(({ contents }) => contents)));
  const result = await importFrom({ root, tool: 'flux', folder, check }, tool, { plan: planFleet });
  const files = readFiles(root);
  const differences = result.clusters.flatMap((each) => each.differences);
  return {
    ...result,
    root,
    files,
    differences,
    specOf: (name) => parse(files[`templates/${name}/workload.yaml`]).spec,
  };
}

const web = { 'apps/web/web.yaml': `# Ours.\n${yaml(inShop('web'))}` };
const db = { 'apps/db/db.yaml': yaml(inShop('db')) };

describe('the fleet', () => {
  it('has one workload for an application, with its files as they were, and is built', async () => {
    const { files, root, differences, written } = await run([unit('a', 'web', web), unit('b', 'web', web)]);
    expect(files['templates/web/web.yaml']).toBe(web['apps/web/web.yaml']);
    expect(parse(files['policies/placement.yaml']).spec).toEqual({ workloads: { names: ['web'] }, clusters: {} });
    expect([differences, written.workloads, files['HANDOVER.md']]).toEqual([[], ['web'], 'web web\nweb web\n']);
    expect((await build({ root })).outcome).toBe('unchanged');
  });

  it.each([
    [
      'a label that fits',
      { a: { env: 'prod' }, b: { env: 'prod' }, c: { env: 'dev' } },
      { matchLabels: { env: 'prod' } },
    ],
    ['a label of its own', {}, { matchExpressions: [{ key: 'profile', operator: 'In', values: ['a', 'b'] }] }],
  ])('selects by %s, so that a copied Cluster gets the same', async (_, labels, selector) => {
    const { files, root } = await run([unit('a', 'web', web), unit('b', 'web', web), unit('c', 'db', db)], { labels });
    expect(documentsIn(files['policies/placement.yaml']).at(-1).spec.clusters).toEqual(selector);
    writeFiles(root, { 'clusters/d.yaml': files['clusters/a.yaml'].replace('name: a', 'name: d') });
    await build({ root });
    expect(readFiles(root)['rendered/d/web/manifests.yaml']).toBe(files['rendered/a/web/manifests.yaml']);
    expect(existsSync(join(root, 'rendered/d/db'))).toBe(false);
  });

  it('lists the plain files that only some clusters get', async () => {
    const more = { ...web, 'apps/web/_extra.yaml': yaml(inShop('extra')) };
    const { specOf, differences } = await run([unit('a', 'web', web), unit('b', 'web', more)]);
    expect(specOf('web').files.map(({ clusters }) => clusters)).toEqual([undefined, { matchLabels: { profile: 'b' } }]);
    expect(differences).toEqual([]);
  });

  it('splits an application that waits for something which only one cluster runs', async () => {
    const units = [unit('a', 'db', db), unit('a', 'web', web, { after: ['db'] }), unit('b', 'web', web)];
    const { written, specOf, differences } = await run(units);
    expect([written.workloads, specOf('web-a').dependsOn, differences]).toEqual([['db', 'web-a', 'web-b'], ['db'], []]);
  });

  it('says where its output is, in a subfolder of a repository', async () => {
    const { files } = await run([unit('a', 'web', web)], { root: join(makeRepository(), 'infra/fleet') });
    expect(parse(files['fanfold.yaml']).output.flux.path).toBe('infra/fleet/rendered');
  });
});

describeWith(['helm', 'kustomize'], 'what differs between clusters', () => {
  it('becomes a label in a path', async () => {
    const overlay = (cluster) => {
      const files = {
        'apps/base/kustomization.yaml': 'resources: [a.yaml]',
        'apps/base/a.yaml': yaml(inShop('web')),
        [`apps/${cluster}/kustomization.yaml`]: `resources: [../../apps/base]\nnamePrefix: ${cluster}-`,
      };
      return unit(cluster, 'web', files, {
        spec: { kustomize: { path: `apps/${cluster}` } },
        objects: [inShop(`${cluster}-web`)],
      });
    };
    const { specOf, files, differences } = await run([overlay('dev'), overlay('prod')]);
    expect(specOf('web')).toEqual({ kustomize: { path: 'apps/${{ cluster.labels.overlay }}' } });
    expect([parse(files['clusters/dev.yaml']).metadata.labels, differences]).toEqual([{ overlay: 'dev' }, []]);
  });

  it('becomes an expression, a property or a TraitPolicy in a chart', async () => {
    const release = (cluster, releaseName, size) => {
      const values = { host: `${cluster}.example.com`, size, text: '$${{ x }}' };
      const data = {
        version: '1.0.0',
        release: `shop/${releaseName}`,
        values: JSON.stringify({ ...values, text: '${{ x }}' }),
      };
      const spec = { namespace: 'shop', createNamespace: false, helm: { chart: 'charts/app', releaseName, values } };
      return unit(cluster, 'web', chartFiles('charts/app'), { spec, objects: [inShop('app', data)] });
    };
    const { specOf, files, differences } = await run([release('eu', 'one', 1), release('us', 'two', 2)]);
    expect(specOf('web').helm).toEqual({
      releaseName: '${{ cluster.properties.webReleaseName }}',
      values: { host: '${{ cluster.name }}.example.com', text: '$${{ x }}' },
    });
    expect(documentsIn(files['policies/workloads/web.yaml']).map(({ spec }) => spec.values)).toEqual([
      { size: 1 },
      { size: 2 },
    ]);
    expect(differences).toEqual([]);
  });
});

describe('what does not build', () => {
  it('is skipped on its own cluster alone, with the cause', async () => {
    const twin = { 'apps/twin/web.yaml': web['apps/web/web.yaml'] };
    const { skipped, files, differences } = await run([
      unit('a', 'one', web),
      unit('a', 'two', twin),
      unit('b', 'two', twin),
    ]);
    expect(skipped).toEqual([{ file: 'a/two.yaml', reason: expect.stringContaining('is also defined at') }]);
    expect(Object.keys(files)).toEqual(
      expect.arrayContaining(['rendered/a/one/manifests.yaml', 'rendered/b/two/manifests.yaml']),
    );
    expect([differences, files['fanfold.yaml'].includes('validation')]).toEqual([[], false]);
  });

  it('does not take along a workload that shares its file', async () => {
    const shared = { 'apps/a.yaml': yaml(configMap('a')) };
    const into = (namespace) =>
      unit('a', namespace.toLowerCase(), shared, {
        spec: { namespace, createNamespace: false },
        objects: [configMap('a', undefined, { namespace })],
      });
    const { skipped, written } = await run([into('Bad'), into('good')]);
    expect([skipped.map(({ file }) => file), written.workloads]).toEqual([['a/bad.yaml'], ['good']]);
  });

  it('is taken with a warning if it only breaks its schema', async () => {
    const { files, skipped, diagnostics } = await run([
      unit('a', 'web', { 'web.yaml': yaml({ ...inShop('web'), colour: 'red' }) }),
    ]);
    expect([parse(files['fanfold.yaml']).validation, skipped]).toEqual(['warn', []]);
    expect(diagnostics[0].message).toContain('colour');
  });
});

describe('the comparison', () => {
  const placed = (object) => ({ ...object, metadata: { ...object.metadata, namespace: 'shop' } });
  const once = placed(job('once', 'once:1'));
  const app = {
    'app/web.yaml': yaml(deployment('web', { namespace: 'shop' })),
    'app/key.yaml': yaml(placed(secret('key', 'hunter2'))),
    'app/job.yaml': yaml({ ...once, spec: { ...once.spec, ttlSecondsAfterFinished: 5 } }),
  };
  const units = [unit('a', 'db', db), unit('a', 'app', app, { after: ['db'] })];
  const workload = (spec) => yaml({ apiVersion: 'fanfold.dev/v1', kind: 'Workload', metadata: { name: 'app' }, spec });

  it.each([
    ['nothing', {}, []],
    [
      'a value',
      { 'web.yaml': app['app/web.yaml'].replace('replicas: 1', 'replicas: 2') },
      ['spec.replicas was 1, and is 2'],
    ],
    ['a secret', { 'key.yaml': yaml(placed(secret('key', 'hunter3'))) }, [expect.stringMatching(/^\S+ differs$/)]],
    ['a dropped object', { 'web.yaml': null }, [' is missing from the fleet']],
    ['an added object', { 'more.yaml': yaml(inShop('more')) }, [' is only in the fleet']],
    ['a lost order', { 'workload.yaml': workload({}) }, ['dependsOn no longer waits for db']],
    [
      'an object that is now kept',
      { 'workload.yaml': workload({ dependsOn: ['db'], traits: [{ type: 'keep', target: { kind: 'Deployment' } }] }) },
      [expect.stringContaining('sync-options'), expect.stringContaining('prune')],
    ],
  ])('finds %s', async (_, edits, expected) => {
    const { root } = await run(units);
    writeFiles(join(root, 'templates/app'), edits);
    const before = readFiles(root);
    const { differences, files } = await run(units, { root, check: true });
    expect(differences.map(({ field = '', message }) => `${field} ${message}`)).toEqual(expected);
    expect(files).toEqual(before);
  });
});

it('refuses a root that holds a fleet, or lies in the old repository, and a folder that is missing', async () => {
  const [root, folder] = [makeFolder({ 'clusters/a.yaml': '' }), makeFolder()];
  const attempt = (options) => importFrom({ root, folder, ...options }, {}, {});
  await expect(attempt()).rejects.toThrow('already holds a fleet: it has clusters');
  await expect(attempt({ root: join(folder, 'fleet') })).rejects.toThrow('is inside the repository to import');
  await expect(attempt({ folder: join(folder, 'typo') })).rejects.toThrow('is not a folder');
  expect(readFiles(folder)).toEqual({});
});

it("passes on git's refusal of the old repository, whose address it would not know", async () => {
  const folder = makeRepository(web);
  vi.stubEnv('GIT_TEST_ASSUME_DIFFERENT_OWNER', '1');
  onTestFinished(() => vi.unstubAllEnvs());
  await expect(importFrom({ root: makeFolder(), folder }, {}, {})).rejects.toThrow('safe.directory');
});
