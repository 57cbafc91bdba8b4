import type { CST } from 'yaml';
import type { Lexeme } from './lexer.js';
import { type LocatedProblem, problemAt, problems, rawCharacter } from './problems.js';
import { startsAsJson } from './source.js';

// Common mistakes that YAML would accept with another meaning, or report with a misleading message.

const ODD_SPACE = '[\\xa0\\u2000-\\u200b\\u202f\\u205f\\u2060\\u3000\\ufeff]';
const ODD_INDENT = new RegExp(`(?:^-?|\\n *)${ODD_SPACE}`);
const ODD_AFTER_KEY = new RegExp(`^[\\w./-]*:${ODD_SPACE}`);
const SUSPECT = new RegExp(`${ODD_SPACE}|\\$\\{\\{`);
/** What kubectl refuses, and what it takes for a line break. */
// eslint-disable-next-line no-control-regex
const RAW = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]/;
// eslint-disable-next-line no-control-regex
const RAW_IN_JSON = /[\0-\x08\x0b-\x1f]/;

/** Mistakes that can be found without parsing. */
export function mistakeInText(text: string): LocatedProblem | undefined {
  if (/^---[ \t]*[^ \t\n#]/.test(text)) return problemAt(0, problems.afterSeparator);
  const raw = (startsAsJson(text) ? RAW_IN_JSON : RAW).exec(text);
  return raw ? problemAt(raw.index, rawCharacter(raw[0].charCodeAt(0))) : undefined;
}

/** Whether `mistakeAt` could find anything in a plain scalar of this document, outside brackets. */
export function mayBeMistaken(document: string): boolean {
  return SUSPECT.test(document);
}

export function mistakeAt(lexeme: Lexeme, document: string): LocatedProblem | undefined {
  const { text, offset, role } = lexeme;
  if (lexeme.inFlow && isAmbiguous(lexeme, document)) return problemAt(offset, problems.signInBrackets);
  if (role === 'syntax') {
    if (text !== '{' || document[offset + 1] !== '{' || document[offset - 1] === '{') return undefined;
    return document[offset - 1] === '$'
      ? problemAt(offset - 1, problems.expression)
      : problemAt(offset, problems.template);
  }
  if (role !== 'plain') return undefined;
  const isValue = document.endsWith(': ', offset);
  const odd = ODD_INDENT.exec(text) ?? (isValue ? null : ODD_AFTER_KEY.exec(text));
  if (odd) return problemAt(offset + odd.index + odd[0].length - 1, problems.oddSpace);
  return cutExpression(text, offset, document);
}

/** To kubectl `[?a]` holds a map and `[a :]` text; to the specification it is the other way round. */
function isAmbiguous({ text, offset, role }: Lexeme, document: string): boolean {
  if (role === 'plain') return text.startsWith('?');
  return role === 'syntax' && text === ':' && /^\s:[,\]}]$/.test(document.slice(offset - 1, offset + 2));
}

/**
 * With an explicit indentation, as in `|2`, further spaces are text. The parser drops them if the block has nothing
 * else.
 */
export function mistakeInBlock(
  { text, offset, role }: Lexeme,
  open: CST.Token | undefined,
): LocatedProblem | undefined {
  if (role !== 'block' || open?.type !== 'block-scalar' || /[^ \n]/.test(text)) return undefined;
  const [header] = open.props;
  const stated = header && 'source' in header ? /\d/.exec(header.source)?.[0] : undefined;
  if (stated === undefined || !text.includes(' '.repeat(open.indent + Number(stated) + 1))) return undefined;
  return problemAt(offset, problems.blankBlock);
}

/** A colon or a comment sign ended the scalar inside its expression, as in `- ${{ a ? b : c }}`. */
function cutExpression(text: string, offset: number, document: string): LocatedProblem | undefined {
  const start = text.lastIndexOf('${{');
  if (start === -1 || text.includes('}}', start)) return undefined;
  const closedOnLine = /[^\n]*?\}\}/y;
  closedOnLine.lastIndex = offset + text.length;
  return closedOnLine.test(document) ? problemAt(offset + start, problems.expression) : undefined;
}

/** Follows git's conflict markers through a file's documents, since a conflict may span several. */
export class Conflicts {
  private isOpen = false;

  /** The conflicts that start in this document; `undefined` when none touches it. */
  in(text: string): LocatedProblem[] | undefined {
    let conflicts: LocatedProblem[] | undefined = this.isOpen ? [] : undefined;
    // Git's markers start in column 1, so they cannot be confused with the lines of a block scalar.
    for (const marker of text.matchAll(/(?<![^\n])(?:<{7}|={7}|\|{7}|>{7})(?![^ \n])/g)) {
      conflicts ??= [];
      if (!this.isOpen) conflicts.push(problemAt(marker.index, problems.conflict));
      this.isOpen = !marker[0].startsWith('>');
    }
    return conflicts;
  }
}
