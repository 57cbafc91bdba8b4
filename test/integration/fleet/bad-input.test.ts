import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { build } from '../../../src/index.js';
import { built, errorsOf } from '../../support/builds.js';
import {
  cluster,
  configMap,
  deployment,
  ours,
  placement,
  smallFleet,
  traitPolicy,
  workload,
  yaml,
} from '../../support/fleets.js';
import { makeFolder, readFiles, writeFiles } from '../../support/folders.js';

const head = 'apiVersion: fanfold.dev/v1\nkind: Cluster\nmetadata:\n  name: x\n';
const zoneEnv = { type: 'env', properties: { set: { ZONE: '${{ cluster.labels.zone }}' } } };

const cases = {
  'broken YAML': [{ 'clusters/x.yaml': `${head}  labels: {a: b\n` }, /^clusters\/x.yaml:\d+: /],
  'a duplicate key': [{ 'clusters/x.yaml': `${head}  name: y2\n` }, /^clusters\/x.yaml:5: .*name/],
  'conflict markers': [
    { 'clusters/x.yaml': `${head}<<<<<<< HEAD\n=======\n>>>>>>> b\n` },
    /^clusters\/x.yaml:5: .*conflict/,
  ],
  'an unknown kind': [
    { 'clusters/x.yaml': head.replace('Cluster', 'Clustr') },
    /^clusters\/x.yaml:2: unknown kind.*Did you mean "Cluster"/,
  ],
  'an unknown field': [
    { 'clusters/x.yaml': `${head}spec:\n  propertys: {}\n` },
    /^clusters\/x.yaml:6: .*propertys.*"properties"/,
  ],
  'a wrong type': [{ 'clusters/x.yaml': `${head}spec:\n  kubernetesVersion: 1.30\n` }, /^clusters\/x.yaml:6: .*quot/],
  'a wrong apiVersion': [{ 'clusters/x.yaml': head.replace('/v1', '/v2') }, /^clusters\/x.yaml:1: /],
  'a kind in the wrong folder': [{ 'policies/x.yaml': head }, /^policies\/x.yaml:2: .*Move it to clusters\//],
  'a name that Windows reserves': [{ 'clusters/x.yaml': yaml(cluster('aux')) }, /^clusters\/x.yaml:4: "aux" cannot be/],
  'a name that is a path': [{ 'clusters/x.yaml': yaml(cluster('../x')) }, /^clusters\/x.yaml:4: .*cannot be/],
  'an invalid label': [{ 'clusters/x.yaml': yaml(cluster('x', { env: 'a b' })) }, /^clusters\/x.yaml:6: the label env/],
  'a duplicate name': [
    { 'clusters/x.yaml': yaml(cluster('eu-1')) },
    /^clusters\/x.yaml:4: .*already defined at clusters\/all.yaml:9/,
  ],
  'a file and a folder of one name': [
    { 'templates/shop.yaml': yaml(configMap('c')) },
    /the workload "shop" is already defined/,
  ],
  'two names that differ in case': [
    { 'templates/Shop/a.yaml': yaml(configMap('c')) },
    /^templates\/Shop:1: "Shop" cannot be/,
  ],
  'a Workload of another name': [
    { 'templates/shop/workload.yaml': yaml(workload('store', {})) },
    /workload.yaml:4: .*Name it "shop"/,
  ],
  'a missing label in an expression': [
    { 'policies/t.yaml': yaml(traitPolicy('t', { traits: [zoneEnv] })) },
    /^policies\/t.yaml:10: .*cluster.labels.zone.*dev-1, eu-1 and us-1/,
  ],
  'an object twice in a workload': [
    { 'templates/shop/again.yaml': yaml(deployment('web')) },
    /^templates\/shop\/web.yaml:1: .*templates\/shop\/again.yaml:1/,
  ],
  'an object in two workloads': [
    { 'templates/twin.yaml': yaml(deployment('web', { namespace: 'shop' })) },
    /^templates\/twin.yaml:1: Deployment shop\/web .*templates\/shop\/web.yaml:1/,
  ],
  'no namespace beside default': [
    {
      'templates/a.yaml': yaml(configMap('c')),
      'templates/b.yaml': yaml(configMap('c', {}, { namespace: 'default' })),
    },
    /^templates\/b.yaml:1: .*templates\/a.yaml:1/,
  ],
  'a misspelt field of a manifest': [
    { 'templates/shop/web.yaml': yaml(deployment('web')).replace('replicas', 'replicaz') },
    /^templates\/shop\/web.yaml:6: Deployment shop\/web: spec.replicaz.*"replicas"/,
  ],
  'an invalid label on a manifest': [
    { 'templates/x.yaml': yaml(configMap('c', {}, { labels: { a: 'b c' } })) },
    /^templates\/x.yaml:6: .*labels.a/,
  ],
  'an invalid name on a manifest': [
    { 'templates/x.yaml': yaml(configMap('C')) },
    /^templates\/x.yaml:4: .*metadata.name/,
  ],
  'a generated name': [
    { 'templates/x.yaml': 'apiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a-\n' },
    /^templates\/x.yaml:3: .*generateName/,
  ],
  'a file that is no manifest': [
    { 'templates/shop/values.yaml': 'size: 3\n' },
    /^templates\/shop\/values.yaml:1: .*no kind/,
  ],
  'an object that kustomize would drop': [
    { 'templates/x.yaml': yaml(configMap('c', {}, { annotations: { 'config.kubernetes.io/local-config': 'true' } })) },
    /^templates\/x.yaml:6: .*drop/,
  ],
  'a missing clusters folder': [{ clusters: null }, /^clusters:1: the clusters folder is missing/],
  'a missing templates folder': [{ templates: null }, /^templates:1: the templates folder is missing/],
  'a misspelt label value': [
    { 'policies/everywhere.yaml': yaml(placement('everywhere', { clusters: { matchLabels: { env: 'prdo' } } })) },
    /^policies\/everywhere.yaml:\d+: .*no cluster.*prod/,
  ],
  'an unknown setting': [{ 'fanfold.yaml': 'validaton: warn\n' }, /^fanfold.yaml:1: .*"validation"/],
  'output outside the fleet': [{ 'fanfold.yaml': 'paths: {rendered: ../out}\n' }, /^fanfold.yaml:1: .*not inside/],
  'output among the sources': [{ 'fanfold.yaml': 'paths: {rendered: templates/out}\n' }, /^fanfold.yaml:1: .*overlaps/],
  'all as a standing approval': [{ 'fanfold.yaml': 'approvals: [all]\n' }, /^fanfold.yaml:1: .*not an approval token/],
};

describe('bad input gives one error and changes nothing', () => {
  it.each(Object.entries(cases))('%s', async (_name, [files, error]) => {
    const { root } = await built();
    writeFiles(root, files);
    expect(await errorsOf(root, { approve: ['all'] })).toEqual([expect.stringMatching(error)]);
  });

  it('reports the faults of every stage in one run', async () => {
    const { root } = await built();
    const names = [
      'a duplicate key',
      'a missing label in an expression',
      'an object in two workloads',
      'a generated name',
    ];
    for (const name of names) writeFiles(root, cases[name][0]);
    writeFiles(root, { 'policies/y.yaml': yaml(ours('TraitPolicie', 'y', {})) });
    const files = (await errorsOf(root)).map((error) => error.split(':')[0]);
    expect(files).toEqual([
      'clusters/x.yaml',
      'policies/t.yaml',
      'policies/y.yaml',
      'templates/twin.yaml',
      'templates/x.yaml',
    ]);
  });

  it("never shows a Secret's value", async () => {
    const secret = (body) => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n${body}\n`;
    const bodies = [
      'data:\n  a: hunter2!',
      'stringData:\n  a: "hunter2\n',
      'stringData: hunter2',
      'stringData:\n  a: [hunter2]',
    ];
    for (const body of bodies) {
      const { root } = await built();
      writeFiles(root, { 'templates/shop/s.yaml': secret(body) });
      expect((await errorsOf(root)).join()).not.toContain('hunter2');
    }
  });
});

describe('links', () => {
  const outside = () => makeFolder({ 'c.yaml': yaml(configMap('c')) });

  it.each([
    [
      'to a file outside',
      (root) => symlinkSync(join(outside(), 'c.yaml'), join(root, 'templates/shop/link.yaml')),
      /link.yaml:1: .*leaves/,
    ],
    [
      'to a folder outside',
      (root) => symlinkSync(outside(), join(root, 'templates/far')),
      /^templates\/far:1: .*leaves/,
    ],
    ['to nothing', (root) => symlinkSync('gone.yaml', join(root, 'clusters/link.yaml')), /link.yaml:1: .*nowhere/],
    ['in a circle', (root) => symlinkSync('..', join(root, 'templates/shop/up')), /up:1: .*leads back/],
  ])('one %s is refused', async (_name, link, error) => {
    const { root } = await built();
    link(root);
    const thrown = await build({ root }).catch((each) => each);
    expect(thrown.message).toMatch(new RegExp(error.source.replace(':1: ', ':1:1: ')));
  });

  it('one inside the fleet is followed', async () => {
    const { root, objects } = await built({ 'common/c.yaml': yaml(configMap('c')) });
    symlinkSync('../../common', join(root, 'templates/shop/common'));
    await build({ root });
    expect(objects('eu-1')).toHaveProperty(['ConfigMap/c']);
  });

  it('an output folder that leads outside is refused', async () => {
    const { root } = await built();
    const far = outside();
    writeFiles(root, { rendered: null });
    symlinkSync(far, join(root, 'rendered'));
    await expect(build({ root })).rejects.toThrow(/rendered folder is not inside/);
    expect(Object.keys(readFiles(far))).toEqual(['c.yaml']);
  });

  it('one planted in the output is replaced, not written through', async () => {
    const { root, objects } = await built();
    const far = outside();
    writeFiles(root, { 'rendered/eu-1/shop': null });
    symlinkSync(far, join(root, 'rendered/eu-1/shop'));
    await build({ root });
    expect(Object.keys(readFiles(far))).toEqual(['c.yaml']);
    expect(objects('eu-1')).toHaveProperty(['Deployment/web']);
  });
});

it.each(['fanfold.yaml', 'clusters/more.yaml', 'policies/more.json', 'templates/shop/more.yaml'])(
  'warns of %s with 0 bytes',
  async (file) => {
    const { diagnostics } = await build({ root: makeFolder(smallFleet({ [file]: '' })) });
    expect(diagnostics).toMatchObject([{ severity: 'warning', file, message: 'this file is empty' }]);
  },
);
