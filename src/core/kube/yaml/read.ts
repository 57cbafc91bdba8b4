import { type Diagnostic, type Diagnostics, FanfoldError } from '../../diagnostics.js';
import { isObject, type Json } from '../../json.js';
import { limits } from '../../limits.js';
import type { Origin } from '../../origin.js';
import { type AliasBudget, Converter } from './convert.js';
import { readFast } from './fast-reader.js';
import { Conflicts } from './mistakes.js';
import { parse } from './parse.js';
import { type LocatedProblem, MOST_ERRORS, problems } from './problems.js';
import { isPrintable } from './quoting.js';
import { positionIn, type Source, splitSources, withoutHeader } from './source.js';
import { decodeText } from './text.js';

export interface Document {
  readonly value: Json;
  readonly origin: Origin;
}

interface Reading {
  readonly document?: Document;
  readonly errors: readonly LocatedProblem[];
  readonly warnings?: readonly LocatedProblem[];
}

/** The documents of a YAML or JSON file, as kubectl reads them. Empty ones, and those with errors, are left out. */
export function readDocuments(content: Buffer | string, file: string, diagnostics: Diagnostics): Document[] {
  const budget = { remaining: limits.aliasExpansion };
  const conflicts = new Conflicts();
  const documents: Document[] = [];
  let errorsLeft = MOST_ERRORS;
  for (const source of splitSources(decodeText(content, file, diagnostics) ?? '', file)) {
    const conflict = conflicts.in(source.text);
    const reading: Reading = conflict ? { errors: conflict } : (readPlainStyle(source) ?? readAnyStyle(source, budget));
    const { document, errors, warnings = [] } = reading;
    const report = (severity: Diagnostic['severity'], { problem, offset }: LocatedProblem): void =>
      diagnostics.add({ severity, ...positionIn(source, offset), ...problem });
    // Some callers skip a document with errors. This one depends on the machine's memory, so it must stop the command.
    if (errors[0]?.problem === problems.tooLarge) {
      throw new FanfoldError([{ severity: 'error', ...positionIn(source, 0), ...problems.tooLarge }]);
    }
    for (const warning of warnings) report('warning', warning);
    for (const error of errors.slice(0, errorsLeft)) report('error', error);
    if (document) documents.push(document);
    errorsLeft -= errors.length;
    if (errorsLeft <= 0) break;
  }
  return documents;
}

/** Most documents are in a style that the fast reader handles, many times faster than the parser. */
export function readPlainStyle(source: Source): Reading | undefined {
  const body = withoutHeader(source.text.replace(/^---(?: +#.*| *)\n/, ''));
  const start = source.text.length - body.length;
  if (!isPrintable(source.text.slice(0, start))) return undefined;
  if (body === '') return { errors: [] };
  const value = readFast(body);
  if (!isObject(value)) return undefined;
  return { document: { value, origin: { source, offset: start + body.search(/[^ ]/), path: [] } }, errors: [] };
}

export function readAnyStyle(source: Source, budget: AliasBudget): Reading {
  if (/^(?:---)?[ \n]*$/.test(source.text)) return { errors: [] };
  const parsed = parse(source.text);
  if ('errors' in parsed) return parsed;
  const converter = new Converter(source, budget);
  const value = converter.convert(parsed.root);
  const { errors, warnings } = converter;
  if (value === null || errors.length > 0) return { errors, warnings };
  return { document: { value, origin: { source, offset: parsed.root?.range[0] ?? 0, path: [] } }, errors, warnings };
}
