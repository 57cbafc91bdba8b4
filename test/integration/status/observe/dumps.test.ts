import { describe, expect, it } from 'vitest';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { findDumps, readDump } from '../../../../src/status/observe/dumps.js';
import { configMap, yaml } from '../../../support/fleets.js';
import { makeFolder } from '../../../support/folders.js';

const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { token: 'hunter2' } };
const list = (...items) => ({ apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } });
const whole = list(configMap('a'), secret, configMap('b'));

function read(files) {
  const diagnostics = new Diagnostics();
  const [dump] = findDumps(makeFolder(files), diagnostics, 'dumps').values();
  return { snapshot: readDump(dump, diagnostics), problems: diagnostics.list() };
}

describe('a dump', () => {
  it.each([
    ['JSON', { 'a.json': JSON.stringify(whole, null, 4) }],
    ['YAML', { 'a.yaml': yaml(whole) }],
    ['YAML under the name of JSON', { 'a.json': yaml(whole) }],
    ['several documents', { 'a.yml': yaml(configMap('a'), list(secret, configMap('b'))) }],
    ['UTF-16, as Windows saves it', { 'a.JSON': Buffer.from(`\ufeff${JSON.stringify(whole)}`, 'utf16le') }],
    [
      'a typed list',
      {
        'a.json': JSON.stringify({
          apiVersion: 'v1',
          kind: 'ConfigMapList',
          items: [{ metadata: { name: 'a' } }, { metadata: { name: 'b' } }],
        }),
      },
    ],
  ])('is read from %s, less its Secrets', (_title, files) => {
    expect([...read(files).snapshot.objects.keys()]).toEqual(['/ConfigMap//a', '/ConfigMap//b']);
  });

  it.each([
    ['a.json', JSON.stringify(whole)],
    ['a.yaml', yaml(whole).replace(/\nmetadata:.*/s, '')],
  ])('that is cut anywhere is an error that quotes nothing: %s', (file, text) => {
    for (let length = 0; length < text.length; length += 3) {
      const { snapshot, problems } = read({ [file]: text.slice(0, length) });
      expect([snapshot, problems.map((each) => each.file)]).toEqual([undefined, [`dumps/${file}`]]);
      expect(JSON.stringify(problems)).not.toContain('hunter');
    }
  });

  it.each([
    ['a first page', { ...whole, metadata: { continue: 'abc' } }],
    ["a server's refusal", { apiVersion: 'v1', kind: 'Status', metadata: {}, code: 403 }],
    ['labels that are not text', list(configMap('a', {}, { labels: { a: {} } }))],
    ['null', null],
  ])('that holds %s is an error', (_title, value) => {
    expect(read({ 'a.json': JSON.stringify(value) }).problems).toMatchObject([
      { severity: 'error', file: 'dumps/a.json' },
    ]);
  });

  it('that is a folder is an error that names it', () => {
    expect(read({ 'a.json/b.json': '{}' }).problems).toMatchObject([
      { file: 'dumps/a.json', message: 'this dump is not a file' },
    ]);
  });

  it('may not have a twin', () => {
    expect(read({ 'a.json': JSON.stringify(whole), 'a.yaml': yaml(whole) }).problems[0].message).toBe(
      'dumps/a.json is a dump of a too',
    );
  });

  it('gives the facts on which its Nodes agree, and the APIs of its CRDs', () => {
    const node = (name, zone, kubeletVersion, capacity) => ({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: {
        name,
        labels: {
          'topology.kubernetes.io/region': 'eu-west-1',
          'topology.kubernetes.io/zone': zone,
          'kubernetes.io/arch': 'arm64',
        },
      },
      status: { capacity, nodeInfo: { kubeletVersion } },
    });
    const spec = {
      group: 'example.com',
      versions: [
        { name: 'v1', served: true },
        { name: 'v0', served: false },
      ],
    };
    const definition = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'a' },
      spec,
    };
    const items = list(
      node('a', 'a', 'v1.34.1-eks-1', {}),
      node('b', 'b', 'v1.9.0', { 'nvidia.com/gpu': '1' }),
      definition,
    );
    expect(read({ 'a.json': JSON.stringify(items) }).snapshot.facts).toEqual({
      kubernetesVersion: '1.34',
      apis: ['example.com/v1'],
      labels: { 'topology.kubernetes.io/region': 'eu-west-1', 'kubernetes.io/arch': 'arm64' },
      capabilities: ['gpu'],
    });
  });
});
