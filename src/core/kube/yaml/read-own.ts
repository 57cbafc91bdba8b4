import { Diagnostics } from '../../diagnostics.js';
import type { Json } from '../../json.js';
import { readFast } from './fast-reader.js';
import { readDocuments } from './read.js';
import { withoutHeader } from './source.js';

function normalise(text: string): string {
  return text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
}

/** The text of each document in a file that we wrote, with `\n` line endings and without leading comments. */
export function splitDocuments(text: string): string[] {
  return normalise(text)
    .split(/(?<![^\n])---(?:[ \t]+(?:#[^\n]*)?)?(?:\n|$)/)
    .map(withoutHeader)
    .filter((part) => part !== '');
}

/** Reads one document that we wrote. It falls back to the general reader if someone has edited it. */
export function readOwn(text: string): Json | undefined {
  const value = readFast(withoutHeader(normalise(text)));
  if (value !== undefined) return value;
  const diagnostics = new Diagnostics();
  const documents = readDocuments(text, '', diagnostics);
  return documents.length === 1 && !diagnostics.hasErrors ? documents[0]?.value : undefined;
}

/** The line at which git left a merge conflict, if it did. */
export function conflictLine(text: string): number | undefined {
  return text.split('\n').findIndex((line) => line.startsWith('<<<<<<<')) + 1 || undefined;
}
