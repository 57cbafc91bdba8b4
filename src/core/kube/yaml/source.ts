import { getOrCreate } from '../../collections.js';

/** A place in a file. The file is relative to the fleet's root, with `/`; lines and columns start at 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** The text of one document, and where it stands in its file. */
export interface Source {
  readonly text: string;
  readonly file: string;
  readonly firstLine: number;
}

const knownStarts = new WeakMap<Source, number[]>();

export function positionIn(source: Source, offset: number): Position {
  const starts = getOrCreate(knownStarts, source, () => lineStarts(source.text));
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { file: source.file, line: source.firstLine + low, column: offset - (starts[low] ?? 0) + 1 };
}

function lineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', end + 1)) starts.push(end + 1);
  return starts;
}

export function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** kubectl decides between JSON and YAML by how the text starts. */
export function startsAsJson(text: string): boolean {
  return /^\s*\{\s*"/.test(text);
}

/**
 * Cuts a file as kubectl does, before any parsing: at each line that starts with `---`, which stays with what
 * follows, and between the objects of a JSON stream.
 */
export function* splitSources(text: string, file: string): Generator<Source> {
  const boundary = startsAsJson(text) ? /\n(?=---)|\}\s*\n(?=\{)/g : /\n(?=---)/g;
  let line = 1;
  for (let start = 0; start < text.length; ) {
    const end = boundary.test(text) ? boundary.lastIndex : text.length;
    // Files that were joined into one keep their byte-order marks.
    const part = text.slice(start, end).replace(/^(---.*\n)\ufeff/, '$1');
    yield { text: part, file, firstLine: line };
    line += countLineBreaks(part);
    start = end;
  }
}

/** The text without the comments and blank lines at its start. */
export function withoutHeader(text: string): string {
  const line = /[ \t]*(?:#[^\n]*(?:\n|$)|\n|$)/y;
  let end = 0;
  while (end < text.length && line.test(text)) end = line.lastIndex;
  return text.slice(end);
}
