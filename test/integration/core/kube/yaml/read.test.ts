import { expect, it } from 'vitest';
import { describeWith } from '../../../../support/tools.js';
import { HEADER, kubectlReads } from '../../../../support/yaml.js';
import { readable } from '../../../../support/yaml-cases.js';

describeWith(['kubectl'], 'the table of values', () => {
  it('is what kubectl reads', () => {
    const objects = kubectlReads(readable.map(([, text]) => `${HEADER}${text}\n`).join('---\n'));
    expect(objects.map(({ v }) => v)).toEqual(readable.map(([, , value]) => value));
  });
});
