// The fast reader's scalars. Each function gives `undefined` for what only the general reader can judge.
import { type Json, parseJson } from '../../json.js';
import { resolvePlain } from './scalars.js';
import { countLineBreaks } from './source.js';

/** An indicator, or the start of a line that ends a document. */
const NOT_PLAIN = /^(?:[,[\]{}#&*!|>'"%@`]|[-?:]?(?:[ \n]|$)|---|\.\.\.)/;
const LINE_BREAKS = /(?<! ) *\n[ \n]*/g;
const ESCAPES_AND_BREAKS = /\\\n[ \n]*|\\.|(?<! ) *\n[ \n]*/g;

/** Longer wrapped text, or brackets, could fill the heap. The general reader stops before that. */
export const LONGEST_IN_PIECES = 100_000;

export function startsPlain(text: string): boolean {
  return !NOT_PLAIN.test(text);
}

export function plainValue(written: string): Json | undefined {
  const text = unwrapped(written, LINE_BREAKS, (gap) => folded(gap, '\n'));
  if (text === undefined) return undefined;
  const value = resolvePlain(text);
  if (typeof value === 'boolean') return text.toLowerCase() === String(value) ? value : undefined;
  return typeof value === 'number' && !Number.isFinite(value) ? undefined : value;
}

/** The offset after the quoted scalar that starts at `start`, or -1. */
export function quotedEnd(text: string, start: number): number {
  const stop = text[start] === '"' ? /\\[^]|"/g : /''?/g;
  stop.lastIndex = start + 1;
  for (let found = stop.exec(text); found; found = stop.exec(text)) if (found[0].length === 1) return stop.lastIndex;
  return -1;
}

/** Of the escapes, it knows JSON's and those that tools write when they wrap a line. */
export function quotedValue(written: string): string | undefined {
  if (written.includes('\t')) return undefined;
  if (written.startsWith("'")) {
    return unwrapped(written.slice(1, -1), LINE_BREAKS, (gap) => folded(gap, '\n'))?.replaceAll("''", "'");
  }
  const json = unwrapped(written, ESCAPES_AND_BREAKS, (found) => {
    if (found.startsWith('\\\n')) return '\\n'.repeat(countLineBreaks(found) - 1);
    if (found.startsWith('\\')) return found === '\\ ' ? ' ' : found;
    return folded(found, '\\n');
  });
  return json === undefined ? undefined : (parseJson(json) as string | undefined);
}

function unwrapped(written: string, breaks: RegExp, replace: (found: string) => string): string | undefined {
  if (!written.includes('\n')) return written;
  return written.length > LONGEST_IN_PIECES ? undefined : written.replace(breaks, replace);
}

/** One line break is a space, and each further one is kept. */
function folded(gap: string, lineBreak: string): string {
  return lineBreak.repeat(countLineBreaks(gap) - 1) || ' ';
}

/** The text of a `>` block, where only the lines that start at the margin are joined. */
export function foldedBlock(text: string): string | undefined {
  if (text.length > LONGEST_IN_PIECES) return undefined;
  return text.replace(/^([^ \t\n].*)\n(\n*)(?=[^ \t\n])/gm, (_, line: string, blank: string) => line + (blank || ' '));
}

/** Unlike `trimEnd`, it keeps the spaces of Unicode, which are text to YAML. */
export function withoutEndSpaces(text: string): string {
  let end = text.length;
  while (text.charCodeAt(end - 1) === 0x20) end--;
  return text.slice(0, end);
}
