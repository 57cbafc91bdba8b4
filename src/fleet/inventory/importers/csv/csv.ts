import type { Diagnostics } from '../../../../core/diagnostics.js';
import { equal, type JsonObject, objectAt, setIn, stringAt } from '../../../../core/json.js';
import { isLabelKey } from '../../../../core/kube/labels.js';
import { fileOrigin } from '../../../../core/origin.js';
import { namesCredential } from '../../credentials.js';
import type { SourcedEntry } from '../importer.js';
import { type Column, columnOf } from './columns.js';
import { CELL_ERROR, type CsvRow, readRows } from './rows.js';

interface Heading extends Column {
  readonly title: string;
  readonly index: number;
}

/** One cluster for each row. An empty cell removes a value; a missing column leaves it alone. */
export function readCsv(text: string, file: string, diagnostics: Diagnostics): SourcedEntry[] {
  const [header, ...rows] = readRows(text, { file, isKey: (title) => columnOf(title).path[0] === 'name' }, diagnostics);
  if (header === undefined) {
    const remedy = "Title the column of the clusters' names so.";
    if (/\.[ct]sv$/i.test(file)) diagnostics.error(fileOrigin(file), 'no header row has a "name" column', remedy);
    return [];
  }
  const headings = headingsOf(header, diagnostics);
  const fields = new Set(headings.map(({ path }) => path.join('.')));
  const covers = (field: string): boolean => fields.has(field);
  const reported = new Set<Heading>();

  const readCells = ({ cells, origin }: CsvRow): JsonObject =>
    headings.reduce<JsonObject>((entry, heading) => {
      const cell = cells[heading.index];
      const value = cell ? heading.read(cell) : undefined;
      // Reported once for each column, since a column of free text would fail in every row.
      if (cell && value === undefined && !reported.has(heading)) {
        reported.add(heading);
        diagnostics.error(origin, `the cell under "${heading.title}" is not valid`, heading.rule);
      }
      return setIn(entry, heading.path, value);
    }, {});

  return rows
    .filter(({ cells }) => !equal(cells, header.cells))
    .filter((row) => matchesHeader(row, header, diagnostics))
    .flatMap((row) => {
      const entry = readCells(row);
      const [labels = {}, spec = {}] = [objectAt(entry, 'labels'), objectAt(entry, 'spec')];
      const name = stringAt(entry, 'name') ?? '';
      if (!namesCluster(name, row, diagnostics)) return [];
      return { source: 'csv', kind: 'Cluster', name, labels, spec, origin: row.origin, covers };
    });
}

function headingsOf({ cells, origin }: CsvRow, diagnostics: Diagnostics): Heading[] {
  const headings: Heading[] = [];
  for (const [index, title] of cells.entries()) {
    if (title === '' || title.startsWith('#')) continue;
    const column = columnOf(title);
    const [part, key = ''] = column.path;
    const duplicate = headings.find(({ path }) => equal(path, column.path));
    if (namesCredential(title) && !/^labels\./i.test(title)) {
      const remedy = `If it holds none, title it "labels.${column.path.at(-1)}".`;
      diagnostics.warning(origin, `the column "${title}" is left out, since it may hold credentials`, remedy);
    } else if (part === 'labels' && !isLabelKey(key)) {
      const remedy = 'Use letters, digits, "-", "_" and ".", or start the title with "#" to leave the column out.';
      diagnostics.error(origin, `the title of column ${index + 1} cannot be a label's key`, remedy);
    } else if (duplicate) {
      const remedy = 'Remove one, or start its title with "labels." to make it a label.';
      diagnostics.error(origin, `the columns "${duplicate.title}" and "${title}" mean the same`, remedy);
    } else headings.push({ ...column, title, index });
  }
  return headings;
}

/** Shifted cells would land under the wrong titles, and a footer or a cut-off row would become a cluster. */
function matchesHeader({ cells, origin }: CsvRow, header: CsvRow, diagnostics: Diagnostics): boolean {
  const stray = cells.findIndex((cell, index) => cell !== '' && !header.cells[index]);
  const width = header.cells.findLastIndex(Boolean) + 1;
  if (stray >= 0) {
    const remedy = 'Give the column a title, or put quotes around a cell that holds the separator.';
    diagnostics.error(origin, `cell ${stray + 1} of this row is under no title`, remedy);
  } else if (cells.length < width) {
    const remedy = 'Give it a cell for each column, even an empty one, or start it with "#" if it is a note.';
    diagnostics.error(origin, `this row has only ${cells.length} of the header's ${width} cells`, remedy);
  }
  return stray < 0 && cells.length >= width;
}

/** Catches totals and formula errors, which would otherwise be turned into valid names. */
function namesCluster(name: string, { origin }: CsvRow, diagnostics: Diagnostics): boolean {
  if (/^((grand |sub-?)?totals?|sum):?$/i.test(name)) {
    diagnostics.warning(
      origin,
      'this row is skipped as a row of totals',
      'If it is a cluster, write its file by hand.',
    );
  } else if (CELL_ERROR.test(name)) {
    diagnostics.error(origin, "this row has a spreadsheet's error for a name", 'Mend the formula, and save it again.');
  } else return true;
  return false;
}
