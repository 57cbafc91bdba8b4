import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { build } from '../../src/index.js';
import { cluster, placement, yaml } from '../support/fleets.js';
import { makeFolder } from '../support/folders.js';
import { corpus, describeWith } from '../support/tools.js';

const run = (program, args, input) =>
  execFileSync(program, args, { input, encoding: 'utf8', maxBuffer: 1 << 28, stdio: 'pipe' });

/** The objects as kubectl reads them, with no server. An empty patch makes it print what it read. */
function readByKubectl(args, input) {
  const printed = run('kubectl', ['patch', '--local', '--type=merge', '-p', '{}', '-o', 'json', ...args], input);
  const objects = JSON.parse(`[${printed.replaceAll('\n}\n{', '\n},\n{')}]`);
  const key = ({ kind, metadata }) => `${kind}/${metadata.namespace}/${metadata.name}`;
  return Object.fromEntries(objects.map((object) => [key(object), withoutDifferences(object)]));
}

function withoutDifferences({ status, metadata: { creationTimestamp, labels, annotations, ...metadata }, ...object }) {
  const { 'fanfold.dev/workload': _label, ...otherLabels } = labels ?? {};
  const {
    'fanfold.dev/digest': _digest,
    'fanfold.dev/unobserved-hash': _hash,
    ...otherAnnotations
  } = annotations ?? {};
  return { ...object, metadata: { ...metadata, labels: otherLabels, annotations: otherAnnotations } };
}

describeWith(['corpus', 'kubectl', 'kustomize'], 'public manifests', () => {
  const sets = readdirSync(join(corpus, 'manifests'), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.endsWith('-kustomize'))
    .map(({ name }) => name);

  it.each(sets)('%s comes out of kustomize as it went in', async (name) => {
    const source = join(corpus, 'manifests', name);
    const root = makeFolder({ 'clusters/one.yaml': yaml(cluster('one')), 'policies/all.yaml': yaml(placement('all')) });
    cpSync(source, join(root, 'templates', name), { recursive: true });
    run('chmod', ['-R', 'u+w', root]);
    await build({ root });

    const expected = readByKubectl(['-R', '-f', source]);
    const rendered = readByKubectl(['-f', '-'], run('kustomize', ['build', join(root, 'rendered/one')]));
    expect(Object.keys(expected).length).toBeGreaterThan(0);
    expect(rendered).toEqual(expected);
  });
});
