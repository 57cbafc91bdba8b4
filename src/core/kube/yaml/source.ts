import type { Position } from '../../origin.js';

/** The text of one document, and where it stands in its file. */
export class Source {
  private lineStarts: number[] | undefined;

  constructor(
    readonly text: string,
    private readonly file: string,
    private readonly firstLine: number,
  ) {}

  position(offset: number): Position {
    const starts = (this.lineStarts ??= lineStarts(this.text));
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file: this.file, line: this.firstLine + low, column: offset - (starts[low] ?? 0) + 1 };
  }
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
    yield new Source(part, file, line);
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
