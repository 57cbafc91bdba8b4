import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readFast } from '../../../../../src/core/kube/yaml/fast-reader.js';
import { toYaml } from '../../../../../src/core/kube/yaml/write.js';
import { readFiles } from '../../../../support/folders.js';
import { corpus, describeWith } from '../../../../support/tools.js';
import { kubectlReads, parseExactly, read } from '../../../../support/yaml.js';

describeWith(['corpus', 'kubectl'], 'the corpus', () => {
  it('reads each recorded scalar as kubectl did, or refuses it as kubectl did', () => {
    const rows = readFileSync(join(corpus, 'yaml-scalars.tsv'), 'utf8').trimEnd().split('\n').slice(1);
    expect(rows.length).toBeGreaterThan(60);
    for (const [scalar, recorded] of rows.map((row) => row.split('\t'))) {
      const { values, problems } = read(`v: ${scalar}\n`);
      if (recorded.startsWith('ERR'))
        expect(problems, scalar).toMatchObject([{ severity: 'error', message: expect.stringContaining('infinite') }]);
      else expect(values, scalar).toEqual([{ v: parseExactly(recorded) }]);
    }
  });

  it('reads the manifests as kubectl does, and writes them without loss', () => {
    const text = Object.entries(readFiles(join(corpus, 'manifests')))
      .filter(([path]) => path.endsWith('.yaml') && !path.endsWith('kustomization.yaml'))
      .map(([, content]) => content)
      .join('\n---\n');
    const { values, problems } = read(text);
    expect(problems).toEqual([]);
    const objects = values.flatMap((value) => value.items ?? [value]);
    expect(objects.length).toBeGreaterThan(100);
    expect(objects).toEqual(kubectlReads(text));
    const written = objects.map(toYaml);
    expect(kubectlReads(written.join('---\n'))).toEqual(objects);
    expect(written.map(readFast)).toEqual(objects);
  }, 120_000);
});
