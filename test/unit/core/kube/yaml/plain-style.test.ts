import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readAnyStyle, readPlainStyle } from '../../../../../src/core/kube/yaml/read.js';
import { toYaml } from '../../../../../src/core/kube/yaml/write.js';
import { deployment } from '../../../../support/fleets.js';

const styles = {
  'our own': `---\n# A comment\n${toYaml({
    ...JSON.parse(JSON.stringify(deployment('web'))),
    data: { script: 'set -e\n\n  echo "a: b" # c\n', quoted: '1.10', nested: [[1.5, null], {}, []], on: true },
  })}`,
  'comments and blank lines': '--- # a\n\na: # b\n  # c\n#d\n  e: f # g\n  \n  h: i#j\nk:\n- # l\n  m: "n" # o\n',
  'any indentation': '  a:\n      - b\n      -   c: 1\n          d:\n          - - e\n            -\n  f:\n   g:\n',
  'plain scalars': 'a: 0440\nb: 1.2.3\nc: ~\nd: True\n1: --e=f:g\nh i: é ${{ j }}\nk: ^a\\/b$\nl: 9007199254740993\n',
  'wrapped plain scalars': 'a: b c\n  - d\n\n  "e" \nf:\n  g\n  h\ni:\n- j\n  k # l\n',
  'single quotes': "'a': 'b''c: # d'\ne: 'f \n  g\n\n   h'\ni: ''\n",
  'double quotes': '"a": "b\\"\\u00e9\\/"\nc: "d\n  \\ e\\\n  f\\n \n\n  g\\\n\n  h"\n',
  'literal blocks': 'a: | # b\n    c\n\n     # d\n    \te\n  \n# f\ng:\n- |-\n h\n  \n i\n',
  'folded blocks': 'a: >\n  b\n  c\n\n  d\n   e\n  f\ng: >-\n  h\n\n\n  i\n',
  brackets: `a: [b, "c,", 'd' , -e, 1, f:g,]\nh: { i: [], "j": {k: l m} } # n\no:\n- [[p]]\n`,
  'no last line break': 'a: b\nc: |\n  d',
};
const pieces = [
  ...' \n\t:#-|>"\'\\/{}[]&*!?,%@`0y<\u00a0',
  ...[': ', '- ', ' #', '\n  ', '\n\n', '\n#a\n', '-\n', '\\\n', '{{ a }}', '${{ a', '...\n', '\\u0041'],
  ...['<<', 'no', '-0', '1e3', '.inf'],
];

/** Whether the fast reader takes the text. If so, it must agree with the general one, down to the order of keys. */
function isTaken(text) {
  const source = { text, file: 'a.yaml', firstLine: 1 };
  const fast = readPlainStyle(source);
  if (!fast) return false;
  const summary = ({ document, errors, warnings = [] }) => ({
    text,
    problems: [...errors, ...warnings],
    value: document?.value,
    order: JSON.stringify(document?.value, (_, value) => (typeof value === 'bigint' ? 0 : value)),
    offset: document?.origin.offset,
  });
  expect(summary(fast)).toEqual(summary(readAnyStyle(source, { remaining: 0 })));
  return true;
}

describe('the fast reader', () => {
  it.each(Object.entries(styles))('takes %s, and any edit as the general reader does or not at all', (_, sample) => {
    expect(isTaken(sample)).toBe(true);
    const edit = fc.tuple(fc.nat(sample.length), fc.nat(2), fc.constantFrom('', ...pieces));
    const edited = fc
      .sample(fc.array(edit, { minLength: 1, maxLength: 2 }), { seed: 3, numRuns: 600, unbiased: true })
      .map((edits) => edits.reduce((old, [at, cut, piece]) => old.slice(0, at) + piece + old.slice(at + cut), sample));
    expect(edited.filter(isTaken).length).toBeGreaterThan(50);
  });

  it('takes a document that holds only comments', () => {
    expect(isTaken('---\n# Source: chart/templates/off.yaml\n\n')).toBe(true);
  });

  it.each([
    ['a loose boolean', 'a: [yes]\n'],
    ['infinity', 'a: .inf\n'],
    ['a duplicate key', 'a: {b: 1, "b": 2}\n'],
    ['a merge key', '<<: {a: 1}\n'],
    ['an expression that a comment cuts', 'a: ${{ b # c }}\n'],
    ['an odd space', 'a:\n  \u00a0b: 1\n'],
    ['a tab', 'a:\n\tb: 1\n'],
    ['a dash after a key', 'a: -\n  b\n'],
    ['a key in a wrapped value', 'a: b\n  c: d\n'],
    ['a control character in the header', '# \x07\na: 1\n'],
    ['too many brackets', `a: ${'['.repeat(100)}${']'.repeat(100)}\n`],
  ])('leaves %s to the general reader', (_, text) => {
    expect(isTaken(text)).toBe(false);
  });
});
