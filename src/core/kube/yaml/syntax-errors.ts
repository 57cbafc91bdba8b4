import type { YAMLError } from 'yaml';
import { lex } from './lexer.js';
import { type LocatedProblem, problemAt, problems, type YamlProblem } from './problems.js';
import { startsAsJson } from './source.js';

/** Matched against the `yaml` package's code and message. Its messages are never shown, since some quote the file. */
const EXPLANATIONS: readonly (readonly [RegExp, string, string])[] = [
  [
    /^MISSING_CHAR Missing closing/,
    'a quoted value is not closed',
    'Add the closing quote, and indent any further lines of the value.',
  ],
  [
    /Flow (?:map|sequence).* end with/,
    'a bracket is not closed',
    'Add the closing ] or }, and indent the lines between the brackets. If the value is text, quote it.',
  ],
  [
    /Missing , |Unexpected , |Unexpected empty item|^BLOCK_IN_FLOW/,
    'the items between these brackets are not separated properly',
    'Put one comma between items, and quote any that holds a colon, a comma or a bracket.',
  ],
  [
    /^BAD_DQ_ESCAPE/,
    'a backslash in double quotes starts no known escape',
    'Double the backslash, or use single quotes, in which it is an ordinary character.',
  ],
  [/^BAD_SCALAR_START|^BAD_ALIAS/, 'a value starts with a character that YAML reserves', 'Put the value in quotes.'],
  [
    /Block scalar header|Not a YAML token/,
    'text follows the | or > that starts a block of text',
    'Start the text on the next line, indented. If the sign is part of the value, quote the value.',
  ],
  [
    /^BLOCK_AS_IMPLICIT_KEY/,
    'a key stands inside the value of another',
    'Quote the value if it holds a colon and a space. Otherwise line up the next key with this one.',
  ],
  [
    /^MULTILINE_IMPLICIT_KEY|Implicit map keys need/,
    'this line is not a key and a value',
    'Write it as "key: value", with a space after the colon, or correct its indentation.',
  ],
  [
    /^BAD_INDENT|Sequence item without|Unexpected block-seq-ind/,
    'this line does not line up with those around it',
    'Start the keys of one map, and the dashes of one list, in the same column, each on a line of its own.',
  ],
  [
    /Comments must be separated/,
    'a comment touches the value before it',
    'Put a space before the #, or move it inside the quotes.',
  ],
  [
    /^(?:MULTIPLE_|ALIAS_PROPS|BAD_PROP_ORDER|TAG_)|Tags and anchors/,
    'an anchor (&), alias (*) or tag (!) is malformed or out of place',
    'If the sign is part of the value, quote the value.',
  ],
];

const UNEXPECTED: YamlProblem = {
  message: 'YAML does not expect this text here',
  remedy: 'Check the indentation, quotes and brackets of this line and the one above.',
};

export function explainSyntaxError({ code, message, pos }: YAMLError, text: string): LocatedProblem {
  const offset = /^Missing closing/.test(message)
    ? openingQuote(text, pos[0])
    : Math.min(pos[0], text.trimEnd().length);
  const lineStart = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
  const fence = text.search(/^```/m);
  if (fence !== -1) return problemAt(fence, problems.fence);
  if (/^[ \t]*\/[/*]/.test(text.slice(lineStart))) return problemAt(offset, problems.slashComment);
  const isTabbed = code === 'TAB_AS_INDENT' || /^ *\t/.test(text.slice(lineStart));
  if (isTabbed && !startsAsJson(text)) return problemAt(offset, problems.tab);
  const [, cause, remedy] = EXPLANATIONS.find(([pattern]) => pattern.test(`${code} ${message}`)) ?? [];
  const problem = cause && remedy ? { message: cause, remedy } : UNEXPECTED;
  return problemAt(offset, { ...problem, message: `invalid YAML: ${problem.message}` });
}

/** The package reports where it gave up, which may be the end of the document. */
function openingQuote(text: string, end: number): number {
  let start = 0;
  for (const { role, offset } of lex(text, false)) {
    if (offset >= end) break;
    if (role === 'quoted') start = offset;
  }
  return start;
}
