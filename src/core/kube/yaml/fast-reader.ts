import type { Json } from '../../json.js';
import { limits } from '../../limits.js';
import {
  foldedBlock,
  LONGEST_IN_PIECES,
  plainValue,
  quotedEnd,
  quotedValue,
  startsPlain,
  withoutEndSpaces,
} from './fast-scalars.js';
import { LONGEST_PLAIN_KEY } from './key-order.js';
import { mayBeMistaken, mistakeAt } from './mistakes.js';
import { isPrintable } from './quoting.js';

type Fields = Record<string, Json>;

const SPACE = 0x20;
const BLOCK_HEADER = /^[|>]-?(?: +#| *$)/;
const PLAIN_END_IN_FLOW = /[,[\]{}]|:[ ,[\]{}]| #|:?$/;

/**
 * Reads a map or list in the style that most tools and people write: blocks, any scalar, and brackets that close on
 * their line. Anything else, such as an anchor or a tag, gives `undefined`, never a guess. So does whatever the
 * general reader would report.
 */
export function readFast(text: string): Json | undefined {
  if (!isPrintable(text)) return undefined;
  const reader = new LineReader(text.endsWith('\n') ? text : `${text}\n`);
  const value = reader.node(-1, 0);
  return reader.column === -1 && typeof value === 'object' && value !== null ? value : undefined;
}

class LineReader {
  /** Where the reader stands in its line, -1 past the end; what is left of that line; and the offset of its end. */
  column = 0;
  private rest = '';
  private end = -1;
  private readonly isSuspect: boolean;

  constructor(private readonly text: string) {
    this.isSuspect = mayBeMistaken(text);
    this.nextContent();
  }

  /** The value that starts here, in a map or list at the column `parent`. It ends on the next line with content. */
  node(parent: number, depth: number): Json | undefined {
    if (depth >= limits.nesting) return undefined;
    if (this.atDash()) return this.list(this.column, depth + 1);
    return keyLength(this.rest) === -1 ? this.leaf(parent, depth) : this.map(this.column, depth + 1);
  }

  private list(column: number, depth: number): Json | undefined {
    const list: Json[] = [];
    do {
      this.skip(1);
      const item = this.atLineEnd() ? this.below(column, depth, false) : this.node(column, depth);
      if (item === undefined) return undefined;
      list.push(item);
    } while (this.column === column && this.atDash());
    return list;
  }

  private map(column: number, depth: number): Json | undefined {
    const map: Fields = {};
    do {
      const key = this.key(keyLength(this.rest), map);
      if (key === undefined) return undefined;
      const value = this.atLineEnd() ? this.below(column, depth, true) : this.leaf(column, depth);
      if (value === undefined) return undefined;
      map[key] = value;
    } while (this.column === column);
    return map;
  }

  private key(length: number, map: Fields): string | undefined {
    if (length < 1 || length > LONGEST_PLAIN_KEY) return undefined;
    const written = this.rest.slice(0, length);
    // A merge key and git's conflict markers start with these signs.
    const isBare = !/^[<=]| $/.test(written) && this.isPlain(written, this.offset());
    const key = isBare ? written : isQuoted(written) ? quotedValue(written) : undefined;
    this.skip(length + 1);
    return key === undefined || key === '__proto__' || Object.hasOwn(map, key) ? undefined : key;
  }

  /** The value on the lines below a key or a dash. A key's list need not be indented. */
  private below(parent: number, depth: number, isKey: boolean): Json | undefined {
    const from = this.end;
    this.nextContent();
    if (this.column < parent || (this.column === parent && !(isKey && this.atDash()))) return null;
    if (this.atDash() || keyLength(this.rest) !== -1) return this.node(parent, depth);
    // After a comment, the general reader may look for a scalar's further lines at another indentation.
    const isOdd = /^[|>]/.test(this.rest) || this.text.slice(from, this.offset()).includes('#');
    return isOdd ? undefined : this.leaf(parent, depth);
  }

  /** A scalar, or a value in brackets. */
  private leaf(parent: number, depth: number): Json | undefined {
    const first = this.rest[0];
    if (first === '|' || first === '>') return this.block(parent);
    if (first !== '[' && first !== '{' && !isQuoted(this.rest)) return this.plain(parent);
    const value = isQuoted(this.rest) ? this.quoted(parent) : this.flow(depth);
    if (!this.atLineEnd()) return undefined;
    this.nextContent();
    return value;
  }

  private plain(parent: number): Json | undefined {
    const start = this.offset();
    let end: number;
    let comment: number;
    do {
      comment = this.rest.indexOf(' #');
      const line = withoutEndSpaces(comment === -1 ? this.rest : this.rest.slice(0, comment));
      if (line.includes(': ') || line.endsWith(':')) return undefined;
      end = this.offset() + line.length;
      do this.nextLine();
      while (this.rest === '' && this.column !== -1);
    } while (comment === -1 && this.column > parent && !this.rest.startsWith('#'));
    if (this.rest.startsWith('#')) this.nextContent();
    const written = this.text.slice(start, end);
    return this.isPlain(written, start) ? plainValue(written) : undefined;
  }

  private isPlain(text: string, offset: number): boolean {
    if (!startsPlain(text) || text.includes('\t')) return false;
    return !this.isSuspect || !mistakeAt({ text, offset, role: 'plain', inFlow: false }, this.text);
  }

  private quoted(parent: number): string | undefined {
    const start = this.offset();
    const end = quotedEnd(this.text, start);
    if (end === -1) return undefined;
    while (this.end < end) {
      this.nextLine();
      if (this.column <= Math.max(parent, 0) && this.rest !== '') return undefined;
    }
    this.skip(end - this.offset());
    return quotedValue(this.text.slice(start, end));
  }

  private block(parent: number): string | undefined {
    const header = this.rest;
    this.nextLine();
    const margin = this.column;
    if (!BLOCK_HEADER.test(header) || margin <= parent || !/^[^\t]/.test(this.rest)) return undefined;
    const lines: string[] = [];
    for (; this.column >= margin || (this.rest === '' && this.column !== -1); this.nextLine()) {
      lines.push(this.text.slice(this.offset() - this.column + margin, this.end));
    }
    while (lines.at(-1) === '') lines.pop();
    if (!/[^ \t]/.test(lines.at(-1) ?? '')) return undefined;
    if (this.rest.startsWith('#')) this.nextContent();
    const text = header.startsWith('>') ? foldedBlock(lines.join('\n')) : lines.join('\n');
    return text === undefined || header[1] === '-' ? text : `${text}\n`;
  }

  /** A value that stands in brackets, or opens them. */
  private flow(depth: number): Json | undefined {
    if (isQuoted(this.rest)) return this.quoted(Infinity);
    const close = this.rest.startsWith('[') ? ']' : this.rest.startsWith('{') ? '}' : undefined;
    if (close === undefined) {
      const written = withoutEndSpaces(this.rest.slice(0, this.rest.search(PLAIN_END_IN_FLOW)));
      if (/^[?:]/.test(written) || !this.isPlain(written, this.offset())) return undefined;
      this.skip(written.length);
      return plainValue(written);
    }
    if (depth >= limits.nesting || this.rest.length > LONGEST_IN_PIECES) return undefined;
    const list: Json[] = [];
    const map: Fields = {};
    for (this.skip(1); !this.rest.startsWith(close); ) {
      const key = close === '}' ? this.key(flowKeyLength(this.rest), map) : '';
      const value = key === undefined ? undefined : this.flow(depth + 1);
      if (key === undefined || value === undefined) return undefined;
      if (close === '}') map[key] = value;
      else list.push(value);
      if (this.rest.startsWith(',')) this.skip(1);
      else if (!this.rest.startsWith(close)) return undefined;
    }
    this.skip(1);
    return close === '}' ? map : list;
  }

  private offset(): number {
    return this.end - this.rest.length;
  }

  private atDash(): boolean {
    return this.rest === '-' || this.rest.startsWith('- ');
  }

  private atLineEnd(): boolean {
    return this.rest === '' || (this.rest.startsWith('#') && this.text.charCodeAt(this.offset() - 1) === SPACE);
  }

  /** Passes so many characters, and the spaces after them. */
  private skip(length: number): void {
    let passed = length;
    while (passed < this.rest.length && this.rest.charCodeAt(passed) === SPACE) passed++;
    this.column += passed;
    this.rest = this.rest.slice(passed);
  }

  private nextContent(): void {
    do this.nextLine();
    while (this.column !== -1 && (this.rest === '' || this.rest.startsWith('#')));
  }

  private nextLine(): void {
    const start = this.end + 1;
    if (start === this.text.length) {
      this.column = -1;
      this.rest = '';
      return;
    }
    let at = start;
    while (this.text.charCodeAt(at) === SPACE) at++;
    this.end = this.text.indexOf('\n', at);
    this.column = at - start;
    this.rest = this.text.slice(at, this.end);
  }
}

function isQuoted(text: string): boolean {
  return text.startsWith('"') || text.startsWith("'");
}

/** The length of the key that starts a line, or -1. */
function keyLength(line: string): number {
  if (isQuoted(line)) {
    const end = quotedEnd(line, 0);
    return line[end] === ':' && (line[end + 1] ?? ' ') === ' ' ? end : -1;
  }
  if (line.startsWith('[') || line.startsWith('{')) return -1;
  const colon = line.indexOf(': ');
  const length = colon === -1 && line.endsWith(':') ? line.length - 1 : colon;
  return length === -1 || line.lastIndexOf(' #', length) !== -1 ? -1 : length;
}

function flowKeyLength(text: string): number {
  const end = isQuoted(text) ? quotedEnd(text, 0) : text.search(PLAIN_END_IN_FLOW);
  return !/^[?:]/.test(text) && end !== -1 && text.startsWith(': ', end) ? end : -1;
}
