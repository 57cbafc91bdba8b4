import { printable } from '../../core/words.js';

export type Cell = string | number | boolean | undefined;

/** Text that a spreadsheet would run as a formula gets an apostrophe in front, which keeps it text. */
export function toCsv(rows: readonly (readonly Cell[])[]): string {
  return rows.map((row) => `${row.map(cellOf).join(',')}\n`).join('');
}

function cellOf(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  // Some spreadsheets split at semicolons or tabs, and ignore quotes that do not start a cell of theirs.
  const text = printable(cell).replace(/(^|[;\t\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;\s]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
