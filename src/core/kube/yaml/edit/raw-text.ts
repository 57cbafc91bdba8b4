import { Diagnostics } from '../../../diagnostics.js';
import type { Json } from '../../../json.js';
import { readDocuments } from '../read.js';

// The parser needs `\n` line endings, but an edit must keep the text as the user saved it: the raw text.

/** Replaces a range of a text. */
export type Splice = readonly [start: number, end: number, text: string];

export function applySplice(text: string, [start, end, insert]: Splice): string {
  return text.slice(0, start) + insert + text.slice(end);
}

export function newlineOf(raw: string): string {
  return /\r?\n/.exec(raw)?.[0] ?? '\n';
}

/** The text with `\n` line endings and no byte-order marks, and a way to map its offsets back. */
export function normaliseRaw(raw: string): { text: string; toRaw: (offset: number) => number } {
  // For each dropped character, the first offset that it shifts. The end of a line maps to before its `\r`.
  const shifts: number[] = [];
  const text = raw.replace(/\r(?=\n)|(?<=^|\n)\ufeff/g, (character: string, at: number) => {
    shifts.push(at - shifts.length + Number(character === '\r'));
    return '';
  });
  return { text, toRaw: (offset) => offset + shifts.findLastIndex((shift) => shift <= offset) + 1 };
}

/** The value of a text that holds exactly one valid document. */
export function readBack(raw: string): Json | undefined {
  const [document, another] = readDocuments(raw, '', new Diagnostics());
  return another ? undefined : document?.value;
}
