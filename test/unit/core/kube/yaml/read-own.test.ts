import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readFast } from '../../../../../src/core/kube/yaml/fast-reader.js';
import { readOwn, splitDocuments } from '../../../../../src/core/kube/yaml/read-own.js';
import { toYaml } from '../../../../../src/core/kube/yaml/write.js';
import { awkwardText, read, writableValue } from '../../../../support/yaml.js';

describe('the quick reader', () => {
  it('reads all that the writer writes', () => {
    const property = fc.property(writableValue, (value) => {
      expect(readFast(toYaml({ value }))).toEqual({ value });
    });
    fc.assert(property, { seed: 5, numRuns: 2000 });
  });

  it('agrees with the general reader on edited text, or declines', () => {
    const insertion = fc.oneof(fc.constantFrom('', ' ', '  ', '\n', '- ', '\n  a', '\na: 1'), awkwardText);
    let accepted = 0;
    const property = fc.property(writableValue, fc.nat(), fc.nat(2), insertion, (v, place, removed, inserted) => {
      const text = toYaml({ v });
      const at = place % text.length;
      const edited = text.slice(0, at) + inserted + text.slice(at + removed);
      const value = readFast(edited);
      if (value === undefined) return;
      accepted++;
      expect(read(edited).values).toEqual([value]);
    });
    fc.assert(property, { seed: 6, numRuns: 5000 });
    expect(accepted).toBeGreaterThan(500);
  });
});

describe('readOwn', () => {
  it.each([
    ['a header and CRLF', '# Generated.\r\n\r\na: |\r\n  b\r\n  c\r\n', { a: 'b\nc\n' }],
    ['a hand edit', "a:   [0440, 'b'] # why\n", { a: [288, 'b'] }],
    ['a scalar', 'a\n', 'a'],
    ['a long key', toYaml({ ['k'.repeat(1010)]: 1 }), { ['k'.repeat(1010)]: 1 }],
    ['broken text', 'a: [\n', undefined],
    ['a duplicate key', 'a: 1\na: 2\n', undefined],
    ['__proto__', '"__proto__": {}\n', undefined],
    ['two documents', 'a: 1\n---\nb: 1\n', undefined],
    ['endless nesting', `${'- '.repeat(50_000)}a\n`, undefined],
    ['nothing', '# Only this.\n', undefined],
  ])('handles %s', (_, text, value) => {
    expect(readOwn(text)).toEqual(value);
  });
});

describe('splitDocuments', () => {
  it.each([
    ['a header', '# Generated.\na: 1\n---\nb: 1\n', ['a: 1\n', 'b: 1\n']],
    ['empty parts', '# Generated.\n---\na: 1\n---\n---\n# Gone.\n--- # why\nb: 1\n---', ['a: 1\n', 'b: 1\n']],
    ['CRLF', '\ufeffa: 1\r\n---\r\nb: 1\r\n', ['a: 1\n', 'b: 1\n']],
    ['dashes in text', 'a: |\n  ---\n  # b\n', ['a: |\n  ---\n  # b\n']],
    ['nothing', '', []],
  ])('handles %s', (_, text, parts) => {
    expect(splitDocuments(text)).toEqual(parts);
  });
});
