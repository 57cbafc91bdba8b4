import { CsvError, type Options, parse } from 'csv-parse/sync';
import type { Diagnostics } from '../../../../core/diagnostics.js';
import { fileOrigin, type Origin } from '../../../../core/origin.js';

export interface CsvRow {
  readonly cells: readonly string[];
  readonly origin: Origin;
}

export const CELL_ERROR = /^#(N\/A$|[A-Z/0]+[!?]$)/;

const DELIMITERS = [',', ';', '\t', '|'];
/** How far down a header may stand, below titles and notes. */
const MOST_TITLE_LINES = 50;

/** The header and the rows below it, as spreadsheets save them. Empty rows and `#` comments are left out. */
export function readRows(
  text: string,
  { file, isKey }: { file: string; isKey: (title: string) => boolean },
  diagnostics: Diagnostics,
): CsvRow[] {
  const lines = text.split('\n');
  const header = findHeader(lines, isKey);
  if (header === undefined) return [];
  const rows: CsvRow[] = [];
  let line = header.index + 1;
  try {
    parse(lines.slice(header.index).join('\n'), {
      ...optionsFor(header.delimiter),
      on_record: (record: string[], { lines: read }) => {
        const cells = record.map(clean);
        const isComment = rows[0] !== undefined && startsWithHash(cells) && !startsWithHash(rows[0].cells);
        if (cells.some(Boolean) && !isComment) rows.push({ cells, origin: fileOrigin(file, line) });
        line = header.index + read + 1;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser's own message quotes the cell.
    const remedy = 'Close the quote, and double any quote inside a cell.';
    diagnostics.error(fileOrigin(file, line), 'a quoted cell in this row does not end properly', remedy);
  }
  return rows;
}

function startsWithHash([first = '']: readonly string[]): boolean {
  return first.startsWith('#') && !CELL_ERROR.test(first);
}

/** The sheet's own title may be just "Cluster" too, so a line with more than the name column is preferred. */
function findHeader(
  lines: readonly string[],
  isKey: (title: string) => boolean,
): { index: number; delimiter: string } | undefined {
  const candidates = lines.slice(0, MOST_TITLE_LINES).flatMap((line, index) =>
    DELIMITERS.flatMap((delimiter) => {
      const cells = parse(line, { ...optionsFor(delimiter), skip_records_with_error: true })[0]?.map(clean) ?? [];
      return cells.some(isKey) ? { index, delimiter, width: cells.filter(Boolean).length } : [];
    }),
  );
  return candidates.find(({ width }) => width > 1) ?? candidates[0];
}

function optionsFor(delimiter: string): Options {
  return { delimiter, relax_column_count: true, relax_quotes: true, trim: true };
}

/** Removes stray and invisible spaces, and unwraps `="1.30"` and `'1.30`, which spreadsheets use to force text. */
function clean(cell: string): string {
  return cell
    .replace(/[\u200b\ufeff]/g, '')
    .replace(/\u00a0/g, ' ')
    .trim()
    .replace(/^="(.*)"$|^'(\d[\d.]*)$/, '$1$2');
}
