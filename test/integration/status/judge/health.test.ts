import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { healthOf } from '../../../../src/status/judge/health/rules.js';
import { corpus, describeWith } from '../../../support/tools.js';

describeWith(['corpus'], "Argo CD's own cases", () => {
  it('all agree, and the kinds for which it has no rule go by the general one', () => {
    const rows = readFileSync(join(corpus, 'health/EXPECTED.tsv'), 'utf8')
      .trim()
      .split('\n')
      .slice(1)
      .map((line) => line.split('\t'));
    const verdicts = rows.map(([file]) => {
      // Some have a key twice, or no metadata.
      const value = parse(readFileSync(join(corpus, 'health', file), 'utf8'), { uniqueKeys: false });
      return [file, healthOf({ metadata: {}, ...value }).health];
    });
    expect(rows.length).toBeGreaterThan(50);
    const byName = (file) => (file.includes('degraded') ? 'Degraded' : 'Healthy');
    expect(verdicts).toEqual(rows.map(([file, expected]) => [file, expected === 'none' ? byName(file) : expected]));
  });
});
