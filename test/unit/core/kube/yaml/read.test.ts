import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { at, positionOf } from '../../../../../src/core/origin.js';
import { awkwardText, read } from '../../../../support/yaml.js';
import { readable } from '../../../../support/yaml-cases.js';

describe('values', () => {
  it.each(readable)('reads %s', (_, text, value) => {
    expect(read(text).values.map(({ v }) => v)).toEqual([value]);
  });

  it('keeps keys as written', () => {
    expect(read('on: 1\ny: 2\n010: 3\n1.10: 4').values).toEqual([{ on: 1, y: 2, '010': 3, '1.10': 4 }]);
  });

  it('skips empty documents and leaves Lists whole', () => {
    const { values, problems } = read('# a\n---\n--- # b\nkind: List\nitems: [1]\n...\n---\nnull\n---');
    expect({ values, problems }).toEqual({ values: [{ kind: 'List', items: [1] }], problems: [] });
  });

  it('reads JSON, with tabs, its own escapes and several objects', () => {
    const { values } = read('{\n\t"a": "\\/\\ud83d\\ude00\u2028",\n\t"b":[9007199254740993]\n}\n{"c":{}}\n');
    expect(values).toEqual([{ a: '/😀\u2028', b: [9007199254740993n] }, { c: {} }]);
  });
});

describe('mistakes', () => {
  it.each([
    ['a duplicate key', 'a: 1\nb: 2\n"a": hunter2', '3:1', /duplicate key "a", first set on line 1/],
    ['__proto__', 'a:\n  __proto__: hunter2', '2:3', /__proto__/],
    ['infinity', 'a: -.inf', '1:4', /infinite/],
    ['a key before its merge', 'a: &a {p: 1}\nb:\n  p: hunter2\n  <<: *a', '3:3', /set again by the merge/],
    ['a merge of text', '<<: hunter2', '1:1', /needs a map/],
    ['an unknown alias', 'a: *hunter2', '1:4', /no earlier anchor/],
    ['a merge of an unknown alias', '<<: *hunter2', '1:5', /no earlier anchor/],
    ['a cycle', 'a: &hunter2 [*hunter2]', '1:14', /inside the value/],
    ['a list as a key', '[hunter2]: 1', '1:1', /key is missing/],
    ['a wrong tag', 'a: !!int hunter2', '1:10', /tag names/],
    ['bad base64', 'a: !!binary hunter2', '1:13', /base64/],
    ['a template', 'a: {{ hunter2 }}', '1:4', /unquoted \{\{/],
    ['a template with text after it', 'a: {{ hunter2 }}-x', '1:4', /unquoted \{\{/],
    ['a template on a line of its own', 'a: 1\n{{- if hunter2 }}\nb: 1', '2:1', /unquoted \{\{/],
    ['an expression between brackets', 'a: [${{ hunter2 }}]', '1:5', /needs quotes/],
    ['an expression with a colon', 'a: ${{ b ? hunter2 : c }}', '1:4', /needs quotes/],
    ['an expression that would be a map', '- ${{ b ? hunter2 : c }}', '1:3', /needs quotes/],
    ['a conflict', 'a: 1\n<<<<<<< HEAD\nb: hunter2\n=======\nb: 2\n>>>>>>> topic', '2:1', /conflict/],
    ['a conflict that cuts a block', 'a: |\n  x\n<<<<<<< HEAD\n  y\n=======\n>>>>>>> topic', '3:1', /conflict/],
    ['a conflict across documents', '<<<<<<< HEAD\n---\na: 1\n---\n=======\n>>>>>>> topic', '1:1', /conflict/],
    ['a tab', 'a:\n\tb: hunter2', '2:1', /tab/],
    ['a tab under a value', 'a:\n  b: 1\n\tc: hunter2', '3:1', /tab/],
    ['a tab before a block', 'a: |\n\thunter2', '2:1', /tab/],
    ['a non-breaking indent', 'a:\n\xa0\xa0b: hunter2', '2:1', /non-breaking/],
    ['a non-breaking space after a colon', 'a:\n  b:\xa0hunter2', '2:5', /non-breaking/],
    ['a non-breaking space after a dash', 'a:\n  -\xa0hunter2', '2:4', /non-breaking/],
    ['a control character', 'a: "hunter2\x1b"', '1:12', /U\+001B/],
    ['a next-line character', 'a: "hunter2\x85"', '1:12', /U\+0085/],
    ['a question mark that starts an item', 'a: [?hunter2]', '1:5', /readers disagree/],
    ['a lone colon that ends an item', 'a: [hunter2 :]', '1:13', /readers disagree/],
    ['a block of spaces', 'hunter2:\n  a: |2\n      ', '3:1', /nothing but spaces/],
    ['a Markdown fence', '```yaml\na: hunter2\n```', '1:1', /code fence/],
    ['a comment from JavaScript', '// hunter2\n{\n  "a": 1\n}', '1:1', /comments that start with/],
    ['a directive', '%YAML 1.2', '1:1', /directives/],
    ['text after a separator', '--- hunter2', '1:1', /after the separator/],
    ['text after an end marker', 'a: 1\n...\nb: hunter2', '3:1', /end marker/],
    ['an open quote', 'a: "hunter2\nb: 1\nc: 2', '1:4', /not closed/],
    ['an open bracket', 'a: [hunter2\nb: 1', '2:1', /not closed/],
    ['a missing comma', '{"a": "hunter2" "b": 1}', '1:7', /not separated/],
    ['a bad escape', 'a: "\\hunter2"', '1:5', /backslash/],
    ['a reserved sign', 'a: @hunter2', '1:4', /reserves/],
    ['text after a block sign', 'a: |hunter2', '1:5', /starts a block/],
    ['a colon in a value', 'a: hunter2: b', '1:4', /inside the value of another/],
    ['a key indented too far', 'a: hunter2\n  b: 1', '1:4', /inside the value of another/],
    ['a missing space', 'a: 1\nb:hunter2\nc: 1', '2:1', /not a key and a value/],
    ['uneven indentation', 'a:\n    b: 1\n  c: hunter2', '3:1', /line up/],
  ])('refuses %s, without showing the value', (_, text, place, cause) => {
    const { values, problems } = read(`${text}\n`);
    expect(problems.map(({ severity, line, column, message }) => [severity, `${line}:${column}`, message])).toEqual([
      ['error', place, expect.stringMatching(cause)],
    ]);
    expect(values).toEqual([]);
    expect(JSON.stringify(problems)).not.toContain('hunter2');
  });

  it('reports every bad document, and returns the good ones', () => {
    const { values, problems } = read('a: &a 1\n---\nb: *a\n---\nc: [\n---\nd: 1\n');
    expect(values).toEqual([{ a: 1 }, { d: 1 }]);
    expect(problems.map(({ line }) => line)).toEqual([3, 5]);
  });

  it('warns of loose booleans and dropped tags', () => {
    const { values, problems } = read('a: NO\nb: True\nc: "on"\nd: !hunter2 x\n');
    expect(values).toEqual([{ a: false, b: true, c: 'on', d: 'x' }]);
    expect(problems).toMatchObject([
      { severity: 'warning', line: 1, message: expect.stringContaining('boolean false') },
      { severity: 'warning', line: 4, message: expect.stringContaining('tag') },
    ]);
  });

  it('gives any text either a value or a reason', () => {
    const lines = fc.array(fc.tuple(fc.constantFrom('', 'a: ', '- ', '  b: ', '? ', '<<: '), awkwardText));
    const property = fc.property(lines, (parts) => {
      const { documents, problems } = read(`first: 1\n${parts.map((part) => part.join('')).join('\n')}`);
      expect(documents.length + problems.length).toBeGreaterThan(0);
      for (const { origin } of documents) expect(positionOf(at(origin, 'a', 0)).line).toBeGreaterThan(0);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});

describe('origins', () => {
  const text =
    'a: 1\n---\n# note\nbase: &base\n  p: 1\nlist:\n- x\n- name: "\\\'"\n  more: {k: 1}\nv:\n  <<: [*base]\n  q: *base\n';

  it.each([
    ['the document', [], '4:1'],
    ['a key', ['list'], '6:1'],
    ['an item', ['list', 0], '7:3'],
    ['a key between brackets', ['list', 1, 'more', 'k'], '9:10'],
    ['the nearest ancestor', ['list', 1, 'absent', 3], '8:3'],
    ['a merged key', ['v', 'p'], '5:3'],
    ['a key behind an alias', ['v', 'q', 'p'], '5:3'],
  ])('finds %s', (_, path, place) => {
    const { file, line, column } = positionOf(at(read(text).documents[1].origin, ...path));
    expect(`${file}:${line}:${column}`).toBe(`a.yaml:${place}`);
  });
});
