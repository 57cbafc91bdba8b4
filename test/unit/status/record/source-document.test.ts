import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { Diagnostics } from '../../../../src/core/diagnostics.js';
import { canonicalJson } from '../../../../src/core/json.js';
import { readDocuments } from '../../../../src/core/kube/yaml/read.js';
import { boundedStatus } from '../../../../src/status/judge/bounds.js';
import { SourceDocument } from '../../../../src/status/record/source-document.js';

const name = { kind: 'Pod', name: 'web' };
const find = (text) => SourceDocument.find(text, name);
const head = 'apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n';
const ours = 'status: # Written by fanfold collect.\n  phase: Running\n';
const other = 'apiVersion: v1\nkind: Pod\nmetadata: {name: other}\n';
const json = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' } };
const crlf = (text) => text.replaceAll('\n', '\r\n');
const read = (text) => readDocuments(text, '', new Diagnostics()).map(({ value }) => value);

describe('writing a status into a document', () => {
  it.each([
    ['a plain file', head, head + ours],
    ['no final newline', head.trimEnd(), (head + ours).trimEnd()],
    ['CRLF, after a byte-order mark', `\ufeff${crlf(head)}`, `\ufeff${crlf(head + ours)}`],
    [
      'one of several',
      `${other}---\n${head}\n# next\n--- # 3\n${other}`,
      `${other}---\n${head}${ours}\n# next\n--- # 3\n${other}`,
    ],
    ['comments at the end', `${head}spec:\n  a: 1 # one\n  # two\n`, `${head}spec:\n  a: 1 # one\n${ours}  # two\n`],
    ['an end marker', `${head}...\n`, `${head}${ours}...\n`],
    ['text that keeps its blank lines', `${head}data: |+\n  a\n\n`, `${head}${ours}data: |+\n  a\n\n`],
    [
      'indented JSON',
      JSON.stringify(json, null, 4),
      JSON.stringify({ ...json, status: { phase: 'Running' } }, null, 4),
    ],
    [
      'JSON with tabs and CRLF',
      crlf(JSON.stringify(json, null, '\t')),
      crlf(JSON.stringify({ ...json, status: { phase: 'Running' } }, null, '\t')),
    ],
    ['a file that was joined to another', `${other}---\n\ufeff${head}`, `${other}---\n\ufeff${head}${ours}`],
    ['compact JSON', JSON.stringify(json), `${JSON.stringify(json).slice(0, -1)},"status": {"phase":"Running"}}`],
  ])('%s', (_title, before, after) => {
    expect(find(before).withStatus({ phase: 'Running' })).toBe(after);
    expect(find(after).withoutStatus()).toBe(before);
  });

  it("puts back a person's status, in its place", () => {
    const before = `apiVersion: v1\nstatus: {} # mine\nkind: Pod\nmetadata: {name: web}\n`;
    const after = find(before).withStatus({ phase: 'Running' });
    expect([find(before).isMarked, find(after).isMarked]).toEqual([false, true]);
    expect(find(after).withoutStatus(find(before).statusText)).toBe(before);
  });

  it('offers no edit that would change something else', () => {
    expect(find(`${head}status: &s {a: 1}\nspec: *s\n`).withStatus({ a: 2 })).toBeUndefined();
    expect(find(head + ours).withoutStatus('status: {}\nspec: {hostPID: true}')).toBeUndefined();
  });

  it.each([
    ['another namespace', head.replace('web', 'web, namespace: shop')],
    ['a broken document', `${head}spec: [\n`],
    ['bytes that are not UTF-8', `# caf\ufffd\n${head}`],
  ])('finds nothing in %s', (_title, text) => {
    expect(find(text)).toBeUndefined();
  });
});

describe('any status in any layout', () => {
  const awkward = [
    '',
    'a',
    'yes',
    '1.0',
    '---',
    'a\n---\nb\n',
    'a\n\n',
    ' a ',
    '# a',
    'a: b',
    '${{ x }}',
    '\u2028',
    '\r\n',
    'a\n  # b',
    '"',
    'status',
  ];
  const text = fc.oneof(fc.constantFrom(...awkward), fc.string({ unit: 'grapheme', maxLength: 8 }));
  const key = fc.oneof(fc.constantFrom('a', 'b', 'status', 'x y', 'on'), fc.stringMatching(/^[a-z]{1,5}$/));
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.constant(null),
      fc.array(tie('value'), { maxLength: 3 }),
      tie('map'),
    ),
    map: fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  }));
  const style = fc.record({
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
    collectionStyle: fc.constantFrom('any', 'any', 'flow'),
    lineWidth: fc.constantFrom(0, 30),
  });
  const comment = fc.constantFrom('', '', '# status: no\n', '\n\n', '  # indented\n');
  const file = fc
    .record({
      spec: map,
      theirs: fc.option(map),
      isFirst: fc.boolean(),
      style,
      json: fc.option(fc.constantFrom(0, 2, '\t'), { freq: 2 }),
      comments: fc.tuple(comment, comment),
      around: fc.tuple(fc.boolean(), fc.boolean()),
      isCrlf: fc.boolean(),
      isCut: fc.boolean(),
    })
    .map(({ spec, theirs, isFirst, style, json: indent, comments, around, isCrlf, isCut }) => {
      const status = theirs ? { status: theirs } : {};
      const object = isFirst ? { ...status, ...json, spec } : { ...json, spec, ...status };
      const body =
        indent === null
          ? comments.join(stringify(object, { ...style, compat: 'yaml-1.1' }))
          : `${JSON.stringify(object, null, indent)}\n`;
      const whole = `${around[0] ? `${other}---\n` : ''}${body}${around[1] ? `---\n${other}` : ''}`;
      const ended = isCut ? whole.slice(0, -1) : whole;
      return isCrlf ? crlf(ended) : ended;
    });
  const status = map.map(boundedStatus).filter(Boolean);
  const lessStatus = (text) => canonicalJson(read(text).map(({ status: _status, ...rest }) => rest));

  it('arrives, changes nothing else, and leaves the file as it was', () => {
    const property = fc.property(file, status, status, (before, first, second) => {
      fc.pre(read(before).some(({ metadata }) => metadata.name === 'web'));
      const theirs = find(before).statusText;
      const after = find(find(before).withStatus(first)).withStatus(second);
      expect(find(after).holds(second)).toBe(true);
      expect(lessStatus(after)).toBe(lessStatus(before));
      expect(parseAllDocuments(after).flatMap(({ errors }) => errors)).toEqual([]);
      expect(find(after).withoutStatus(theirs)).toBe(before);
    });
    fc.assert(property, { seed: 6, numRuns: Number(process.env.FANFOLD_FUZZ_RUNS ?? 300) });
  });

  it('never fails on a damaged file, and never changes what it means', () => {
    const junk = fc.constantFrom('', '\t', ':', '{', ']', '\r', '&a ', '*a', '? ', '|', '\n---', '#', '\n ', ',');
    const property = fc.property(file, fc.nat(), fc.nat(5), junk, status, (whole, place, cut, inserted, wanted) => {
      const at = place % whole.length;
      const before = whole.slice(0, at) + inserted + whole.slice(at + cut);
      for (const after of [find(before)?.withStatus(wanted), find(before)?.withoutStatus()]) {
        expect(lessStatus(after ?? before)).toBe(lessStatus(before));
      }
    });
    fc.assert(property, { seed: 6, numRuns: Number(process.env.FANFOLD_FUZZ_RUNS ?? 300) });
  });
});
