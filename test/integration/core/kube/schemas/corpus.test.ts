import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { Catalogue } from '../../../../../src/core/kube/schemas/catalogue.js';
import { SHIPPED_MINORS } from '../../../../../src/core/kube/schemas/shipped.js';
import { corpus, describeWith } from '../../../../support/tools.js';

function objectsIn(text) {
  return parseAllDocuments(text, { uniqueKeys: false })
    .map((document) => document.toJS({ maxAliasCount: -1 }))
    .flatMap((object) => (object?.kind?.endsWith('List') ? object.items : [object]))
    .filter((object) => object?.kind !== undefined && !object.apiVersion.startsWith('kustomize.config.k8s.io'));
}

describeWith(['corpus'], 'public manifests', () => {
  it('raise no alarm under any shipped version, with their own CRDs', () => {
    const root = join(corpus, 'manifests');
    const objects = readdirSync(root, { recursive: true })
      .filter((path) => /\.ya?ml$/.test(path))
      .flatMap((path) => objectsIn(readFileSync(join(root, path), 'utf8')));
    expect(objects.length).toBeGreaterThan(100);

    for (const minor of SHIPPED_MINORS) {
      const catalogue = Catalogue.builtIn(minor).withDefinitions(objects);
      const problems = objects.flatMap((object) =>
        catalogue.validate(object).problems.map(({ message }) => `${object.kind} ${object.metadata.name}: ${message}`),
      );
      expect(problems).toEqual([]);
    }
  });
});
