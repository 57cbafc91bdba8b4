import { getHeapStatistics } from 'node:v8';
import type { CST, Document, ParsedNode } from 'yaml';
import { limits } from '../../limits.js';
import { type Lexeme, lex } from './lexer.js';
import { yaml } from './library.js';
import { mistakeAt, mistakeInBlock, mistakeInText } from './mistakes.js';
import { type LocatedProblem, MOST_ERRORS, problemAt, problems } from './problems.js';
import { countLineBreaks } from './source.js';
import { explainSyntaxError } from './syntax-errors.js';

/** A document's syntax tree, in which every scalar is still text; or the reasons why there is none. */
export type Parsed = { readonly root: ParsedNode | null } | Failed;

interface Failed {
  readonly errors: readonly LocatedProblem[];
  /** The text breaks the YAML specification, but kubectl's looser rules may still accept it. */
  readonly isSyntax?: true;
}

/** The parser's stack also holds the document and the scalar being read. */
const DEEPEST_STACK = limits.nesting + 2;
const HEAP = getHeapStatistics().heap_size_limit;

export function parse(text: string): Parsed {
  const mistake = mistakeInText(text);
  if (mistake) return { errors: [mistake] };
  const strict = parseWith(text, false);
  if ('root' in strict || !strict.isSyntax) return strict;
  // If both fail, the strict reading tells better where a quote or bracket was left open.
  const loose = parseWith(text, true);
  return 'root' in loose ? loose : strict;
}

function parseWith(text: string, loose: boolean): Parsed {
  const tokens = tokenise(text, loose);
  if ('errors' in tokens) return tokens;
  const directive = tokens.find((token) => token.type === 'directive');
  if (directive) return { errors: [problemAt(directive.offset, problems.directive)] };
  const [document, another] = compose(tokens, text.length, loose);
  // Later errors mostly follow from the first.
  const [error] = document?.errors.sort((a, b) => a.pos[0] - b.pos[0]) ?? [];
  if (error) return { errors: [explainSyntaxError(error, text)], isSyntax: true };
  if (another) return { errors: [problemAt(another.range[0], problems.afterEnd)] };
  return { root: document?.contents ?? null };
}

/** Feeds the parser one lexeme at a time, to stop before the stack or the heap overflows. */
function tokenise(text: string, loose: boolean): CST.Token[] | Failed {
  const parser = new (yaml().Parser)();
  const tokens: CST.Token[] = [];
  const errors: LocatedProblem[] = [];
  let bytes = 0;
  for (const lexeme of lex(text, loose)) {
    bytes += heapCost(lexeme);
    if (bytes > HEAP) return { errors: [problemAt(0, problems.tooLarge)] };
    const mistake = mistakeAt(lexeme, text) ?? mistakeInBlock(lexeme, parser.stack.at(-1));
    if (mistake && errors.push(mistake) === MOST_ERRORS) break;
    parser.offset = lexeme.offset;
    for (const token of parser.next(lexeme.text)) tokens.push(token);
    if (parser.stack.length > DEEPEST_STACK) return { errors: [...errors, problemAt(lexeme.offset, problems.nesting)] };
  }
  return errors.length > 0 ? { errors, isSyntax: true } : [...tokens, ...parser.end()];
}

/** An upper estimate of the parser's memory for a lexeme, in bytes. Quoted text is built a character at a time. */
function heapCost({ role, text }: Lexeme): number {
  if (role === 'signal') return 0;
  if (text === '[' || text === '{') return 1200;
  return 600 + 300 * countLineBreaks(text) + (role === 'quoted' ? 60 * text.length : 0);
}

function compose(tokens: CST.Token[], length: number, loose: boolean): (Document.Parsed | undefined)[] {
  // The package's own check for duplicate keys is quadratic.
  const composer = new (yaml().Composer)({
    schema: 'failsafe',
    resolveKnownTags: false,
    uniqueKeys: false,
    strict: !loose,
  });
  // It makes an Error for every bad token, and their stack traces alone could fill the heap.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const [first, second] = composer.compose(tokens, true, length);
    return [first, second];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
