import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { Diagnostics } from '../../../../../src/core/diagnostics.js';
import { setIn } from '../../../../../src/core/json.js';
import { newYamlFile, YamlEditor } from '../../../../../src/core/kube/yaml/edit/editor.js';
import { readDocuments } from '../../../../../src/core/kube/yaml/read.js';

function edited(content, change, line = 1) {
  const file = new YamlEditor(Buffer.from(content));
  return file.edit(line, change) ? file.content : undefined;
}
const set = (path, value) => (document) => setIn(document, path.split('.'), value);

describe('an edit changes only what it must', () => {
  it.each([
    ['a value', 'a:\n  b: x # why\n', set('a.b', '1.30'), 'a:\n  b: "1.30" # why\n'],
    [
      'a new key',
      'a:\n    b: x # why\n# next\nc: z',
      set('a.d', 'no'),
      'a:\n    b: x # why\n    d: "no"\n# next\nc: z',
    ],
    ['a new map', 'a: x', set('b.c', ['d']), 'a: x\nb:\n  c:\n    - d'],
    ['after a block of text', 'a: |\n  x\n\n# end\n', set('b', 'z'), 'a: |\n  x\nb: z\n\n# end\n'],
    ['in braces', 'a: {b: x} # why\n', set('a.c', 'p, q'), 'a: {b: x, c: "p, q"} # why\n'],
    ['in empty braces', 'a: {}\n', set('a.c', 'z'), 'a: {c: z}\n'],
    ['in spread braces', 'a: {\n  b: x # why\n}\n', set('a.c', 'z'), 'a: {\n  b: x, # why\n  c: z\n}\n'],
    ['the first in braces', 'a: {b: x, c: z}\n', set('a.b', undefined), 'a: {c: z}\n'],
    ['the last in braces', 'a: {b: x, c: z}\n', set('a.c', undefined), 'a: {b: x}\n'],
    ['a line', 'a:\n  b: x\n  c: z\n', set('a.b', undefined), 'a:\n  c: z\n'],
    ['a map with comments', 'k: v\na:\n  # one\n  b: x # two\n', set('a', undefined), 'k: v\n  # one\n  # two\n'],
    ['a list', 'a:\n- p # mine\n- q\n', set('a', ['p', 'r']), 'a:\n- p # mine\n- r\n'],
    ['beside a merge key', 'm: &m {b: x}\na:\n  <<: *m\n', set('a.c', 'z'), 'm: &m {b: x}\na:\n  <<: *m\n  c: z\n'],
    ['CRLF and a BOM', '\ufeffa:\r\n  b: x\r\nk: v\n', set('a.c', 'z'), '\ufeffa:\r\n  b: x\r\n  c: z\r\nk: v\n'],
    ['JSON on a line', '{"a":{"b":"x"}}', set('a.c', 'z'), '{"a":{"b":"x", "c": "z"}}'],
    ['spread JSON', '{\n\t"a": "x"\n}\n', set('b.c', 'z'), '{\n\t"a": "x",\n\t"b": {\n\t\t"c": "z"\n\t}\n}\n'],
  ])('%s', (_name, before, change, after) => {
    expect(edited(before, change)?.toString()).toBe(after);
  });

  it('finds each document by the line that it had', () => {
    const file = new YamlEditor(Buffer.from('a: x\n--- # two\na: x\n---\na: x\n'));
    expect([file.edit(1, set('b', 'p')), file.edit(5, set('b', 'q'))]).toEqual([true, true]);
    expect(file.content.toString()).toBe('a: x\nb: p\n--- # two\na: x\n---\na: x\nb: q\n');
  });

  it('keeps UTF-16', () => {
    const little = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
    expect(edited(little('a: é\r\n'), set('b', 'z'))).toEqual(little('a: é\r\nb: z\r\n'));
    expect(edited(little('a: é\n').swap16(), set('b', 'z'))).toEqual(little('a: é\nb: z\n').swap16());
  });

  it.each(['m.c', 'a.c'])('refuses %s, which an alias shares', (path) => {
    expect(edited('m: &m {b: x}\na: *m\n', set(path, 'z'))).toBeUndefined();
  });
});

it('turns any document into any other, in every style', () => {
  const text = fc.oneof(
    fc.constantFrom('a', 'no', '1.30', '', "it's", '{"a":"b"}', '- x', 'a: b', 'a #b'),
    fc.string(),
  );
  const key = fc.constantFrom('a', 'b', 'x.io/c', 'on', '1');
  const list = fc.array(fc.oneof(text, fc.dictionary(key, text, { noNullPrototype: true })), { maxLength: 3 });
  const map = (value) => fc.dictionary(key, value, { noNullPrototype: true });
  const document = map(fc.oneof(text, list, map(fc.oneof(text, list)))).map((spec) => ({ kind: 'Cluster', spec }));
  const styles = [
    newYamlFile,
    (value) => stringify(value, { version: '1.1', indentSeq: false }).replaceAll('\n', '\r\n'),
    (value) => stringify(value, { version: '1.1', collectionStyle: 'flow', defaultStringType: 'QUOTE_SINGLE' }),
    (value) => JSON.stringify(value),
    (value) => JSON.stringify(value, undefined, 2),
  ];
  const property = fc.property(document, document, fc.constantFrom(...styles), (old, next, style) => {
    const result = edited(style(old), () => next);
    expect(readDocuments(result ?? '', 'f', new Diagnostics())[0]?.value).toEqual(next);
  });
  fc.assert(property, { seed: 7, numRuns: 150 });
});
