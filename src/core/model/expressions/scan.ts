import { type Json, mapStrings } from '../../json.js';

export const opener = '${{';

/** Literal text, or the source of an expression. */
export type Piece = string | { readonly source: string };

/** Splits a string at its `${{ … }}`, with no empty text; `undefined` when one is not closed. */
export function scan(text: string): Piece[] | undefined {
  const pieces: Piece[] = [];
  let literal = '';
  let at = 0;
  for (let open = text.indexOf(opener); open >= 0; open = text.indexOf(opener, at)) {
    const start = open + opener.length;
    if (open > at && text[open - 1] === '$') {
      literal += text.slice(at, open - 1) + opener;
      at = start;
      continue;
    }
    const end = findEnd(text, start);
    if (end === undefined) return undefined;
    pieces.push(literal + text.slice(at, open), { source: text.slice(start, end).trim() });
    literal = '';
    at = end + 2;
  }
  return [...pieces, literal + text.slice(at)].filter((piece) => piece !== '');
}

/** Escapes each string in a value, so that none is read as an expression. */
export function literal<T extends Json>(value: T): T {
  return mapStrings(value, (text) => text.split(opener).join(`$${opener}`));
}

/** The first `}}` that is outside CEL's strings, comments and map literals. */
function findEnd(text: string, start: number): number | undefined {
  let depth = 0;
  let inComment = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (depth === 0 && text.startsWith('}}', at)) return at;
    if (inComment) inComment = character !== '\n';
    else if (text.startsWith('//', at)) inComment = true;
    else if (character === '{') depth++;
    else if (character === '}') depth = Math.max(0, depth - 1);
    else if (character === '"' || character === "'") at = endOfString(text, at, character);
  }
  return undefined;
}

/** The index of a string literal's last character. */
function endOfString(text: string, start: number, quote: string): number {
  const closer = text.startsWith(quote.repeat(3), start) ? quote.repeat(3) : quote;
  const isRaw = /[rR]/.test(text[start - 1] ?? '');
  for (let at = start + closer.length; at < text.length; at++) {
    if (text.startsWith(closer, at)) return at + closer.length - 1;
    if (text[at] === '\\' && !isRaw) at++;
  }
  return text.length;
}
