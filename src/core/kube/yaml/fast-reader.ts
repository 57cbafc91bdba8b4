import { type Json, parseJson } from '../../json.js';
import { limits } from '../../limits.js';
import { LONGEST_PLAIN_KEY } from './key-order.js';
import { isBare, isPrintable } from './quoting.js';
import { resolvePlain } from './scalars.js';

const CONSTANTS = new Map<string, Json>([
  ['true', true],
  ['false', false],
  ['null', null],
  ['{}', {}],
  ['[]', []],
]);
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[-+]\d+)?$/;
const SPACE = 0x20;

/** Reads the small part of YAML that our writer uses. Anything else gives `undefined`, never a guess. */
export function readFast(text: string): Json | undefined {
  if (!text.endsWith('\n') || !isPrintable(text)) return undefined;
  const reader = new LineReader(text);
  const value = reader.indent === 0 ? reader.node(0, 0) : undefined;
  return reader.atEnd ? value : undefined;
}

class LineReader {
  /** The current line's indentation, -1 past the end; and what is left of that line. */
  indent = 0;
  private rest = '';
  private nextLine = 0;

  constructor(private readonly text: string) {
    this.advance();
  }

  get atEnd(): boolean {
    return this.indent === -1;
  }

  /** The value that starts in the rest of this line, at `column`. */
  node(column: number, depth: number): Json | undefined {
    if (depth >= limits.nesting) return undefined;
    if (this.rest.startsWith('- ')) return this.list(column, depth + 1);
    if (keyLength(this.rest) !== -1) return this.map(column, depth + 1);
    return depth === 0 && this.rest.startsWith('|') ? undefined : this.scalar(this.rest, column);
  }

  private list(column: number, depth: number): Json | undefined {
    const list: Json[] = [];
    do {
      this.rest = this.rest.slice(2);
      const item = this.node(column + 2, depth);
      if (item === undefined) return undefined;
      list.push(item);
    } while (this.indent === column && this.rest.startsWith('- '));
    return list;
  }

  private map(column: number, depth: number): Json | undefined {
    const map: Record<string, Json> = {};
    do {
      const length = keyLength(this.rest);
      const key = length === -1 || length > LONGEST_PLAIN_KEY ? undefined : readString(this.rest.slice(0, length));
      if (key === undefined || key === '__proto__' || Object.hasOwn(map, key)) return undefined;
      const isNested = length + 1 === this.rest.length;
      const value = isNested ? this.nested(column, depth) : this.scalar(this.rest.slice(length + 2), column + 2);
      if (value === undefined) return undefined;
      map[key] = value;
    } while (this.indent === column);
    return map;
  }

  /** The list or map below a key. */
  private nested(column: number, depth: number): Json | undefined {
    this.advance();
    if (depth >= limits.nesting) return undefined;
    if (this.indent === column && this.rest.startsWith('- ')) return this.list(column, depth + 1);
    return this.indent === column + 2 ? this.map(column + 2, depth + 1) : undefined;
  }

  private scalar(text: string, blockColumn: number): Json | undefined {
    if (text === '|' || text === '|-') return this.block(blockColumn, text === '|' ? '\n' : '');
    this.advance();
    return readString(text) ?? (NUMBER.test(text) ? resolvePlain(text) : CONSTANTS.get(text));
  }

  private block(column: number, ending: string): string | undefined {
    this.advance();
    if (this.indent !== column || !/^[^\t]/.test(this.rest)) return undefined;
    const lines: string[] = [];
    while (this.indent >= column || (this.indent === 0 && this.rest === '')) {
      lines.push(' '.repeat(Math.max(0, this.indent - column)) + this.rest);
      this.advance();
    }
    return /[^ \t]/.test(lines.at(-1) ?? '') ? lines.join('\n') + ending : undefined;
  }

  private advance(): void {
    const { text, nextLine } = this;
    const end = text.indexOf('\n', nextLine);
    if (end === -1) {
      this.indent = -1;
      return;
    }
    let start = nextLine;
    while (text.charCodeAt(start) === SPACE) start++;
    this.indent = start - nextLine;
    this.rest = text.slice(start, end);
    this.nextLine = end + 1;
  }
}

/** The length of the key that starts a line, or -1. */
function keyLength(line: string): number {
  if (line.startsWith('"')) {
    let end = 1;
    while (end < line.length && line[end] !== '"') end += line[end] === '\\' ? 2 : 1;
    return line[end + 1] === ':' && (line[end + 2] ?? ' ') === ' ' ? end + 1 : -1;
  }
  const colon = line.indexOf(': ');
  return colon === -1 && line.endsWith(':') ? line.length - 1 : colon;
}

function readString(text: string): string | undefined {
  if (text.startsWith('"')) return parseJson(text) as string | undefined;
  return isBare(text) ? text : undefined;
}
