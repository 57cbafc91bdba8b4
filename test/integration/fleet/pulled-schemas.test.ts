import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Diagnostics } from '../../../src/core/diagnostics.js';
import { readShippedSchemas } from '../../../src/core/kube/schemas/shipped.js';
import { loadPulledSchemas } from '../../../src/fleet/schemas/pulled.js';
import { loadSettings } from '../../../src/fleet/settings.js';
import { build } from '../../../src/index.js';
import { errorsOf } from '../../support/builds.js';
import { cluster, configMap, placement, yaml } from '../../support/fleets.js';
import { makeFolder } from '../../support/folders.js';

const spec = { group: 'a.io', names: { kind: 'Box', plural: 'boxes' }, versions: [] };
const stored = (format) => JSON.stringify({ format, name: 'boxes.a.io', cluster: 'a', spec }, undefined, 1);

function load(root) {
  const diagnostics = new Diagnostics();
  const schemas = loadPulledSchemas(root, loadSettings(root, diagnostics), diagnostics);
  return [...schemas.map(({ metadata }) => metadata.name), ...diagnostics.list().map(({ message }) => message)];
}

it.each([
  ['a file checked out on Windows', `\ufeff${stored(1).replaceAll('\n', '\r\n')}`, 'boxes.a.io'],
  ['a cut-off file', stored(1).slice(0, 40), 'this pulled schema is damaged'],
  ['other JSON', '{"format": 1}', 'this pulled schema is damaged'],
  ['a newer format', stored(2), 'this schema has format 2, from a newer Fanfold'],
])('reads %s', (_name, text, expected) => {
  expect(load(makeFolder({ 'pulled-schemas/boxes.a.io.json': text, 'pulled-schemas/README.md': '' }))).toEqual([
    expected,
  ]);
});

it('follows no link out of the fleet', () => {
  const root = makeFolder();
  symlinkSync(makeFolder({ 'boxes.a.io.json': stored(1) }), join(root, 'pulled-schemas'));
  expect(load(root)).toEqual(["this is not a folder inside the fleet's repository"]);
});

const builtIn = JSON.stringify({ format: 1, cluster: 'a', ...readShippedSchemas('1.36') }, undefined, 1);
const fleetWith = (text) => ({
  'clusters/a.yaml': yaml(cluster('a', {}, { kubernetesVersion: '1.99' })),
  'policies/all.yaml': yaml(placement('all')),
  'templates/a.yaml': yaml({ ...configMap('a'), colour: 'red' }),
  'pulled-schemas/kubernetes/1.99.json': text,
});

it.each([
  ['a file checked out on Windows', `\ufeff${builtIn.replaceAll('\n', '\r\n')}`, 'colour is not a known field'],
  ['a cut-off file', builtIn.slice(0, 4000), 'damaged | Run `fanfold schemas pull CLUSTER --built-in`'],
  ['a kind with no schema', '{"format": 1, "kinds": {"v1/Pod": {}}, "definitions": {}}', 'damaged'],
])("reads Kubernetes' own schemas from %s", async (_name, text, expected) => {
  expect(await errorsOf(makeFolder(fleetWith(text)))).toContainEqual(expect.stringContaining(expected));
});

it('runs the rules of a pulled CRD, and names one that it cannot read', async () => {
  const size = { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self < 3' }, { rule: 'self in newer' }] };
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties: { size } } } },
  ];
  const root = makeFolder({
    'pulled-schemas/boxes.a.io.json': JSON.stringify({
      ...JSON.parse(stored(1)),
      spec: { ...spec, scope: 'Cluster', versions },
    }),
    'clusters/a.yaml': yaml(cluster('a')),
    'policies/all.yaml': yaml(placement('all', { workloads: {}, clusters: {} })),
    'templates/box.yaml': yaml({ apiVersion: 'a.io/v1', kind: 'Box', metadata: { name: 'it' }, size: 3 }),
  });
  const { diagnostics } = await build({ root }).catch((error) => error);
  expect(diagnostics.map(({ severity, message }) => `${severity}: ${message}`)).toEqual([
    expect.stringMatching(/^warning: a rule of the CRD boxes.a.io is not checked for Box it: Fanfold cannot read it/),
    expect.stringMatching(/^error: Box it: size breaks a rule of its CRD: self < 3/),
  ]);
});
