import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { readShippedSchemas } from '../../src/core/kube/schemas/shipped.js';
import { fanfold } from '../support/cli.js';
import { clusterTools, startClusters } from '../support/cluster.js';
import { makeFolder, readFiles, writeFiles } from '../support/folders.js';
import { describeWith } from '../support/tools.js';

const ours = (kind, name, spec) => JSON.stringify({ apiVersion: 'fanfold.dev/v1', kind, metadata: { name }, spec });
const widget = (spec) =>
  JSON.stringify({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' }, spec });

function definition(kind, fields) {
  const plural = `${kind.toLowerCase()}s`;
  const spec = { type: 'object', description: 'Long prose.', properties: fields };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  return JSON.stringify({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com`, annotations: { note: 'hunter2' } },
    spec: {
      group: 'example.com',
      scope: 'Cluster',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
}

describeWith(clusterTools, 'schemas pull', () => {
  const fields = { colour: { type: 'string', description: 'Long prose.' }, description: { type: 'string' } };
  let clusters;
  let root;
  const run = (...args) => fanfold(root, args, { env: { KUBECONFIG: clusters.kubeconfig } });
  const apply = (text) => clusters.kubectl('live', ['apply', '-f', '-'], text);
  const pulled = () => readFiles(join(root, 'pulled-schemas'));

  beforeAll(async () => {
    clusters = await startClusters(['live']);
    await apply(definition('Widget', fields) + definition('Gadget', fields));
    root = makeFolder({
      'clusters/a.json': ours('Cluster', 'a', { context: 'live' }),
      'clusters/b.json': ours('Cluster', 'b', {}),
      'policies/p.json': ours('PlacementPolicy', 'p', { workloads: {}, clusters: {} }),
      'templates/w.json': widget({ color: 'red' }),
    });
  }, 200_000);
  afterAll(() => clusters?.stop());

  it('makes a misspelt field fail the build', async () => {
    expect((await run('schemas', 'pull')).stderr).toContain('the first pull needs the name of a cluster');
    expect((await run('schemas', 'pull', 'a', '--dry-run')).stdout).toContain('added    widgets.example.com');
    expect((await run('build', '--dry-run')).code).toBe(0);

    expect((await run('schemas', 'pull', 'a')).code).toBe(0);
    expect(Object.keys(pulled())).toEqual(['gadgets.example.com.json', 'widgets.example.com.json']);
    expect(JSON.stringify(pulled())).not.toMatch(/prose|hunter2/);
    expect(await run('build')).toMatchObject({ code: 1, stderr: expect.stringContaining('"colour"') });

    writeFiles(root, { 'templates/w.json': widget({ colour: 'red', description: 'a field like any other' }) });
    expect(await run('build')).toMatchObject({ code: 0, stderr: '' });
  });

  it('changes nothing when nothing is new, or a cluster cannot be read', async () => {
    const before = pulled();
    expect((await run('schemas', 'pull')).stdout).toBe('Found 2 CRDs on a. Nothing to change.\n');
    expect(await run('schemas', 'pull', 'b')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no such context'),
    });
    expect(pulled()).toEqual(before);
  });

  it("follows the cluster, and keeps another's schemas", async () => {
    const other = pulled()['gadgets.example.com.json'].replaceAll('gadgets', 'gizmos').replace('"a"', '"b"');
    writeFiles(root, { 'pulled-schemas/gizmos.example.com.json': other });
    await apply(definition('Widget', { ...fields, size: { type: 'integer' } }));
    await clusters.kubectl('live', ['delete', 'crd', 'gadgets.example.com']);
    const { schemas } = JSON.parse((await run('schemas', 'pull', 'a', '--json')).stdout);
    expect(schemas.map(({ action }) => action)).toEqual(['removed', 'updated']);
    expect(Object.keys(pulled())).toEqual(['gizmos.example.com.json', 'widgets.example.com.json']);
  });

  it("keeps a CRD's rules, which then judge", async () => {
    await apply(
      definition('Widget', {
        ...fields,
        colour: { type: 'string', 'x-kubernetes-validations': [{ rule: "self != 'mauve'" }] },
      }),
    );
    await run('schemas', 'pull', 'a');
    writeFiles(root, { 'templates/w.json': widget({ colour: 'mauve' }) });
    expect(await run('build')).toMatchObject({ code: 1, stderr: expect.stringContaining("self != 'mauve'") });
  });

  it("takes Kubernetes' own schemas too, as they are shipped", async () => {
    const { stdout, stderr } = await run('schemas', 'pull', 'a', '--built-in');
    expect(stdout).toContain('added    Kubernetes 1.34');
    expect(stderr).toContain('Set spec.kubernetesVersion to "1.34"');
    const { kinds, definitions } = JSON.parse(pulled()['kubernetes/1.34.json']);
    const shipped = readShippedSchemas('1.34');
    expect(kinds).toEqual(Object.fromEntries(Object.entries(shipped.kinds).filter(([, { optIn }]) => !optIn)));
    const unmarked = (value) => JSON.stringify(value, (key, each) => (key === 'x-keeps-empty' ? undefined : each));
    expect(
      Object.keys(definitions).filter((name) => unmarked(definitions[name]) !== unmarked(shipped.definitions[name])),
    ).toEqual([]);
    const { builtIn } = JSON.parse((await run('schemas', 'pull', 'a', '--json')).stdout);
    expect(builtIn).toEqual([{ name: '1.34', action: 'unchanged', file: 'pulled-schemas/kubernetes/1.34.json' }]);
  });
});
